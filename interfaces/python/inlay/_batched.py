"""The backend that does a whole stack in each call.

It is an optimist. It answers that every matrix is finite, of a safe size and regular, and notes
those of which that may be untrue. Their results mean nothing, and are found again one at a time,
with the scaling or the error that they need.
"""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from inlay._backend import Work
from inlay._kinds import Array, Kind, Type
from inlay._native import Runtime
from inlay._resident import INDEX, WHOLE, ZEROS, Resident, Screening, completion
from inlay._scaling import safe_exponents
from inlay._tiled import view

DOUBTFUL, ILL_CONDITIONED = 1, 2
Place = tuple[int, ...]


@functools.lru_cache(256)
def _screening(
    dtype: Type, rows: int, how: tuple[int, int], check_finite: bool, least_diagonal: float
) -> Screening:
    """No norm of such a matrix is out of range."""
    least, most = safe_exponents(dtype)
    sizes = 2.0**least, 2.0 ** (most - 2) / rows
    return Screening(*how, check_finite, least_diagonal, *sizes, not check_finite)


class Batched(Resident):
    def __init__(self, running: Callable[[], Runtime], kind: Kind, stack: Place) -> None:
        super().__init__(running, kind)
        self.stack, self._info = stack, kind.empty(stack, INDEX)
        self._doubts: Array = np.False_
        self._warnings: list[tuple[Array, str]] = []
        self._owed: dict[int, tuple[Array, bool, float]] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        """A routine on one matrix would take only the stack's first."""
        raise AttributeError(f"{name} takes no stack")

    def doubtful(self) -> list[Place]:
        """The places of the matrices that must be done again, in order."""
        for a, _, _ in list(self._owed.values()):
            self._screen(a)
        return list(map(tuple, np.argwhere(self._doubts).tolist())) if self._doubts.ndim else []

    def warnings(self) -> Iterator[tuple[str, Place, int]]:
        """Each message about the other matrices, with the first of them, and their number."""
        for concerned, message in self._warnings:
            if len(places := np.argwhere(concerned & ~self._doubts)):
                yield message, tuple(places[0].tolist()), len(places)

    def _infos(self, name: str, *matrices: Work, **rest: Any) -> Array | None:
        """Those of a routine, unless all are 0."""
        failed = self._call(name, *matrices, info=self._info, **rest)
        return self.kind.to_numpy(self._info) if failed else None

    def _try(self, name: str, *matrices: Work, **rest: Any) -> None:
        if (infos := self._infos(name, *matrices, **rest)) is not None:
            self._doubts = self._doubts | (infos != 0)

    def _list(self, length: int, dtype: Type) -> Array:
        return self.kind.empty((*self.stack, length), dtype)

    def _real_list(self, length: int, like: Array) -> Array:
        return self._list(length, np.finfo(self.kind.type_of(like)).dtype)

    def _like(self, a: Array) -> Array:
        return self._by_rows(a.shape[-2], a.shape[-1], self.kind.type_of(a))

    # A check waits for the matrices to be copied, so that they are read only once.

    def _owe(self, a: Array, check_finite: bool, least_diagonal: float = 0.0) -> None:
        _, finite, least = self._owed.get(id(a), (a, False, 0.0))
        self._owed[id(a)] = a, finite or check_finite, max(least, least_diagonal)

    def _screening(self, a: Array, how: tuple[int, int] = (WHOLE, ZEROS)) -> Screening:
        """With all the checks that `a` is owed."""
        _, check_finite, least_diagonal = self._owed.pop(id(a), (a, False, 0.0))
        return _screening(self.kind.type_of(a), a.shape[-2], how, check_finite, least_diagonal)

    def _screen(
        self, a: Array, target: Array = None, how: tuple[int, int] = (WHOLE, ZEROS)
    ) -> Array:
        self._try("screen", a, target, screening=self._screening(a, how))
        return target

    def is_finite(self, a: Array) -> bool:
        self._owe(a, True)
        return True

    def largest_part(self, a: Array) -> float:
        self._owe(a, True)
        return 1

    def is_plain(self, a: Array, least_diagonal: float, check_finite: bool) -> bool:
        self._owe(a, check_finite, least_diagonal)
        return True

    def norm(self, a: Work, lower: bool | None, hermitian: bool) -> tuple[float, float]:
        return 1, 1

    def empty(self, rows: int, cols: int, dtype: Type) -> Array:
        return self._by_rows(rows, cols, dtype)

    def writable(self, a: Array, overwrite: bool) -> Array:
        return self._screen(a, self._like(a))

    def stage(self, a: Array, overwrite: bool) -> Work:
        self._owe(a, True)
        return self.writable(a, False)

    def measured(self, a: Array, overwrite: bool) -> tuple[Array, float]:
        return self.stage(a, False), 1

    # These copy, check and factor each matrix while it is in a cache.

    def solve(
        self,
        a: Array,
        b: Array | None,
        triangle: bool | None,
        structure: str,
        check_finite: bool,
        op: int = 0,
    ) -> Array:
        """With no `b`, it inverts. LU stands in for LDLᵀ, which saves a small matrix no time."""
        hermitian = {"pos": True, "her": True, "sym": False}.get(structure)
        self._owe(a, check_finite)
        screening = self._screening(a, completion(triangle, hermitian))
        x = self._like(a if b is None else b)
        infos = self._infos(
            "solve", a, b, x, screening=screening, definite=structure == "pos", op=op
        )
        if infos is not None:
            self._doubts = self._doubts | (infos == DOUBTFUL)
            message = "the matrix is ill-conditioned: the result may be inaccurate"
            self._warnings.append((infos == ILL_CONDITIONED, message))
        if b is None and hermitian is not None:
            self.mirror_triangle(x, bool(triangle), hermitian)
        return x

    def solve_triangular(
        self, a: Array, b: Array, lower: bool, op: int, unit: bool, check_finite: bool
    ) -> Array:
        self._owe(a, check_finite, 0.0 if unit else float(np.finfo(self.kind.type_of(a)).tiny))
        screening = self._screening(a, completion(lower))
        self._try("substitute", a, b, x := self._like(b), screening=screening, unit=unit, op=op)
        return x

    def plain_cholesky(
        self, a: Array, lower: bool, clean: bool, least_diagonal: float, check_finite: bool
    ) -> tuple[Array, int]:
        self._owe(a, check_finite, least_diagonal)
        screening = self._screening(a, completion(lower if clean else None))
        self._try("cholesky", a, made := self._like(a), screening=screening, lower=lower)
        return made, 0

    def det(self, a: Array, wide: Type, check_finite: bool) -> Array:
        self._owe(a, check_finite)
        product = self.kind.empty(self.stack, wide)
        self._try("determinant", a, screening=self._screening(a), product=product)
        return product

    def slogdet(self, a: Array) -> tuple[Array, Array]:
        dtype = self.kind.type_of(a)
        sign, logarithm = (self.kind.empty(self.stack, x) for x in (dtype, np.finfo(dtype).dtype))
        self._try("determinant", a, screening=self._screening(a), sign=sign, logarithm=logarithm)
        return sign, logarithm

    def ldl(self, a: Array, lower: bool, hermitian: bool) -> tuple[Array, ...]:
        self._owe(a, True)
        return self.unpack_ldl(self._screen(a, self._like(a), completion(lower)), lower, hermitian)

    # The rest are LAPACK's routines.

    def _adjoint(self, a: Array, op: int = 2) -> Array:
        """Or another `op`. It may be a view."""
        if op == 2 and self.kind.type_of(a).kind == "c":
            self._call("transfer", a, a := self._like(a), conjugates=True)
        return a.swapaxes(-1, -2) if op else a

    def _product(self, a: Array, b: Array, target: Array = None) -> Array:
        if target is None:
            target = self.empty(a.shape[-2], b.shape[-1], self.kind.type_of(a))
        self.runtime.gemm_batched(view(a), view(b), view(target))
        return target

    def getrf(self, a: Work) -> tuple[Array, int]:
        pivots = np.empty((*self.stack, min(a.shape[-2:])), INDEX)
        if (infos := self._infos("getrf", a, pivots=pivots)) is not None:
            self._warnings.append((infos != 0, "a pivot is exactly zero: the matrix is singular"))
        return np.subtract(pivots, 1, dtype=np.int32), 0

    def getrs(self, lu: Work, b: Array, *, pivots: Array, op: int) -> None:
        """The routine takes one list of pivots for factors that are broadcast."""
        factors = view(lu)
        distinct = pivots[tuple(slice(None if step else 1) for step in factors.steps)]
        if distinct.size < pivots.size and (distinct != pivots).any():
            factors, distinct = self.copy(lu, self._like(lu)), pivots
        self._call("getrs", factors, b, pivots=np.add(distinct, 1, order="C"), op=op)

    def potrs(self, factor: Work, b: Array, *, lower: bool) -> None:
        self._call("potrs", factor, b, lower=lower)

    def _substitute(self, a: Array, b: Array, lower: bool, op: int = 0) -> None:
        self._call("trsm", self._adjoint(a, op), b, lower=lower == (op == 0))

    def geqrf(self, a: Work) -> Array:
        self._call("geqrf", a, tau=(tau := self._list(min(a.shape[-2:]), self.kind.type_of(a))))
        return tau

    def orgqr(self, a: Array, *, tau: Array) -> None:
        self._call("orgqr", a, tau=tau)

    def heevx(self, a: Array, z: Array, *, lower: bool, **spectrum: Any) -> tuple[Array, int]:
        work = self._screen(a, z if z.shape == a.shape else self._like(a))
        values = self._real_list(a.shape[-1], a)
        self._try("heev", work, job=int(z.shape[-1] > 0), lower=lower, values=values)
        if "interval" in spectrum:
            return self._choose(values, z, *spectrum["interval"]), 0
        wanted = slice(*spectrum.get("indices", (None,)))
        if 0 < z.shape[-1] < a.shape[-1]:
            self.copy(work[..., wanted], z)
        return values[..., wanted], 0

    def _choose(self, values: Array, z: Array, above: float, up_to: float) -> Array:
        """The values in an interval. Their vectors move to the left.

        One matrix with each number of them is done again, and that shows if the numbers differ.
        """
        values = self.kind.to_numpy(values)
        first, end = ((values.astype(float) <= bound).sum(-1) for bound in (above, up_to))
        counts = np.where(self._doubts | np.isnan(values[..., 0]), -1, end - first)
        self._doubts = counts < 0
        self._doubts.flat[np.unique(counts, return_index=True)[1]] = True
        places = np.minimum(first[..., None] + np.arange(counts.max()), values.shape[-1] - 1)
        if z.shape[-1] > 0 and places.size > 0:
            self.copy(np.take_along_axis(self.kind.to_numpy(z), places[..., None, :], -1), z)
        return np.take_along_axis(values, places, -1)

    def hegvx(
        self, a: Work, b: Work, z: Array, *, pencil: int, lower: bool, **spectrum: Any
    ) -> tuple[Array, int]:
        self._try("potrf", b, lower=lower)
        factor = self._adjoint(self.keep_triangle(b, lower), 0 if lower else 2)
        a = self.mirror_triangle(a, lower, hermitian=True)
        if pencil == 0:
            self._substitute(factor, a, True)
            self._substitute(factor, a := self._adjoint(a), True)
        else:
            a = self._product(self._adjoint(factor), self._product(a, factor))
        values, _ = self.heevx(a, z, lower=True, **spectrum)
        if z.shape[-1] > 0 and pencil == 2:
            self.copy(self._product(factor, z), z)
        elif z.shape[-1] > 0:
            self._substitute(factor, z, True, op=2)
        return values, 0

    def svd(self, a: Array, u: Array, vh: Array) -> Array:
        self._owe(a, True)
        self._call("svd", a, u, vh, values=(values := self._real_list(min(a.shape[-2:]), a)))
        return values

    def polar(self, a: Array, u: Array, p: Array, *, left: bool) -> None:
        (rows, cols), steps, dtype = a.shape[-2:], min(a.shape[-2:]), self.kind.type_of(a)
        w, vh = self.empty(rows, steps, dtype), self.empty(steps, cols, dtype)
        self.svd(a, w, vh)
        adjoint = self._adjoint(self._product(w, vh, u))
        self._product(*((a, adjoint) if left else (adjoint, a)), p)
        self.mirror_triangle(p, True, hermitian=True)

    def gelsd(self, a: Array, b: Array, vh: Array, *, rcond: float) -> tuple[Array, int]:
        """A matrix is doubtful unless its rank is clearly full."""
        values, steps = self.kind.to_numpy(self.svd(a, vh, vh)), min(a.shape[-2:])
        noise = 6 * (3 + math.sqrt(max(a.shape[-2:]))) * float(np.finfo(values.dtype).eps)
        self._doubts = self._doubts | ~(values[..., -1] > 2 * max(rcond, noise) * values[..., 0])
        self._screen(b)
        self._try("gels", self.writable(a, False), b)
        values[self._doubts] = 0
        return values, steps
