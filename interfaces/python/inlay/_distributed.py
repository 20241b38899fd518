"""Matrices whose blocks are dealt to the ranks of an mpi4py communicator."""

import inspect
import math
import zlib
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from inlay._arguments import lapack_type, refuse
from inlay._kinds import Array, Kind, OwnArray, Type, to_numpy
from inlay._ranks import together
from inlay._runtime import communicator, tiled

if TYPE_CHECKING:
    from inlay._native import Matrix

Pair = tuple[int, int]


def _described(argument: Any) -> str:
    """The same on all ranks, if they give the same."""
    if isinstance(argument, tuple | list):
        return f"({', '.join(map(_described, argument))})"
    if isinstance(argument, DistributedMatrix) or not getattr(argument, "shape", ()):
        return str(argument)
    a = np.ascontiguousarray(to_numpy(argument))
    return f"an array {a.shape} of {a.dtype} whose checksum is {zlib.crc32(a.tobytes()):x}"


class Distribution(Kind):
    """A vector, such as the pivots or the eigenvalues, is NumPy's, and whole on every rank."""

    is_distributed = True

    def __init__(self, block: Pair, grid: Pair) -> None:
        self.block, self.grid, self.comm = block, grid, communicator()

    def agree_on_call(
        self, function: Callable[..., Any], /, *arguments: Any, **options: Any
    ) -> None:
        """Each rank then takes the same way through the function, and meets the same errors."""

        def described() -> dict[str, str]:
            given = inspect.signature(function).bind(*arguments, **options)
            given.apply_defaults()
            return {name: _described(x) for name, x in given.arguments.items()}

        comm = communicator()
        agreed = together(comm, described)
        together(comm, lambda: None, function=function.__name__, **agreed)

    def indices(self, shape: Sequence[int], axis: int) -> Array:
        """Of this rank's rows or columns."""
        place = divmod(self.comm.rank, self.grid[1])[axis]
        return np.flatnonzero(np.arange(shape[axis]) // self.block[axis] % self.grid[axis] == place)

    def empty(self, shape: Sequence[int], dtype: Type) -> "DistributedMatrix":
        """Its entries are zeros."""
        whole = shape[0], shape[1]

        def local() -> Array:
            return np.zeros([len(self.indices(whole, axis)) for axis in (0, 1)], dtype, "F")

        storage = together(
            self.comm, local, shape=whole, dtype=dtype, block=self.block, grid=self.grid
        )
        return DistributedMatrix(self, whole, storage)

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        if isinstance(a, DistributedMatrix):
            if a._kind.comm != communicator():
                raise ValueError("the matrix is of another communicator than the one configured")
            if dtype is None or dtype == a.dtype:
                return a
            made = a._kind.empty(a.shape, dtype)
            made.local[...] = a.local
            return made
        a = np.asarray(to_numpy(a), dtype)
        if a.ndim > 2:
            refuse("stacks beside distributed matrices")
        if a.ndim < 2:
            return a
        made = self.empty(a.shape, lapack_type(a.dtype))
        made.local[...] = a[np.ix_(made.rows, made.cols)]
        return made

    def to_numpy(self, a: Array) -> Array:
        if not isinstance(a, DistributedMatrix):
            return a
        gathered = a.gather()

        def room() -> Array:
            return np.empty(a.shape, a.dtype, "F") if gathered is None else gathered

        whole = together(self.comm, room)
        for column in whole.T:
            self.comm.Bcast(column)
        return whole

    def may_share_memory(self, a: Array, b: Array) -> bool:
        """The same on all ranks, even those that have no entries."""
        return getattr(a, "_storage", a) is getattr(b, "_storage", b)

    def multiply(self, a: Array, factors: Array) -> Array:
        mine = np.broadcast_to(factors, a.shape)
        a.local[...] *= factors if np.isscalar(factors) else mine[np.ix_(a.rows, a.cols)]
        return a

    def copy(self, a: Array) -> Array:
        return tiled(self).copy(a, self.empty(a.shape, a.dtype))


class DistributedMatrix(OwnArray):
    """A matrix whose blocks are dealt to a grid of ranks, as in ScaLAPACK.

    `inlay.distributed` and `inlay.scatter` make one. All ranks give it to a function together.
    """

    _kind: Distribution

    def __init__(self, kind: Distribution, shape: Pair, storage: Array) -> None:
        self._kind, self._shape, self._storage = kind, shape, storage

    @property
    def shape(self) -> Pair:
        """Of the whole matrix."""
        return self._shape

    @property
    def ndim(self) -> int:
        """It is 2."""
        return 2

    @property
    def dtype(self) -> Type:
        """The type of the entries."""
        dtype: Type = self._storage.dtype
        return dtype

    @property
    def rows(self) -> Array:
        """For each row of `local`, its row in the whole matrix."""
        return self._kind.indices(self.shape, 0)

    @property
    def cols(self) -> Array:
        """The same for the columns."""
        return self._kind.indices(self.shape, 1)

    @property
    def local(self) -> Array:
        """This rank's entries, as a NumPy array. Write to it as `a.local[...] = entries`."""
        return self._storage[: len(self.rows), : len(self.cols)]

    def gather(self, root: int = 0) -> Array | None:
        """The whole matrix as a NumPy array on one rank, and None on the others. All call it.

        Args:
            root: The rank that gets it.
        """
        self._kind.take(self)
        is_root = _is_root(root)
        shape = self.shape if is_root else (0, 0)
        whole = together(self._kind.comm, lambda: np.empty(shape, self.dtype, "F"))
        tiled().runtime.copy(self._view(), _on_one_rank(whole, self.shape, root))
        return whole if is_root else None

    def __len__(self) -> int:
        """The rows of the whole matrix."""
        return self.shape[0]

    def __repr__(self) -> str:
        how = f"block={self._kind.block}, grid={self._kind.grid}"
        return f"DistributedMatrix({self.shape}, {self.dtype}, {how})"

    def __array__(self, *unused: object, **options: object) -> NoReturn:
        raise TypeError(
            "a distributed matrix is no array, and fits none: use `local` or `gather()`"
        )

    def __iter__(self) -> NoReturn:
        self.__array__()

    def __getitem__(self, key: Any) -> Array:
        """Leading rows and columns are a view. An only column becomes a vector."""
        key = key if isinstance(key, tuple) else (key,)
        whole = (slice(None),) * 2
        rows, cols = (*whole, *key[1:])[-2:] if key[0] is Ellipsis else (*key, *whole)[:2]
        if rows == slice(None) and isinstance(cols, int) and self.shape[1] == cols + 1 == 1:
            return self._kind.to_numpy(self)[:, 0]
        if not all(isinstance(s, slice) and not s.start and not s.step for s in (rows, cols)):
            raise IndexError("only leading parts, as a[:m, :n], can be taken: index its `local`")
        shape = len(range(self.shape[0])[rows]), len(range(self.shape[1])[cols])
        return DistributedMatrix(self._kind, shape, self._storage)

    def __setitem__(self, key: Any, value: Array) -> None:
        target = self[key]
        if isinstance(value, DistributedMatrix):
            tiled(self._kind).copy(self._kind.take(value, self.dtype), target)
        else:
            whole = np.broadcast_to(to_numpy(value), target.shape)
            target.local[...] = whole[np.ix_(target.rows, target.cols)]

    def _view(self) -> "Matrix":
        from inlay._native import Matrix

        ld, kind = max(1, len(self._storage)), self._kind
        return Matrix(self._storage).part_of(self.shape, ld, kind.block, kind.grid, 0)


def _is_whole(number: object) -> bool:
    return isinstance(number, int | np.integer)


def _is_root(root: int) -> bool:
    comm = communicator()
    if not together(comm, lambda: _is_whole(root) and 0 <= root < comm.size, root=root):
        raise ValueError(f"root must be a rank from 0 to {comm.size - 1}, and is {root!r}")
    return bool(comm.rank == root)


def _on_one_rank(entries: Array, shape: Pair, rank: int) -> "Matrix":
    from inlay._native import Matrix

    block = max(1, shape[0]), max(1, shape[1])
    return Matrix(entries).part_of(shape, block[0], block, (1, communicator().size), rank)


def _pair(name: str, given: Any, least: int) -> Pair:
    if np.shape(given) != (2,) or not all(_is_whole(n) and least <= n < 2**31 for n in given):
        raise ValueError(f"{name} must be two integers from {least} to 2**31 - 1, and is {given!r}")
    return int(given[0]), int(given[1])


def distributed(
    shape: Pair, dtype: Any = float, *, block: int | Pair = 256, grid: Pair | None = None
) -> DistributedMatrix:
    """A distributed matrix of zeros. All ranks call it, with the same arguments.

    Args:
        shape: Of the whole matrix.
        dtype: Integers become `float64`, and 16-bit numbers `float32`.
        block: The order of the blocks, or their rows and columns.
        grid: Its rows and columns of ranks, which are numbered by rows. By default it is the
            squarest that is not tall.

    Raises:
        ValueError: The ranks' arguments differ, or the grid does not hold all ranks.
        RuntimeError: `configure` has not been given a communicator.
    """
    ranks = communicator().size

    def checked() -> tuple[Distribution, Pair, Type]:
        rows = max(rows for rows in range(1, math.isqrt(ranks) + 1) if ranks % rows == 0)
        places = (rows, ranks // rows) if grid is None else _pair("grid", grid, 1)
        if math.prod(places) != ranks:
            raise ValueError(f"a grid of {places[0]} x {places[1]} does not hold {ranks} ranks")
        kind = Distribution(_pair("block", block if np.ndim(block) else (block, block), 1), places)
        return kind, _pair("shape", shape, 0), lapack_type(np.dtype(dtype))

    kind, whole, dtype = together(communicator(), checked)
    return kind.empty(whole, dtype)


def scatter(
    a: Array, root: int = 0, *, block: int | Pair = 256, grid: Pair | None = None
) -> DistributedMatrix:
    """One rank's matrix, as a distributed one. All ranks call it.

    The arguments after `root`, and the errors, are those of `distributed`.

    Args:
        a: A matrix on the root. The others' is not looked at, and may be None.
        root: The rank that has it.
    """
    is_root = _is_root(root)

    def stored_by_columns() -> tuple[Array, bool]:
        if is_root and isinstance(a, DistributedMatrix):
            raise ValueError("it is distributed already: to change its blocks, write b[...] = a")
        whole = to_numpy(a) if is_root else np.empty((0, 0))
        if whole.ndim != 2:
            raise ValueError(f"expected a matrix, and got shape {whole.shape}")
        flip = not whole.flags.f_contiguous
        return np.require(whole.T if flip else whole, lapack_type(whole.dtype), ["F", "A"]), flip

    whole, flip = together(communicator(), stored_by_columns)
    shape, dtype, flip = communicator().bcast((whole.shape, whole.dtype, flip), root)
    made = distributed(shape[::-1] if flip else shape, dtype, block=block, grid=grid)
    source = _on_one_rank(whole.astype(dtype, copy=False), shape, root)
    tiled().runtime.copy(source.transposed() if flip else source, made._view())
    return made
