"""The backend for arrays that lie on a GPU."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from inlay._backend import Work
from inlay._kinds import Array, Kind, Type
from inlay._native import Runtime
from inlay._tiled import Tiled, can_be_written, view

INDEX = np.dtype(np.int64)
WHOLE, LOWER, UPPER, NOTHING = range(4)
ZEROS, IDENTITY, SYMMETRIC, HERMITIAN = range(4)


class Screening(NamedTuple):
    """How a matrix is read and judged. codelets/stacks/transfer_items.hpp explains each member."""

    kept: int = WHOLE
    rest: int = ZEROS
    finite_rest: bool = False
    least_diagonal: float = 0.0
    least: float = 0.0
    most: float = math.inf
    allow_nan: bool = False


def completion(lower: bool | None, hermitian: bool | None = None) -> tuple[int, int]:
    """Of a matrix that one triangle gives. The other mirrors it, or without `hermitian` is 0."""
    kept = WHOLE if lower is None else LOWER if lower else UPPER
    return kept, ZEROS if hermitian is None else SYMMETRIC + hermitian


class Resident(Tiled):
    """It copies and checks by the runtime's codelets, as CuPy would compile a kernel for each."""

    has_codelets = True

    def __init__(self, running: Callable[[], Runtime], kind: Kind) -> None:
        super().__init__(running)
        self.kind = kind

    def _call(self, name: str, *matrices: Work, **rest: Any) -> int:
        """A batched routine. It returns how many items failed."""
        views = [None if a is None else view(a) for a in matrices]
        failed: int = getattr(self.runtime, name + "_batched")(*views, **rest)
        return failed

    def _measure(self, a: Array, target: Array = None, **options: Screening) -> float:
        largest = np.zeros(1)
        self._call("transfer", a, target, largest=largest, **options)
        return float(largest[0])

    def _rewrite(self, a: Array, how: tuple[int, int] = (WHOLE, ZEROS), **rest: bool) -> Array:
        self._call("transfer", None, a, screening=Screening(*how), in_place=True, **rest)
        return a

    def _by_rows(self, rows: int, cols: int, dtype: Type) -> Array:
        return self.kind.empty((*self.stack, rows, cols), dtype)

    def empty(self, rows: int, cols: int, dtype: Type) -> Array:
        return self._by_rows(cols, rows, dtype).T

    def identity(self, order: int, dtype: Type) -> Array:
        return self._rewrite(self.empty(order, order, dtype), (NOTHING, IDENTITY))

    def copy(self, a: Array, target: Array) -> Array:
        self._call("transfer", a, target)
        return target

    def padded(self, a: Array, rows: int, cols: int) -> Array:
        return self.copy(a, self.empty(rows, cols, self.kind.type_of(a)))

    def writable(self, a: Array, overwrite: bool) -> Array:
        return a if overwrite and can_be_written(a) else self.padded(a, *a.shape[-2:])

    def measured(self, a: Array, overwrite: bool) -> tuple[Array, float]:
        if overwrite and can_be_written(a):
            return a, self._measure(a)
        made = self.empty(a.shape[0], a.shape[1], self.kind.type_of(a))
        return made, self._measure(a, made)

    def stage(self, a: Array, overwrite: bool) -> Work:
        return self.writable(a, overwrite)

    def to_numpy(self, a: Array) -> Array:
        return self.copy(a, np.empty(a.shape, self.kind.type_of(a)))

    def diagonal(self, work: Work, offset: int, dtype: Type) -> Array:
        return self.to_numpy(work.diagonal(offset)[:, None])[:, 0]

    def largest_part(self, a: Array) -> float:
        return self._measure(a)

    def is_finite(self, a: Array) -> bool:
        return self._measure(a) < math.inf

    def is_plain(self, a: Array, least_diagonal: float, check_finite: bool) -> bool:
        return self._measure(a, screening=Screening(least_diagonal=least_diagonal)) < math.inf

    def conjugate(self, a: Array) -> Array:
        return self._rewrite(a, conjugates=True) if self.kind.type_of(a).kind == "c" else a

    def divide_by_values(self, u: Array, values: Array, absolute: float, relative: float) -> Array:
        ranks = self.kind.empty(self.stack, INDEX) if self.stack else np.zeros((), INDEX)
        if 0 not in u.shape:
            self._call(
                "divide", u, values=values, ranks=ranks, absolute=absolute, relative=relative
            )
        return ranks

    def keep_triangle(self, a: Array, lower: bool) -> Array:
        return self._rewrite(a, completion(bool(lower)))

    def mirror_triangle(self, a: Array, lower: bool, hermitian: bool) -> Array:
        return self._rewrite(a, completion(lower, hermitian))

    def plain_cholesky(
        self, a: Array, lower: bool, clean: bool, least_diagonal: float, check_finite: bool
    ) -> tuple[Array, int] | None:
        """The factor of a copy, and `info`, if `a` is plain. It reads `a` only once."""
        made = self.empty(len(a), len(a), self.kind.type_of(a))
        made = made if lower else made.T  # the GPU's faster triangle
        screening = Screening(*completion(lower if clean else None), check_finite, least_diagonal)
        if not self._measure(a, made, screening=screening) < math.inf:
            return None
        return made, self.potrf(made, lower=lower)

    def unpack_ldl(
        self, a: Array, lower: bool, hermitian: bool, **pivots: Array
    ) -> tuple[Array, ...]:
        """SciPy's `lu`, which replaces `a`, and its `d` and `perm`."""
        order = a.shape[-1]
        d = self._by_rows(order, order, self.kind.type_of(a))
        rows = self.kind.empty((*self.stack, order), INDEX)
        self._call("ldl", a, d, lower=lower, hermitian=hermitian, rows=rows, **pivots)
        return a, d, rows
