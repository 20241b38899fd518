"""NumPy's, CuPy's, PyTorch's and JAX's arrays behind one face."""

import contextlib
import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""An array of any kind. As an input, also whatever `numpy.asarray` takes."""
Type: TypeAlias = np.dtype[Any]


class Kind:
    """NumPy's arrays. `xp` is the library, for the functions that all spell alike."""

    xp: Any = np
    on_gpu = False
    is_distributed = False
    is_mutable = True

    def agree_on_call(
        self, function: Callable[..., Any], /, *arguments: Any, **options: Any
    ) -> None:
        """With the other ranks, if the arrays are distributed."""

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        """The array as one of this kind, copied only if it must be."""
        return np.asarray(a, dtype)

    def type_of(self, a: Array) -> Type:
        dtype: Type = a.dtype
        return dtype

    def empty(self, shape: Sequence[int], dtype: Type) -> Array:
        """In C's order."""
        return np.empty(shape, dtype)

    def to_numpy(self, a: Array) -> Array:
        return a

    def may_share_memory(self, a: Array, b: Array) -> bool:
        return bool(self.xp.may_share_memory(a, b))

    def multiply(self, a: Array, factors: Array) -> Array:
        """In place, by a number or by NumPy's array. No subnormal number is lost."""
        a *= factors if np.isscalar(factors) else self.take(factors)
        return a

    def deliver(self, a: Array) -> Array:
        """A result, as the caller gets it."""
        return a[()] if a.ndim == 0 else a

    def copy(self, a: Array) -> Array:
        made = self.empty(a.shape, self.type_of(a))
        made[...] = a
        return made


class CuPy(Kind):
    on_gpu = True

    def __init__(self, like: Array) -> None:
        self.xp = sys.modules["cupy"]
        self.device = like.device

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        if isinstance(a, np.ndarray) and a.ndim == 0:  # CuPy would compile a kernel to fill it
            return self.take(a[None], dtype).reshape(())
        with self.device:
            return self.xp.asarray(a, dtype)

    def empty(self, shape: Sequence[int], dtype: Type) -> Array:
        with self.device:
            return self.xp.empty(shape, dtype)

    def to_numpy(self, a: Array) -> Array:
        return a.get(order="A")

    def multiply(self, a: Array, factors: Array) -> Array:
        """CuPy's own arithmetic in single precision takes subnormal numbers for zeros."""
        if a.dtype.char in "dD":
            return super().multiply(a, factors)
        a[...] = self.take(self.to_numpy(a) * factors)
        return a

    def deliver(self, a: Array) -> Array:
        return a


class TorchOnGpu(Kind):
    on_gpu = True

    def __init__(self, like: Array) -> None:
        self.xp = sys.modules["torch"]
        self.device = like.device

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        if not isinstance(a, self.xp.Tensor):
            a = self.xp.from_numpy(np.array(a, dtype))
        wanted = a.dtype if dtype is None else getattr(self.xp, dtype.name)
        return a.to(self.device, wanted).resolve_conj().resolve_neg()

    def type_of(self, a: Array) -> Type:
        name = str(a.dtype).removeprefix("torch.")
        return np.dtype("float16" if name == "bfloat16" else name)

    def empty(self, shape: Sequence[int], dtype: Type) -> Array:
        return self.xp.empty(tuple(shape), dtype=getattr(self.xp, dtype.name), device=self.device)

    def to_numpy(self, a: Array) -> Array:
        return a.numpy(force=True)

    def may_share_memory(self, a: Array, b: Array) -> bool:
        return bool(a.untyped_storage().data_ptr() == b.untyped_storage().data_ptr())

    def deliver(self, a: Array) -> Array:
        return a


class TorchOnHost(Kind):
    """The work is done on NumPy's views of the tensors."""

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        return np.asarray(a.numpy(force=True) if is_tensor(a) else a, dtype)

    def deliver(self, a: Array) -> Array:
        return sys.modules["torch"].from_numpy(np.asarray(a))


class JaxOnHost(Kind):
    """The work is done on NumPy's views of the arrays, or on copies of a GPU's."""

    def __init__(self, like: Array) -> None:
        self.device = next(iter(like.devices())) if len(like.devices()) == 1 else None

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        return np.asarray(_without_bfloat16(a), dtype)

    def deliver(self, a: Array) -> Array:
        return sys.modules["jax"].device_put(a, self.device)


class JaxOnGpu(CuPy):
    """JAX's arrays cannot be written, so the work is done in CuPy's."""

    is_mutable = False

    def __init__(self, like: Array) -> None:
        self.xp = importlib.import_module("cupy")
        self.device = self.xp.cuda.Device(next(iter(like.devices())).local_hardware_id)

    def take(self, a: Array, dtype: Type | None = None) -> Array:
        if _is_jax(a):
            a = _without_bfloat16(a)
            with self.device:
                a = self.xp.from_dlpack(a) if _cupy_can_view(a) else np.asarray(a)
        return super().take(a, dtype)

    def deliver(self, a: Array) -> Array:
        # JAX takes no gaps.
        dense = a if a.flags.c_contiguous or a.flags.f_contiguous else a.copy()
        return sys.modules["jax"].dlpack.from_dlpack(dense)


class OwnArray:
    """One of Inlay's, which knows its kind."""

    _kind: Kind


NUMPY = Kind()

_PLAIN_TYPES = frozenset((np.ndarray, bool, int, float, complex, str, type(None)))
"""Most calls have no other arguments. A subclass is not plain."""


def is_tensor(a: Any) -> bool:
    return "torch" in sys.modules and isinstance(a, sys.modules["torch"].Tensor)


def _is_cupy(a: Any) -> bool:
    cupy = sys.modules.get("cupy")
    return cupy is not None and isinstance(a, cupy.ndarray)


def _is_jax(a: Any) -> bool:
    return "jax" in sys.modules and isinstance(a, sys.modules["jax"].Array)


def _without_bfloat16(a: Array) -> Array:
    return a.astype(np.float32) if _is_jax(a) and a.dtype.name == "bfloat16" else a


def _cupy_can_view(a: Array) -> bool:
    if isinstance(a, sys.modules["jax"].core.Tracer):
        raise ValueError("JAX cannot trace Inlay: call it through jax.pure_callback")
    platforms = [device.platform for device in a.devices()]
    return platforms == ["gpu"] and importlib.util.find_spec("cupy") is not None


def _kind_of_one(a: Array) -> Kind:
    if type(a) is np.ndarray:
        return NUMPY
    if isinstance(a, OwnArray):
        return a._kind
    if _is_jax(a):
        return JaxOnGpu(a) if _cupy_can_view(a) else JaxOnHost(a)
    if _is_cupy(a):
        return CuPy(a)
    if is_tensor(a):
        if a.requires_grad:
            raise ValueError("Inlay keeps no gradients: give it tensor.detach()")
        return TorchOnGpu(a) if a.is_cuda else TorchOnHost()
    if isinstance(a, np.ma.MaskedArray):
        raise NotImplementedError("Inlay does not offer masked arrays")
    if hasattr(a, "toarray"):
        raise ValueError("sparse matrices are not supported: give Inlay matrix.toarray()")
    return NUMPY


def _is_of_other_library(a: Any) -> bool:
    return type(a) not in _PLAIN_TYPES and (
        isinstance(a, OwnArray) or _is_cupy(a) or is_tensor(a) or _is_jax(a)
    )


def of_other_libraries(arguments: Sequence[Any]) -> list[Array]:
    """The arrays that are not NumPy's among a call's arguments, of which some are pairs."""
    if _PLAIN_TYPES.issuperset(map(type, arguments)):
        return []
    return [
        a
        for argument in arguments
        for a in (argument[:2] if isinstance(argument, tuple | list) else (argument,))
        if _is_of_other_library(a)
    ]


def first_own_kind(arrays: Sequence[Array]) -> Kind:
    """Of the first that is Inlay's own, or else NumPy's."""
    return next((a._kind for a in arrays if isinstance(a, OwnArray)), NUMPY)


def on_their_gpu(arrays: Sequence[Array]) -> Any:
    """A context in which the first array's GPU is current, as CuPy works on no other."""
    for a in arrays:
        if is_tensor(a):
            if a.is_cuda:
                return sys.modules["torch"].cuda.device(a.device)
        elif isinstance(kind := _kind_of_one(a), CuPy):
            return kind.device
    return contextlib.nullcontext()


def kind_of(*arrays: Array) -> Kind:
    """The results' kind: the first that is distributed, or else on a GPU, or else not NumPy's."""
    chosen = NUMPY
    for kind in map(_kind_of_one, arrays):
        if kind.is_distributed:
            return kind
        if chosen is NUMPY or (kind.on_gpu and not chosen.on_gpu):
            chosen = kind
    return chosen


def to_numpy(a: Array) -> Array:
    kind = _kind_of_one(a)
    return kind.to_numpy(kind.take(a))


def kind_of_call(*arguments: Any) -> Kind:
    """The same, from arguments of any sort."""
    return kind_of(None, *of_other_libraries(arguments))
