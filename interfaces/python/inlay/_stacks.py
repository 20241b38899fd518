"""Stacks of matrices: all at once, and then one at a time those that need more care."""

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from inlay._arguments import warn, whereabouts
from inlay._backend import Backend
from inlay._kinds import Array, Kind, kind_of
from inlay._runtime import batched_for

if TYPE_CHECKING:
    from inlay._batched import Batched
    from inlay._resident import Resident

Function = Callable[..., tuple[Array, ...]]
"""It takes a backend and matrices. With a batched backend, the matrices and results are stacks."""


def is_batched(backend: Backend) -> TypeGuard["Batched"]:
    return bool(backend.stack)


def is_resident(backend: Backend) -> TypeGuard["Resident"]:
    """So is a batched one, wherever its arrays lie."""
    return backend.has_codelets


def _spread(a: Array, stack: tuple[int, ...]) -> Array:
    return a if a.shape[:-2] == stack else kind_of(a).xp.broadcast_to(a, (*stack, *a.shape[-2:]))


def _at(
    place: tuple[int, ...], backend: Backend, function: Function, stacks: list[Array]
) -> tuple[Array, ...]:
    """Its errors and warnings name the place."""
    words = f", at {place} in the stack"
    before = whereabouts.set(words)
    try:
        return function(backend, *(a[place] for a in stacks))
    except (np.linalg.LinAlgError, ValueError) as error:
        raise type(error)(f"{error}{words}") from None
    finally:
        whereabouts.reset(before)


def over_stacks(
    backend: Backend, kind: Kind, function: Function, *given: Array, least_batch: int = 0
) -> list[Array]:
    """The function's results for the matrices of each place in the broadcast stacks.

    A matrix may be shared by several places, so it must not overwrite those of a true stack.
    """
    shapes = {tuple(a.shape[:-2]) for a in given} - {()}
    if not shapes:
        return list(function(backend, *given))
    shape = shapes.pop() if len(shapes) == 1 else np.broadcast_shapes(*shapes)
    stacks = [_spread(a, shape) for a in given]

    def room_for(results: tuple[Array, ...]) -> list[Array]:
        return [kind.empty((*shape, *x.shape), kind.type_of(x)) for x in results]

    if math.prod(shape) == 0:
        samples = (kind_of(a).take(np.eye(*a.shape[-2:]), kind_of(a).type_of(a)) for a in given)
        return room_for(function(backend, *samples))
    stacked: list[Array] = []
    places: Iterable[tuple[int, ...]]
    batched = batched_for(kind, shape, [a.shape[-2:] for a in given], least_batch)
    if batched:
        stacked = list(function(batched, *stacks))
        places = batched.doubtful()
        stacked = stacked if len(places) < math.prod(shape) else []
    else:
        places = np.ndindex(shape)
    for place in places:
        results = _at(place, backend, function, stacks)
        stacked = stacked or room_for(results)
        for target, result in zip(stacked, results, strict=True):
            if result.ndim == 2:
                backend.copy(result, target[place])
            else:
                target[place] = result
    for message, place, count in batched.warnings() if batched else ():
        others = f" and at {count - 1} more" if count > 1 else ""
        warn(f"{message}, at {place} in the stack{others}")
    return stacked


def may_overwrite(kind: Kind, allowed: Any, a: Array, *others: Array) -> bool:
    """Whether one of a call's operands may be overwritten, if the caller has allowed it."""
    if not allowed or not kind.is_mutable or any(x.ndim > 2 for x in (a, *others)):
        return False
    return not any(kind.may_share_memory(a, other) for other in others)
