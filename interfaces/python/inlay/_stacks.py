"""Stacks of matrices, one matrix at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from inlay._kinds import Array, Kind


def over_stacks(kind: Kind, one: Callable[..., tuple[Array, ...]], *stacks: Array) -> list[Array]:
    """Applies `one` to the matrices of each place in the broadcast stacks, and stacks its results.

    A matrix may be shared by several places, so `one` must not overwrite those of a true stack.
    """
    if all(a.ndim == 2 for a in stacks):
        return list(one(*stacks))
    shape = np.broadcast_shapes(*(tuple(a.shape[:-2]) for a in stacks))
    spread = [kind.xp.broadcast_to(a, (*shape, *a.shape[-2:])) for a in stacks]

    def room_for(results: tuple[Array, ...]) -> list[Array]:
        return [kind.empty((*shape, *x.shape), kind.type_of(x)) for x in results]

    if math.prod(shape) == 0:
        return room_for(one(*(kind.take(np.eye(*a.shape[-2:]), kind.type_of(a)) for a in stacks)))
    stacked: list[Array] = []
    for place in np.ndindex(shape):
        try:
            results = one(*(a[place] for a in spread))
        except np.linalg.LinAlgError as error:
            raise np.linalg.LinAlgError(f"{error}, at {place} in the stack") from None
        stacked = stacked or room_for(results)
        for target, result in zip(stacked, results, strict=True):
            target[place] = result
    return stacked


def may_overwrite(kind: Kind, allowed: Any, a: Array, *others: Array) -> bool:
    """Whether one of a call's operands may be overwritten, if the caller has allowed it."""
    if not allowed or any(x.ndim > 2 for x in (a, *others)):
        return False
    return not any(kind.may_share_memory(a, other) for other in others)
