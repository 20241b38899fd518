"""A stack is done in a few calls, and each of its matrices gets what it would get alone."""

import warnings

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import inlay
from inlay import _stacks

CALLS = {
    "solve": lambda a, b: inlay.solve(a, b),
    "solve pos": lambda a, b: inlay.solve(a, b, assume_a="pos"),
    "solve sym": lambda a, b: inlay.solve(a, b, assume_a="sym", lower=True),
    "solve her": lambda a, b: inlay.solve(a, b, assume_a="her"),
    "solve upper": lambda a, b: inlay.solve(a, b, assume_a="upper triangular"),
    "solve_triangular": lambda a, b: inlay.solve_triangular(a, b, "C", lower=True),
    "inv": lambda a, b: inlay.inv(a),
    "inv pos": lambda a, b: inlay.inv(a, assume_a="pos", lower=True),
    "inv lower": lambda a, b: inlay.inv(a, assume_a="lower triangular"),
    "det": lambda a, b: inlay.det(a),
    "slogdet": lambda a, b: tuple(inlay.slogdet(a)),
    "lu_factor": lambda a, b: inlay.lu_factor(a),
    "lu_solve": lambda a, b: inlay.lu_solve(inlay.lu_factor(a), b, 2),
    "cholesky": lambda a, b: inlay.cholesky(a),
    "cho_factor": lambda a, b: inlay.cho_factor(a, lower=True)[0],
    "cho_solve": lambda a, b: inlay.cho_solve((a, False), b),
    "ldl": lambda a, b: inlay.ldl(a, lower=False),
    "qr": lambda a, b: inlay.qr(a),
    "lstsq": lambda a, b: inlay.lstsq(a[..., :-1], b)[:2],
    "eigh": lambda a, b: inlay.eigh(a)[0],
    "eigh of a pencil": lambda a, b: inlay.eigh(a, a, subset_by_index=[0, 1])[0],
    "svd": lambda a, b: inlay.svd(a)[1],
    "pinv": lambda a, b: inlay.pinv(a),
    "polar": lambda a, b: inlay.polar(a),
}
EACH_CALL = pytest.mark.parametrize("name", CALLS)


@pytest.fixture
def batches(library):
    if inlay._runtime.batched_for(inlay._kinds.NUMPY, (9,), [(2, 2)], 0) is None:
        pytest.skip("the host's LAPACK takes one matrix at a time")
    return library


@pytest.fixture
def redone(monkeypatch):
    """The places of the matrices that were taken alone."""
    places, alone = [], _stacks._at
    monkeypatch.setattr(_stacks, "_at", lambda at, *rest: places.append(at) or alone(at, *rest))
    return places


def systems(stack, order, dtype="d"):
    """Each triangle is that of a positive definite matrix."""
    real, imaginary = np.random.default_rng(order).uniform(-1, 1, (2, *stack, order, order + 2))
    both = (real + 1j * imaginary if dtype in "FD" else real).astype(dtype)
    both[..., range(order), range(order)] = 2 * order
    return both[..., :order].copy(), both[..., order:].copy()


def results(library, name, *arrays):
    found = CALLS[name](*map(library.give, arrays))
    return [library.take(x) for x in (found if isinstance(found, tuple) else (found,))]


def expect_as_alone(library, name, a, b, places):
    found = results(library, name, a, b)
    for at in places:
        for stacked, alone in zip(found, results(library, name, a[at], b[at]), strict=True):
            assert stacked.dtype == alone.dtype
            limit = 200 * np.finfo(a.dtype).eps * abs(alone[np.isfinite(alone)]).max(initial=0)
            assert_allclose(stacked[at], alone, rtol=0, atol=limit)


@EACH_CALL
@pytest.mark.parametrize(
    ("stack", "order", "dtype"),
    [((50, 41), 3, "d"), ((70,), 9, "F"), ((5,), 17, "f"), ((3,), 37, "D")],
)
def test_no_plain_matrix_is_taken_alone(batches, redone, name, stack, order, dtype):
    last = tuple(extent - 1 for extent in stack)
    expect_as_alone(batches, name, *systems(stack, order, dtype), [last])
    assert redone == []


@EACH_CALL
def test_only_the_matrices_that_need_scaling_are(batches, redone, name):
    a, b = systems((6,), 4)
    a[1] *= 2.0**-1000
    a[4] *= 2.0**1000
    expect_as_alone(batches, name, a, b, [0, 1, 4])
    assert set(redone) <= {(1,), (4,)}


@EACH_CALL
def test_an_empty_stack(library, name):
    a, b = systems((3, 0), 4)
    wanted = results(library, name, *systems((), 4))
    found = results(library, name, a, b)
    assert [(x.shape, x.dtype) for x in found] == [((3, 0, *x.shape), x.dtype) for x in wanted]


@pytest.mark.parametrize("name", sorted(set(CALLS) - {"slogdet"}))
@pytest.mark.parametrize("entry", [(0, 2), (3, 0)])
def test_a_nan_is_named(library, name, entry):
    a, b = systems((2, 3), 4)
    a[(1, 1, *entry)] = np.nan
    a[(1, 2, *entry)] = np.inf
    with pytest.raises(ValueError, match=r"infs or NaNs, at \(1, 1\) in the stack"):
        results(library, name, a, b)


@pytest.mark.parametrize("name", [x for x in CALLS if x.startswith(("solve", "inv", "chol"))])
def test_a_failure_is_named(library, name):
    a, b = systems((7,), 5)
    a[[3, 5], 2] = a[[3, 5], :, 2] = 0
    with pytest.raises(np.linalg.LinAlgError, match=r"at \(3,\) in the stack"):
        results(library, name, a, b)


def test_unchecked_nans_and_singular_matrices_stay_in_their_places(batches, redone):
    a, b = systems((5,), 4)
    a[1, 2, 2] = np.nan
    x = batches.take(inlay.solve(batches.give(a), batches.give(b), check_finite=False))
    assert np.isnan(x).any((1, 2)).tolist() == [False, True, False, False, False]
    a[3, 1] = 0
    with np.errstate(invalid="ignore"):
        wanted = np.linalg.slogdet(a)[1]
    sign, logarithm = map(batches.take, inlay.slogdet(batches.give(a)))
    assert_allclose(logarithm, wanted)
    with pytest.warns(scipy.linalg.LinAlgWarning, match=r"singular, at \(2,\) in the stack$"):
        inlay.lu_factor(batches.give(a[[0, 2, 3, 4]]))
    assert sign[3] == 0 and redone == []


@pytest.mark.parametrize("structure", ["gen", "pos", "sym", "upper triangular"])
@pytest.mark.parametrize("dtype", "fdFD")
def test_one_warning_counts_the_ill_conditioned(batches, redone, dtype, structure):
    """Rows and columns are scaled, so that rounding does not decide the condition number."""
    a, b = systems((40,), 11, dtype)
    small = np.arange(40) % 11
    ratios = np.where(np.arange(40) % 4 == 3, 0.05, 5) * np.finfo(dtype).eps
    a[range(40), small] *= np.sqrt(ratios)[:, None]
    a[range(40), :, small] *= np.sqrt(ratios)[:, None]
    if structure == "upper triangular":
        a = np.triu(a) * np.where(np.eye(11), 1, np.finfo(dtype).eps).astype(dtype)
    with warnings.catch_warnings(record=True) as seen:
        warnings.simplefilter("always")
        inlay.solve(batches.give(a), batches.give(b), assume_a=structure)
    assert [str(x.message).split(", ", 1)[1] for x in seen] == [
        "at (3,) in the stack and at 9 more"
    ]
    assert seen[0].filename == __file__ and redone == []


@pytest.mark.parametrize("dtype", "fD")
def test_the_warning_is_given_where_gecon_would_give_it(batches, dtype):
    random, epsilon = np.random.default_rng(1), np.finfo(dtype).eps
    a = random.standard_normal((300, 8, 8)).astype(dtype)
    a *= epsilon ** random.uniform(0, 1.2, (300, 1, 8))
    rcond = 1 / np.linalg.cond(a.astype("D"), 1).real / (epsilon / 2)
    inlay.inv(batches.give(a[rcond > 1.1]))
    with pytest.warns(scipy.linalg.LinAlgWarning, match=f"at {np.sum(rcond < 0.3) - 1} more"):
        inlay.inv(batches.give(a[rcond < 0.3]))


def test_a_determinant_is_right_where_its_partial_products_overflow(batches):
    diagonals = np.array([[1e200, 1e200, -1e-200, 1e-200], [1e-200, 1e-200, 1e200, 3e200]] * 2)
    a = batches.give(diagonals[..., None] * np.eye(4))
    assert_allclose(batches.take(inlay.det(a)), [-1, 3] * 2, rtol=1e-15)


def test_factors_and_sides_are_broadcast(batches):
    a, b = systems((3, 1), 5)[0], systems((4,), 5)[1]
    a = a[..., ::-1, :].copy()
    wanted = np.linalg.solve(a, b[None])
    lu, pivots = inlay.lu_factor(batches.give(a))
    assert_allclose(batches.take(inlay.solve(batches.give(a), batches.give(b))), wanted)
    assert_allclose(batches.take(inlay.lu_solve((lu, pivots), batches.give(b))), wanted)


def test_shared_factors_may_have_pivots_of_their_own(batches):
    pivots = np.array([[0, 1], [1, 1]] * 2)
    x = inlay.lu_solve((np.broadcast_to(np.eye(2), (4, 2, 2)), pivots), [1, 2])
    assert x.tolist() == [[1, 2], [2, 1]] * 2


def test_eigenvalues_in_an_interval(batches):
    a = np.array([np.diag(x) for x in ([1.0, 5, 9], [4, 7, 8], [0, 1, 6], [9, 3, 1])])
    values, vectors = map(batches.take, inlay.eigh(batches.give(a), subset_by_value=[2, 6.5]))
    assert values.tolist() == [[5], [4], [6], [3]]
    assert abs(vectors[..., 0]).argmax(1).tolist() == [1, 0, 2, 1]


def test_each_matrix_has_its_own_rank(batches):
    a = systems((4,), 5)[0]
    a[2, 3:] = a[2, :2]
    inverse, ranks = map(batches.take, inlay.pinv(batches.give(a), return_rank=True))
    x, _, same, _ = map(batches.take, inlay.lstsq(batches.give(a), batches.give(np.ones(5))))
    assert ranks.tolist() == same.tolist() == [5, 5, 3, 5]
    assert_allclose(inverse, np.linalg.pinv(a), atol=1e-14)
    assert_allclose(x, inverse.sum(-1), atol=1e-14)
