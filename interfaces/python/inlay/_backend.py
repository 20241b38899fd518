"""What the functions call: the runtime's routines, or the host's LAPACK in their form."""

from typing import TYPE_CHECKING, Any, TypeAlias

Work: TypeAlias = Any
"""A matrix that may be written: an array, or memory of the runtime's on a GPU."""

if TYPE_CHECKING:
    from inlay._lapack import Lapack
    from inlay._tiled import Tiled

    Backend: TypeAlias = Lapack | Tiled
else:  # each is slow to import
    Backend = object
