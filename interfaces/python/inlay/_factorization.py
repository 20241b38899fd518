"""Factors that are kept for many solves."""

import math
from typing import NamedTuple

import numpy as np

from inlay._arguments import (
    as_columns,
    ignoring_errstate,
    lapack_type,
    op_of,
    refuse,
    require_square,
    shaped_like,
    structure_of,
    take,
)
from inlay._backend import Backend
from inlay._kinds import NUMPY, Array, Kind, kind_of
from inlay._runtime import backend_for, tiled
from inlay._scaling import sides_to_solve
from inlay._working import Factors, factor_as


class Inertia(NamedTuple):
    """How many of a Hermitian matrix's eigenvalues have each sign."""

    positive: int
    negative: int
    zero: int


class Factorization:
    """The LU, Cholesky or LDLᵀ factors of a square matrix A. `inlay.factor` makes one."""

    def __init__(self, factors: Factors) -> None:
        self._factors = factors

    @ignoring_errstate
    def solve(self, b: Array, trans: int | str = 0, check_finite: bool = True) -> Array:
        """The solution of op(A) x = b. It is of the kind of `b`, with the factors' accuracy.

        Args:
            b: A vector or a matrix with A's rows, and no stack. It is never overwritten.
        """
        op, kind, staged = op_of(trans), kind_of(b), self._factors.staged
        b = kind.take(b)
        dtype = lapack_type(kind.type_of(b), staged.dtype)
        if b.ndim > 2 or kind.is_distributed:
            refuse("stacked or distributed right-hand sides for a Factorization")
        columns, scales, target = as_columns(kind.take(b, dtype), staged.shape), None, 1.0
        backend = self._backend_for(kind)
        if np.finfo(dtype).bits > np.finfo(staged.dtype).bits and len(columns) > 0:
            # The factors' type may not hold such sizes. At the root of A's, b and x both fit it.
            tiny = float(np.finfo(dtype).tiny)
            scales = kind.xp.amax(abs(columns), 0).clip(tiny, 1 / tiny)
            target = math.sqrt(math.ldexp(staged.norm, -staged.shift))
            target = target if math.isfinite(target) else 1.0
            columns = columns / scales * target

        def solved(part: Array) -> Array:
            x, size = sides_to_solve(backend, kind.take(part, staged.dtype), False, check_finite)
            self._factors.solve_in_place(backend, kind, x, size, op)
            return x

        if dtype.kind == "c" and staged.dtype.kind != "c":
            x = solved(columns.real) + 1j * solved(columns.imag)
        elif op == self._factors.conjugated_by:
            x = kind.take(solved(columns.conj()).conj())
        else:
            x = solved(columns)
        x = kind.take(x, dtype)
        return kind.deliver(shaped_like(b, x if scales is None else x / target * scales))

    @ignoring_errstate
    def rcond(self) -> float:
        """An estimate of the reciprocal of A's condition number in the 1-norm."""
        return self._factors.rcond(self._backend_for(NUMPY))

    @ignoring_errstate
    def slogdet(self) -> tuple[complex, float]:
        """The determinant's sign, and the logarithm of its modulus."""
        return self._factors.slogdet()

    @ignoring_errstate
    def inertia(self) -> Inertia:
        """`(positive, negative, zero)`, the numbers of A's eigenvalues of each sign.

        Raises:
            NotImplementedError: `assume_a` was not "her" or "pos", or "sym" for a real matrix.
        """
        signs = self._factors.signs_of_eigenvalues()
        return Inertia(*(int(np.count_nonzero(signs == sign)) for sign in (1, -1, 0)))

    def _backend_for(self, kind: Kind) -> Backend:
        """Chosen for each call, as a forked child may be making it."""
        staged = self._factors.staged
        on_host = isinstance(staged.work, np.ndarray)
        return backend_for(kind, staged.shape) if on_host else tiled(kind)


@ignoring_errstate
def factor(
    a: Array,
    *,
    assume_a: str | None = None,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
) -> Factorization:
    """Factors a square matrix for many solves. The factors stay on the GPU, if they fit there.

    The arguments, errors and warnings are those of `solve`.

    Raises:
        NotImplementedError: `a` is a stack or is distributed, or `assume_a` is a banded structure.
    """
    structure = structure_of(assume_a)
    kind, (a,) = take(a)
    require_square(a)
    if a.ndim > 2 or kind.is_distributed:
        refuse("a Factorization of a stack or of a distributed matrix")
    backend = backend_for(kind, a.shape, lasts=True)
    factors = factor_as(backend, kind, a, structure, lower, overwrite_a, check_finite)
    factors.warn_if_ill_conditioned()
    return Factorization(factors)
