"""Checks of distributed matrices against SciPy. test_distributed.py runs it under mpiexec."""

import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.linalg
from mpi4py import MPI
from numpy.testing import assert_allclose

import inlay

COMM = MPI.COMM_WORLD
LAST = COMM.size - 1
rng = np.random.default_rng(1)  # the same on every rank


def random(*shape, dtype="d"):
    real = rng.standard_normal(shape)
    return (real + 1j * rng.standard_normal(shape) if dtype in "FD" else real).astype(dtype)


def spread(a):
    grids = [(r, COMM.size // r) for r in range(1, COMM.size + 1) if COMM.size % r == 0]
    root, block = int(rng.integers(COMM.size)), rng.integers(2, 9, 2).tolist()
    given = [a, np.asfortranarray(a), a.repeat(2, 1)[:, ::2]][rng.integers(3)]
    grid = grids[rng.integers(len(grids))]
    return inlay.scatter(given if COMM.rank == root else None, root, block=block, grid=grid)


def whole(a):
    return COMM.bcast(a.gather(LAST), LAST) if isinstance(a, inlay.DistributedMatrix) else a


def close(ours, theirs):
    ours = np.asarray(whole(ours))
    assert ours.shape == np.shape(theirs)
    size = abs(np.asarray(theirs)).max(initial=0)
    assert_allclose(ours, theirs, rtol=0, atol=2000 * np.finfo(ours.dtype).eps * size)


def check_layout():
    a = random(11, 7)
    ours = spread(a)
    assert np.array_equal(ours.local, a[np.ix_(ours.rows, ours.cols)])
    assert COMM.allreduce(ours.local.size) == a.size
    assert (ours.gather(0) is None) == (COMM.rank != 0)
    close(ours[:5, :3], a[:5, :3])
    other = inlay.distributed(a.shape, block=3)
    other[...] = ours
    other[:2, :4] = a[:2, :4] = 5
    close(other, a)
    assert whole(spread(np.ones((0, 3), int))).shape == (0, 3)


def check_solvers(n, dtype):
    a, b = random(n, n, dtype=dtype) + 2 * n * np.eye(n, dtype=dtype), random(n, 3, dtype=dtype)
    definite, symmetric = a @ a.conj().T, a + a.T
    ours = spread(a)
    for sides in (spread(b), b, b[:, 0]):
        close(inlay.solve(ours, sides), scipy.linalg.solve(a, whole(sides)))
    close(ours, a)
    close(inlay.solve(a, spread(b), overwrite_b=True), scipy.linalg.solve(a, b))
    for lower in (False, True):
        for name, matrix in (("pos", definite), ("her", definite), ("sym", symmetric)):
            half = spread(np.tril(matrix) if lower else np.triu(matrix))
            close(inlay.solve(half, b, lower, assume_a=name), scipy.linalg.solve(matrix, b))
            close(inlay.inv(half, assume_a=name, lower=lower), scipy.linalg.inv(matrix))
        close(inlay.cholesky(spread(definite), lower), scipy.linalg.cholesky(definite, lower))
        factor = inlay.cho_factor(spread(definite), lower)
        close(inlay.cho_solve(factor, b), scipy.linalg.solve(definite, b))
        expected = scipy.linalg.solve_triangular(a, b, "C", lower)
        close(inlay.solve_triangular(ours, spread(b), "C", lower), expected)
    close(inlay.lu_solve(inlay.lu_factor(ours), b, 1), scipy.linalg.solve(a.T, b))
    close(inlay.inv(spread(a), overwrite_a=True), scipy.linalg.inv(a))
    close(inlay.slogdet(ours).logabsdet, np.linalg.slogdet(a)[1])
    close(inlay.solve_mixed(ours, b).x, scipy.linalg.solve(a.astype("D"), b))
    close(inlay.matmul(ours, spread(b)), a @ b)
    close(inlay.matmul(b[:, 0], ours), b[:, 0] @ a)

    w, v = inlay.eigh(spread(definite))
    close(w, scipy.linalg.eigvalsh(definite))
    close(definite @ whole(v), whole(v) * w)
    hermitian = a + a.conj().T
    w, v = inlay.eigh(spread(hermitian), spread(definite), subset_by_index=[0, n // 2])
    close(w, scipy.linalg.eigvalsh(hermitian, definite)[: n // 2 + 1])
    close(hermitian @ whole(v), definite @ whole(v) * w)


def check_rectangles(rows, cols, dtype):
    a, b = random(rows, cols, dtype=dtype), random(rows, 2, dtype=dtype)
    u, s, vh = inlay.svd(spread(a), full_matrices=False)
    close(s, scipy.linalg.svdvals(a))
    close(whole(u) * s @ whole(vh), a)
    for mode in ("full", "economic"):
        q, r = inlay.qr(spread(a), mode=mode)
        close(inlay.matmul(q, r), a)
        assert not np.tril(whole(r), -1).any()
    close(inlay.matmul(*inlay.polar(spread(a))), a)
    x, residues, rank, _ = inlay.lstsq(spread(a), spread(b))
    expected = scipy.linalg.lstsq(a, b)
    close(x, expected[0])
    close(residues, expected[1])
    assert rank == min(rows, cols)


def check_ends_of_the_range():
    a, b = random(9, 9) + 9 * np.eye(9), random(9)
    for size in (1e-305, 1e306):
        close(inlay.solve(spread(a * size), b * size), scipy.linalg.solve(a, b))
    close(inlay.cholesky(spread(a @ a.T * 1e-305)), scipy.linalg.cholesky(a @ a.T * 1e-305))


def check_that_all_ranks_get_each_error():
    a = inlay.distributed((20, 20), block=3)
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        inlay.solve(a, np.ones(20))
    with pytest.warns(scipy.linalg.LinAlgWarning):
        inlay.solve(spread(scipy.linalg.hilbert(14)), np.ones(14))
    a.local[:1, :1] = np.nan if COMM.rank == LAST else 0
    with pytest.raises(ValueError, match="infs or NaNs"):
        inlay.eigh(a)
    with pytest.raises(ValueError, match=f"rank {LAST}: expected a matrix"):
        inlay.scatter(None if COMM.rank != LAST else np.ones(3), LAST)
    with pytest.raises(ValueError, match="disagree"):
        inlay.distributed((5, 5 + COMM.rank))
    with pytest.raises(ValueError, match="does not hold"):
        inlay.distributed((5, 5), grid=(3, 7))
    with pytest.raises(MemoryError):
        inlay.distributed((10**7, 10**7))
    for refused in (inlay.pinv, inlay.ldl, inlay.factor, lambda a: inlay.qr(a, pivoting=True)):
        with pytest.raises(NotImplementedError):
            refused(a)
    for needs_an_array in (np.asarray, list):
        with pytest.raises(TypeError, match="gather"):
            needs_an_array(a)
    with pytest.raises(ValueError, match="distributed already"):
        inlay.scatter(a)
    with pytest.raises(ValueError, match="rank 1: cpus"):
        inlay.configure(comm=COMM, cpus=-COMM.rank)


def check_that_the_ranks_compare_their_calls():
    a, b, odd = spread(np.eye(6)), np.ones(6), COMM.rank % 2
    for name, call in (
        ("function", lambda: (inlay.inv if odd else inlay.det)(a)),
        ("overwrite_a", lambda: inlay.solve(a, b, overwrite_a=odd)),
        ("a", lambda: inlay.inv(a[:3, : 3 + odd])),
        ("b", lambda: inlay.solve(a, None if odd else b)),
        ("b", lambda: inlay.solve(a, b + odd)),
        ("root", lambda: a.gather(odd)),
    ):
        with pytest.raises(ValueError, match=f"disagree on {name}:"):
            call()


def check_that_no_rank_holds_the_matrix():
    n = 600
    a = inlay.distributed((n, n), block=32)
    a.local[...] = np.minimum.outer(a.rows, a.cols) + 1
    tracemalloc.start()
    x = inlay.solve(a, np.ones(n))
    w = inlay.eigh(a)[0]
    assert tracemalloc.get_traced_memory()[1] < 0.6 * 8 * n * n
    tracemalloc.stop()
    assert_allclose(x, np.eye(n)[0], atol=1e-10)
    assert_allclose(w[::-1], 0.25 / np.sin((np.arange(n) + 0.5) * np.pi / (2 * n + 1)) ** 2, 1e-8)


warnings.simplefilter("error")
inlay.configure(comm=COMM)
check_layout()
for order, letter in ((1, "d"), (23, "D"), (14, "f")):
    check_solvers(order, letter)
check_rectangles(29, 10, "d")
check_rectangles(8, 19, "F")
check_ends_of_the_range()
check_that_all_ranks_get_each_error()
check_that_the_ranks_compare_their_calls()
check_that_no_rank_holds_the_matrix()
assert inlay.solve(np.eye(COMM.rank + 1), np.ones(COMM.rank + 1)).sum() == COMM.rank + 1
