"""The singular value decomposition, and the pseudo-inverse and polar factors that it gives."""

from typing import Any

import numpy as np

from inlay._arguments import refuse, require_finite, require_matrix, take
from inlay._backend import Backend
from inlay._kinds import Array, Kind
from inlay._matmul import matmul
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import in_range, scale
from inlay._stacks import is_batched, over_stacks


def _decompose(
    backend: Backend, kind: Kind, a: Array, left: int, right: int
) -> tuple[Array, Array, Array]:
    """With so many left and right vectors."""
    (rows, cols), dtype = a.shape[-2:], kind.type_of(a)
    u, vh = backend.empty(rows, left, dtype), backend.empty(right, cols, dtype)
    values = backend.svd(a, u, vh)
    # A backend looks at the entries in any case. Finite ones may still give an infinite value.
    require_finite(is_batched(backend) or not np.isnan(values).any())
    return u, values, vh


@like_scipy
def svd(
    a: Array,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """a = u diag(s) vh, as `scipy.linalg.svd`.

    Args:
        a: A matrix of any shape and rank. It is never overwritten.
        full_matrices: Whether `u` and `vh` are square, or have only a vector for each value.
        compute_uv: False returns `s` alone.
        lapack_driver: "gesdd" or "gesvd". It has no effect.

    Returns:
        `(u, s, vh)`, where `s` descends.

    Raises:
        ValueError: `a` has an infinity or a NaN, whatever `check_finite` is.
    """
    if not isinstance(lapack_driver, str):
        raise TypeError(f"lapack_driver must be a string, and is {lapack_driver!r}")
    if lapack_driver not in ("gesdd", "gesvd"):
        raise ValueError(f"lapack_driver must be 'gesdd' or 'gesvd', and is {lapack_driver!r}")
    kind, (a,) = take(a)
    require_matrix(a)
    shape = a.shape[-2:]
    left, right = (0, 0) if not compute_uv else shape if full_matrices else (min(shape),) * 2
    backend = backend_for(kind, a.shape, min(left, right))

    def one(backend: Backend, a: Array) -> tuple[Array, Array, Array]:
        u, values, vh = _decompose(backend, kind, a, left, right)
        return u, kind.take(values), vh

    u, values, vh = map(kind.deliver, over_stacks(backend, kind, one, a))
    return (u, values, vh) if compute_uv else values


def svdvals(a: Array, overwrite_a: bool = False, check_finite: bool = True) -> Array:
    """The singular values alone, as `scipy.linalg.svdvals`.

    The arguments and errors are those of `svd`.
    """
    return svd(a, compute_uv=False, overwrite_a=overwrite_a, check_finite=check_finite)


@like_scipy
def pinv(
    a: Array,
    *,
    atol: float | None = None,
    rtol: float | None = None,
    return_rank: bool = False,
    check_finite: bool = True,
) -> Any:
    """The pseudo-inverse, as `scipy.linalg.pinv`.

    Args:
        a: A matrix of any shape and rank. It is never overwritten.
        atol: Singular values up to this, plus `rtol` times the largest, count as zero. By
            default it is 0.
        rtol: By default, epsilon times the longer side. Neither may be negative.
        return_rank: Whether to return `(inverse, rank)`.

    Raises:
        ValueError: `a` has an infinity or a NaN, whatever `check_finite` is.
    """
    kind, (a,) = take(a)
    require_matrix(a)
    if kind.is_distributed:
        refuse("pinv of a distributed matrix")
    absolute = 0.0 if atol is None else float(atol)
    relative = float(max(a.shape[-2:]) * np.finfo(kind.type_of(a)).eps if rtol is None else rtol)
    if not (absolute >= 0 and relative >= 0):
        raise ValueError(f"atol and rtol must be at least 0, and are {absolute} and {relative}")
    steps = min(a.shape[-2:])
    backend = backend_for(kind, a.shape, steps)

    def one(backend: Backend, a: Array) -> tuple[Array, Array]:
        a, shift = in_range(backend, kind, a)
        u, values, vh = _decompose(backend, kind, a, steps, steps)
        rank = backend.divide_by_values(u, values, float(np.ldexp(absolute, shift)), relative)
        if not backend.stack:
            u, vh = u[:, : int(rank)], vh[: int(rank)]
        inverse = kind.take(matmul(vh.swapaxes(-1, -2), u.swapaxes(-1, -2)))
        return scale(backend.conjugate(inverse), shift), kind.take(rank)

    inverse, rank = over_stacks(backend, kind, one, a)
    inverse = kind.deliver(inverse)
    return (
        (inverse, int(rank) if rank.ndim == 0 else kind.deliver(rank)) if return_rank else inverse
    )


@like_scipy
def polar(a: Array, side: str = "right") -> tuple[Array, Array]:
    """The polar decomposition, as `scipy.linalg.polar`.

    Args:
        a: A matrix of any shape and rank. It is never overwritten.
        side: "right" for a = u p, or "left" for a = p u.

    Returns:
        `(u, p)`. `u` has orthonormal columns or rows, and `p` is positive semidefinite.

    Raises:
        ValueError: `a` has an infinity or a NaN.
    """
    if side not in ("right", "left"):
        raise ValueError(f"side must be 'right' or 'left', and is {side!r}")
    kind, (a,) = take(a)
    require_matrix(a)
    dtype, (rows, cols) = kind.type_of(a), a.shape[-2:]
    order = rows if side == "left" else cols
    backend = backend_for(kind, a.shape, order)

    def one(backend: Backend, a: Array) -> tuple[Array, Array]:
        require_finite(backend.is_finite(a))
        u, p = backend.empty(rows, cols, dtype), backend.empty(order, order, dtype)
        backend.polar(a, u, p, left=side == "left")
        return u, p

    u, p = map(kind.deliver, over_stacks(backend, kind, one, a))
    return u, p
