"""The backend for small calls and forked children: the LAPACK that SciPy has."""

import functools
import math
from typing import Any

import numpy as np
from scipy.linalg import blas, eigh, lapack, svd

from inlay._backend import Work
from inlay._block_diagonal import BlockDiagonal, places_of_blocks, swaps
from inlay._entrywise import Entrywise, first_zero, largest_part
from inlay._kinds import NUMPY, Array, Type
from inlay._scaling import (
    divide,
    divide_rows,
    has_reciprocals,
    in_range,
    lift_of_subnormals,
    scale,
    shift_into_range,
)

LETTERS = {"f": "s", "d": "d", "F": "c", "D": "z"}
BLOCK = 64
"""LAPACK's blocked forms take no more columns at a time."""
LARGEST_EVD = 32766
"""Beyond this order, the size of `syevd`'s workspace overflows."""
TWINS = {"f": {"he": "sy"}, "c": {"or": "un"}}
"""What a routine's name starts with instead, for real and for complex numbers."""


@functools.cache
def _routine_for(name: str, dtype: Type) -> Any:
    name = TWINS[dtype.kind].get(name[:2], name[:2]) + name[2:]
    return getattr(blas if name in ("trsm", "symv") else lapack, LETTERS[dtype.char] + name)


def _routine(name: str, a: Array) -> Any:
    return _routine_for(name, a.dtype)


def _in_place(a: Array, result: Array) -> None:
    """SciPy works in a copy of an array that is not in Fortran's order."""
    if result is not a:
        a[...] = result


def _workspace(steps: int, length: int, extra: int = 0) -> int:
    """For a block of the steps. LAPACK needs one length at least, and counts in 32 bits."""
    return max(length, min(min(BLOCK, steps) * length + extra, 2**31 - 1))


def _substitute(t: Array, b: Array, lower: bool, unit: bool = False) -> None:
    """Halves the triangle until BLAS can take it, or it is one number."""
    if unit or has_reciprocals(t.diagonal()):
        _in_place(b, _routine("trsm", t)(1, t, b, lower=lower, diag=unit, overwrite_b=True))
    elif len(t) == 1:
        divide(b, t[0, 0])
    else:
        halves = slice(len(t) // 2), slice(len(t) // 2, None)
        first, second = halves if lower else halves[::-1]
        _substitute(t[first, first], b[first], lower)
        b[second] -= t[second, first] @ b[first]
        _substitute(t[second, second], b[second], lower)


def _solve_triangle(a: Array, b: Array, lower: bool, unit: bool, op: int) -> None:
    if unit or has_reciprocals(a.diagonal()):
        solve = _routine("trsm", a)
        _in_place(b, solve(1, a, b, lower=lower, trans_a=op, diag=unit, overwrite_b=True))
    else:
        _substitute((a.conj() if op == 2 else a).T if op else a, b, lower == (op == 0))


def _swap_rows(a: Array, pivots: Array, backwards: bool = False) -> None:
    for row in np.flatnonzero(pivots != np.arange(len(pivots)))[:: -1 if backwards else 1]:
        a[[row, pivots[row]]] = a[[pivots[row], row]]


def _factor_by_halves(a: Array) -> Array:
    """LU with true divisions. It returns the pivots, which are those of reference LAPACK."""
    half = min(a.shape) // 2
    if half == 0:
        pivot = np.argmax(abs(a[:, 0].real) + abs(a[:, 0].imag), keepdims=True)
        _swap_rows(a, pivot)
        if a[0, 0] != 0:
            divide(a[1:, 0], a[0, 0])
        return pivot
    left, right = a[:, :half], a[:, half:]
    first = _factor_by_halves(left)
    _swap_rows(right, first)
    _substitute(left[:half], right[:half], lower=True, unit=True)
    right[half:] -= left[half:] @ right[:half]
    second = _factor_by_halves(right[half:])
    _swap_rows(left[half:], second)
    return np.concatenate([first, second + half])


def _estimate(name: str, factors: Array, norm: float, *arguments: Any) -> float:
    """The routine gets the factors and the arguments. It would refuse a norm that is not finite."""
    if factors.size == 0 or not (np.isfinite(norm) and np.isfinite(factors.diagonal()).all()):
        return float(factors.size == 0)
    return float(_routine(name, factors)(factors, *arguments)[0])


def _from_one(pivots: Array) -> Array:
    return (pivots + (pivots >= 0)).astype(np.int32)


def _factor_indefinite(name: str, a: Array, lower: bool) -> tuple[Array, int]:
    """LAPACK takes the pivots' reciprocals, so it gets the matrix clear of subnormal numbers."""
    size = largest_part(a) if a.size else math.nan
    if not size < 2.0 ** (np.finfo(a.dtype).maxexp // 4):  # the other triangle may be the cause
        a[...] = np.tril(a) if lower else np.triu(a)
        size = largest_part(a)
    if a.size == 0 or not math.isfinite(size):  # a NaN may put LAPACK's pivots out of range
        a[...] = np.nan
        return np.arange(len(a), dtype=np.int32), 0
    lift, lwork = lift_of_subnormals(size, a.dtype), _workspace(*a.shape)
    a *= 2.0**lift
    factors, pivots, info = _routine(name, a)(a, lower, lwork, overwrite_a=True)
    _in_place(a, factors)
    pivots -= pivots > 0
    blocks = places_of_blocks(pivots, lower)
    a[blocks] = entries = a[blocks] * 2.0**-lift
    if info == 0 and np.count_nonzero(entries) < len(entries):
        info = first_zero((pivots < 0) | (a.diagonal() != 0))
    return pivots, info


def _solve_indefinite(a: Array, b: Array, pivots: Array, lower: bool, hermitian: bool) -> None:
    """SciPy has `sytrs` only from 1.15, and that takes reciprocals too. The rest is as `sytrs2`."""
    if b.size == 0:
        return
    if hasattr(lapack, "dsytrs") and has_reciprocals(a[places_of_blocks(pivots, lower)]):
        solve = _routine("hetrs" if hermitian else "sytrs", a)
        _in_place(b, solve(a, _from_one(pivots), b, lower, overwrite_b=True)[0])
        return
    d = BlockDiagonal(a.diagonal(), a.diagonal(-1 if lower else 1), pivots, lower, hermitian)
    triangle = _routine("syconv", a)(a, _from_one(pivots), lower=lower)[0]
    order = list(range(len(a)))
    for row, partner in np.transpose(swaps(pivots, lower)).tolist()[:: 1 if lower else -1]:
        order[row], order[partner] = order[partner], order[row]
    x = np.asfortranarray(b[order])
    _solve_triangle(triangle, x, lower, True, 0)
    d.solve(x)
    _solve_triangle(triangle, x, lower, True, 2 if hermitian else 1)
    b[order] = x


def _svd(a: Array, **options: bool) -> Any:
    """Of a finite matrix, as LAPACK might never return from any other."""
    try:
        return svd(a, check_finite=False, **options)
    except np.linalg.LinAlgError:  # divide and conquer fails on a few that the QR iteration takes
        return svd(a, check_finite=False, lapack_driver="gesvd", **options)


def _rank_above_rounding(values: Array, r: Array, epsilon: float) -> int:
    """The rule of algorithms/svd/rank.hpp."""
    rank = int(np.count_nonzero(values > epsilon * values[0]))
    noise = 6 * (3 + math.sqrt(len(r))) * epsilon * values[0]
    dependent = np.count_nonzero(abs(r.diagonal()) <= math.sqrt(epsilon) * abs(r).sum(0))
    for kept in range(max(1, len(r) - int(dependent)), rank):
        if values[kept] <= noise and values[kept - 1] >= 100 * values[kept]:
            return kept
    return rank


def _solve_shortest(
    r: Array, b: Array, adjoint: bool, rcond: float, epsilon: float
) -> tuple[Array, int]:
    """At full rank it substitutes. So the columns' units do not count, as they do in `gelsd`."""
    triangle = r.conj().T if adjoint else r
    values = _svd(triangle, compute_uv=False)
    if rcond < 0:
        rank = _rank_above_rounding(values, r, epsilon)
    else:
        rank = int(np.count_nonzero(values > rcond * values[0]))
    if r.diagonal().all() and (rcond == 0 or rank == len(r)):
        if b.size:
            _solve_triangle(triangle, b, adjoint, False, 0)
        return values, len(r)
    u, values, vh = _svd(triangle)
    rank = min(rank, int(np.count_nonzero(values[:-1])))
    b[...] = vh[:rank].conj().T @ divide_rows(u[:, :rank].conj().T @ b, values[:rank])
    return values, rank


def _without_values(a: Array, *outputs: Array) -> Array:
    """The singular values of a matrix that is not finite, or is empty."""
    for output in outputs:
        output[...] = np.nan
    return np.full(min(a.shape), np.nan, a.real.dtype)


class Lapack(Entrywise):
    """LAPACK's routines, in place, with the arguments and results of the runtime's.

    Pivots and `tau` are NumPy arrays, and pivots count from 0. Those of a 2 x 2 block are the
    complement, ~row. An `op` of 0, 1 or 2 is the matrix, its transpose or its adjoint. Where
    `lower` may be None, that means a general matrix. SciPy refuses empty arrays, so those stop
    here.
    """

    def writable(self, a: Array, overwrite: bool) -> Array:
        can_be_written = a.flags.f_contiguous and a.flags.behaved
        return a if overwrite and can_be_written else np.array(a, order="F")

    stage = writable
    """The same for a matrix to factor, which is best copied to where the work is."""

    def norm(self, a: Work, lower: bool | None, hermitian: bool) -> tuple[float, float]:
        """The 1-norm, as a value and its unit. With `lower`, it is that of the symmetric or
        Hermitian matrix in a triangle. It is not finite unless all entries are."""
        if a.size == 0:
            return 0.0, 1
        if lower is None:
            return float(_routine("lange", a)("1", a)), 1
        sizes = np.abs(a)
        if hermitian and a.dtype.kind == "c":
            np.fill_diagonal(sizes, abs(a.diagonal().real))
        sums = _routine("symv", sizes)(1, sizes, np.ones(len(a), sizes.dtype), lower=lower)
        return float(sums.max()), 1

    def gecon(self, lu: Work, *, norm: float) -> float:
        return _estimate("gecon", lu, norm, norm)

    def pocon(self, factor: Work, *, lower: bool, norm: float) -> float:
        return _estimate("pocon", factor, norm, norm, "L" if lower else "U")

    def sycon(self, factors: Work, *, lower: bool, pivots: Array, norm: float) -> float:
        return _estimate("sycon", factors, norm, _from_one(pivots), norm, lower)

    def hecon(self, factors: Work, *, lower: bool, pivots: Array, norm: float) -> float:
        return _estimate("hecon", factors, norm, _from_one(pivots), norm, lower)

    def trcon(self, a: Work, *, lower: bool) -> float:
        """SciPy has it only from 1.15, but an upper triangle is its own LU."""
        upper = np.triu(a.T if lower else a)
        norm = float(np.abs(upper).sum(1 if lower else 0).max(initial=0))
        return _estimate("gecon", upper, norm, norm, "I" if lower else "1")

    def trtri(self, a: Work, *, lower: bool) -> None:
        inverse = self.identity(len(a), a.dtype)
        self.trtrs(a, inverse, lower=lower, op=0)
        a[...] = inverse

    def trtrs(self, a: Array, b: Array, *, lower: bool, op: int, unit: bool = False) -> int:
        info = 0 if unit else first_zero(a.diagonal())
        if b.size and info == 0:
            _solve_triangle(a, b, lower, unit, op)
        return info

    def getrf(self, a: Work) -> tuple[Array, int]:
        if a.size == 0:
            return np.empty(0, np.int32), 0
        given = a.copy("K")
        lu, pivots, info = _routine("getrf", a)(a, overwrite_a=True)
        _in_place(a, lu)
        diagonal = a.diagonal()
        # Some releases pass over a subnormal pivot, and leave a zero in its place.
        skipped = not diagonal.all() and np.tril(a[:, : len(diagonal)], -1)[:, diagonal == 0].any()
        if (has_reciprocals(diagonal) and not skipped) or not np.isfinite(given).all():
            return pivots, info
        a[...] = given
        pivots = _factor_by_halves(a).astype(np.int32)
        return pivots, first_zero(a.diagonal())

    def getrs(self, lu: Work, b: Array, *, pivots: Array, op: int) -> None:
        if b.size and not has_reciprocals(lu.diagonal()):
            if op == 0:
                _swap_rows(b, pivots)
            for lower in (op == 0, op != 0):
                _solve_triangle(lu, b, lower, lower, op)
            if op != 0:
                _swap_rows(b, pivots, backwards=True)
        elif b.size:
            # SciPy changes the pivots while it runs, and other threads may be reading them.
            own = np.array(pivots, np.int32)
            _in_place(b, _routine("getrs", lu)(lu, own, b, trans=op, overwrite_b=True)[0])

    def getri(self, lu: Work, *, pivots: Array) -> None:
        if not has_reciprocals(lu.diagonal()):
            inverse = self.identity(len(lu), lu.dtype)
            self.getrs(lu, inverse, pivots=pivots, op=0)
            lu[...] = inverse
        elif lu.size:
            lwork = _workspace(*lu.shape)
            _in_place(lu, _routine("getri", lu)(lu, pivots, lwork, overwrite_lu=True)[0])

    def potrf(self, a: Work, *, lower: bool) -> int:
        if a.size == 0:
            return 0
        factor, info = _routine("potrf", a)(a, lower=lower, clean=False, overwrite_a=True)
        _in_place(a, factor)
        return int(info)

    def potrs(self, factor: Work, b: Array, *, lower: bool) -> None:
        if b.size:
            _in_place(b, _routine("potrs", b)(factor, b, lower=lower, overwrite_b=True)[0])

    def potri(self, factor: Work, *, lower: bool) -> None:
        if factor.size:
            _in_place(factor, _routine("potri", factor)(factor, lower=lower, overwrite_c=True)[0])

    def sytrf(self, a: Work, *, lower: bool) -> tuple[Array, int]:
        return _factor_indefinite("sytrf", a, lower)

    def hetrf(self, a: Work, *, lower: bool) -> tuple[Array, int]:
        return _factor_indefinite("hetrf", a, lower)

    def sytrs(self, factors: Work, b: Array, *, lower: bool, pivots: Array) -> None:
        _solve_indefinite(factors, b, pivots, lower, hermitian=False)

    def hetrs(self, factors: Work, b: Array, *, lower: bool, pivots: Array) -> None:
        _solve_indefinite(factors, b, pivots, lower, hermitian=True)

    def geqrf(self, a: Work) -> Array:
        if a.size == 0:
            return np.empty(0, a.dtype)
        lwork = _workspace(min(a.shape), a.shape[1])
        qr, tau, _, _ = _routine("geqrf", a)(a, lwork, overwrite_a=True)
        _in_place(a, qr)
        return tau

    def ormqr(self, a: Work, c: Array, *, tau: Array, op: int) -> None:
        if tau.size and c.size:
            trans = "N" if op == 0 else "C" if a.dtype.kind == "c" else "T"
            lwork = _workspace(len(tau), c.shape[1], extra=BLOCK * (BLOCK + 1))
            _in_place(c, _routine("ormqr", a)("L", trans, a, tau, c, lwork, overwrite_c=True)[0])

    def orgqr(self, a: Array, *, tau: Array) -> None:
        if tau.size == 0:
            a[...] = np.eye(*a.shape)
        else:
            lwork = _workspace(len(tau), a.shape[1])
            _in_place(a, _routine("orgqr", a)(a, tau, lwork, overwrite_a=True)[0])

    def heevx(
        self,
        a: Array,
        z: Array,
        *,
        lower: bool,
        indices: tuple[int, int] | None = None,
        interval: tuple[float, float] | None = None,
    ) -> tuple[Array, int]:
        """It finds them all, as LAPACK's bisection fails on some subsets."""
        wanted = slice(*indices) if indices else slice(None)
        if a.size == 0 or not np.isfinite(np.tril(a if lower else a.T)).all():
            z[...] = np.nan
            return np.full(len(a), np.nan, a.real.dtype)[wanted], 0
        # Some releases of SciPy refuse `evd` for order 1.
        driver = "evd" if 1 < len(a) <= LARGEST_EVD else "evr"
        found = eigh(a, lower=lower, eigvals_only=z.size == 0, check_finite=False, driver=driver)
        values = found[0] if z.size else found
        if interval:
            wanted = slice(*np.searchsorted(values.astype(float), interval, side="right"))
        if z.size:
            z[:, : len(values[wanted])] = found[1][:, wanted]
        return values[wanted], 0

    def hegvx(
        self, a: Work, b: Work, z: Array, *, pencil: int, lower: bool, **spectrum: Any
    ) -> tuple[Array, int]:
        """`pencil` is LAPACK's type less 1."""
        if minor := self.potrf(b, lower=lower):
            return np.empty(0, a.real.dtype), len(a) + minor
        if a.size:
            _in_place(a, _routine("hegst", a)(a, b, pencil + 1, lower, overwrite_a=True)[0])
        values, info = self.heevx(a, z, lower=lower, **spectrum)
        vectors = z[:, : len(values)]
        if pencil == 2:
            vectors[...] = np.tril(b if lower else b.conj().T) @ vectors
        elif vectors.size:
            _solve_triangle(b, vectors, lower, False, 2 if lower else 0)
        return values, info

    def svd(self, a: Array, u: Array, vh: Array) -> Array:
        """U and Vh are both thin, both full, or both empty."""
        if a.size == 0:
            u[...], vh[...] = np.eye(*u.shape), np.eye(*vh.shape)
            return _without_values(a)
        if not np.isfinite(a).all():
            return _without_values(a, u, vh)
        if u.size == 0:
            return _svd(a, compute_uv=False)
        u[...], values, vh[...] = _svd(a, full_matrices=(u.shape[1], len(vh)) == a.shape)
        return values

    def polar(self, a: Array, u: Array, p: Array, *, left: bool) -> None:
        """Of a finite matrix."""
        if a.size == 0:
            p[...] = 0
            return
        a, shift = in_range(self, NUMPY, a)
        w, values, vh = _svd(a, full_matrices=False)
        axes = w if left else vh.conj().T
        half = axes * (values / 2) @ axes.conj().T
        u[...], p[...] = w @ vh, scale(half + half.conj().T, -shift)

    def gelsd(self, a: Array, b: Array, vh: Array, *, rcond: float) -> tuple[Array, int]:
        """`vh` is empty. It works in double precision, as LAPACK's QR of a very tall matrix errs by
        enough epsilons to change the rank."""
        rows, cols = a.shape
        if a.size == 0:
            b[:cols] = 0
            return _without_values(a), 0
        if not np.isfinite(a).all():
            return _without_values(a, b), 0
        double = np.result_type(a.dtype, np.float64)
        qr = np.array(a.conj().T if rows < cols else a, double, order="F")
        x = np.asfortranarray(b, double)
        of_a, of_b = (shift_into_range(largest_part(y), double) for y in (qr, x))
        tau, top = self.geqrf(scale(qr, of_a)), scale(x, of_b)[: min(rows, cols)]
        r, epsilon = np.triu(qr[: len(tau)]), float(np.finfo(a.dtype).eps)
        if rows < cols:
            values, rank = _solve_shortest(r, top, True, rcond, epsilon)
            x[rows:] = 0
            self.ormqr(qr, x, tau=tau, op=0)
        else:
            self.ormqr(qr, x, tau=tau, op=2)
            values, rank = _solve_shortest(r, top, False, rcond, epsilon)
        b[:cols], b[cols:] = scale(x[:cols], of_a - of_b), scale(x[cols:], -of_b)
        return scale(values, -of_a).astype(a.real.dtype), rank
