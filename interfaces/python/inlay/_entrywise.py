"""What a backend does beside LAPACK's routines: copies, checks and triangles."""

import abc

import numpy as np

from inlay._backend import Work
from inlay._kinds import Array, Type

STRIP = 256
"""A triangle is changed by strips of this width, which fit a cache."""


def first_zero(diagonal: Array) -> int:
    """As LAPACK's `info`."""
    return 0 if diagonal.all() else int(np.argmax(diagonal == 0)) + 1


def largest_part(a: Array) -> float:
    """Of the real and imaginary parts, as a modulus might overflow. With a NaN, it is NaN."""
    if a.dtype.kind == "c":
        return float(np.maximum(largest_part(a.real), largest_part(a.imag)))
    return max(float(a.max()), -float(a.min())) if a.size else 0.0


class Entrywise(abc.ABC):
    """On NumPy's arrays. A backend for a GPU's arrays or for stacks has its own form of each."""

    stack: tuple[int, ...] = ()
    """The leading dimensions of all its arrays."""
    has_codelets = False
    """Whether the runtime does all of this, in place of NumPy."""

    def empty(self, rows: int, cols: int, dtype: Type) -> Array:
        return np.empty((rows, cols), dtype, "F")

    def identity(self, order: int, dtype: Type) -> Array:
        return np.eye(order, dtype=dtype, order="F")

    def copy(self, a: Array, target: Array) -> Array:
        target[...] = a
        return target

    def padded(self, a: Array, rows: int, cols: int) -> Array:
        """A copy, with zeros below it and to its right."""
        made = np.zeros((rows, cols), a.dtype, "F")
        made[: a.shape[0], : a.shape[1]] = a
        return made

    @abc.abstractmethod
    def writable(self, a: Array, overwrite: bool) -> Array:
        """`a` itself if that is allowed and possible, or else a copy."""

    def measured(self, a: Array, overwrite: bool) -> tuple[Array, float]:
        """The same, with its largest part."""
        return self.writable(a, overwrite), largest_part(a)

    def to_numpy(self, a: Array) -> Array:
        return a

    def fetch(self, work: Work, dtype: Type) -> Array:
        """A staged matrix as an array, which may be the same."""
        return work

    def diagonal(self, work: Work, offset: int, dtype: Type) -> Array:
        """One of a square's diagonals, on the host."""
        return work.diagonal(offset)

    def largest_part(self, a: Array) -> float:
        return largest_part(a)

    def squared_lengths(self, a: Array, first_row: int) -> Array:
        """Of the columns from that row on, on the host."""
        return (abs(self.to_numpy(a[..., first_row:, :])) ** 2).sum(-2)

    def is_finite(self, a: Array) -> bool:
        return bool(np.isfinite(a).all())

    def is_plain(self, a: Array, least_diagonal: float, check_finite: bool) -> bool:
        """Only if the diagonal reaches that, and the entries are finite where they are checked."""
        smallest = min(a.diagonal().real.tolist(), default=least_diagonal)
        return smallest >= least_diagonal and (not check_finite or self.is_finite(a))

    def conjugate(self, a: Array) -> Array:
        """In place, as are the rest."""
        return np.conjugate(a, out=a) if a.dtype.kind == "c" else a

    def divide_by_values(self, u: Array, values: Array, absolute: float, relative: float) -> Array:
        """Divides the columns whose singular values count, and returns their number."""
        rank = np.count_nonzero(
            values.astype(float) > absolute + relative * values[:1].astype(float)
        )
        u[:, :rank] /= values[:rank]
        return np.array(rank)

    def keep_triangle(self, a: Array, lower: bool) -> Array:
        """Zeroes the other triangle."""
        seen = a if lower else a.T
        seen[:, len(seen) :] = 0
        for first in range(0, min(seen.shape), STRIP):
            strip = slice(first, first + STRIP)
            seen[:first, strip] = 0
            seen[strip, strip] = np.tril(seen[strip, strip])
        return a

    def mirror_triangle(self, a: Array, lower: bool, hermitian: bool) -> Array:
        """Fills the other triangle of a square matrix. A Hermitian diagonal is made real."""
        seen = a if lower else a.T
        for first in range(0, seen.shape[1], STRIP):
            strip = slice(first, first + STRIP)
            left, square = seen[strip, :first], seen[strip, strip]
            below = np.tril(square, -1)
            seen[:first, strip] = left.conj().T if hermitian else left.T
            diagonal = np.diag(square.diagonal().real if hermitian else square.diagonal())
            seen[strip, strip] = below + diagonal + (below.conj().T if hermitian else below.T)
        return a
