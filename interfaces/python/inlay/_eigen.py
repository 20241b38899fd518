"""Eigenvalues and eigenvectors of symmetric and Hermitian matrices and pencils."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from inlay._arguments import require_finite, require_square, take
from inlay._backend import Backend
from inlay._kinds import Array, Kind
from inlay._namesakes import like_scipy
from inlay._runtime import backend_for
from inlay._scaling import scale, shift_into_range
from inlay._stacks import may_overwrite, over_stacks

Spectrum = dict[str, Any]
"""The keyword that tells a backend which eigenvalues are wanted, or none for all."""


def _spectrum(
    order: int, by_index: Sequence[int] | None, by_value: Sequence[float] | None
) -> Spectrum:
    if by_index is not None and by_value is not None:
        raise ValueError("give subset_by_index or subset_by_value, and not both")
    if by_index is not None and order > 0:
        first, last = map(int, by_index)
        if not 0 <= first <= last < order:
            raise ValueError(
                f"subset_by_index must ascend within [0, {order - 1}], and is [{first}, {last}]"
            )
        return {"indices": (first, last + 1)}
    if by_value is not None:
        above, up_to = map(float, by_value)
        if not above < up_to:
            raise ValueError(f"subset_by_value must be an interval, and is ({above}, {up_to}]")
        return {"interval": (above, up_to)}
    return {}


def _check_driver(driver: str | None, generalized: bool, subset: bool) -> None:
    """All get the same method, but a script must also run with SciPy."""
    for_subsets = ["gvx"] if generalized else ["evr", "evx"]
    for_all = ["gv", "gvd"] if generalized else ["ev", "evd"]
    allowed = for_subsets if subset else for_all + for_subsets
    if driver is not None and driver not in allowed:
        raise ValueError(f"driver must be one of {allowed} for this problem, and is {driver!r}")


def _solve_pencil(
    backend: Backend,
    kind: Kind,
    a: Array,
    b: Array,
    z: Array,
    pencil: int,
    lower: bool,
    spectrum: Spectrum,
) -> Array:
    """The eigenvalues, with their vectors in `z`. It overwrites `a` and `b`."""
    sizes = (math.prod(backend.norm(x, lower, True)) for x in (a, b))
    of_a, of_b = (shift_into_range(size, kind.type_of(a)) for size in sizes)
    of_b -= of_b % 2  # the vectors change by its half
    of_values = of_a + (-of_b if pencil == 0 else of_b)
    if "interval" in spectrum:
        above, up_to = np.ldexp(spectrum["interval"], of_values).tolist()
        spectrum = {"interval": (above, up_to)} if above < up_to else {"indices": (0, 0)}
    values, info = backend.hegvx(
        scale(a, of_a), scale(b, of_b), z, pencil=pencil, lower=lower, **spectrum
    )
    if info:
        raise np.linalg.LinAlgError(
            f"b is not positive definite: its minor of order {info - len(b)} is not positive"
        )
    scale(z, (-of_b if pencil == 2 else of_b) // 2)
    return np.ldexp(values, -of_values) if of_values else values


@like_scipy
def eigh(
    a: Array,
    b: Array | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: str | None = None,
) -> Any:
    """The eigenvalues and vectors of a Hermitian matrix or pencil, as `scipy.linalg.eigh`.

    Args:
        a: Square, and real symmetric or Hermitian. Without `b`, it is never overwritten.
        b: Positive definite, and of the same order. Leave it out to solve a v = w v.
        lower: Whether the lower triangles are read, or the upper ones.
        eigvals_only: Whether to return `w` alone.
        type: With `b`, 1 solves a v = w b v, 2 solves a b v = w v, and 3 solves b a v = w v.
        subset_by_index: The first and the last of the wanted values, counted from 0.
        subset_by_value: The interval of the wanted values, open below. Give at most one subset.
        driver: It is checked as in SciPy, and has no effect.

    Returns:
        `(w, v)`, where `w` has the ascending eigenvalues, and the columns of `v` their vectors.

    Raises:
        numpy.linalg.LinAlgError: `b` is not positive definite.
    """
    kind, matrices = take(a) if b is None else take(a, b)
    for matrix in matrices:
        require_square(matrix)
    a, order = matrices[0], matrices[0].shape[-1]
    if matrices[-1].shape[-1] != order:
        shapes = [tuple(matrix.shape) for matrix in matrices]
        raise ValueError(f"a has shape {shapes[0]} and b {shapes[1]}: their orders differ")
    if b is not None and type not in (1, 2, 3):
        raise ValueError(f"type must be 1, 2 or 3, and is {type!r}")
    spectrum = _spectrum(order, subset_by_index, subset_by_value)
    _check_driver(driver, b is not None, bool(spectrum))
    overwrite_a = may_overwrite(kind, overwrite_a, *matrices)
    overwrite_b = may_overwrite(kind, overwrite_b, *matrices[::-1])
    columns = 0 if eigvals_only else len(range(*spectrum.get("indices", (order,))))
    backend = backend_for(kind, a.shape, columns)
    counts: set[int] = set()

    def one(backend: Backend, a: Array, b: Array | None = None) -> tuple[Array, ...]:
        require_finite(not check_finite or all(x is None or backend.is_finite(x) for x in (a, b)))
        z = backend.empty(order, columns, kind.type_of(a))
        if b is None:
            values = backend.heevx(a, z, lower=bool(lower), **spectrum)[0]
        else:
            a, b = backend.writable(a, overwrite_a), backend.writable(b, overwrite_b)
            values = _solve_pencil(backend, kind, a, b, z, int(type) - 1, bool(lower), spectrum)
        counts.update(() if backend.stack else values.shape)
        if len(counts) > 1:
            raise ValueError("the stack's matrices differ in how many eigenvalues the interval has")
        return kind.take(values), z[..., : values.shape[-1]]

    values, vectors = map(kind.deliver, over_stacks(backend, kind, one, *matrices))
    return values if eigvals_only else (values, vectors)


def eigvalsh(
    a: Array,
    b: Array | None = None,
    *,
    lower: bool = True,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: str | None = None,
) -> Array:
    """The eigenvalues alone, as `scipy.linalg.eigvalsh`.

    The arguments and errors are those of `eigh`.
    """
    return eigh(
        a,
        b,
        lower=lower,
        eigvals_only=True,
        overwrite_a=overwrite_a,
        overwrite_b=overwrite_b,
        type=type,
        check_finite=check_finite,
        subset_by_index=subset_by_index,
        subset_by_value=subset_by_value,
        driver=driver,
    )
