"""The backend for small calls and forked children: the LAPACK that SciPy has."""

from typing import Any

import numpy as np
from scipy.linalg import blas, eigh, lapack

from inlay._backend import Work
from inlay._kinds import Array, Kind, Type
from inlay._scaling import scale, split

LETTERS = {"f": "s", "d": "d", "F": "c", "D": "z"}
TINY = {letter: float(np.finfo(letter).tiny) for letter in LETTERS}
BLOCK = 64
"""LAPACK's blocked forms take no more columns at a time."""
LARGEST_EVD = 32766
"""Beyond this order, the size of `syevd`'s workspace overflows."""
HERMITIAN = {"or": "un", "sy": "he"}


def _routine(name: str, a: Array) -> Any:
    if a.dtype.kind == "c":
        name = HERMITIAN.get(name[:2], name[:2]) + name[2:]
    return getattr(blas if name == "trsm" else lapack, LETTERS[a.dtype.char] + name)


def _in_place(a: Array, result: Array) -> None:
    """SciPy works in a copy of an array that is not in Fortran's order."""
    if result is not a:
        a[...] = result


def _workspace(steps: int, length: int, extra: int = 0) -> int:
    """For a block of the steps. LAPACK needs one length at least, and counts in 32 bits."""
    return max(length, min(min(BLOCK, steps) * length + extra, 2**31 - 1))


def _has_reciprocals(diagonal: Array) -> bool:
    """OpenBLAS multiplies by them, where it should divide."""
    tiny = TINY[diagonal.dtype.char]
    return not any(0 < size < tiny or size > 0.5 / tiny for size in np.abs(diagonal).tolist())


def _first_zero(diagonal: Array) -> int:
    """As LAPACK's `info`."""
    return 0 if diagonal.all() else int(np.argmax(diagonal == 0)) + 1


def _divide(x: Array, divisor: Array) -> None:
    """NumPy takes a complex divisor's reciprocal too."""
    fraction, exponent = split(divisor.item())
    if exponent < 0:
        np.divide(scale(x, -exponent - 1), fraction / 2, out=x)
    else:
        np.divide(scale(x, 1 - exponent), fraction * 2, out=x)


def _substitute(t: Array, b: Array, lower: bool, unit: bool = False) -> None:
    """Halves the triangle until BLAS can take it, or it is one number."""
    if unit or _has_reciprocals(t.diagonal()):
        _in_place(b, _routine("trsm", t)(1, t, b, lower=lower, diag=unit, overwrite_b=True))
    elif len(t) == 1:
        _divide(b, t[0, 0])
    else:
        halves = slice(len(t) // 2), slice(len(t) // 2, None)
        first, second = halves if lower else halves[::-1]
        _substitute(t[first, first], b[first], lower)
        b[second] -= t[second, first] @ b[first]
        _substitute(t[second, second], b[second], lower)


def _solve_triangle(a: Array, b: Array, lower: bool, unit: bool, op: int) -> None:
    if unit or _has_reciprocals(a.diagonal()):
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
            _divide(a[1:, 0], a[0, 0])
        return pivot
    left, right = a[:, :half], a[:, half:]
    first = _factor_by_halves(left)
    _swap_rows(right, first)
    _substitute(left[:half], right[:half], lower=True, unit=True)
    right[half:] -= left[half:] @ right[:half]
    second = _factor_by_halves(right[half:])
    _swap_rows(left[half:], second)
    return np.concatenate([first, second + half])


class Lapack:
    """LAPACK's routines, in place, with the arguments and results of the runtime's.

    Pivots and `tau` are NumPy arrays, and pivots count from 0. An `op` of 0, 1 or 2 is the matrix,
    its transpose or its adjoint. Where `lower` may be None, that means a general matrix. SciPy
    refuses empty arrays, so those stop here.
    """

    def writable(self, kind: Kind, a: Array, overwrite: bool) -> Array:
        """`a` itself if that is allowed and possible, or else a copy."""
        can_be_written = a.flags.f_contiguous and a.flags.behaved
        return a if overwrite and can_be_written else np.array(a, order="F")

    stage = writable
    """The same for a matrix to factor, which is best copied to where the work is."""

    def fetch(self, kind: Kind, work: Work, rows: int, dtype: Type) -> Array:
        """The top of a staged matrix as an array, which may be a view of it."""
        return work[:rows]

    def norm(self, a: Work, lower: bool | None) -> float:
        """At least the 1-norm, of the Hermitian matrix in a triangle. Not finite unless all is."""
        if a.size == 0:
            return 0.0
        if lower is None:
            return float(_routine("lange", a)("1", a))
        half = np.tril(np.abs(a if lower else a.T))
        return float((half.sum(0) + half.sum(1) - half.diagonal()).max())

    def rcond(self, factors: Work, lower: bool | None, norm: float) -> float:
        if factors.size == 0 or not (np.isfinite(norm) and np.isfinite(factors.diagonal()).all()):
            return float(factors.size == 0)
        if lower is None:
            return float(_routine("gecon", factors)(factors, norm)[0])
        return float(_routine("pocon", factors)(factors, norm, uplo="L" if lower else "U")[0])

    def product_of_diagonal(self, a: Work) -> tuple[complex, float]:
        """Its sign, and the logarithm of its modulus."""
        diagonal = a.diagonal().astype(np.result_type(a.dtype, np.float64))
        sizes = np.abs(diagonal)
        if not sizes.all():
            return 0, -np.inf
        signs = diagonal.real / sizes
        if a.dtype.kind == "c":
            signs = signs + 1j * (diagonal.imag / sizes)
        return signs.prod(), np.log(sizes).sum()

    def trtrs(self, a: Array, b: Array, *, lower: bool, op: int, unit: bool = False) -> int:
        info = 0 if unit else _first_zero(a.diagonal())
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
        if (_has_reciprocals(diagonal) and not skipped) or not np.isfinite(given).all():
            return pivots, info
        a[...] = given
        pivots = _factor_by_halves(a).astype(np.int32)
        return pivots, _first_zero(a.diagonal())

    def getrs(self, lu: Work, b: Array, *, pivots: Array, op: int) -> None:
        if b.size and not _has_reciprocals(lu.diagonal()):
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
        if not _has_reciprocals(lu.diagonal()):
            inverse = np.eye(len(lu), dtype=lu.dtype, order="F")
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
            _in_place(a, _routine("sygst", a)(a, b, pencil + 1, lower, overwrite_a=True)[0])
        values, info = self.heevx(a, z, lower=lower, **spectrum)
        vectors = z[:, : len(values)]
        if pencil == 2:
            vectors[...] = np.tril(b if lower else b.conj().T) @ vectors
        elif vectors.size:
            _solve_triangle(b, vectors, lower, False, 2 if lower else 0)
        return values, info
