"""The backend that runs task graphs on host arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np

from inlay._backend import Work
from inlay._entrywise import Entrywise
from inlay._kinds import Array, Type, kind_of
from inlay._native import Matrix, NotDense, Runtime


def view(a: Work) -> Matrix:
    """It may be of a copy, unless `a` came from `writable` or `stage`."""
    try:
        return a if isinstance(a, Matrix) else Matrix(a)
    except NotDense:
        return Matrix(kind_of(a).copy(a))


def can_be_written(a: Array) -> bool:
    try:
        Matrix(a)
    except NotDense:
        return False
    return not isinstance(a, np.ndarray) or a.flags.writeable


class Tiled(Entrywise):
    """It asks for the runtime each time, so that a traceback does not keep an old one alive."""

    def __init__(self, running: Callable[[], Runtime], lasts: bool = False) -> None:
        self._running, self._lasts = running, lasts

    @property
    def runtime(self) -> Runtime:
        return self._running()

    def writable(self, a: Array, overwrite: bool) -> Array:
        if overwrite and can_be_written(a):
            return a
        made = self.empty(a.shape[0], a.shape[1], a.dtype)
        if a.flags.f_contiguous:
            made[...] = a
        else:
            self.runtime.copy(view(a), Matrix(made))
        return made

    def stage(self, a: Array, overwrite: bool) -> Work:
        source = view(a)
        # A matrix in one GPU's memory would get no help from the others.
        to_gpu = self.runtime.gpus == 1 or self._lasts
        work = Matrix.on_gpu(self.runtime, source) if to_gpu else None
        if work is None:
            return self.writable(a, overwrite)
        self.runtime.copy(source, work)
        return work

    def fetch(self, work: Work, dtype: Type) -> Array:
        if not isinstance(work, Matrix):
            return work
        made = self.empty(*work.shape, dtype)
        self.runtime.copy(work, Matrix(made))
        return made

    def diagonal(self, work: Work, offset: int, dtype: Type) -> Array:
        if not isinstance(work, Matrix):
            return work.diagonal(offset)
        row = work.diagonal(offset)
        made = np.empty(row.shape, dtype)
        self.runtime.copy(row, Matrix(made))
        return made[0]

    def norm(self, a: Work, lower: bool | None, hermitian: bool) -> tuple[float, float]:
        return self.runtime.norm(self._view(a), lower, hermitian)

    def _view(self, a: Work) -> Matrix:
        return view(a)

    def solve_mixed(
        self, a: Array, x: Array, precision: int, lower: bool | None
    ) -> tuple[int, int, bool]:
        return self.runtime.solve_mixed(self._view(a), self._view(x), precision, lower)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """Any routine of the runtime's."""
        routine = getattr(Runtime, name)
        return lambda *matrices, **rest: routine(self.runtime, *map(self._view, matrices), **rest)
