"""A matrix's triangles. They are changed in place, and by strips that fit a cache."""

import numpy as np

from inlay._kinds import Array, Kind

STRIP = 256


def first_zero(diagonal: Array) -> int:
    """As LAPACK's `info`."""
    return 0 if diagonal.all() else int(np.argmax(diagonal == 0)) + 1


def keep_triangle(kind: Kind, a: Array, lower: bool) -> Array:
    """Zeroes the other triangle."""
    seen = a if lower else a.T
    seen[:, len(seen) :] = 0
    for first in range(0, min(seen.shape), STRIP):
        strip = slice(first, first + STRIP)
        seen[:first, strip] = 0
        seen[strip, strip] = kind.xp.tril(seen[strip, strip])
    return a


def mirror_triangle(kind: Kind, a: Array, lower: bool, hermitian: bool) -> Array:
    """Fills the other triangle of a square matrix. A Hermitian diagonal is made real."""
    seen = a if lower else a.T
    for first in range(0, seen.shape[1], STRIP):
        strip = slice(first, first + STRIP)
        left, square = seen[strip, :first], seen[strip, strip]
        below = kind.xp.tril(square, -1)
        seen[:first, strip] = left.conj().T if hermitian else left.T
        diagonal = kind.xp.diag(square.diagonal().real if hermitian else square.diagonal())
        seen[strip, strip] = below + diagonal + (below.conj().T if hermitian else below.T)
    return a
