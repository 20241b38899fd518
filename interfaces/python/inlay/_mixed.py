"""A solve to double precision, from factors in a lower one."""

import math
from typing import NamedTuple

import numpy as np

from inlay._arguments import (
    as_columns,
    ignoring_errstate,
    refuse,
    require_square,
    shaped_like,
    structure_of,
    take,
    warn,
)
from inlay._kinds import Array
from inlay._runtime import tiled
from inlay._scaling import sides_to_solve, solve_in_range
from inlay._working import OnlyRead, require_positive_definite, require_regular, triangle_read

PRECISIONS = ("fp32", "tf32", "fp16")
"""In the order of the C++ enum."""


class MixedResult(NamedTuple):
    x: Array
    iterations: int
    fell_back: bool


@ignoring_errstate
def solve_mixed(
    a: Array,
    b: Array,
    precision: str = "fp32",
    *,
    assume_a: str | None = None,
    lower: bool = False,
    check_finite: bool = True,
) -> MixedResult:
    """The solution of a x = b in double precision, refined from factors in a lower one.

    It does not estimate the condition number. It gives a `LinAlgWarning` only where the size of
    `x` proves that the matrix is ill-conditioned.

    Args:
        a: A square matrix, and no stack. It is never overwritten.
        b: A vector or a matrix with as many rows. It is never overwritten.
        precision: Of the factorization's updates: "fp32", "tf32" or "fp16".
        assume_a: None or "gen" for LU, or "pos" for Cholesky's factor.
        lower: Whether "pos" reads the lower triangle, or the upper one.

    Returns:
        `(x, iterations, fell_back)`. `iterations` are GMRES's, for the column that took most.
        `fell_back` is true if the answer is from factors in double precision.

    Raises:
        numpy.linalg.LinAlgError: It fell back, and `a` is singular, or with "pos" not positive
            definite.
        NotImplementedError: An input is a stack, or `assume_a` names another structure.
    """
    if precision not in PRECISIONS:
        raise ValueError(f"precision must be 'fp32', 'tf32' or 'fp16', and is {precision!r}")
    structure = structure_of(assume_a)
    if structure not in ("gen", "pos"):
        refuse(f"assume_a={assume_a!r} in mixed precision")
    kind, given = take(a, b)
    a, b = (kind.take(x, np.result_type(kind.type_of(x), np.float64)) for x in given)
    if max(a.ndim, b.ndim) > 2:
        refuse("stacks in mixed precision")
    require_square(a)
    backend, triangle = tiled(kind), triangle_read(structure, lower)
    x, size = sides_to_solve(backend, as_columns(b, a.shape), False, check_finite)
    staged = OnlyRead(backend, kind, a, check_finite, triangle).bring_into_range(a)
    a, norm, shift = staged.work, staged.norm, staged.shift

    def solve_in_place(x: Array) -> tuple[int, int, bool]:
        return backend.solve_mixed(a, x, PRECISIONS.index(precision), triangle)

    info, iterations, fell_back = solve_in_range(kind, x, size, solve_in_place, shift)
    (require_regular if triangle is None else require_positive_definite)(info)
    if 0 < size < math.inf and backend.largest_part(x) > np.ldexp(size, shift + 52) / norm:
        warn("the matrix is singular or ill-conditioned: the result may be inaccurate")
    return MixedResult(kind.deliver(shaped_like(b, x)), iterations, fell_back)
