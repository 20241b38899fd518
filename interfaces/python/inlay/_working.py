"""A matrix that a backend works in, and the factors that it becomes."""

import math

import numpy as np

from inlay._arguments import require_finite, warn
from inlay._backend import Backend
from inlay._kinds import Array, Kind
from inlay._scaling import scale, shift_into_range, solve_in_range, split, unless_it_rounds
from inlay._triangles import mirror_triangle

BEYOND_DOUBLES = 750
"""No double has a logarithm of this size."""


class Staged:
    """A matrix to factor, with its norm. With `lower`, it is Hermitian and in that triangle."""

    def __init__(
        self,
        backend: Backend,
        kind: Kind,
        a: Array,
        overwrite: bool,
        check_finite: bool,
        lower: bool | None = None,
    ) -> None:
        self.backend, self.kind, self.lower = backend, kind, lower
        self.dtype, self.shape, self.shift = kind.type_of(a), tuple(a.shape), 0
        self.work = backend.stage(kind, a, overwrite)
        self.norm = backend.norm(self.work, lower)
        # A finite norm vouches for the entries in it, but a sum of finite entries may overflow.
        if check_finite and (lower is not None or not math.isfinite(self.norm)):
            require_finite(kind, a)

    def bring_into_range(self, a: Array, exactly: bool = True) -> "Staged":
        """Near overflow or underflow, `a` times 2**shift is staged in place of `a`."""
        shift = shift_into_range(self.norm, self.dtype)
        self.shift = unless_it_rounds(self.kind, a, shift) if exactly else shift
        if self.shift:
            self.work = None  # there may be no room for both
            scaled = scale(self.kind.copy(a), self.shift)
            self.work = self.backend.stage(self.kind, scaled, True)
            self.norm = self.backend.norm(self.work, self.lower)
        return self

    def fetch(self, rows: int | None = None) -> Array:
        top = self.shape[0] if rows is None else rows
        return self.backend.fetch(self.kind, self.work, top, self.dtype)


def require_positive_definite(info: int) -> None:
    if info != 0:
        raise np.linalg.LinAlgError(
            f"the matrix is not positive definite: its minor of order {info} is not positive"
        )


class Factors:
    """Cholesky's factor of a staged triangle, or the LU of a square.

    A method's `backend` stands in for the one that made them.
    """

    def __init__(self, staged: Staged) -> None:
        self.staged = staged
        self._pivots, self._zero_pivot = np.empty(0), 0
        if staged.lower is None:
            self._pivots, self._zero_pivot = staged.backend.getrf(staged.work)
        else:
            require_positive_definite(staged.backend.potrf(staged.work, lower=staged.lower))

    def solve_in_place(self, kind: Kind, x: Array, op: int, backend: Backend | None = None) -> None:
        """Cholesky's takes no notice of `op`."""
        solver = backend or self.staged.backend
        solve_in_range(kind, x, lambda x: self._solve_as_staged(solver, x, op), self.staged.shift)

    def _solve_as_staged(self, backend: Backend, x: Array, op: int) -> None:
        self._require_regular()
        staged = self.staged
        if staged.lower is None:
            backend.getrs(staged.work, x, pivots=self._pivots, op=op)
        else:
            backend.potrs(staged.work, x, lower=staged.lower)

    def rcond(self, backend: Backend | None = None) -> float:
        if self._zero_pivot:
            return 0.0
        staged = self.staged
        return (backend or staged.backend).rcond(staged.work, staged.lower, staged.norm)

    def slogdet(self, backend: Backend | None = None) -> tuple[complex, float]:
        staged = self.staged
        sign, logarithm = (backend or staged.backend).product_of_diagonal(staged.work)
        sign = self._sign_of_swaps() * sign if sign else sign
        logarithm *= 1 if staged.lower is None else 2
        logarithm -= staged.shape[0] * staged.shift * math.log(2)
        return (sign if staged.dtype.kind == "c" else sign.real), logarithm

    def det(self) -> complex:
        """Of an LU. The exponential of a logarithm of 700 would err by as many epsilons."""
        staged = self.staged
        sign, logarithm = self.slogdet()
        if not abs(logarithm) < BEYOND_DOUBLES:
            return complex(sign * np.exp(logarithm))
        product: complex = self._sign_of_swaps()
        shift = -staged.shape[0] * staged.shift
        for fraction, exponent in map(split, staged.fetch().diagonal().tolist()):
            product, carried = split(product * fraction)
            shift += exponent + carried
        return complex(np.ldexp(product.real, shift), np.ldexp(product.imag, shift))

    def _sign_of_swaps(self) -> float:
        return -1.0 if np.count_nonzero(self._pivots != np.arange(len(self._pivots))) % 2 else 1.0

    def invert(self) -> Array:
        """The factors are lost."""
        self._require_regular()
        staged = self.staged
        if staged.lower is None:
            staged.backend.getri(staged.work, pivots=self._pivots)
            return scale(staged.fetch(), staged.shift)
        staged.backend.potri(staged.work, lower=staged.lower)
        inverse = mirror_triangle(staged.kind, staged.fetch(), staged.lower, hermitian=True)
        return scale(inverse, staged.shift)

    def warn_if_ill_conditioned(self) -> None:
        self._require_regular()
        epsilon = float(np.finfo(self.staged.dtype).eps)
        if self._least_likely_rcond() > epsilon:
            return
        rcond = self.rcond()
        if not rcond >= epsilon / 2:
            warn(f"the matrix is ill-conditioned (rcond={rcond:.3g}): the result may be inaccurate")

    def _require_regular(self) -> None:
        if self._zero_pivot:
            raise np.linalg.LinAlgError(f"the matrix is singular: pivot {self._zero_pivot} is zero")

    def _least_likely_rcond(self) -> float:
        """A bound from one solve, where the estimate takes ten or more.

        A normal vector has a component of under 1e-4 along the worst direction once in 10,000.
        """
        staged, order = self.staged, self.staged.shape[0]
        if order < 256:
            return 0
        probe = np.random.default_rng(0).standard_normal((order, 1)).astype(staged.dtype)
        x = staged.kind.take(probe)
        self._solve_as_staged(staged.backend, x, 0)
        condition: float = staged.norm * float(abs(x).max()) * 1e4 * order
        return 1 / condition if condition > 0 else 0


def factor_as(
    backend: Backend,
    kind: Kind,
    a: Array,
    structure: str,
    lower: bool,
    overwrite: bool,
    check_finite: bool,
) -> Factors:
    """Symmetric and Hermitian matrices that may be indefinite are filled in, and get LU."""
    if structure in ("sym", "her"):
        if check_finite:
            require_finite(kind, a)
        a, overwrite = mirror_triangle(kind, kind.copy(a), lower, structure == "her"), True
    triangle = bool(lower) if structure == "pos" else None
    return Factors(Staged(backend, kind, a, overwrite, check_finite, triangle).bring_into_range(a))
