"""What Inlay lacks goes to the function of the same name in SciPy or NumPy."""

import functools
import importlib
from collections.abc import Callable
from typing import Any

import numpy as np

from inlay._arguments import P, R, ignoring_errstate
from inlay._kinds import NUMPY, Kind, is_tensor, kind_of_call


def _delivered(kind: Kind, result: Any) -> Any:
    if isinstance(result, tuple | list):
        return tuple(_delivered(kind, part) for part in result)
    return kind.deliver(result) if isinstance(result, np.ndarray | np.inexact) else result


def namesake_in(module: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """For a public function, which must `refuse` before it writes. Only host arrays can go on."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @ignoring_errstate
        @functools.wraps(function)
        def ours_or_theirs(*arguments: P.args, **options: P.kwargs) -> Any:
            try:
                return function(*arguments, **options)
            except NotImplementedError:
                kind = kind_of_call(*arguments, *options.values())
                if kind.on_gpu or kind.is_distributed:
                    raise
            result = getattr(importlib.import_module(module), function.__name__)(
                *(kind.take(x) if is_tensor(x) else x for x in arguments),
                **{name: kind.take(x) if is_tensor(x) else x for name, x in options.items()},
            )
            return result if kind is NUMPY else _delivered(kind, result)

        return ours_or_theirs

    return decorate


like_scipy = namesake_in("scipy.linalg")
