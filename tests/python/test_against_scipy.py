"""Seeded properties: the results and the exceptions are SciPy's, on any shape, type and strides."""

import warnings

import numpy as np
import pytest
import scipy.linalg as scipy

import inlay

CASES = 24
TYPES = "fdFD"


def stored(random, a):
    """The same values, in one of the ways that an array may lie in memory."""
    way = random.integers(7)
    if way == 0:
        return np.asfortranarray(a)
    if way == 1:
        return np.repeat(a, 2, -1)[..., ::2]
    if way == 2:
        return np.flip(np.flip(a).copy())
    if way == 3:
        return np.pad(a, 1)[(slice(1, -1),) * a.ndim]
    if way == 4:
        return a.astype(a.dtype.newbyteorder())
    if way == 5:
        return np.frombuffer(b"x" + a.tobytes(), a.dtype, offset=1).reshape(a.shape)
    return a


class Case:
    def __init__(self, library, seed):
        self.library, self.random = library, np.random.default_rng(seed)
        self.type = np.dtype(TYPES[seed % 4])
        self.stack = self.pick((), (), (), (2,), (2, 1))
        self.n = self.size()

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def size(self):
        return int(self.pick(1, 2, *self.random.integers(3, 24, 4)))

    def flag(self):
        return self.pick(False, True)

    def normal(self, *shape):
        real, imaginary = self.random.standard_normal((2, *shape))
        return (real + 1j * imaginary if self.type.kind == "c" else real).astype(self.type)

    def matrix(self, rows, cols):
        """Well conditioned, with its large entries where pivoting must find them."""
        large = self.random.permutation(np.eye(rows, cols)) * 4 * max(rows, cols) ** 0.5
        return self.normal(*self.stack, rows, cols) + large.astype(self.type)

    def definite(self):
        """Its triangles differ, and each is that of a positive definite matrix."""
        a = self.normal(*self.stack, self.n, self.n)
        a[..., range(self.n), range(self.n)] = 3 * self.n + 3
        return a

    def sides(self, rows):
        return self.normal(*self.pick((rows,), (rows, self.size()), (*self.stack, rows, 2)))

    def call(self, function, *arrays, **options):
        """Inlay's results as NumPy's arrays. The inputs must be left as they were."""
        on_host = self.library.name == "numpy"
        given = [stored(self.random, a) if on_host else self.library.give(a) for a in arrays]
        results = function(*given, **options)
        for after, before in zip(given, arrays, strict=True):
            if not any(options.get(name) for name in ("overwrite_a", "overwrite_b")):
                assert np.array_equal(self.library.take(after), before)
        results = results if isinstance(results, tuple) else (results,)
        return [self.library.take(x) for x in results]

    def expect(self, ours, theirs, *arrays, **options):
        """SciPy gets one matrix at a time, as its older releases take no stacks."""
        kept = {name: value for name, value in options.items() if "overwrite" not in name}
        stack = np.broadcast_shapes(*(a.shape[:-2] for a in arrays))
        spread = [np.broadcast_to(a, stack + a.shape[-2:]) for a in arrays]
        wanted = {at: theirs(*(a[at].copy() for a in spread), **kept) for at in np.ndindex(stack)}
        results = self.call(ours, *arrays, **options)
        for at, parts in wanted.items():
            parts = parts if isinstance(parts, tuple) else (parts,)
            for result, part in zip(results, map(np.asarray, parts), strict=True):
                assert (result.dtype, result.shape) == (part.dtype, stack + part.shape)
                limit = 200 * np.finfo(self.type).eps * np.abs(part).max(initial=1e-30)
                np.testing.assert_allclose(result[at], part, rtol=0, atol=limit, equal_nan=False)


@pytest.fixture(params=range(CASES))
def case(library, request):
    return Case(library, request.param)


def test_solve(case):
    structure = case.pick("gen", "gen", "pos", "sym", "her")
    a = case.matrix(case.n, case.n) if structure == "gen" else case.definite()
    options = dict(assume_a=structure, lower=case.flag())
    options.update(transposed=case.flag() and case.type.kind != "c")
    options.update(overwrite_a=case.flag(), overwrite_b=case.flag())
    case.expect(inlay.solve, scipy.solve, a, case.sides(case.n), **options)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("structure", ["sym", "her", "triangular"])
@pytest.mark.parametrize("dtype", TYPES)
def test_structures_of_one_triangle(library, dtype, structure, lower):
    """With a zero diagonal, there must be 2 x 2 blocks."""
    case = Case(library, TYPES.index(dtype))
    case.stack, n = (), 17
    a, b = case.normal(n, n), case.normal(n, 2)
    if structure == "triangular":
        a += 2 * n * np.eye(n)
        structure = ("lower " if lower else "upper ") + structure
        whole = np.tril(a) if lower else np.triu(a)
    else:
        a[range(9), range(9)] = 0
        whole = mirrored(a, lower, structure == "her")
    options, limit = dict(assume_a=structure, lower=lower), 500 * np.finfo(dtype).eps
    (inverse,) = case.call(inlay.inv, a, **options)
    np.testing.assert_allclose(inverse @ whole, np.eye(n), atol=limit)
    np.testing.assert_allclose(whole @ case.call(inlay.solve, a, b, **options)[0], b, atol=limit)
    factors = inlay.factor(library.give(a), **options)
    for trans, turned in enumerate([whole, whole.T, whole.conj().T]):
        np.testing.assert_allclose(turned @ factors.solve(b, trans), b, atol=limit)
    assert 0.99 < factors.rcond() * np.linalg.cond(whole, 1).real < 4
    np.testing.assert_allclose(factors.slogdet(), np.linalg.slogdet(whole), rtol=limit)
    if structure == "her" or (structure == "sym" and dtype in "fd"):
        values = np.linalg.eigvalsh(whole)
        assert factors.inertia() == (sum(values > 0), sum(values < 0), 0)
    else:
        with pytest.raises(NotImplementedError, match="inertia"):
            factors.inertia()


def test_ldl(case):
    a = case.normal(*case.stack, case.n, case.n)
    a[..., range(case.n), range(case.n)] *= case.pick(0, 1)
    options = dict(lower=case.flag(), hermitian=case.flag(), overwrite_a=case.flag())
    if options["hermitian"]:
        a[..., range(case.n), range(case.n)] = a.diagonal(0, -2, -1).real
    case.expect(inlay.ldl, scipy.ldl, a, **options)


@pytest.mark.parametrize("lower", [False, True])
def test_ldl_across_the_strips_of_its_unpacking(library, lower, monkeypatch):
    """Of a KKT matrix, so that some 2 x 2 blocks lie in two strips."""
    monkeypatch.setattr("inlay._ldl.STRIP", 3)
    case = Case(library, 1)
    case.stack, a = (), case.normal(31, 31)
    a[:12, :12] = 0
    case.expect(inlay.ldl, scipy.ldl, a if lower else a[::-1, ::-1].copy(), lower=lower)


def test_lu_factor(case):
    a = case.matrix(case.n, case.size())
    case.expect(inlay.lu_factor, scipy.lu_factor, a, overwrite_a=case.flag())


def test_lu_solve(case):
    def by(library):
        return lambda a, b, **options: library.lu_solve(library.lu_factor(a), b, **options)

    a, b = case.matrix(case.n, case.n), case.sides(case.n)
    case.expect(by(inlay), by(scipy), a, b, trans=case.pick(0, 1, 2), overwrite_b=case.flag())


def test_cholesky(case):
    options = dict(lower=case.flag(), overwrite_a=case.flag())
    case.expect(inlay.cholesky, scipy.cholesky, case.definite(), **options)


def test_cho_solve(case):
    def by(library):
        return lambda a, b, lower: library.cho_solve(library.cho_factor(a, lower), b)

    case.expect(by(inlay), by(scipy), case.definite(), case.sides(case.n), lower=case.flag())


def test_solve_triangular(case):
    a = case.definite() / (3 * case.n)
    options = dict(trans=case.pick(0, 1, 2, "N", "T", "C"), lower=case.flag())
    options.update(unit_diagonal=case.flag(), overwrite_b=case.flag())
    case.expect(inlay.solve_triangular, scipy.solve_triangular, a, case.sides(case.n), **options)


def test_qr(case):
    def by(library):
        def flat(a, mode, **options):
            found = library.qr(a, mode=mode, **options)
            return (*found[0], found[1]) if mode == "raw" else tuple(found)

        return flat

    a, mode = case.matrix(case.n, case.size()), case.pick("full", "economic", "r", "raw")
    case.expect(by(inlay), by(scipy), a, mode=mode, overwrite_a=case.flag())


def test_lstsq(case):
    def ours(a, b, **options):
        x, residues, rank, values = inlay.lstsq(a, b, **options)
        assert (np.array(rank.tolist() if case.stack else rank) == full).all()
        return x, residues, values

    def theirs(a, b):
        x, residues, _, values = scipy.lstsq(a, b)
        return x, residues.real, values  # an empty one is complex in older releases

    a = case.matrix(case.n, case.size())
    full, overwrite = min(a.shape[-2:]), dict(overwrite_a=case.flag(), overwrite_b=case.flag())
    case.expect(ours, theirs, a, case.sides(case.n), **overwrite)


def test_lstsq_of_low_rank_is_the_shortest(case):
    rows, cols = case.size() + 2, case.size() + 2
    rank = int(case.random.integers(min(rows, cols)))
    a, b = case.normal(rows, rank) @ case.normal(rank, cols), case.normal(rows)
    found = inlay.lstsq(case.library.give(a), case.library.give(b))
    wanted = np.linalg.lstsq(a.astype("D"), b, rcond=1e-5)[0]
    assert found[2] == rank
    limit = 1e4 * np.finfo(case.type).eps
    np.testing.assert_allclose(case.library.take(found[0]), wanted, atol=limit)


def test_svd(case):
    rows, cols, full = case.n, case.size(), case.flag()
    rank = case.pick(min(rows, cols), case.random.integers(min(rows, cols)))
    a = case.normal(*case.stack, rows, rank) @ case.normal(rank, cols)
    u, values, vh = case.call(inlay.svd, a, full_matrices=full)
    theirs = np.linalg.svd(a, full)
    assert [(x.dtype, x.shape) for x in (u, values, vh)] == [(x.dtype, x.shape) for x in theirs]
    limit, k = 50 * np.finfo(case.type).eps, min(rows, cols)
    assert abs(values - theirs[1]).max() <= limit * values.max()
    product = u[..., :k] * values[..., None, :] @ vh[..., :k, :]
    assert abs(product - a).max() <= limit * values.max()
    for v in (u, vh.swapaxes(-1, -2)):
        assert abs(v.conj().swapaxes(-1, -2) @ v - np.eye(v.shape[-1])).max() <= limit
    case.expect(inlay.svdvals, scipy.svdvals, a, overwrite_a=case.flag())


def test_pinv(case):
    case.expect(inlay.pinv, scipy.pinv, case.matrix(case.n, case.size()))
    a = case.matrix(case.n + 3, case.size() + 3)
    a[..., 2:, :] *= 1e-3
    options = case.pick({"atol": 0.5}, {"rtol": 0.05}, {"atol": 0.2, "rtol": 0.02})
    case.expect(inlay.pinv, scipy.pinv, a, **options)
    ranks = inlay.pinv(case.library.give(a), return_rank=True, **options)[1]
    for at in np.ndindex(case.stack):
        wanted = scipy.pinv(a[at], return_rank=True, **options)[1]
        assert (ranks[at] if case.stack else ranks) == wanted <= 2


def test_polar(case):
    a = case.matrix(case.n, case.size())
    case.expect(inlay.polar, scipy.polar, a, side=case.pick("left", "right"))


def mirrored(a, lower, hermitian=True):
    half, diagonal = np.tril(a, -1) if lower else np.triu(a, 1), np.diag(a.diagonal())
    return half + (half.conj().T + diagonal.real if hermitian else half.T + diagonal).astype("D")


def test_eigh(case):
    n, lower, pencil = case.n, case.flag(), case.pick(None, None, 1, 2, 3)
    given = [case.normal(*case.stack, n, n)] + ([case.definite()] if pencil else [])
    first, last = sorted(case.random.integers(n, size=2).tolist())
    options = {"lower": lower, "type": pencil or 1}
    subset = case.pick(None, "index", "index" if case.stack else "value")
    if subset == "index":
        options["subset_by_index"] = [first, last]
    elif subset == "value":
        each = np.array([-np.inf, *scipy.eigvalsh(*given, **options), np.inf])
        options["subset_by_value"] = (each[[first, last + 1]] + each[[first + 1, last + 2]]) / 2
        options["subset_by_value"] = options["subset_by_value"].tolist()
    values, vectors = case.call(inlay.eigh, *given, **options)
    limit = 20 * n * np.finfo(case.type).eps
    for at in np.ndindex(case.stack):
        w, v = values[at], vectors[at]
        theirs = scipy.eigh(*(x[at] for x in given), **options)
        assert [(x.dtype, x.shape) for x in (w, v)] == [(x.dtype, x.shape) for x in theirs]
        a, b = mirrored(given[0][at], lower), mirrored(given[-1][at], lower)
        b = b if pencil else np.eye(n)
        product = a @ b if pencil == 2 else b @ a if pencil == 3 else np.linalg.solve(b, a)
        norm = np.linalg.norm(product, 2)
        assert abs(w - theirs[0]).max() <= limit * norm
        assert abs(product @ v - v * w).max() <= limit * norm * np.linalg.norm(v, 2)
        metric = np.linalg.inv(b) if pencil == 3 else b
        assert abs(v.conj().T @ metric @ v - np.eye(len(w))).max() <= limit
    options.update(overwrite_a=case.flag(), overwrite_b=case.flag())
    (alone,) = case.call(inlay.eigvalsh, *given, **options)
    assert (alone.dtype, alone.shape) == (values.dtype, values.shape)
    np.testing.assert_allclose(alone, values, rtol=0, atol=2 * limit * norm)


def test_inv(case):
    case.expect(inlay.inv, scipy.inv, case.matrix(case.n, case.n), overwrite_a=case.flag())


def test_inv_of_one_triangle(case):
    def whole(a, assume_a, lower):
        half = np.tril(a, -1) if lower else np.triu(a, 1)
        return scipy.inv(half + np.diag(a.diagonal()) + half.conj().T)

    structure = case.pick("pos", "her")
    case.expect(inlay.inv, whole, case.definite(), assume_a=structure, lower=case.flag())


def test_determinants(case):
    a = case.matrix(case.n, case.n) / 16
    wide = np.result_type(case.type, "d")
    case.expect(inlay.det, lambda a: wide.type(scipy.det(a.astype(wide))), a)
    case.expect(inlay.slogdet, lambda a: tuple(np.linalg.slogdet(a)), a)


def test_matmul(case):
    a = case.pick(case.matrix(case.size(), case.n), case.normal(case.n))
    case.expect(inlay.matmul, np.matmul, a, case.sides(case.n))


def test_factorization(case):
    def ours(a, b, trans, **options):
        return inlay.factor(a, **options).solve(b, trans)

    def theirs(a, b, trans, **_):
        return scipy.lu_solve(scipy.lu_factor(a), b, trans)

    case.stack, structure = (), case.pick("gen", "pos")
    a = case.definite()
    a = a + a.conj().T if structure == "pos" else a[::-1].copy()
    options = dict(assume_a=structure, lower=case.flag())
    case.expect(ours, theirs, a, case.sides(case.n), trans=case.pick(0, 1, 2), **options)
    factors = inlay.factor(case.library.give(a), **options)
    assert 1 / 4 < factors.rcond() * np.linalg.cond(a, 1).real < 4
    np.testing.assert_allclose(factors.slogdet(), np.linalg.slogdet(a), rtol=1e-4)
    assert structure == "gen" or factors.inertia() == (case.n, 0, 0)


@pytest.mark.parametrize("structure", ["gen", "pos", "sym"])
def test_rcond_is_from_the_true_norm(structure):
    n = 800
    spring = np.eye(n)[2] - np.eye(n)[4]
    a = 2 * np.eye(n) - np.eye(n, k=1) - np.eye(n, k=-1) + 1e12 * np.outer(spring, spring)
    with pytest.warns(scipy.LinAlgWarning):
        rcond = inlay.factor(a, assume_a=structure).rcond()
    assert rcond * np.linalg.cond(a, 1) == pytest.approx(1, rel=0.2)
    huge = inlay.factor((np.eye(n) + 1) * 4e307, assume_a=structure)
    assert huge.rcond() == pytest.approx(1 / (2 * n - 1))


ONES, GOOD = np.ones((7, 7)), np.eye(7)
WITH_NAN, WITH_INF = np.diag([1, 1, 1, 1, 1, 1, np.nan]), np.triu(ONES) + np.diag([np.inf], -6)
HILBERT = scipy.hilbert(14)


def outcome(function, arrays, options):
    """The type of what it raises or warns of."""
    with warnings.catch_warnings():
        warnings.simplefilter("error", scipy.LinAlgWarning)
        try:
            function(*arrays, **options)
        except Exception as error:
            return type(error)
    return None


@pytest.mark.parametrize(
    ("name", "arrays", "options"),
    [
        ("solve", (ONES, ONES), {"assume_a": "gen"}),
        ("solve", (-GOOD, ONES), {"assume_a": "pos"}),
        ("solve", (HILBERT, HILBERT), {"assume_a": "gen"}),
        ("solve", (scipy.hilbert(12), np.ones(12)), {"assume_a": "pos"}),
        ("solve", (ONES, ONES), {"assume_a": "sym"}),
        ("solve", (HILBERT, HILBERT), {"assume_a": "sym"}),
        ("solve", (HILBERT + 0j, HILBERT), {"assume_a": "her"}),
        ("solve", (WITH_NAN, ONES), {}),
        ("solve", (WITH_INF, ONES), {"assume_a": "pos"}),
        ("solve", (GOOD, WITH_INF), {}),
        ("solve", (ONES[1:], ONES[1:]), {}),
        ("solve", (GOOD, ONES[1:]), {}),
        ("solve", (GOOD, ONES), {"assume_a": "round"}),
        ("solve", (GOOD * 1j, ONES), {"transposed": True}),
        ("lu_factor", (ONES,), {}),
        ("lu_factor", (WITH_INF,), {}),
        ("cholesky", (ONES,), {}),
        ("cholesky", (WITH_INF,), {}),
        ("cholesky", (ONES[1:],), {}),
        ("cho_factor", (-GOOD,), {}),
        ("solve_triangular", (ONES - GOOD, ONES), {}),
        ("solve_triangular", (WITH_NAN, ONES), {}),
        ("solve_triangular", (GOOD, ONES[1:]), {}),
        ("qr", (WITH_NAN,), {}),
        ("qr", (GOOD,), {"mode": "round"}),
        ("qr", (ONES[0],), {}),
        ("lstsq", (WITH_NAN[:, 1:], ONES), {}),
        ("lstsq", (GOOD, ONES[1:]), {}),
        ("lstsq", (GOOD, ONES), {"lapack_driver": "round"}),
        ("svd", (WITH_INF,), {}),
        ("svd", (ONES[0],), {}),
        ("svd", (GOOD,), {"lapack_driver": "round"}),
        ("svdvals", (WITH_NAN,), {}),
        ("pinv", (WITH_INF,), {}),
        ("pinv", (GOOD,), {"atol": -1}),
        ("polar", (WITH_NAN,), {}),
        ("polar", (GOOD,), {"side": "round"}),
        ("ldl", (WITH_INF,), {"lower": False}),
        ("ldl", (ONES[1:],), {}),
        ("ldl", (GOOD * 1j,), {}),
        ("eigh", (WITH_INF,), {"lower": False}),
        ("eigh", (GOOD, WITH_NAN), {}),
        ("eigh", (GOOD, ONES), {}),
        ("eigh", (ONES[1:],), {}),
        ("eigh", (GOOD, GOOD[1:, 1:]), {}),
        ("eigh", (GOOD, GOOD), {"type": 4}),
        ("eigh", (GOOD,), {"driver": "gvd"}),
        ("eigh", (GOOD, GOOD), {"driver": "evr"}),
        ("eigh", (GOOD,), {"driver": "evd", "subset_by_index": [0, 1]}),
        ("eigvalsh", (GOOD,), {"subset_by_index": [0, 7]}),
        ("eigvalsh", (GOOD,), {"subset_by_value": [1, 1]}),
        ("eigvalsh", (GOOD,), {"subset_by_index": [0, 1], "subset_by_value": [0, 1]}),
        ("inv", (ONES,), {}),
        ("inv", (ONES[1:],), {}),
        ("det", (WITH_NAN,), {}),
        ("det", (ONES[1:],), {}),
        ("slogdet", (ONES[1:],), {}),
        ("matmul", (GOOD, ONES[1:]), {}),
    ],
)
@pytest.mark.filterwarnings("error")
def test_exceptions(library, name, arrays, options):
    theirs = getattr(scipy, name, None) or getattr(np.linalg if name == "slogdet" else np, name)
    wanted = outcome(theirs, arrays, options)
    assert wanted is not None
    assert outcome(getattr(inlay, name), map(library.give, arrays), options) is wanted
