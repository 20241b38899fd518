"""What `sytrf` leaves beside its triangle: the swaps, and D with its blocks of order 1 and 2.

All of it is on the host, and no longer than a column.
"""

import numpy as np

from inlay._kinds import Array
from inlay._scaling import divide_rows


def tops_of_pairs(pivots: Array) -> Array:
    """The first row of each 2 x 2 block."""
    return (pivots < 0).nonzero()[0][::2]


def swaps(pivots: Array, lower: bool) -> tuple[Array, Array]:
    """For each column, the two rows that are swapped just before it is eliminated.

    That goes from the left in a lower triangle, and from the right in an upper one.
    """
    rows, partners = np.arange(len(pivots)), np.where(pivots < 0, ~pivots, pivots)
    tops = tops_of_pairs(pivots)
    first, second = (tops, tops + 1) if lower else (tops + 1, tops)
    rows[first] = partners[second] = second
    return rows, partners


def places_of_blocks(pivots: Array, lower: bool) -> tuple[Array, Array]:
    """The rows and columns of D's entries in the triangle. Those of the diagonal come first."""
    each, tops = np.arange(len(pivots)), tops_of_pairs(pivots)
    if len(tops) == 0:
        return each, each
    below, right = np.concatenate([each, tops + 1]), np.concatenate([each, tops])
    return (below, right) if lower else (right, below)


class BlockDiagonal:
    """D, from the factors' diagonal and the one beside it."""

    def __init__(
        self, diagonal: Array, beside: Array, pivots: Array, lower: bool, hermitian: bool
    ) -> None:
        self.hermitian, self.tops = hermitian, tops_of_pairs(pivots)
        self.diagonal = np.array(diagonal.real if hermitian else diagonal, diagonal.dtype)
        stored = beside[self.tops]
        mirrored = stored.conj() if hermitian else stored
        self.below, self.above = (stored, mirrored) if lower else (mirrored, stored)

    def divisors(self) -> Array:
        """For each row, its pivot. In a 2 x 2 block, it is the entry off the diagonal."""
        divisors = self.diagonal.copy()
        divisors[self.tops], divisors[self.tops + 1] = self.above, self.below
        return divisors

    def factors_of_determinant(self) -> Array:
        """A block's determinant may overflow, so it is three of them."""
        factors = self.divisors()
        pairs = np.concatenate([self.tops, self.tops + 1])
        if self.hermitian:
            factors[pairs] = abs(factors[pairs])
        ratios = divide_rows(self.diagonal[pairs, None], factors[pairs]).reshape(2, -1)
        return np.concatenate([factors, ratios.prod(0) - 1])

    def solve(self, b: Array) -> None:
        """In place. Divided by its entry off the diagonal, a block is [p 1; 1 q]."""
        divisors, tops = self.divisors(), self.tops
        divide_rows(b, divisors)
        ratios = divide_rows(self.diagonal[:, None].copy(), divisors)
        p, q, x, y = ratios[tops], ratios[tops + 1], b[tops], b[tops + 1]
        b[tops], b[tops + 1] = (q * x - y) / (p * q - 1), (p * y - x) / (p * q - 1)

    def signs(self) -> Array:
        """Those of a Hermitian D's eigenvalues. A 2 x 2 block has one of each."""
        signs = np.sign(self.diagonal.real)
        signs[self.tops], signs[self.tops + 1] = 1, -1
        return signs
