"""Keeping numbers away from overflow and underflow, by powers of two, which round nothing."""

import functools
import math
from collections.abc import Callable

import numpy as np

from inlay._arguments import R, require_finite
from inlay._backend import Backend
from inlay._kinds import Array, Kind, Type, kind_of

STEP = 100
"""Every type holds two to this power, and its reciprocal."""


def scale(a: Array, shift: int) -> Array:
    """Multiplies by 2**shift, in place."""
    while shift:
        step = max(-STEP, min(shift, STEP))
        a = kind_of(a).multiply(a, 2.0**step)
        shift -= step
    return a


@functools.cache
def safe_exponents(dtype: Type) -> tuple[int, int]:
    """Of the least and the largest size that needs no shift."""
    limits = np.finfo(dtype)
    return int(limits.minexp + 2 * limits.nmant), int(limits.maxexp - limits.nmant)


def shift_into_range(size: float, dtype: Type) -> int:
    """The least that leaves numbers of this size room to grow, and their rounding errors normal."""
    least, most = safe_exponents(dtype)
    exponent = int(np.finfo(dtype).maxexp) if math.isinf(size) else math.frexp(size)[1]
    return max(least, min(exponent, most)) - exponent


def in_range(backend: Backend, kind: Kind, a: Array) -> tuple[Array, int]:
    """`a` times 2**shift, and that shift. It is a copy unless the shift is 0."""
    shift = shift_into_range(backend.largest_part(a), kind.type_of(a))
    return (scale(kind.copy(a), shift) if shift else a), shift


def lift_of_subnormals(size: float, dtype: Type) -> int:
    """What makes subnormal numbers safely normal, as far as numbers of this size leave room."""
    most = safe_exponents(dtype)[1] - math.frexp(size)[1]
    return max(0, min(2 * int(np.finfo(dtype).nmant), most))


def unless_it_rounds(kind: Kind, a: Array, shift: int) -> int:
    """The shift, or 0 if it would take an entry below the normal numbers."""
    if shift >= 0:
        return shift
    least = math.ldexp(float(np.finfo(kind.type_of(a)).tiny), -shift)
    sizes = abs(kind.to_numpy(a))
    return 0 if ((sizes < least) & (sizes != 0)).any() else shift


@functools.cache
def least_plain_diagonal(dtype: Type, is_factor: bool = False) -> float:
    """Of a definite matrix, or its Cholesky factor, that needs no lifts."""
    return float(2.0 ** (safe_exponents(dtype)[0] / (2 if is_factor else 1)))


def lifts_of_diagonal(
    backend: Backend, kind: Kind, a: Array, check_finite: bool, is_factor: bool = False
) -> Array | None:
    """The D for which no diagonal entry of D A D is near underflow, unless A needs none.

    `a` is A, or its Cholesky factor. One reading also checks it. D's diagonal is on the host.
    """
    dtype = kind.type_of(a)
    if backend.is_plain(a, least_plain_diagonal(dtype, is_factor), check_finite):
        return None
    require_finite(not check_finite or backend.is_finite(a))
    power, least = (2 if is_factor else 1), safe_exponents(dtype)[0]
    diagonal = backend.diagonal(a, 0, dtype).real
    if not min(diagonal.tolist()) > 0:
        return None
    shifts = np.maximum(0, least - power * np.frexp(diagonal)[1]) // 2
    return np.asarray(2.0**shifts, np.finfo(dtype).dtype)


def sides_to_solve(
    backend: Backend, b: Array, overwrite: bool, check_finite: bool
) -> tuple[Array, float]:
    """What `solve_in_range` needs. One reading of `b` also checks it."""
    x, size = backend.measured(b, overwrite)
    require_finite(not check_finite or math.isfinite(size))
    return x, size


def solve_in_range(
    kind: Kind, x: Array, size: float, solve: Callable[[Array], R], shift_of_a: int = 0
) -> R:
    """Runs a solver in place, whose matrix has been multiplied by 2**shift_of_a."""
    shift = unless_it_rounds(kind, x, shift_into_range(size, kind.type_of(x)) or shift_of_a)
    status = solve(scale(x, shift))
    scale(x, shift_of_a - shift)
    return status


def split(number: complex) -> tuple[complex, int]:
    """As `math.frexp`, also for a complex number."""
    exponent = math.frexp(max(abs(number.real), abs(number.imag)))[1]
    real, imaginary = math.ldexp(number.real, -exponent), math.ldexp(number.imag, -exponent)
    return (complex(real, imaginary) if isinstance(number, complex) else real), exponent


def has_reciprocals(numbers: Array) -> bool:
    """OpenBLAS multiplies by them, where it should divide. So does NumPy for complex numbers."""
    tiny, sizes = float(np.finfo(numbers.dtype).tiny), np.abs(numbers).tolist()
    if sizes and min(sizes) >= tiny and max(sizes) <= 0.5 / tiny:
        return True
    return not any(0 < size < tiny or size > 0.5 / tiny for size in sizes)


def divide(x: Array, divisor: Array) -> None:
    """In place, on the host, by one number that may have no reciprocal."""
    fraction, exponent = split(divisor.item())
    if exponent < 0:
        np.divide(scale(x, -exponent - 1), fraction / 2, out=x)
    else:
        np.divide(scale(x, 1 - exponent), fraction * 2, out=x)


def divide_rows(x: Array, divisors: Array) -> Array:
    """The same, with a divisor for each row."""
    if x.dtype.kind != "c" or has_reciprocals(divisors):
        x /= divisors[:, None]
    else:
        for row, divisor in zip(x, divisors, strict=True):
            divide(row, divisor)
    return x
