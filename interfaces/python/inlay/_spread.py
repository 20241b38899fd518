"""The backend for distributed matrices. Each of its methods is collective."""

from collections.abc import Callable

import numpy as np

from inlay._backend import Work
from inlay._entrywise import largest_part
from inlay._kinds import Array, Kind, Type
from inlay._native import Matrix, Runtime
from inlay._runtime import communicator
from inlay._tiled import Tiled


def _on_diagonal(a: Array, offset: int = 0) -> tuple[Array, tuple[Array, Array]]:
    """This rank's entries of it: their places along it, and in `local`."""
    rows, i, j = np.intersect1d(a.rows, a.cols - offset, assume_unique=True, return_indices=True)
    return rows + min(offset, 0), (i, j)


def _in_other_triangle(a: Array, lower: bool) -> Array:
    return a.rows[:, None] < a.cols if lower else a.rows[:, None] > a.cols


class Spread(Tiled):
    def __init__(self, running: Callable[[], Runtime], kind: Kind) -> None:
        super().__init__(running)
        self.kind, self.comm = kind, communicator()

    def _view(self, a: Work) -> Matrix:
        view: Matrix = self.kind.take(a)._view()
        return view

    def empty(self, rows: int, cols: int, dtype: Type) -> Array:
        return self.kind.empty((rows, cols), dtype)

    def identity(self, order: int, dtype: Type) -> Array:
        made = self.empty(order, order, dtype)
        made.local[_on_diagonal(made)[1]] = 1
        return made

    def copy(self, a: Array, target: Array) -> Array:
        self.runtime.copy(self._view(a), self._view(target))
        return target

    def transposed(self, a: Array) -> Array:
        made = self.empty(a.shape[1], a.shape[0], a.dtype)
        self.runtime.copy(self._view(a).transposed(), self._view(made))
        return made

    def padded(self, a: Array, rows: int, cols: int) -> Array:
        made = self.empty(rows, cols, a.dtype)
        self.copy(a, made[: a.shape[0], : a.shape[1]])
        return made

    def writable(self, a: Array, overwrite: bool) -> Array:
        if isinstance(a, np.ndarray):
            return self.kind.take(a)
        return a if overwrite else self.kind.copy(a)

    def stage(self, a: Array, overwrite: bool) -> Work:
        return self.writable(a, overwrite)

    def measured(self, a: Array, overwrite: bool) -> tuple[Array, float]:
        made = self.writable(a, overwrite)
        return made, self.largest_part(made)

    def to_numpy(self, a: Array) -> Array:
        return self.kind.to_numpy(a)

    def diagonal(self, work: Work, offset: int, dtype: Type) -> Array:
        mine = np.zeros(max(0, len(work) - abs(offset)), dtype)
        places, local = _on_diagonal(work, offset)
        mine[places] = work.local[local]
        return self.comm.allreduce(mine)

    def largest_part(self, a: Array) -> float:
        return float(np.max(self.comm.allgather(largest_part(self.kind.take(a).local))))

    def squared_lengths(self, a: Array, first_row: int) -> Array:
        mine = np.zeros(a.shape[1], np.finfo(a.dtype).dtype)
        mine[a.cols] = (abs(a.local[a.rows >= first_row]) ** 2).sum(0)
        return self.comm.allreduce(mine)

    def is_finite(self, a: Array) -> bool:
        return bool(np.isfinite(self.largest_part(a)))

    def is_plain(self, a: Array, least_diagonal: float, check_finite: bool) -> bool:
        reaches = (self.diagonal(a, 0, a.dtype).real >= least_diagonal).all()
        return bool(reaches) and (not check_finite or self.is_finite(a))

    def conjugate(self, a: Array) -> Array:
        super().conjugate(a.local)
        return a

    def keep_triangle(self, a: Array, lower: bool) -> Array:
        a.local[_in_other_triangle(a, lower)] = 0
        return a

    def mirror_triangle(self, a: Array, lower: bool, hermitian: bool) -> Array:
        mirror = self.transposed(a)
        if hermitian:
            self.conjugate(mirror)
            diagonal = _on_diagonal(a)[1]
            a.local[diagonal] = a.local[diagonal].real
        np.copyto(a.local, mirror.local, where=_in_other_triangle(a, lower))
        return a

    def gemm_batched(self, a: Array, b: Array, c: Array) -> None:
        self.gemm(a, b, c, beta=0)
