"""The factors of a symmetric or Hermitian matrix that may be indefinite, in SciPy's form."""

import numpy as np

from inlay._arguments import at_least_matrix, require_square, take, warn
from inlay._block_diagonal import BlockDiagonal, places_of_blocks, swaps
from inlay._kinds import Array, Kind, Type
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import scale
from inlay._stacks import may_overwrite, over_stacks
from inlay._triangles import STRIP, keep_triangle
from inlay._working import Ldl, Staged


def _dense(kind: Kind, d: BlockDiagonal, dtype: Type, shift: int) -> Array:
    each = np.arange(len(d.diagonal))
    rows = np.concatenate([each, d.tops + 1, d.tops])
    cols = np.concatenate([each, d.tops, d.tops + 1])
    entries = scale(np.concatenate([d.diagonal, d.below, d.above]), shift)
    dense = kind.empty((len(each), len(each)), dtype)
    dense[...] = 0
    dense[kind.take(rows), kind.take(cols)] = kind.take(entries)
    return dense


def _unpack(kind: Kind, factors: Array, pivots: Array, lower: bool) -> Array:
    """Makes LAPACK's storage the outer factor, and returns the order in which it is triangular.

    A column lies in the order that the rows had when it was eliminated. The columns of a strip
    differ in that only at the rows that the strip's own swaps touch. So the strip is permuted as a
    whole, where it lies, and those few rows are then put right.
    """
    size = len(pivots)
    below, right = map(kind.take, places_of_blocks(pivots, lower))
    keep_triangle(kind, factors, lower)[below, right] = 0
    factors[below[:size], right[:size]] = 1
    (rows, partners), order, way = swaps(pivots, lower), np.arange(size), 1 if lower else -1
    for first in range(0, size, STRIP)[::way]:
        strip = slice(first, first + STRIP)
        columns, touched = np.arange(size)[strip], np.union1d(rows[strip], partners[strip])
        places = np.empty((len(columns), len(touched)), np.int64)
        for column in columns.tolist()[::way]:
            row, partner = rows[column], partners[column]
            order[row], order[partner] = order[partner], order[row]
            places[column - first] = order[touched]
        lines = factors.T[strip]
        kept = lines[:, kind.take(touched)]
        lines[...] = lines[:, kind.take(np.argsort(order))]
        lines[kind.take(columns[:, None] - first), kind.take(places)] = kept
    return kind.take(order)


@like_scipy
def ldl(
    A: Array,
    lower: bool = True,
    hermitian: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
) -> tuple[Array, Array, Array]:
    """A = lu d luᴴ, with Bunch and Kaufman's pivoting, as `scipy.linalg.ldl`.

    Args:
        A: Square, and Hermitian or symmetric. It may be indefinite or singular.
        lower: Whether the lower triangle is read and `lu[perm]` is lower, or both are upper.
        hermitian: False takes a complex A as symmetric, and finds A = lu d luᵀ. Otherwise an
            imaginary part on the diagonal is ignored, with a `ComplexWarning`.

    Returns:
        `(lu, d, perm)`, where `lu[perm]` is triangular, and `d` has blocks of order 1 and 2.
    """
    kind, (a,) = take(A)
    a = at_least_matrix(a)
    require_square(a)
    overwrite_a, lower, dtype = may_overwrite(kind, overwrite_a, a), bool(lower), kind.type_of(a)
    if hermitian and dtype.kind == "c" and (a.diagonal(0, -2, -1).imag != 0).any():
        message = "the diagonal's imaginary parts are ignored: a symmetric A needs hermitian=False"
        warn(message, getattr(np, "exceptions", np).ComplexWarning)
    backend = backend_for(kind, a.shape)

    def one(a: Array) -> tuple[Array, Array, Array]:
        staged = Staged(backend, kind, a, overwrite_a, check_finite, lower, bool(hermitian))
        factors = Ldl(staged.bring_into_range(a))
        d, lu = _dense(kind, factors.block_diagonal(), dtype, -staged.shift), staged.fetch()
        return lu, d, _unpack(kind, lu, factors.pivots, lower)

    lu, d, order = map(kind.deliver, over_stacks(kind, one, a))
    return lu, d, order
