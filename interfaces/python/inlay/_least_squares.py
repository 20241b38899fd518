"""Least squares, of any rank."""

import math
from typing import Any

import numpy as np

from inlay._arguments import as_columns, refuse, require_finite, require_matrix, shaped_like, take
from inlay._backend import Backend
from inlay._kinds import Array
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._stacks import may_overwrite, over_stacks


@like_scipy
def lstsq(
    a: Array,
    b: Array,
    cond: float | None = None,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    lapack_driver: str | None = None,
) -> tuple[Array, Array, Any, Array]:
    """The shortest x that makes a x nearest to b, as `scipy.linalg.lstsq`.

    Args:
        a: A matrix of any shape and rank. It is never overwritten.
        b: A vector or a matrix with as many rows.
        cond: Singular values up to this times the largest count as zero. By default it is
            epsilon, and the values that rounding has left of zeros count as zero too.
        lapack_driver: "gelsd" and "gelss" have no effect. "gelsy" is left to SciPy.

    Returns:
        `(x, residues, rank, s)`, where `s` has the singular values. `residues` has the squared
        norms of the columns of a x - b. It is empty unless `a` is tall, and NaN if the rank is not
        full.

    Raises:
        numpy.linalg.LinAlgError: `check_finite` is false, and `a` has an infinity or a NaN.
    """
    if lapack_driver == "gelsy":
        refuse("lapack_driver='gelsy'")
    if lapack_driver not in (None, "gelsd", "gelss"):
        raise ValueError(f"the LAPACK driver {lapack_driver!r} is not 'gelsd', 'gelss' or 'gelsy'")
    if cond is not None and math.isnan(cond):
        raise ValueError("cond must be a number, and is nan")
    kind, (a, b) = take(a, b)
    require_matrix(a)
    columns = as_columns(b, a.shape)
    overwrite_b = may_overwrite(kind, overwrite_b, a, b)
    dtype, (rows, cols) = kind.type_of(a), a.shape[-2:]
    rcond = -1.0 if cond is None else float(cond)
    backend = backend_for(kind, a.shape, columns.shape[-1])

    def one(backend: Backend, a: Array, b: Array) -> tuple[Array, Array, Array, Array]:
        if check_finite:  # unless b is overwritten, the singular values tell of a soon enough
            require_finite(backend.is_finite(b) and (not overwrite_b or backend.is_finite(a)))
        sides = b.shape[-1]
        x = backend.writable(b, overwrite_b) if rows >= cols else backend.padded(b, cols, sides)
        values, rank = backend.gelsd(a, x, backend.empty(0, 0, dtype), rcond=rcond)
        if np.isnan(values).any():
            require_finite(not check_finite or backend.is_finite(a))
            raise np.linalg.LinAlgError("the matrix contains infs or NaNs, and so has no rank")
        misses = backend.squared_lengths(x[..., : sides if rows > cols else 0], first_row=cols)
        residues = misses * (1 if rank == cols else math.nan)
        ranks = np.full(backend.stack, rank)
        return x[..., :cols, :], kind.take(residues), kind.take(ranks), kind.take(values)

    x, residues, rank, values = over_stacks(backend, kind, one, a, columns)
    if rows > cols:
        residues = shaped_like(b, residues)
    ranks = int(rank) if rank.ndim == 0 else kind.deliver(rank)
    return kind.deliver(shaped_like(b, x)), kind.deliver(residues), ranks, kind.deliver(values)
