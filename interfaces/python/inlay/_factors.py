"""LU's and Cholesky's factors as arrays, in SciPy's form."""

import numpy as np

from inlay._arguments import (
    as_columns,
    at_least_matrix,
    op_of,
    require_finite,
    require_matrix,
    require_square,
    shaped_like,
    take,
    warn,
)
from inlay._backend import Backend
from inlay._kinds import Array, to_numpy
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import (
    least_plain_diagonal,
    lifts_of_diagonal,
    scale,
    sides_to_solve,
    solve_in_range,
)
from inlay._stacks import is_resident, may_overwrite, over_stacks
from inlay._working import Staged, require_positive_definite


@like_scipy
def lu_factor(
    a: Array, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """a = P L U, with partial pivoting, as `scipy.linalg.lu_factor`.

    A zero pivot is no error, and gives a `LinAlgWarning`.

    Args:
        a: A matrix of any shape.

    Returns:
        `(lu, piv)`. `lu` has U, and L without its unit diagonal. Row i was swapped with row
        `piv[i]`, counted from 0.
    """
    kind, (a,) = take(a)
    require_matrix(a)
    overwrite_a = may_overwrite(kind, overwrite_a, a)
    backend = backend_for(kind, a.shape)

    def one(backend: Backend, a: Array) -> tuple[Array, Array]:
        staged = Staged(backend, kind, a, overwrite_a, check_finite).bring_into_range(a)
        pivots, zero_pivot = backend.getrf(staged.work)
        lu = staged.fetch()
        if staged.shift:
            lu = kind.to_numpy(lu)
            lu = np.tril(lu, -1) + scale(np.triu(lu), -staged.shift)
            zeros, lu = np.flatnonzero(lu.diagonal() == 0), kind.take(lu)
            zero_pivot = int(zeros[0]) + 1 if zeros.size else 0
        if zero_pivot:
            warn(f"Diagonal number {zero_pivot} is exactly zero. Singular matrix.")
        return lu, kind.take(pivots)

    lu, pivots = over_stacks(backend, kind, one, a)
    return kind.deliver(lu), kind.deliver(pivots)


@like_scipy
def lu_solve(
    lu_and_piv: tuple[Array, Array],
    b: Array,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> Array:
    """The solution of op(a) x = b from LU's factors, as `scipy.linalg.lu_solve`.

    A zero pivot is not looked for, and gives infinities or NaNs.

    Args:
        lu_and_piv: What `lu_factor` returned for a square matrix. Its `lu` is not checked for NaNs.
        b: A vector or a matrix with as many rows.
    """
    op = op_of(trans)
    lu, pivots = lu_and_piv
    kind, (lu, b) = take(lu, b)
    require_square(lu)
    columns = as_columns(b, lu.shape)
    pivots = to_numpy(pivots)
    order = lu.shape[-1]
    if pivots.shape != tuple(lu.shape[:-1]) or ((pivots < 0) | (pivots >= order)).any():
        raise ValueError(f"piv must have, for each of lu's rows, a row from 0 to {order - 1}")
    overwrite_b = may_overwrite(kind, overwrite_b, lu, b)
    backend = backend_for(kind, lu.shape, columns.shape[-1], factors=False)

    def one(backend: Backend, lu: Array, pivots: Array, b: Array) -> tuple[Array]:
        x, size = sides_to_solve(backend, b, overwrite_b, check_finite)
        solve_in_range(kind, x, size, lambda x: backend.getrs(lu, x, pivots=pivots[..., 0], op=op))
        return (x,)

    pivots = np.asarray(pivots[..., None], np.int64)
    return kind.deliver(shaped_like(b, *over_stacks(backend, kind, one, lu, pivots, columns)))


def _cholesky(a: Array, lower: bool, overwrite: bool, check_finite: bool, clean: bool) -> Array:
    """With `clean`, the other triangle is zeroed."""
    kind, (a,) = take(a)
    a = at_least_matrix(a)
    require_square(a)
    overwrite, lower = may_overwrite(kind, overwrite, a), bool(lower)
    backend = backend_for(kind, a.shape)

    def factor_of(backend: Backend, a: Array, overwrite: bool, check_finite: bool) -> Array:
        staged = Staged(backend, kind, a, overwrite, check_finite)
        require_positive_definite(backend.potrf(staged.work, lower=lower))
        return backend.keep_triangle(staged.fetch(), lower) if clean else staged.fetch()

    def one(backend: Backend, a: Array) -> tuple[Array]:
        if is_resident(backend) and not overwrite:
            least = least_plain_diagonal(kind.type_of(a))
            if found := backend.plain_cholesky(a, lower, clean, least, bool(check_finite)):
                require_positive_definite(found[1])
                return (found[0],)
        lifts = lifts_of_diagonal(backend, kind, a, check_finite=False)
        if lifts is None:
            return (factor_of(backend, a, overwrite, check_finite),)
        require_finite(not check_finite or backend.is_finite(a))
        given = kind.to_numpy(a)
        lifted = kind.to_numpy(
            factor_of(backend, kind.take(given * lifts * lifts[:, None]), True, False)
        )
        factor = np.tril(lifted) * (1 / lifts[:, None]) if lower else np.triu(lifted) * (1 / lifts)
        other = np.triu(given, 1) if lower else np.tril(given, -1)
        return (kind.take(factor if clean else factor + other),)

    return kind.deliver(*over_stacks(backend, kind, one, a))


@like_scipy
def cholesky(
    a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> Array:
    """U of a = Uᴴ U, or L of a = L Lᴴ, as `scipy.linalg.cholesky`. The other triangle is zero.

    Args:
        a: Square, Hermitian and positive definite.
        lower: Whether L is found from the lower triangle, or U from the upper one.

    Raises:
        numpy.linalg.LinAlgError: `a` is not positive definite.
    """
    return _cholesky(a, lower, overwrite_a, check_finite, clean=True)


@like_scipy
def cho_factor(
    a: Array, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[Array, Array]:
    """Cholesky's factor in the form that `cho_solve` takes, as `scipy.linalg.cho_factor`.

    The arguments and errors are those of `cholesky`.

    Returns:
        `(c, lower)`, where the other triangle of `c` is a's. For a stack, `lower` is a NumPy
        array, with an entry for each matrix.
    """
    c = _cholesky(a, lower, overwrite_a, check_finite, clean=False)
    return c, lower if c.ndim == 2 else np.full(tuple(c.shape[:-2]), lower)


@like_scipy
def cho_solve(
    c_and_lower: tuple[Array, Array], b: Array, overwrite_b: bool = False, check_finite: bool = True
) -> Array:
    """The solution of a x = b from Cholesky's factor, as `scipy.linalg.cho_solve`.

    Args:
        c_and_lower: What `cho_factor` returned. A stack's factors must all be in one triangle.
        b: A vector or a matrix with as many rows.
    """
    c, lower = c_and_lower
    kind, (c, b) = take(c, b)
    require_square(c)
    columns = as_columns(b, c.shape)
    overwrite_b = may_overwrite(kind, overwrite_b, c, b)
    backend = backend_for(kind, c.shape, columns.shape[-1], factors=False)
    triangles = np.asarray(lower)
    is_lower = bool(triangles.all())
    if triangles.any() and not is_lower:
        raise ValueError("all of a stack's factors must be in the same triangle")

    def one(backend: Backend, c: Array, b: Array) -> tuple[Array]:
        x, size = sides_to_solve(backend, b, overwrite_b, check_finite)
        lifts = lifts_of_diagonal(backend, kind, c, check_finite, is_factor=True)
        if lifts is not None:
            c = kind.multiply(kind.copy(c), lifts[:, None] if is_lower else lifts)
            kind.multiply(x, lifts[:, None])
            size = backend.largest_part(x)
        solve_in_range(kind, x, size, lambda x: backend.potrs(c, x, lower=is_lower))
        if lifts is not None:
            kind.multiply(x, lifts[:, None])
        return (x,)

    return kind.deliver(shaped_like(b, *over_stacks(backend, kind, one, c, columns)))
