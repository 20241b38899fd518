"""Inputs at the edges, and options that Inlay lacks."""

import math
import tracemalloc

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse
from numpy.testing import assert_allclose

import inlay

A = np.array([[2.0, 1], [1, 3]])


def test_lists_integers_and_scalars(library):
    assert_allclose(inlay.solve([[2, 1], [1, 3]], [3, 4]), [1, 1])
    assert inlay.solve(A.astype("i1"), np.ones(2, bool)).dtype == "d"
    assert inlay.solve(A.astype("e"), np.ones(2, "i2")).dtype == "f"
    assert inlay.solve(A.astype("F"), np.ones(2)).dtype == "D"
    assert_allclose(inlay.solve(2, 4), [2])
    assert_allclose(inlay.solve([[2]], [4, 6]), [2, 3])
    assert_allclose(inlay.cholesky(4), [[2]])
    assert inlay.matmul([[1, 2]], [3, 4]).tolist() == [11]
    assert inlay.matmul([2**62, 1], [1, 1]) == 2**62 + 1


def test_empty(library):
    def empty(*shape):
        return library.give(np.zeros(shape))

    def shapes(*results):
        return [tuple(x.shape) for x in results]

    assert shapes(inlay.solve(empty(0, 0), empty(0, 3))) == [(0, 3)]
    assert shapes(inlay.solve(library.give(A), empty(2, 0))) == [(2, 0)]
    assert shapes(inlay.solve(empty(0, 2, 2), empty(2))) == [(0, 2)]
    assert shapes(*inlay.lu_factor(empty(0, 3))) == [(0, 3), (0,)]
    assert shapes(inlay.lu_solve(inlay.lu_factor(empty(0, 2, 2)), empty(2))) == [(0, 2)]
    assert shapes(inlay.cholesky(empty(0, 0)), inlay.inv(empty(0, 0))) == [(0, 0)] * 2
    assert shapes(*inlay.qr(empty(0, 3))) == [(0, 0), (0, 3)]
    assert_allclose(library.take(inlay.qr(empty(3, 0))[0]), np.eye(3))
    assert_allclose(library.take(inlay.lstsq(empty(0, 3), empty(0))[0]), [0, 0, 0])
    assert_allclose(library.take(inlay.lstsq(empty(3, 0), empty(3) + 1)[1]), 3)
    assert shapes(*inlay.svd(empty(3, 0), full_matrices=False)) == [(3, 0), (0,), (0, 0)]
    assert_allclose(library.take(inlay.svd(empty(0, 3))[2]), np.eye(3))
    assert shapes(inlay.svdvals(empty(0, 3, 2)), inlay.pinv(empty(0, 3))) == [(0, 2), (3, 0)]
    assert_allclose(library.take(inlay.polar(empty(0, 2))[1]), np.zeros((2, 2)))
    assert shapes(*inlay.ldl(empty(0, 0))) == [(0, 0), (0, 0), (0,)]
    assert shapes(inlay.inv(empty(0, 0), assume_a="sym")) == [(0, 0)]
    assert inlay.det(empty(0, 0)) == 1
    assert (
        shapes(*inlay.eigh(empty(0, 0)), *inlay.eigh(empty(0, 0), empty(0, 0)))
        == [(0,), (0, 0)] * 2
    )
    assert shapes(*inlay.eigh(empty(0, 2, 2))) == [(0, 2), (0, 2, 2)]
    assert shapes(*inlay.eigh(empty(2, 2), subset_by_value=[0, 1])) == [(0,), (2, 0)]
    assert_allclose(library.take(inlay.matmul(empty(2, 0), empty(0, 1))), [[0], [0]])


def test_overwriting_makes_no_copy_and_spares_what_is_read_only(library):
    b = np.asfortranarray(A)
    assert np.shares_memory(inlay.solve(A, b, overwrite_b=True), b)
    fixed = np.asfortranarray(A)
    fixed.flags.writeable = False
    assert_allclose(inlay.solve(fixed, fixed, False, True, True), np.eye(2), atol=1e-15)
    assert_allclose(fixed, A)


def test_b_may_be_a_part_of_an_overwritten_a(library):
    a = np.asfortranarray(A)
    assert_allclose(inlay.solve(a, a[:, 0], overwrite_a=True), [1, 0], atol=1e-15)
    upper = library.give(np.triu(A))
    x = inlay.solve_triangular(upper, upper, overwrite_b=True)
    assert_allclose(library.take(x), np.eye(2), atol=1e-15)


def test_factors_pass_both_ways_between_scipy_and_inlay(library):
    a = np.random.default_rng(1).standard_normal((20, 20))
    assert_allclose(scipy.linalg.lu_solve(inlay.lu_factor(a), a[:, 0])[0], 1)
    assert_allclose(inlay.lu_solve(scipy.linalg.lu_factor(a), a[:, 0])[0], 1)
    with pytest.raises(ValueError, match="piv must"):
        inlay.lu_solve((A, [0, 2]), [1, 1])


def test_the_rank_of_one_to_nine_is_two(library):
    x, _, rank, _ = inlay.lstsq(np.arange(1.0, 10).reshape(3, 3), [1, 0, 0])
    assert rank == 2
    assert_allclose(x, [-23 / 36, -2 / 36, 19 / 36])
    for rows in (2, 1000):
        assert inlay.lstsq(np.eye(rows, 2) @ [[1, 1], [0, 2e-14]], np.ones(rows))[2] == 2
    assert inlay.lstsq(np.diag([1, 1e-20]), [1, 1], cond=-1)[2] == 1
    assert inlay.lstsq(np.diag([1, 1e-3]), [1, 1], cond=1e-2)[2] == 1
    assert inlay.lstsq(np.ones((200, 20)), np.arange(200))[2] == 1


@pytest.mark.parametrize(("dtype", "start", "span"), [("f", 2000, 20), ("d", 1.7e9, 86400)])
def test_a_line_fits_whatever_the_units(library, dtype, start, span):
    x = np.linspace(start, start + span, 100)
    a, y = np.c_[x, np.ones(100)].astype(dtype), ((x - start) / span).astype(dtype)
    line, _, rank, _ = inlay.lstsq(library.give(a), library.give(y))
    assert rank == 2
    assert_allclose(a @ library.take(line), y, atol=1e-3)


def test_the_other_triangle_is_neither_read_nor_zeroed(library):
    a = library.give(np.array([[4, 1], [np.nan, 3]]))
    assert inlay.factor(a, assume_a="pos", check_finite=False).rcond() == pytest.approx(0.44)
    assert np.isnan(library.take(inlay.cho_factor(a, check_finite=False)[0])[1, 0])
    with pytest.raises(ValueError, match="NaN"):
        inlay.factor(a, assume_a="pos")


def test_a_real_transpose_solves_for_complex_sides(library):
    assert_allclose(inlay.solve([[1, 2], [0, 1]], [1j, 2j], transposed=True), [1j, 0], atol=1e-15)


def test_a_large_ill_conditioned_matrix_warns_at_the_callers_line():
    inlay.configure(min_size=0)
    q = np.linalg.qr(np.random.default_rng(1).standard_normal((300, 300)))[0]
    with pytest.warns(scipy.linalg.LinAlgWarning) as seen:
        inlay.solve(q * np.logspace(0, -17, 300), q)
    assert seen[0].filename == __file__
    inlay.solve(q * np.logspace(0, -12, 300), q)


@pytest.mark.parametrize("shape", [(9, 4), (4, 9)])
@pytest.mark.parametrize(("of_a", "of_b"), [(1e308, 1e308), (1e308, 1e20), (1e20, 1e308)])
def test_least_squares_near_overflow(library, shape, of_a, of_b):
    random = np.random.default_rng(1)
    a, b = random.uniform(-1, 1, shape), random.uniform(-1, 1, shape[0])
    x = inlay.lstsq(library.give(a * of_a), library.give(b * of_b))[0]
    assert_allclose(library.take(x) * (of_a / of_b), scipy.linalg.lstsq(a, b)[0], atol=1e-12)


@pytest.mark.parametrize(
    ("pencil", "of_a", "of_b"),
    [(1, -1060, -1060), (1, 1022, 1022), (2, 1022, -1060), (3, -1060, 1022)],
)
def test_pencils_at_the_ends_of_the_range(library, pencil, of_a, of_b):
    b = np.array([[3.0, 1], [1, 1]])
    w, v = scipy.linalg.eigh(A, b, type=pencil)
    w = np.ldexp(w, of_a + (-of_b if pencil == 1 else of_b))
    given = library.give(np.ldexp(A, of_a)), library.give(np.ldexp(b, of_b))
    values, vectors = inlay.eigh(*given, type=pencil, subset_by_value=[w.mean(), np.inf])
    assert_allclose(library.take(values), w[1:], rtol=1e-14)
    vectors = np.ldexp(library.take(vectors), (-of_b if pencil == 3 else of_b) // 2)
    assert_allclose(abs(vectors), abs(v[:, 1:]), rtol=1e-14)


def test_eigenvalues_that_lapack_has_got_wrong(library):
    a = np.diag([1, 0.8100000000000003, 0.04000000000000007, 0.15999999999999992])
    a[2, 1], a[3, 0] = 0.1800000000000002, -0.3999999999999999
    assert_allclose(library.take(inlay.eigvalsh(library.give(a), subset_by_index=[3, 3])), [1.16])
    for bad in (np.inf, np.nan):
        a[1, 0] = bad
        for b in (None, np.eye(4)):
            values = inlay.eigvalsh(library.give(a), b, check_finite=False)
            assert np.isnan(library.take(values)).all()


def test_singular_values_that_lapack_has_got_wrong(library):
    epsilon = np.finfo(float).eps
    u, values, vh = map(
        library.take, inlay.svd(library.give(np.eye(100) + 10 * epsilon * np.eye(100, k=1)))
    )
    assert abs(values - 1).max() <= 30 * epsilon
    assert max(abs(v.T @ v - np.eye(100)).max() for v in (u, vh)) < 100 * epsilon
    companion = scipy.linalg.companion([1 / math.factorial(k) for k in range(26, -1, -1)])
    wanted = scipy.linalg.svd(companion, compute_uv=False, lapack_driver="gesvd")
    for values in (inlay.svdvals(library.give(companion)), inlay.svd(library.give(companion))[1]):
        assert library.take(values)[0] == pytest.approx(6.089e26, rel=1e-4)
        assert_allclose(library.take(values), wanted, rtol=0, atol=10 * epsilon * wanted[0])


def test_ldl_of_a_singular_matrix(library):
    lu, d, _ = map(library.take, inlay.ldl(library.give(np.ones((7, 7)))))
    assert (lu @ d @ lu.T == 1).all() and np.count_nonzero(d) == 1


def test_errstate_changes_nothing(library):
    tiny, huge = library.give(A * 1e-310), library.give(A * 5e307)
    calls = [
        lambda: inlay.solve(huge, tiny),
        lambda: inlay.solve(tiny, huge, assume_a="pos"),
        lambda: inlay.solve_triangular(tiny, huge),
        lambda: inlay.lu_solve(inlay.lu_factor(tiny), huge),
        lambda: inlay.cho_solve(inlay.cho_factor(huge), tiny),
        lambda: inlay.factor(A.astype("f")).solve(tiny),
        lambda: inlay.inv(tiny),
        lambda: inlay.det(tiny),
        lambda: inlay.slogdet(0 * A)[1],
        lambda: inlay.qr(tiny)[1],
        lambda: inlay.lstsq(tiny[:, :1], huge)[1],
        lambda: inlay.solve(tiny, huge, assume_a="sym"),
        lambda: inlay.ldl(tiny)[1],
        lambda: inlay.svdvals(huge),
        lambda: inlay.pinv(tiny),
        lambda: inlay.polar(tiny)[1],
        lambda: inlay.matmul(huge, huge),
        lambda: inlay.eigvalsh(tiny, huge),
    ]
    for call in calls:
        usual = call().tolist()
        with np.errstate(all="raise"):
            np.testing.assert_equal(call().tolist(), usual)


def test_unchecked_infs_and_nans_end_every_call(run):
    run("""
        import contextlib, itertools, numpy as np, pytest, inlay
        for min_size in (None, 0):
            inlay.configure(min_size=min_size)
            for bad, rows, cols in itertools.product([np.inf, np.nan], [3, 4], [3, 4]):
                a = np.eye(rows, cols)
                a[0, 0] = bad
                with pytest.raises(np.linalg.LinAlgError, match="infs or NaNs"):
                    inlay.lstsq(a, np.ones(rows), check_finite=False)
                x = inlay.lstsq(np.eye(rows, cols), a[:, 0], check_finite=False)[0]
                assert not np.isfinite(x).all()
                for call in (inlay.qr, inlay.lu_factor, inlay.inv, inlay.det, inlay.factor):
                    with contextlib.suppress(ValueError, np.linalg.LinAlgError):
                        call(a, check_finite=False)
                a = np.ones((rows, cols))
                a[1, 1] = bad
                for call in (inlay.svd, inlay.svdvals, inlay.pinv):
                    with pytest.raises(ValueError, match="infs or NaNs"):
                        call(a, check_finite=False)
                assert not np.isfinite(inlay.ldl(a[:3, :3], check_finite=False)[1]).all()
    """)


@pytest.mark.parametrize("shape", [(2_000_000, 2), (2, 2_000_000), (34_000_000, 1)])
def test_a_thin_qr_takes_a_few_times_its_matrix(shape):
    inlay.configure()
    a = np.ones(shape, "f")
    tracemalloc.start()
    q, r = inlay.qr(a, mode="economic")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * a.nbytes
    assert_allclose(q[-1] @ r[:, -1], 1, rtol=1e-3)


def test_a_native_routine_takes_its_descriptions_parameters():
    from inlay._runtime import tiled

    a, c = np.array([[1.0, 2], [3, 4]]), np.ones((2, 2))
    assert tiled().syrk(a, c, lower=False, alpha=2) is None
    assert c.tolist() == [[11, 23], [1, 51]]
    pivots, info = tiled().gesv(a, c)
    assert (pivots.tolist(), info) == ([1, 1], 0)
    for matrices, rest in (
        ((a, c), {"op": 0}),
        ((a, c), {"pivots": pivots, "lower": True}),
        ((a,), {"pivots": pivots}),
    ):
        with pytest.raises(TypeError, match="the routine"):
            tiled().getrs(*matrices, **rest)


def test_workspace_is_what_lapack_can_count():
    from inlay._lapack import _workspace

    assert 40_000_000 <= _workspace(100, 40_000_000) < 2**31


def test_a_stacks_factors_have_a_lower_each(library):
    stack = library.give(np.broadcast_to(A, (3, 1, 2, 2)).copy())
    c, lower = inlay.cho_factor(stack, lower=True)
    assert (lower.dtype, lower.tolist()) == (bool, [[True]] * 3)
    assert_allclose(library.take(inlay.cho_solve((c, lower), stack))[2, 0], np.eye(2), atol=1e-15)
    assert inlay.cho_factor(A, lower=True)[1] is True


def test_huge_entries_are_finite(library):
    assert_allclose(inlay.cholesky([[1.7e308, 1e308], [1e308, 1.7e308]])[0, 0], 1.7e308**0.5)


def test_an_error_in_a_stack_names_the_place(library):
    with pytest.raises(np.linalg.LinAlgError, match=r"at \(1,\)"):
        inlay.inv([A, 0 * A])


def test_real_factors_solve_for_complex_sides(library):
    assert_allclose(inlay.factor(A).solve([3 + 2j, 4 + 1j]), [1 + 1j, 1])


def test_single_factors_solve_for_sides_beyond_their_range(library):
    b = np.outer([3, 4], [1e-50, 1e50, 0])
    x = inlay.factor(A.astype("f")).solve(library.give(b))
    assert_allclose(library.take(x), [[1e-50, 1e50, 0]] * 2, rtol=1e-6)


def test_out(library):
    a = A.copy()
    assert inlay.matmul(a, a, out=a) is a
    assert_allclose(a, A @ A)
    with pytest.raises(TypeError, match="int64"):
        inlay.matmul(A, A, out=np.zeros((2, 2), int))


@pytest.mark.parametrize(
    ("name", "count", "options"),
    [
        ("qr", 1, {"pivoting": True}),
        ("lstsq", 2, {"lapack_driver": "gelsy"}),
        ("solve", 2, {"assume_a": "tridiagonal"}),
        ("matmul", 2, {"dtype": np.float32}),
    ],
)
def test_a_lacking_option_goes_to_the_namesake_or_is_named(library, name, count, options):
    def ours():
        return getattr(inlay, name)(*[library.give(A)] * count, **options)

    if library.name in ("cupy", "torch-cuda"):
        with pytest.raises(NotImplementedError, match=next(iter(options))):
            ours()
        return
    try:
        wanted = getattr(np if name == "matmul" else scipy.linalg, name)(*[A] * count, **options)
    except ValueError as error:  # older releases of SciPy have no such structure
        with pytest.raises(ValueError, match=str(error)):
            ours()
        return
    found = ours()
    for part, theirs in zip(found, wanted, strict=True):
        np.testing.assert_equal(library.take(part) if np.ndim(theirs) else part, theirs)


def test_inputs_that_only_scipy_takes():
    assert_allclose(inlay.qr(np.ma.array(A))[1], inlay.qr(A)[1])
    assert_allclose(inlay.lu_factor(A.astype(object))[0], inlay.lu_factor(A)[0])


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: inlay.factor(A, assume_a="banded"), NotImplementedError, "banded"),
        (lambda: inlay.factor(A).inertia(), NotImplementedError, "inertia"),
        (lambda: inlay.eigh([A, -A], subset_by_value=[0, 2]), ValueError, "how many"),
        (lambda: inlay.eigh(A, A - 1.9), np.linalg.LinAlgError, "minor of order 2"),
        (lambda: inlay.inv([["a"]]), ValueError, "str"),
        (lambda: inlay.inv(np.ma.array(A)), ValueError, "masked"),
        (lambda: inlay.inv(scipy.sparse.eye(2)), ValueError, "sparse"),
        (lambda: inlay.solve_triangular(A, A, trans="x"), ValueError, "trans"),
    ],
)
def test_refusals(call, error, words):
    with pytest.raises(error, match=words):
        call()
