"""The singular value decomposition, and the pseudo-inverse and polar factors that it gives."""

from typing import Any

import numpy as np

from inlay._arguments import require_finite, require_matrix, take
from inlay._kinds import NUMPY, Array, Kind
from inlay._matmul import matmul
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import in_range, scale
from inlay._stacks import over_stacks


def _decompose(kind: Kind, a: Array, left: int, right: int) -> tuple[Array, Array, Array]:
    """With so many left and right vectors. The values are on the host."""
    (rows, cols), dtype = a.shape, kind.type_of(a)
    u, vh = kind.empty_by_columns(rows, left, dtype), kind.empty_by_columns(right, cols, dtype)
    values = backend_for(kind, a.shape, min(left, right)).svd(a, u, vh)
    # A backend looks at the entries in any case. Finite ones may still give an infinite value.
    require_finite(NUMPY, values[np.isnan(values)])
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

    def one(a: Array) -> tuple[Array, Array, Array]:
        u, values, vh = _decompose(kind, a, left, right)
        return u, kind.take(values), vh

    u, values, vh = map(kind.deliver, over_stacks(kind, one, a))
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
    absolute = 0.0 if atol is None else float(atol)
    relative = float(max(a.shape[-2:]) * np.finfo(kind.type_of(a)).eps if rtol is None else rtol)
    if not (absolute >= 0 and relative >= 0):
        raise ValueError(f"atol and rtol must be at least 0, and are {absolute} and {relative}")

    def one(a: Array) -> tuple[Array, Array]:
        a, shift = in_range(kind, a)
        u, values, vh = _decompose(kind, a, min(a.shape), min(a.shape))
        limit = np.ldexp(absolute, shift) + relative * float(values.max(initial=0))
        rank = np.count_nonzero(values.astype(float) > limit)
        u, vh = u[:, :rank], vh[:rank]
        u /= kind.take(values[:rank])
        return scale(kind.take(matmul(vh.T, u.T).conj()), shift), kind.take(np.array(rank))

    inverse, rank = over_stacks(kind, one, a)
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
    require_finite(kind, a)
    dtype, (rows, cols) = kind.type_of(a), a.shape[-2:]
    order = rows if side == "left" else cols
    backend = backend_for(kind, a.shape, order)

    def one(a: Array) -> tuple[Array, Array]:
        u, p = kind.empty_by_columns(rows, cols, dtype), kind.empty_by_columns(order, order, dtype)
        backend.polar(a, u, p, left=side == "left")
        return u, p

    u, p = map(kind.deliver, over_stacks(kind, one, a))
    return u, p
