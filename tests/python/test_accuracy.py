"""Accuracy does not depend on units or on height.

Errors are judged in long doubles, and in the units of the unscaled problem. The yardstick is SciPy
on the same input, with its own LAPACK and with the reference one.
"""

import functools
import itertools
import os
import pickle
import subprocess
import sys
import sysconfig
import warnings

import numpy as np
import pytest
import scipy.linalg

import inlay

N = 12
WIDE = np.clongdouble
FAILED = 9.0
"""In place of any larger error, or of NaN."""


def exact_solution(a, b):
    """Of a well-conditioned system, which needs no pivots in this form."""
    both = a.conj().T.astype(WIDE) @ np.c_[a, b].astype(WIDE)
    for j in range(a.shape[1]):
        both[j] /= both[j, j]
        both -= np.outer(both[:, j] * (np.arange(len(both)) != j), both[j])
    return both[:, a.shape[1] :]


def full_rank_fit(library, a, b):
    """By default, a column that is small beside the others would count as zero."""
    if library is not scipy.linalg:
        return library.lstsq(a, b, cond=0)[0]
    padded = np.pad(b, [(0, max(a.shape) - len(b)), (0, 0)])
    return scipy.linalg.get_lapack_funcs("gels", (a,))(a, padded)[1][: a.shape[1]]


class Unposed(Exception):
    """As where the type cannot hold the result."""


class Problem:
    """Each public method gives a library's error. The entries are short, so scaling is exact."""

    def __init__(self, dtype, scaled, end):
        self.type, limits = np.dtype(dtype), np.finfo(dtype)
        self.random = np.random.default_rng([ord(dtype), len(scaled), len(end)])
        ends = {"subnormal": limits.minexp - 8, "low": limits.minexp, "top": limits.maxexp - 2}
        far = np.longdouble(2) ** (ends[end] // 2 * 2)
        some = np.where(self.random.permutation(N) < self.random.choice([1, N // 2]), far, 1)
        self.rows = {"rows": some, "all": np.full(N, far)}.get(scaled, np.ones(N))[:, None]
        self.cols = some if scaled == "columns" else np.ones(N)
        self.of_b = np.longdouble(2) ** (ends[end] // 8 if scaled == "columns" else 0)
        self.roots = np.sqrt(self.rows[:, 0] * self.cols)
        self.a = self._entries(N, N) + 3 * self.random.permutation(np.eye(N))
        self.b = 8 * self._entries(N, 2)
        half = np.triu(self._entries(N, N), 1)
        self.definite, self.upper = half + half.conj().T + 3 * np.eye(N), half + 3 * np.eye(N)
        self.indefinite = half + half.conj().T + 3 * np.diag((-1) ** np.arange(N))

    def _entries(self, *shape):
        real, imaginary = self.random.integers(-64, 64, (2, *shape)) / 256
        return real + 1j * imaginary if self.type.kind == "c" else real

    def _held(self, a):
        a = np.asarray(a)
        if not np.isfinite(
            narrow := (a if self.type.kind == "c" else a.real).astype(self.type)
        ).all():
            raise Unposed
        return narrow

    def _error(self, found, exact, units):
        self._held(exact * units)
        return abs(found / units - exact).max() / abs(exact).max()

    def _of_solver(self, solver, a, rows=None, cols=None):
        rows, cols = (self.rows, self.cols) if rows is None else (rows, cols)
        found = solver(self._held(rows * a * cols), self._held(rows * self.b * self.of_b))
        return self._error(found, exact_solution(a, self.b), self.of_b / cols[:, None])

    def solve(self, library):
        return self._of_solver(library.solve, self.a)

    def lu_solve(self, library):
        return self._of_solver(lambda a, b: library.lu_solve(library.lu_factor(a), b), self.a)

    def lu_solve_adjoint(self, library):
        def solver(a, b):
            return library.lu_solve(library.lu_factor(a.conj().T), b, trans=2)

        return self._of_solver(solver, self.a)

    def factor(self, library):
        def solver(a, b):
            return (
                library.factor(a).solve(b) if library is not scipy.linalg else library.solve(a, b)
            )

        return self._of_solver(solver, self.a)

    def solve_triangular(self, library):
        return self._of_solver(library.solve_triangular, self.upper)

    def solve_triangular_transposed(self, library):
        return self._of_solver(lambda a, b: library.solve_triangular(a.T, b, trans=1), self.upper.T)

    def solve_definite(self, library):
        solver = functools.partial(library.solve, assume_a="pos")
        return self._of_solver(solver, self.definite, self.roots[:, None], self.roots)

    def solve_indefinite(self, library):
        solver = functools.partial(library.solve, assume_a="her")
        return self._of_solver(solver, self.indefinite, self.roots[:, None], self.roots)

    def cho_solve(self, library):
        def solver(a, b):
            return library.cho_solve(library.cho_factor(a), b)

        return self._of_solver(solver, self.definite, self.roots[:, None], self.roots)

    def lstsq(self, library):
        return self._of_solver(lambda a, b: library.lstsq(a, b)[0], self.a)

    def lstsq_tall(self, library):
        a, cols = self.a[:, :7], self.cols[:7]
        if (self.rows != self.rows[0]).any():
            raise Unposed  # weights make it another problem
        b = self._held(self.rows * self.b * self.of_b)
        found = full_rank_fit(library, self._held(self.rows * a * cols), b)
        return self._error(found, exact_solution(a, self.b), self.of_b / cols[:, None])

    def lstsq_wide(self, library):
        a, b, rows = self.a[:7], self.b[:7], self.rows[:7]
        found = full_rank_fit(library, self._held(rows * a), self._held(rows * b))
        return self._error(found, a.conj().T @ exact_solution(a @ a.conj().T, b), 1)

    def inv(self, library):
        found = library.inv(self._held(self.rows * self.a * self.cols))
        return self._error(found, exact_solution(self.a, np.eye(N)), 1 / (self.rows * self.cols).T)

    def det(self, library):
        a, units = self.definite / 4, self.rows.prod() * self.cols.prod()
        u = a.astype(WIDE)
        for j in range(N):
            u[j + 1 :] -= np.outer(u[j + 1 :, j] / u[j, j], u[j])
        exact = u.diagonal().prod()
        if not np.finfo(float).tiny < units * abs(exact) < np.finfo(self.type).max:
            raise Unposed
        return self._error(library.det(self._held(self.rows * a * self.cols)), exact, units)

    def lu_factor(self, library):
        lu, pivots = library.lu_factor(self._held(self.rows * self.a * self.cols))
        product = (np.tril(lu, -1) + np.eye(N)).astype(WIDE) @ np.triu(lu).astype(WIDE)
        for row in reversed(range(N)):
            product[[row, pivots[row]]] = product[[pivots[row], row]]
        return self._error(product, self.a, self.rows * self.cols)

    def cholesky(self, library):
        units = np.outer(self.roots, self.roots)
        u = library.cholesky(self._held(self.definite * units)).astype(WIDE)
        return self._error(u.conj().T @ u, self.definite, units)

    def qr(self, library):
        a = self.rows * self.a / 2 * self.cols
        q, r = (x.astype(WIDE) for x in library.qr(self._held(a)))
        lengths = np.sqrt((abs(a) ** 2).sum(0))
        return self._error(q @ r, a / lengths, lengths) + abs(q.conj().T @ q - np.eye(N)).max()


ROUTINES = [name for name in vars(Problem) if name[0] != "_"]
SCALINGS = list(itertools.product("fdFD", ["rows", "columns", "all"], ["subnormal", "low", "top"]))


def errors_of(library, routine):
    errors = {}
    for scaling in SCALINGS:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                errors[scaling] = np.fmin(getattr(Problem(*scaling), routine)(library), FAILED)
            except Unposed:
                pass
            except (np.linalg.LinAlgError, ValueError):
                errors[scaling] = FAILED
    return errors


def scipys_errors():
    return {routine: errors_of(scipy.linalg, routine) for routine in ROUTINES}


@pytest.fixture(scope="module")
def yardsticks():
    """Only a SciPy that links the system's LAPACK can be given the reference one."""
    folder = f"/usr/lib/{sysconfig.get_config_var('MULTIARCH')}"
    variables = {**os.environ, "LD_LIBRARY_PATH": f"{folder}/blas:{folder}/lapack"}
    ended = subprocess.run([sys.executable, __file__], env=variables, stdout=subprocess.PIPE)
    return scipys_errors(), pickle.loads(ended.stdout)


class Through:
    """Inlay's functions on NumPy's arrays, by way of another library's."""

    def __init__(self, library, of=inlay):
        self.library, self.of = library, of

    def give(self, x):
        if isinstance(x, tuple):
            return tuple(map(self.give, x))
        return self.library.give(x) if isinstance(x, np.ndarray) else x

    def take(self, x):
        if isinstance(x, tuple):
            return tuple(map(self.take, x))
        if isinstance(x, inlay.Factorization):
            return Through(self.library, x)
        return self.library.take(x) if hasattr(x, "dtype") else x

    def __getattr__(self, name):
        function = getattr(self.of, name)
        return lambda *given, **options: self.take(function(*self.give(given), **options))


@pytest.mark.parametrize("routine", ROUTINES)
def test_units(library, yardsticks, routine):
    errors, too_large = errors_of(Through(library), routine), {}
    assert len(errors) >= 4
    for (dtype, scaled, end), error in errors.items():
        epsilon = np.finfo(dtype).eps
        best = min(peer[routine].get((dtype, scaled, end), FAILED) for peer in yardsticks)
        if scaled == "all":  # where both fail, only the bits that a subnormal factor lacks may go
            best = min(best, 2**8 * epsilon if end == "subnormal" else 2 * epsilon)
        if error == FAILED or error > 10 * max(best, epsilon):
            too_large[dtype, scaled, end] = f"{error / epsilon:.3g} for {best / epsilon:.3g} eps"
    assert not too_large


@pytest.mark.parametrize("dtype", "fdFD")
@pytest.mark.parametrize("end", ["subnormal", "top"])
def test_singular_values_at_the_ends_of_the_range(library, dtype, end):
    ours, limits = Through(library), np.finfo(dtype)
    plain, limit = np.array([[3, 0], [4, 5], [0, 0]], dtype) / 4, 20 * limits.eps
    unit = 2.0 ** (limits.minexp - 8 if end == "subnormal" else limits.maxexp - 1)
    a, digits = (plain * unit).astype(dtype), 2**8 * limit if end == "subnormal" else limit
    u, values, vh = ours.svd(a, full_matrices=False)
    np.testing.assert_allclose(values / unit, np.sqrt([45, 5]) / 4, rtol=digits)
    np.testing.assert_allclose(u * np.sqrt([45, 5]) / 4 @ vh, plain, atol=limit)
    np.testing.assert_allclose(ours.polar(a)[0], u @ vh, atol=limit)
    if end == "top":
        np.testing.assert_allclose(ours.pinv(a) @ a, np.eye(2), atol=limit)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize(("structure", "dtype"), [("sym", "d"), ("sym", "D"), ("her", "D")])
def test_subnormal_pivots_beside_normal_ones(library, structure, dtype, lower):
    s = 2.0**-1050
    a = scipy.linalg.block_diag([[2 * s, s], [s, -s]], [[0, s], [s, 0]], 1).astype(dtype)
    with pytest.warns(scipy.linalg.LinAlgWarning):
        x = Through(library).solve(a, a.sum(1), lower, assume_a=structure)
    np.testing.assert_allclose(x, 1, rtol=1e-15)


def test_subnormal_systems(library):
    s, ours = 2.0**-1030, Through(library)
    assert ours.lstsq(np.array([[s]]), np.array([s]))[0] == 1
    assert ours.solve_triangular(s * np.eye(2), np.array([s, s])).tolist() == [1, 1]
    lu, pivots = ours.lu_factor(np.array([[s, 1], [2 * s, 0]]))
    assert (lu.tolist(), pivots.tolist()) == ([[2 * s, 0], [0.5, 1]], [1, 1])
    assert ours.slogdet(s * 1j * np.eye(2)) == pytest.approx((-1, -2060 * np.log(2)))
    tiny = np.float32(2.0**-140) * np.eye(2, dtype="f")
    assert ours.factor(tiny).solve(np.ones(2)) == pytest.approx(2.0**140)


@pytest.mark.parametrize("lower", [False, True])
@pytest.mark.parametrize("graded", [False, True])
@pytest.mark.parametrize(("dtype", "bits"), [("d", 1050), ("d", 1074), ("D", 1074), ("f", 148)])
def test_cholesky_of_subnormal_numbers(library, dtype, bits, graded, lower):
    ours, epsilon = Through(library), np.finfo(dtype).eps
    plain = np.array([[7, 2, 1], [2, 5, 3], [1, 3, 6]])
    roots = 2.0 ** (-bits // 2 * np.array([not graded, not graded, 1]))
    a = (plain * np.outer(roots, roots)).astype(dtype)
    exact = np.linalg.cholesky(plain) * roots[:, None]
    found = ours.cholesky(a, lower)
    np.testing.assert_allclose(found if lower else found.T, exact, rtol=4 * epsilon)

    other = np.tri(3, k=-1, dtype=bool).T if lower else np.tri(3, k=-1, dtype=bool)
    a[other] = np.finfo(dtype).max
    c, _ = ours.cho_factor(a, lower)
    np.testing.assert_array_equal(c, np.where(other, a, found))
    b = (plain.sum(1) * roots * roots[2]).astype(dtype)
    np.testing.assert_allclose(ours.cho_solve((c, lower), b), roots[2] / roots, rtol=10 * epsilon)


@pytest.mark.parametrize("bits", [1050, 1074])
def test_lu_of_subnormal_numbers_is_rounded_once(library, bits):
    plain = np.array([[7.0, 2, 1], [2, 5, 3], [1, 3, 6]])
    exact = scipy.linalg.lu_factor(plain)[0]
    lu, _ = Through(library).lu_factor(np.ldexp(plain, -bits))
    np.testing.assert_allclose(np.tril(lu, -1), np.tril(exact, -1), rtol=1e-15)
    np.testing.assert_array_equal(np.triu(lu), np.ldexp(np.triu(exact), -bits))


def test_scaling_loses_no_small_entry_beside_a_huge_one(library):
    both_ends = np.array([1e308, 1e-305])
    with pytest.warns(scipy.linalg.LinAlgWarning):
        assert Through(library).solve(np.diag(both_ends), both_ends) == pytest.approx(1)
    assert Through(library).solve(np.eye(2), both_ends).tolist() == both_ends.tolist()


@pytest.mark.parametrize(
    ("dtype", "cols"), [("f", 8), ("f", 9), ("f", 10), ("d", 18), ("d", 19), ("d", 20)]
)
def test_a_polynomial_fits_as_well_as_scipys(library, dtype, cols):
    t = np.linspace(0, 1, 200)
    a, b = np.vander(t, cols).astype(dtype), np.sin(cols * t).astype(dtype)
    ours, theirs = Through(library).lstsq(a, b), scipy.linalg.lstsq(a, b)
    assert ours[2] == theirs[2]
    misfit, scipys = (np.linalg.norm(a.astype(np.longdouble) @ x[0] - b) for x in (ours, theirs))
    assert misfit < 2 * scipys + np.finfo(dtype).eps * np.linalg.norm(abs(a) @ abs(theirs[0]))


@pytest.mark.parametrize("dtype", ["f", "d"])
def test_rounding_does_not_add_to_a_products_rank(dtype):
    inlay.configure()
    left, right = np.random.default_rng(1).standard_normal((2, 300, 200)).astype(dtype)
    assert inlay.lstsq(left @ right.T, left[:, 0])[2] == 200


@pytest.fixture(params=[10**9, 0], ids=["lapack", "tiled"])
def whole_tiles(request):
    inlay.configure(min_size=request.param)


def test_a_line_through_millions_of_points(whole_tiles):
    a = np.c_[np.ones(2_000_000), np.arange(2_000_000) / 2**21]
    ours, theirs = (abs(x.lstsq(a, a.sum(1))[0] - 1).max() for x in (inlay, scipy.linalg))
    assert ours <= 10 * max(theirs, 2 * np.finfo(float).eps)


@pytest.mark.parametrize(("rows", "cond"), [(4_000_000, 1e-5), (400_000, None)])
def test_sorted_indicators_add_up_to_the_ones(whole_tiles, rows, cond):
    groups = np.sort(np.random.default_rng(1).integers(1, 12, rows))
    a = np.zeros((rows, 12), "f", order="F")
    a[:, 0] = a[np.arange(rows), groups] = 1
    x, _, rank, _ = inlay.lstsq(a, groups.astype("f"), cond)
    assert rank == 11
    np.testing.assert_allclose(x, [5.5, *np.arange(1, 12) - 5.5], atol=1e-3)


if __name__ == "__main__":
    pickle.dump(scipys_errors(), sys.stdout.buffer)
