"""What the functions ask of the runtime, or of the host's LAPACK."""

from typing import Any, Protocol, TypeAlias

from inlay._kinds import Array, Kind, Type

Work: TypeAlias = Any
"""A matrix that may be written: an array, or memory of the runtime's on a GPU."""


class Backend(Protocol):
    """LAPACK's routines, in place.

    Pivots and `tau` are NumPy arrays, and pivots count from 0. An `op` of 0, 1 or 2 is the matrix,
    its transpose or its adjoint. Where `lower` may be None, that means a general matrix.
    """

    def writable(self, kind: Kind, a: Array, overwrite: bool) -> Array:
        """`a` itself if that is allowed and possible, or else a copy."""

    def stage(self, kind: Kind, a: Array, overwrite: bool) -> Work:
        """The same for a matrix to factor, which is best copied to where the work is."""

    def fetch(self, kind: Kind, work: Work, rows: int, dtype: Type) -> Array:
        """The top of a staged matrix as an array, which may be a view of it."""

    def norm(self, a: Work, lower: bool | None) -> float:
        """At least the 1-norm, of the Hermitian matrix in a triangle. Not finite unless all is."""

    def rcond(self, factors: Work, lower: bool | None, norm: float) -> float: ...
    def product_of_diagonal(self, a: Work) -> tuple[complex, float]:
        """Its sign, and the logarithm of its modulus."""

    def trsm(self, a: Array, b: Array, lower: bool, unit: bool, op: int) -> None: ...
    def getrf(self, a: Work) -> tuple[Array, int]: ...
    def getrs(self, lu: Work, pivots: Array, b: Array, op: int) -> None: ...
    def getri(self, lu: Work, pivots: Array) -> None: ...
    def potrf(self, a: Work, lower: bool) -> int: ...
    def potrs(self, factor: Work, lower: bool, b: Array) -> None: ...
    def potri(self, factor: Work, lower: bool) -> None: ...
    def geqrf(self, a: Work) -> Array: ...
    def ormqr(self, a: Work, tau: Array, c: Array, op: int) -> None: ...
    def orgqr(self, a: Array, tau: Array) -> None: ...
