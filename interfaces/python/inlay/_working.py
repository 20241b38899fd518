"""A matrix that a backend works in, and the factors that it becomes."""

import abc
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from inlay._arguments import refuse, require_finite, warn
from inlay._backend import Backend, Work
from inlay._block_diagonal import BlockDiagonal
from inlay._entrywise import first_zero
from inlay._kinds import Array, Kind, Type
from inlay._scaling import scale, shift_into_range, solve_in_range, split, unless_it_rounds

FRACTIONS_IN_RANGE = 1000
"""The product of so many, each at least a half, is a normal number."""


class Staged:
    """A matrix to factor, with its norm. With `lower`, that triangle is mirrored in the other.

    Without `needs_norm`, the largest entry may stand in for a norm that is plainly in range.
    """

    def __init__(
        self,
        backend: Backend,
        kind: Kind,
        a: Array,
        overwrite: bool,
        check_finite: bool,
        lower: bool | None = None,
        hermitian: bool = True,
        needs_norm: bool = False,
    ) -> None:
        self.backend, self.kind, self.lower, self.hermitian = backend, kind, lower, hermitian
        self.dtype, self.shape, self.shift = kind.type_of(a), tuple(a.shape[-2:]), 0
        if backend.has_codelets and lower is None and not needs_norm:
            self.work, self.norm = backend.measured(a, overwrite)
            bounds = self.norm, 2 * self.shape[0] * self.norm
            if any(shift_into_range(bound, self.dtype) for bound in bounds):
                self._measure()
        else:
            self.work = self._stage(a, overwrite)
            self._measure()
        # A finite norm vouches for the entries in it, but a sum of finite entries may overflow.
        if check_finite and (lower is not None or not math.isfinite(self.norm)):
            require_finite(backend.is_finite(a))

    def _stage(self, a: Array, overwrite: bool) -> Work:
        return self.backend.stage(a, overwrite)

    def _measure(self) -> None:
        """Where a sum of finite entries overflows, a value and its unit still tell its size."""
        self.norm_in_units = self.backend.norm(self.work, self.lower, self.hermitian)
        self.norm = math.prod(self.norm_in_units)

    def bring_into_range(self, a: Array) -> "Staged":
        """Near overflow or underflow, `a` times 2**shift is staged in place of `a`."""
        self.shift = unless_it_rounds(self.kind, a, shift_into_range(self.norm, self.dtype))
        if self.shift:
            self.work = None  # there may be no room for both
            scaled = scale(self.kind.copy(a), self.shift)
            self.work = self._stage(scaled, True)
            self._measure()
        return self

    def fetch(self) -> Array:
        return self.backend.fetch(self.work, self.dtype)

    def diagonal(self, offset: int = 0) -> Array:
        return self.backend.diagonal(self.work, offset, self.dtype)


class OnlyRead(Staged):
    """For a routine that does not write the matrix. It is copied only to bring it into range."""

    def __init__(
        self, backend: Backend, kind: Kind, a: Array, check_finite: bool, lower: bool | None
    ) -> None:
        super().__init__(backend, kind, a, False, check_finite, lower, needs_norm=True)

    def _stage(self, a: Array, overwrite: bool) -> Work:
        return a


@functools.lru_cache(4)
def _probe(order: int, dtype: Type) -> Array:
    return np.random.default_rng(0).standard_normal((order, 1)).astype(dtype)


def require_regular(zero_pivot: int) -> None:
    if zero_pivot != 0:
        raise np.linalg.LinAlgError(f"the matrix is singular: pivot {zero_pivot} is zero")


def require_positive_definite(info: int) -> None:
    if info != 0:
        raise np.linalg.LinAlgError(
            f"the matrix is not positive definite: its minor of order {info} is not positive"
        )


class Factors(abc.ABC):
    """What a staged square has become. A method's `backend` stands in for the one that made it."""

    conjugated_by: int | None = None
    """The `op` that makes the matrix its conjugate. If there is one, a solve takes no `op`."""

    def __init__(self, staged: Staged) -> None:
        self.staged, self._lower, self._zero_pivot = staged, bool(staged.lower), 0

    @abc.abstractmethod
    def _solve(self, backend: Backend, x: Array, op: int) -> None: ...

    @abc.abstractmethod
    def _estimate(self, backend: Backend) -> float: ...

    @abc.abstractmethod
    def _invert(self) -> Array: ...

    @abc.abstractmethod
    def _factors_of_determinant(self) -> Array: ...

    def signs_of_eigenvalues(self) -> Array:
        refuse("the inertia unless assume_a is 'her' or 'pos', or 'sym' for a real matrix")

    def solve_in_place(self, backend: Backend, kind: Kind, x: Array, size: float, op: int) -> None:
        require_regular(self._zero_pivot)
        solve_in_range(kind, x, size, lambda x: self._solve(backend, x, op), self.staged.shift)

    def rcond(self, backend: Backend | None = None) -> float:
        return 0.0 if self._zero_pivot else min(self._estimate(backend or self.staged.backend), 1.0)

    def _determinant(self) -> tuple[complex, int]:
        """As a fraction and an exponent of two."""
        factors = self._factors_of_determinant()
        parts = factors.astype(np.result_type(factors, float))[:, None].view(float)
        exponents = np.frexp(abs(parts).max(1))[1]
        fractions = np.ldexp(parts, -exponents[:, None]).view(
            complex if parts.shape[1] == 2 else float
        )
        product: complex = 1.0
        shift = int(exponents.sum()) - self.staged.shape[0] * self.staged.shift
        for first in range(0, len(fractions), FRACTIONS_IN_RANGE):
            product, carried = split(
                product * fractions[first : first + FRACTIONS_IN_RANGE].prod().item()
            )
            shift += carried
        return product, shift

    def slogdet(self) -> tuple[complex, float]:
        fraction, exponent = self._determinant()
        fraction += 0j if self.staged.dtype.kind == "c" else 0.0
        if fraction == 0:
            return fraction, -math.inf
        size = abs(fraction)
        sign = (
            math.copysign(1, fraction.real)
            if size == math.inf and not fraction.imag
            else fraction / size
        )
        return sign, math.log(size) + exponent * math.log(2)

    def det(self) -> complex:
        fraction, exponent = self._determinant()
        return complex(np.ldexp(fraction.real + 0, exponent), np.ldexp(fraction.imag, exponent))

    def invert(self) -> Array:
        """The factors are lost."""
        require_regular(self._zero_pivot)
        return scale(self._invert(), self.staged.shift)

    def warn_if_ill_conditioned(self) -> None:
        require_regular(self._zero_pivot)
        epsilon = float(np.finfo(self.staged.dtype).eps)
        if self._least_likely_rcond() > epsilon:
            return
        rcond = self.rcond()
        if not rcond >= epsilon / 2:
            warn(f"the matrix is ill-conditioned (rcond={rcond:.3g}): the result may be inaccurate")

    def _least_likely_rcond(self) -> float:
        """A bound from one solve, where the estimate takes ten or more.

        A normal vector has a component of under 1e-4 along the worst direction once in 10,000.
        """
        staged, order = self.staged, self.staged.shape[0]
        if order < 256:
            return 0
        x = staged.kind.take(_probe(order, staged.dtype).copy())
        self._solve(staged.backend, x, 0)
        condition: float = staged.norm * float(abs(staged.kind.to_numpy(x)).max()) * 1e4 * order
        return 1 / condition if condition > 0 else 0

    def _from_norm(self, estimate: Callable[..., float], **options: Any) -> float:
        value, unit = self.staged.norm_in_units
        return estimate(self.staged.work, norm=value, **options) / unit


class Lu(Factors):
    def __init__(self, staged: Staged) -> None:
        super().__init__(staged)
        self._pivots, self._zero_pivot = staged.backend.getrf(staged.work)

    def _solve(self, backend: Backend, x: Array, op: int) -> None:
        backend.getrs(self.staged.work, x, pivots=self._pivots, op=op)

    def _estimate(self, backend: Backend) -> float:
        return self._from_norm(backend.gecon)

    def _invert(self) -> Array:
        self.staged.backend.getri(self.staged.work, pivots=self._pivots)
        return self.staged.fetch()

    def _factors_of_determinant(self) -> Array:
        diagonal = self.staged.diagonal()
        return np.where(self._pivots == np.arange(len(diagonal)), diagonal, -diagonal)


class Cholesky(Factors):
    conjugated_by = 1

    def __init__(self, staged: Staged) -> None:
        super().__init__(staged)
        require_positive_definite(staged.backend.potrf(staged.work, lower=self._lower))

    def _solve(self, backend: Backend, x: Array, op: int) -> None:
        backend.potrs(self.staged.work, x, lower=self._lower)

    def _estimate(self, backend: Backend) -> float:
        return self._from_norm(backend.pocon, lower=self._lower)

    def _invert(self) -> Array:
        self.staged.backend.potri(self.staged.work, lower=self._lower)
        return self.staged.backend.mirror_triangle(self.staged.fetch(), self._lower, hermitian=True)

    def _factors_of_determinant(self) -> Array:
        return self.staged.diagonal().repeat(2)

    def signs_of_eigenvalues(self) -> Array:
        return np.ones(self.staged.shape[0])


class Ldl(Factors):
    def __init__(self, staged: Staged) -> None:
        super().__init__(staged)
        self._hermitian = staged.hermitian or staged.dtype.kind != "c"
        self.conjugated_by = 1 if self._hermitian else 2
        factor = staged.backend.hetrf if self._hermitian else staged.backend.sytrf
        self.pivots, self._zero_pivot = factor(staged.work, lower=self._lower)

    def block_diagonal(self) -> BlockDiagonal:
        diagonal, beside = map(self.staged.diagonal, (0, -1 if self._lower else 1))
        return BlockDiagonal(diagonal, beside, self.pivots, self._lower, self._hermitian)

    def _solve(self, backend: Backend, x: Array, op: int) -> None:
        solve = backend.hetrs if self._hermitian else backend.sytrs
        solve(self.staged.work, x, lower=self._lower, pivots=self.pivots)

    def _estimate(self, backend: Backend) -> float:
        estimate = backend.hecon if self._hermitian else backend.sycon
        return self._from_norm(estimate, lower=self._lower, pivots=self.pivots)

    def _invert(self) -> Array:
        backend = self.staged.backend
        inverse = backend.identity(self.staged.shape[0], self.staged.dtype)
        self._solve(backend, inverse, 0)
        return backend.mirror_triangle(inverse, self._lower, self._hermitian)

    def _factors_of_determinant(self) -> Array:
        return self.block_diagonal().factors_of_determinant()

    def signs_of_eigenvalues(self) -> Array:
        return self.block_diagonal().signs() if self._hermitian else super().signs_of_eigenvalues()


class Triangle(Factors):
    """It is its own factor. The staged norm is a symmetric matrix's, and so only bounds its own."""

    def __init__(self, staged: Staged) -> None:
        super().__init__(staged)
        self._zero_pivot = first_zero(staged.diagonal())

    def _solve(self, backend: Backend, x: Array, op: int) -> None:
        backend.trtrs(self.staged.work, x, lower=self._lower, op=op)

    def _estimate(self, backend: Backend) -> float:
        return backend.trcon(self.staged.work, lower=self._lower)

    def _invert(self) -> Array:
        self.staged.backend.trtri(self.staged.work, lower=self._lower)
        return self.staged.backend.keep_triangle(self.staged.fetch(), self._lower)

    def _factors_of_determinant(self) -> Array:
        return self.staged.diagonal()


def triangle_read(structure: str, lower: bool) -> bool | None:
    """Whether it is the lower one, or None for both."""
    return {"gen": None, "lower triangular": True, "upper triangular": False}.get(
        structure, bool(lower)
    )


def factor_as(
    backend: Backend,
    kind: Kind,
    a: Array,
    structure: str,
    lower: bool,
    overwrite: bool,
    check_finite: bool,
    needs_norm: bool = True,
) -> Factors:
    ways: dict[str, type[Factors]] = {"gen": Lu, "pos": Cholesky, "sym": Ldl, "her": Ldl}
    factors, triangle = ways.get(structure, Triangle), triangle_read(structure, lower)
    hermitian = structure in ("pos", "her")
    staged = Staged(backend, kind, a, overwrite, check_finite, triangle, hermitian, needs_norm)
    return factors(staged.bring_into_range(a))
