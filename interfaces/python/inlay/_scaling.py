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
