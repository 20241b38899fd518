"""Products."""

import math

import numpy as np

from inlay._arguments import refuse
from inlay._kinds import Array, kind_of
from inlay._namesakes import namesake_in
from inlay._runtime import is_tiled, tiled


@namesake_in("numpy")
def matmul(x1: Array, x2: Array, /, out: Array = None, **options: object) -> Array:
    """The product of matrices, vectors or stacks, as `numpy.matmul`.

    Types that LAPACK lacks, such as integers, go to the arrays' own library.

    Args:
        x1: The left factor, which is no scalar.
        x2: The right factor, with a row for each column of `x1`.
        out: An array of the product's shape. It is overwritten, and returned.
        options: NumPy's other options. A call that has any is left to NumPy.

    Raises:
        TypeError: The product cannot be cast to the type of `out`.
    """
    for name in options:
        refuse(f"{name}= for matmul")
    kind = kind_of(x1, x2)
    a, b = kind.take(x1), kind.take(x2)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("matmul takes no scalars")
    left, right = (a[None] if a.ndim == 1 else a), (b[:, None] if b.ndim == 1 else b)
    if left.shape[-1] != right.shape[-2]:
        raise ValueError(f"shapes {tuple(a.shape)} and {tuple(b.shape)} have no product")
    stack, others = tuple(left.shape[:-2]), tuple(right.shape[:-2])
    stack = stack if stack == others else np.broadcast_shapes(stack, others)
    rows, inner, cols = left.shape[-2], left.shape[-1], right.shape[-1]
    dtype = np.result_type(kind.type_of(a), kind.type_of(b))
    flops = 2 * math.prod(stack) * rows * inner * cols
    has_work = flops > 0 or kind.is_distributed
    if dtype.char in "fdFD" and has_work and is_tiled(kind, max(rows, inner, cols), flops):
        c = kind.empty((*stack, rows, cols), dtype)
        factors = (x if kind.type_of(x) == dtype else kind.take(x, dtype) for x in (left, right))
        tiled(kind).gemm_batched(*factors, c)
        if min(a.ndim, b.ndim) == 1:
            c = kind.to_numpy(c) if kind.is_distributed else c
            c = c.reshape((*stack, *a.shape[-2:-1], *(b.shape[-1:] if b.ndim > 1 else ())))
    else:
        c = kind.take(kind.xp.matmul(a, b))
    if out is None:
        return kind.deliver(c)
    target = kind_of(out).take(out)
    if tuple(target.shape) != tuple(c.shape):
        raise ValueError(f"out has shape {tuple(target.shape)}, and the product {tuple(c.shape)}")
    if not np.can_cast(kind.type_of(c), kind_of(out).type_of(target), "same_kind"):
        raise TypeError(f"a product of {c.dtype} cannot go into an out of {out.dtype}")
    out[...] = kind.deliver(c)
    return out
