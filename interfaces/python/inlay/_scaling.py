"""Keeping numbers away from overflow and underflow, by powers of two, which round nothing."""

import functools
import math
from collections.abc import Callable

import numpy as np

from inlay._kinds import Array, Kind, Type

STEP = 100
"""Every type holds two to this power, and its reciprocal."""


def scale(a: Array, shift: int) -> Array:
    """Multiplies by 2**shift, in place."""
    while shift:
        step = max(-STEP, min(shift, STEP))
        a *= 2.0**step
        shift -= step
    return a


def largest_part(kind: Kind, a: Array) -> float:
    """Of the real and imaginary parts. A modulus might overflow."""
    if 0 in a.shape:
        return 0.0
    parts = (a.real, a.imag) if kind.type_of(a).kind == "c" else (a,)
    return max(max(float(part.max()), -float(part.min())) for part in parts)


@functools.cache
def _safe_exponents(dtype: Type) -> tuple[int, int]:
    limits = np.finfo(dtype)
    return int(limits.minexp + 2 * limits.nmant), int(limits.maxexp - limits.nmant)


def shift_into_range(size: float, dtype: Type) -> int:
    """The least that leaves numbers of this size room to grow, and their rounding errors normal."""
    least, most = _safe_exponents(dtype)
    exponent = int(np.finfo(dtype).maxexp) if math.isinf(size) else math.frexp(size)[1]
    return max(least, min(exponent, most)) - exponent


def in_range(kind: Kind, a: Array) -> tuple[Array, int]:
    """`a` times 2**shift, and that shift. It is a copy unless the shift is 0."""
    shift = shift_into_range(largest_part(kind, a), kind.type_of(a))
    return (scale(kind.copy(a), shift) if shift else a), shift


def lift_of_subnormals(size: float, dtype: Type) -> int:
    """What makes subnormal numbers safely normal, as far as numbers of this size leave room."""
    most = _safe_exponents(dtype)[1] - math.frexp(size)[1]
    return max(0, min(2 * int(np.finfo(dtype).nmant), most))


def unless_it_rounds(kind: Kind, a: Array, shift: int) -> int:
    """The shift, or 0 if it would take an entry below the normal numbers."""
    if shift >= 0:
        return shift
    least = math.ldexp(float(np.finfo(kind.type_of(a)).tiny), -shift)
    return 0 if ((abs(a) < least) & (a != 0)).any() else shift


def lifts_of_diagonal(kind: Kind, a: Array, is_factor: bool = False) -> Array | None:
    """The D for which no diagonal entry of D A D is near underflow, unless A needs none.

    `a` is A, or its Cholesky factor.
    """
    diagonal, dtype = kind.to_numpy(a.diagonal()).real, kind.type_of(a)
    power, least = (2 if is_factor else 1), _safe_exponents(dtype)[0]
    if not 0 < min(diagonal.tolist(), default=0) < 2.0 ** (least / power):
        return None
    shifts = np.maximum(0, least - power * np.frexp(diagonal)[1]) // 2
    return kind.take(2.0**shifts, np.finfo(dtype).dtype)


def solve_in_range(
    kind: Kind, x: Array, solve: Callable[[Array], None], shift_of_a: int = 0
) -> None:
    """Runs a solver in place, whose matrix has been multiplied by 2**shift_of_a."""
    shift = shift_into_range(largest_part(kind, x), kind.type_of(x)) or shift_of_a
    shift = unless_it_rounds(kind, x, shift)
    solve(scale(x, shift))
    scale(x, shift_of_a - shift)


def split(number: complex) -> tuple[complex, int]:
    """As `math.frexp`, also for a complex number."""
    exponent = math.frexp(max(abs(number.real), abs(number.imag)))[1]
    real, imaginary = math.ldexp(number.real, -exponent), math.ldexp(number.imag, -exponent)
    return (complex(real, imaginary) if isinstance(number, complex) else real), exponent


def has_reciprocals(numbers: Array) -> bool:
    """OpenBLAS multiplies by them, where it should divide. So does NumPy for complex numbers."""
    tiny, sizes = float(np.finfo(numbers.dtype).tiny), np.abs(numbers).tolist()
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
