"""Checking and converting what the caller gave."""

import contextvars
import functools
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, ParamSpec, TypeVar

import numpy as np

from inlay._kinds import (
    Array,
    Kind,
    Type,
    first_own_kind,
    kind_of,
    of_other_libraries,
    on_their_gpu,
)

P = ParamSpec("P")
R = TypeVar("R")

whereabouts = contextvars.ContextVar("whereabouts", default="")
"""What a warning ends with, to say which of a stack's matrices it is about."""


def ignoring_errstate(function: Callable[P, R]) -> Callable[P, R]:
    """For every public function. LAPACK and the runtime take no notice of `numpy.errstate`.

    Nor does it matter to them which GPU is current. On distributed matrices, the ranks agree first.
    """

    @functools.wraps(function)
    def quiet(*arguments: P.args, **options: P.kwargs) -> R:
        others = of_other_libraries((*arguments, *options.values()))
        if not others:
            with np.errstate(all="ignore"):
                return function(*arguments, **options)
        first_own_kind(others).agree_on_call(function, *arguments, **options)
        with np.errstate(all="ignore"), on_their_gpu(others):
            return function(*arguments, **options)

    return quiet


@functools.cache
def lapack_type(*types: Type) -> Type:
    """The type that SciPy would compute in."""
    for dtype in types:
        if dtype.kind not in "biufc":
            refuse(f"arrays of {dtype.name}")
    common = np.result_type(*types)
    if common.kind == "c":
        return np.dtype("F" if common.itemsize <= 8 else "D")
    return np.dtype("f" if common.kind == "f" and common.itemsize <= 4 else "d")


def take(*given: Array) -> tuple[Kind, list[Array]]:
    """The arrays, all of one kind and one of LAPACK's types."""
    kind = kind_of(*given)
    arrays = [kind.take(a) for a in given]
    types = [kind.type_of(a) for a in arrays]
    dtype = lapack_type(*types)
    return kind, [
        a if its == dtype else kind.take(a, dtype) for a, its in zip(arrays, types, strict=True)
    ]


def at_least_matrix(a: Array) -> Array:
    return a.reshape(1, -1) if a.ndim < 2 else a


def require_matrix(a: Array) -> None:
    if a.ndim < 2:
        raise ValueError(f"expected a matrix or a stack of them, and got shape {tuple(a.shape)}")


def require_square(a: Array, error: type[Exception] = ValueError) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise error(f"expected a square matrix or a stack of them, and got shape {tuple(a.shape)}")


def require_finite(is_finite: bool) -> None:
    if not is_finite:
        raise ValueError("array must not contain infs or NaNs")


def as_columns(b: Array, a_shape: tuple[int, ...]) -> Array:
    """Right-hand sides for a matrix of that shape, with a vector as one column."""
    columns = b.reshape(-1, 1) if b.ndim < 2 else b
    if columns.shape[-2] != a_shape[-2]:
        raise ValueError(f"a has shape {tuple(a_shape)} and b {tuple(b.shape)}: the rows differ")
    return columns


def shaped_like(b: Array, x: Array) -> Array:
    """The solutions, as a vector if `b` was one."""
    return x[..., 0] if b.ndim < 2 else x


def op_of(trans: int | str) -> int:
    ops: dict[int | str, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}
    if trans not in ops:
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', and is {trans!r}")
    return ops[trans]


def structure_of(assume_a: str | None) -> str:
    short = {"general": "gen", "symmetric": "sym", "hermitian": "her", "positive definite": "pos"}
    name = short.get(assume_a, assume_a) if assume_a is not None else "gen"
    if name in ("diagonal", "tridiagonal", "banded"):
        refuse(f"assume_a={name!r}")
    if name not in (*short.values(), "lower triangular", "upper triangular"):
        raise ValueError(f"assume_a={name!r} is not a recognized matrix structure")
    return name


def refuse(option: str) -> NoReturn:
    """On host arrays, the call then goes to the function's namesake, if it has one."""
    raise NotImplementedError(f"Inlay does not offer {option}")


def warn(message: str, category: type[Warning] | None = None) -> None:
    """From the caller's line. By default, it is SciPy's `LinAlgWarning`."""
    import inspect

    from scipy.linalg import LinAlgWarning

    frame, level = inspect.currentframe(), 1
    while frame is not None and Path(frame.f_code.co_filename).parent == Path(__file__).parent:
        frame, level = frame.f_back, level + 1
    warnings.warn(message + whereabouts.get(), category or LinAlgWarning, stacklevel=level)
