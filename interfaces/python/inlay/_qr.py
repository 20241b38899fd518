"""QR."""

from typing import Any

import numpy as np

from inlay._arguments import refuse, require_matrix, take
from inlay._backend import Backend
from inlay._kinds import Array
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import scale
from inlay._stacks import may_overwrite, over_stacks
from inlay._working import Staged


@like_scipy
def qr(
    a: Array,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> tuple[Any, ...]:
    """a = Q R, as `scipy.linalg.qr`.

    Args:
        a: A matrix of any shape and rank.
        lwork: It has no effect.
        mode: "full" makes Q square, and "economic" makes it no wider than `a`. "r" and "raw" do
            not form it.
        pivoting: True is left to SciPy.

    Returns:
        `(Q, R)`, or `(R,)` for "r", or `((reflectors, tau), R)` for "raw".
    """
    if mode not in ("full", "qr", "economic", "r", "raw"):
        raise ValueError(f"mode must be 'full', 'economic', 'r' or 'raw', and is {mode!r}")
    if pivoting:
        refuse("pivoting=True")
    kind, (a,) = take(a)
    require_matrix(a)
    overwrite_a = may_overwrite(kind, overwrite_a, a)
    rows, cols = a.shape[-2:]
    steps = min(rows, cols)
    inner = steps if mode in ("economic", "raw") else rows
    backend = backend_for(kind, a.shape)

    def one(backend: Backend, a: Array) -> tuple[Array, ...]:
        staged = Staged(backend, kind, a, overwrite_a, check_finite).bring_into_range(a)
        tau = backend.geqrf(staged.work)
        if mode == "r":
            return (scale(backend.keep_triangle(staged.fetch(), lower=False), -staged.shift),)
        reflectors = staged.fetch()
        r = backend.padded(reflectors[..., :inner, :], inner, cols)
        r = scale(backend.keep_triangle(r, lower=False), -staged.shift)
        if mode == "raw":
            if staged.shift:
                below = np.tril(kind.to_numpy(reflectors[:steps]), -1)
                reflectors[:steps] = kind.take(below + kind.to_numpy(r))
            return reflectors, kind.take(tau), r
        q = reflectors if inner == cols else backend.padded(reflectors[..., :steps], rows, inner)
        backend.orgqr(q, tau=tau)
        return q, r

    results = tuple(map(kind.deliver, over_stacks(backend, kind, one, a)))
    return (results[:2], results[2]) if mode == "raw" else results
