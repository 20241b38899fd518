"""The factors of a symmetric or Hermitian matrix that may be indefinite, in SciPy's form."""

import numpy as np

from inlay._arguments import at_least_matrix, refuse, require_square, take, warn
from inlay._backend import Backend
from inlay._block_diagonal import BlockDiagonal, places_of_blocks, swaps
from inlay._entrywise import STRIP
from inlay._kinds import Array, Type
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import scale
from inlay._stacks import is_batched, is_resident, may_overwrite, over_stacks
from inlay._working import Ldl, Staged


def _dense(d: BlockDiagonal, dtype: Type, shift: int) -> Array:
    each = np.arange(len(d.diagonal))
    rows = np.concatenate([each, d.tops + 1, d.tops])
    cols = np.concatenate([each, d.tops, d.tops + 1])
    entries = scale(np.concatenate([d.diagonal, d.below, d.above]), shift)
    dense = np.zeros((len(each), len(each)), dtype)
    dense[rows, cols] = entries
    return dense


def _unpack(factors: Array, pivots: Array, lower: bool) -> Array:
    """Makes LAPACK's storage the outer factor, and returns the order in which it is triangular.

    A column lies in the order that the rows had when it was eliminated. The columns of a strip
    differ in that only at the rows that the strip's own swaps touch. So the strip is permuted as a
    whole, where it lies, and those few rows are then put right.
    """
    size = len(pivots)
    below, right = places_of_blocks(pivots, lower)
    factors[below, right] = 0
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
        kept = lines[:, touched]
        lines[...] = lines[:, np.argsort(order)]
        lines[columns[:, None] - first, places] = kept
    return order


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
    if kind.is_distributed:
        refuse("ldl of a distributed matrix")
    a = at_least_matrix(a)
    require_square(a)
    overwrite_a, lower, dtype = may_overwrite(kind, overwrite_a, a), bool(lower), kind.type_of(a)
    backend, hermitian = backend_for(kind, a.shape), bool(hermitian)
    if (
        hermitian
        and dtype.kind == "c"
        and backend.to_numpy(a.diagonal(0, -2, -1)[..., None]).imag.any()
    ):
        message = "the diagonal's imaginary parts are ignored: a symmetric A needs hermitian=False"
        warn(message, getattr(np, "exceptions", np).ComplexWarning)

    def one(backend: Backend, a: Array) -> tuple[Array, ...]:
        if is_batched(backend):
            return backend.ldl(a, lower, hermitian)
        staged = Staged(backend, kind, a, overwrite_a, check_finite, lower, hermitian)
        factors = Ldl(staged.bring_into_range(a))
        if is_resident(backend):
            from_one = np.add(factors.pivots, factors.pivots >= 0, dtype=np.int64)
            lu, d, order = backend.unpack_ldl(staged.work, lower, hermitian, pivots=from_one)
            return lu, scale(d, -staged.shift), order
        d, lu = _dense(factors.block_diagonal(), dtype, -staged.shift), staged.fetch()
        return lu, d, _unpack(backend.keep_triangle(lu, lower), factors.pivots, lower)

    # A batch's LDLᵀ has no blocks, so it takes many large matrices to repay it.
    stacked = over_stacks(backend, kind, one, a, least_batch=(a.shape[-1] // 64) ** 3)
    lu, d, order = map(kind.deliver, stacked)
    return lu, d, order
