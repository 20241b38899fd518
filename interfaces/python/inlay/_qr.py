"""QR, and least squares."""

import math
from typing import Any

import numpy as np

from inlay._arguments import (
    as_columns,
    ignoring_errstate,
    refuse,
    require_finite,
    require_matrix,
    shaped_like,
    take,
)
from inlay._backend import Backend
from inlay._kinds import Array, Kind
from inlay._matmul import matmul
from inlay._runtime import backend_for
from inlay._scaling import largest_part, scale, shift_into_range
from inlay._stacks import may_overwrite, over_stacks
from inlay._triangles import keep_triangle
from inlay._working import Staged

GAP = 100
"""Singular values that rounding has made lie at least this far below the true ones."""


def _upper_triangle(kind: Kind, a: Array) -> Array:
    return keep_triangle(kind, kind.copy(a.T).T, lower=False)


@ignoring_errstate
def qr(
    a: Array,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """a = Q R, as `scipy.linalg.qr`. There is no `pivoting`, and `lwork` has no effect.

    By `mode`, it returns `(Q, R)` for "full" and "economic", `(R,)` for "r", and
    `((reflectors, tau), R)` for "raw".
    """
    if mode not in ("full", "qr", "economic", "r", "raw"):
        raise ValueError(f"mode must be 'full', 'economic', 'r' or 'raw', and is {mode!r}")
    if pivoting:
        refuse("pivoting=True")
    kind, (a,) = take(a)
    require_matrix(a)
    overwrite_a = may_overwrite(kind, overwrite_a, a)
    dtype, (rows, cols) = kind.type_of(a), a.shape[-2:]
    steps = min(rows, cols)
    inner = steps if mode in ("economic", "raw") else rows
    backend = backend_for(kind, a.shape)

    def one(a: Array) -> tuple[Array, ...]:
        staged = Staged(backend, kind, a, overwrite_a, check_finite).bring_into_range(a)
        tau = backend.geqrf(staged.work)
        if mode == "r":
            return (scale(keep_triangle(kind, staged.fetch(), lower=False), -staged.shift),)
        reflectors = staged.fetch()
        r = scale(_upper_triangle(kind, reflectors[:inner]), -staged.shift)
        if mode == "raw":
            if staged.shift:
                reflectors[:steps] = kind.xp.tril(reflectors[:steps], -1) + r
            return reflectors, kind.take(tau), r
        q = reflectors
        if inner != cols:
            q = kind.empty_by_columns(rows, inner, dtype)
            q[:, :steps], q[:, steps:] = reflectors[:, :steps], 0
        backend.orgqr(q, tau=tau)
        return q, r

    results = tuple(map(kind.deliver, over_stacks(kind, one, a)))
    return (results[:2], results[2]) if mode == "raw" else results


def _rank_above_rounding(values: Array, noise: Array) -> int:
    """SciPy's rank, less a group of values that are each within their noise, and stand apart."""
    rank = int(np.count_nonzero(values > np.finfo(values.dtype).eps * values[0]))
    may_be_noise = values <= np.maximum.accumulate(noise[::-1])[::-1]
    for kept in range(1, rank):
        if may_be_noise[kept:rank].all() and values[kept - 1] > GAP * values[kept]:
            return kept
    return rank


class _RankedQr:
    """The QR of a matrix that is not wide, with its rank. It is of `a` times 2**staged.shift."""

    def __init__(
        self, backend: Backend, kind: Kind, a: Array, cond: float | None, check_finite: bool
    ) -> None:
        self.staged = Staged(backend, kind, a, False, check_finite)
        self.staged.bring_into_range(a, exactly=False)
        self.tau, self.r = self._factor(self.staged)
        self.rank = len(self.r)
        self._svd: tuple[Array, Array, Array] | None = None
        if not math.isfinite(self.staged.norm):  # LAPACK's SVD might never return
            raise np.linalg.LinAlgError("the matrix contains infs or NaNs, and so has no rank")
        # What QR's rounding may add to a singular value, in parts of the largest.
        epsilon = float(np.finfo(self.staged.dtype).eps)
        error = min(10 * max(10, len(a)) * epsilon, 1e-4)
        # A triangle is its own LU. The 1-norm's estimate may miss the 2-norm's by about this root.
        doubtful = (error + 10 * (cond or 0)) * math.sqrt(self.rank)
        is_regular = bool((self.r.diagonal() != 0).all())
        if is_regular and (
            cond == 0 or backend.rcond(self.r, None, backend.norm(self.r, None)) > doubtful
        ):
            return
        self._find_rank(a, cond, error)
        if is_regular and self.rank == len(self.r):
            self._svd = None

    def solve_by_r(self, b: Array, op: int) -> Array:
        """The shortest x that makes op(R) x nearest to b."""
        backend, kind = self.staged.backend, self.staged.kind
        if self._svd is None:
            x = backend.writable(kind, b, False)
            backend.trtrs(self.r, x, lower=False, op=op)
            return x
        u, values, v = (factor[..., : self.rank] for factor in self._svd)
        left, right = (v, u) if op else (u, v)
        return kind.take(right @ (left.conj().T @ kind.to_numpy(b) / values[:, None]))

    @staticmethod
    def _factor(staged: Staged) -> tuple[Array, Array]:
        tau = staged.backend.geqrf(staged.work)
        return tau, _upper_triangle(staged.kind, staged.fetch(len(tau)))

    def _find_rank(self, a: Array, cond: float | None, error: float) -> None:
        """QR errs in proportion to each column's length. In A V, the columns of small singular
        values are short, so a second QR gives those values as exactly as A's entries do."""
        staged, kind = self.staged, self.staged.kind
        r = kind.to_numpy(self.r)
        u, first, vh = np.linalg.svd(r)
        values, v = first, vh.conj().T
        self._svd = u, first, v
        if (abs(first - (cond or 0) * first[0]) < error * first[0]).any():
            scaled = scale(kind.copy(a), staged.shift) if staged.shift else a
            turned = Staged(staged.backend, kind, matmul(scaled, kind.take(v)), True, False)
            values = np.linalg.svd(kind.to_numpy(self._factor(turned)[1]), compute_uv=False)
        if cond is None:
            # Entries that are sums of n products, as those of A V are, err by about the root of n.
            lengths = np.hypot.reduce(abs(r), 0)
            noise = (3 + math.sqrt(len(r))) * np.finfo(r.dtype).eps
            rank = _rank_above_rounding(values, noise * np.hypot.reduce(abs(vh) * lengths, 1))
        else:
            rank = int(np.count_nonzero(values > cond * values[0]))
        self.rank = min(rank, int(np.count_nonzero(first)))


@ignoring_errstate
def lstsq(
    a: Array,
    b: Array,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, Any, None]:
    """`(x, residues, rank, None)` for the x that makes a x nearest to b, as `scipy.linalg.lstsq`.

    Where several do, x is the shortest. Singular values under `cond` times the largest count as
    zero. By default, so do those that rounding has left of a zero. They are not returned.
    `a` is never overwritten, as the rank may have to be measured on it.
    """
    if lapack_driver is not None:
        refuse(f"lapack_driver={lapack_driver!r}")
    if cond is not None and math.isnan(cond):
        raise ValueError("cond must be a number, and is nan")
    kind, (a, b) = take(a, b)
    require_matrix(a)
    columns = as_columns(b, a.shape)
    if check_finite:
        require_finite(kind, b)
    overwrite_b = may_overwrite(kind, overwrite_b, a, b)
    dtype, (rows, cols) = kind.type_of(a), a.shape[-2:]
    real = np.finfo(dtype).dtype
    if cond is not None and cond < 0:  # as in LAPACK
        cond = float(np.finfo(dtype).eps)
    backend = backend_for(kind, a.shape, columns.shape[-1])

    def in_range(b: Array) -> tuple[Array, int]:
        shift = shift_into_range(largest_part(kind, b), dtype)
        return scale(backend.writable(kind, b, overwrite_b), shift), shift

    def tall(a: Array, b: Array) -> tuple[Array, Array, Array]:
        qr = _RankedQr(backend, kind, a, cond, check_finite)
        c, shift = in_range(b)
        backend.ormqr(qr.staged.work, c, tau=qr.tau, op=2)
        x = scale(qr.solve_by_r(c[:cols], 0), qr.staged.shift - shift)
        residues = (scale(abs(c[cols:]), -shift) ** 2).sum(0) * (1 if qr.rank == cols else math.nan)
        return x, residues if rows > cols else residues[:0], kind.take(np.array(qr.rank))

    def wide(a: Array, b: Array) -> tuple[Array, Array, Array]:
        adjoint = kind.take(a.conj().T if dtype.kind == "c" else a.T)
        qr = _RankedQr(backend, kind, adjoint, cond, check_finite)
        c, shift = in_range(b)
        x = kind.empty_by_columns(cols, b.shape[1], dtype)
        x[:rows], x[rows:] = qr.solve_by_r(c, 2), 0
        backend.ormqr(qr.staged.work, x, tau=qr.tau, op=0)
        scale(x, qr.staged.shift - shift)
        return x, kind.empty((0,), real), kind.take(np.array(qr.rank))

    x, residues, rank = over_stacks(kind, tall if rows >= cols else wide, a, columns)
    if rows > cols:
        residues = shaped_like(b, residues)
    ranks = int(rank) if rank.ndim == 0 else kind.deliver(rank)
    return kind.deliver(shaped_like(b, x)), kind.deliver(residues), ranks, None
