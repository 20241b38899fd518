"""Square systems, inverses and determinants."""

from typing import NamedTuple

import numpy as np

from inlay._arguments import (
    as_columns,
    at_least_matrix,
    op_of,
    refuse,
    require_finite,
    require_square,
    shaped_like,
    structure_of,
    take,
)
from inlay._backend import Backend
from inlay._kinds import Array, kind_of
from inlay._namesakes import like_scipy, namesake_in
from inlay._runtime import backend_for
from inlay._scaling import sides_to_solve, solve_in_range
from inlay._stacks import is_batched, may_overwrite, over_stacks
from inlay._working import factor_as, triangle_read


@like_scipy
def solve(
    a: Array,
    b: Array,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> Array:
    """The solution of a x = b, as `scipy.linalg.solve`.

    An ill-conditioned matrix gives a `LinAlgWarning`.

    Args:
        a: A square matrix.
        b: A vector or a matrix with as many rows.
        lower: Whether "pos", "sym" and "her" read the lower triangle, or the upper one.
        assume_a: None or "gen" for LU, "pos" for Cholesky's factor, "sym" or "her" for LDLᵀ, or
            "lower triangular" or "upper triangular". Banded structures are left to SciPy.
        transposed: Whether to solve aᵀ x = b. For a complex matrix, that is left to SciPy.

    Raises:
        numpy.linalg.LinAlgError: `a` is singular, or with "pos" not positive definite.
    """
    structure = structure_of(assume_a)
    if transposed and kind_of(a).type_of(kind_of(a).take(a)).kind == "c":
        refuse("transposed=True for a complex matrix")
    kind, (a, b) = take(a, b)
    a = at_least_matrix(a)
    require_square(a)
    if tuple(a.shape) == (1, 1) and b.ndim == 1 and len(b) > 1:
        row = solve(a, b[None], check_finite=check_finite)[0]
        return kind.deliver(row)
    columns = as_columns(b, a.shape)
    overwrite_a, overwrite_b = (
        may_overwrite(kind, overwrite_a, a, b),
        may_overwrite(kind, overwrite_b, a, b),
    )
    backend, op = backend_for(kind, a.shape, columns.shape[-1]), int(bool(transposed))

    def one(backend: Backend, a: Array, b: Array) -> tuple[Array]:
        if is_batched(backend):
            triangle = triangle_read(structure, lower)
            return (backend.solve(a, b, triangle, structure, bool(check_finite), op),)
        x, size = sides_to_solve(backend, b, overwrite_b, check_finite)
        factors = factor_as(backend, kind, a, structure, lower, overwrite_a, check_finite)
        factors.warn_if_ill_conditioned()
        factors.solve_in_place(backend, kind, x, size, op)
        return (x,)

    return kind.deliver(shaped_like(b, *over_stacks(backend, kind, one, a, columns)))


@like_scipy
def solve_triangular(
    a: Array,
    b: Array,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of op(a) x = b for one triangle of `a`, as `scipy.linalg.solve_triangular`.

    Args:
        a: A square matrix. It is never overwritten.
        b: A vector or a matrix with as many rows.
        lower: Whether the lower triangle is used, or the upper one.
        unit_diagonal: Whether the diagonal is taken as ones.

    Raises:
        numpy.linalg.LinAlgError: The diagonal has a zero.
    """
    op, lower, unit = op_of(trans), bool(lower), bool(unit_diagonal)
    kind, (a, b) = take(a, b)
    require_square(a)
    columns = as_columns(b, a.shape)
    overwrite_b = may_overwrite(kind, overwrite_b, a, b)
    backend = backend_for(kind, a.shape, columns.shape[-1], factors=False)

    def one(backend: Backend, a: Array, b: Array) -> tuple[Array]:
        if is_batched(backend):
            return (backend.solve_triangular(a, b, lower, op, unit, bool(check_finite)),)

        def solve_in_place(x: Array) -> None:
            info = backend.trtrs(a, x, lower=lower, op=op, unit=unit)
            if info:
                raise np.linalg.LinAlgError(f"the matrix is singular: diagonal {info - 1} is zero")

        require_finite(not check_finite or backend.is_finite(a))
        x, size = sides_to_solve(backend, b, overwrite_b, check_finite)
        solve_in_range(kind, x, size, solve_in_place)
        return (x,)

    return kind.deliver(shaped_like(b, *over_stacks(backend, kind, one, a, columns)))


@like_scipy
def inv(
    a: Array,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> Array:
    """The inverse, as `scipy.linalg.inv`.

    The arguments, errors and warnings are those of `solve`.
    """
    structure = structure_of(assume_a)
    kind, (a,) = take(a)
    require_square(a)
    overwrite_a = may_overwrite(kind, overwrite_a, a)
    backend = backend_for(kind, a.shape, sides=a.shape[-1])

    def one(backend: Backend, a: Array) -> tuple[Array]:
        if is_batched(backend):
            triangle = triangle_read(structure, lower)
            return (backend.solve(a, None, triangle, structure, bool(check_finite)),)
        factors = factor_as(backend, kind, a, structure, lower, overwrite_a, check_finite)
        factors.warn_if_ill_conditioned()
        return (factors.invert(),)

    return kind.deliver(*over_stacks(backend, kind, one, a))


@like_scipy
def det(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The determinant, in double precision, as `scipy.linalg.det`.

    Args:
        a: A square matrix. A singular one is no error.
    """
    kind, (a,) = take(a)
    require_square(a)
    overwrite_a = may_overwrite(kind, overwrite_a, a)
    wide = np.result_type(kind.type_of(a), np.float64)
    backend = backend_for(kind, a.shape)

    def one(backend: Backend, a: Array) -> tuple[Array]:
        if is_batched(backend):
            return (backend.det(a, wide, bool(check_finite)),)
        lu = factor_as(backend, kind, a, "gen", False, overwrite_a, check_finite, needs_norm=False)
        product = lu.det()
        return (kind.take(np.array(product if wide.kind == "c" else product.real)),)

    return kind.deliver(*over_stacks(backend, kind, one, a))


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


@namesake_in("numpy.linalg")
def slogdet(a: Array) -> SlogdetResult:
    """The determinant's sign, and the logarithm of its modulus, as `numpy.linalg.slogdet`.

    Args:
        a: A square matrix. It is never overwritten, and is not checked for NaNs.

    Returns:
        `(sign, logabsdet)`, which are 0 and minus infinity for a singular matrix.

    Raises:
        numpy.linalg.LinAlgError: `a` is not square.
    """
    kind, (a,) = take(a)
    require_square(a, np.linalg.LinAlgError)
    dtype, backend = kind.type_of(a), backend_for(kind, a.shape)

    def one(backend: Backend, a: Array) -> tuple[Array, Array]:
        if is_batched(backend):
            return backend.slogdet(a)
        lu = factor_as(backend, kind, a, "gen", False, False, False, needs_norm=False)
        sign, logarithm = lu.slogdet()
        real = np.finfo(dtype).dtype
        return kind.take(np.array(sign, dtype)), kind.take(np.array(logarithm, real))

    return SlogdetResult(*map(kind.deliver, over_stacks(backend, kind, one, a)))
