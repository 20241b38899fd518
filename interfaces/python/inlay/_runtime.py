"""The process's one runtime: its settings, its start, its traces, and which calls it gets."""

import atexit
import contextlib
import functools
import math
import os
import re
import tempfile
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from inlay._backend import Backend
from inlay._kinds import NUMPY, Kind
from inlay._ranks import handle_of, require_usable, together

# Loading the library starts BLAS's threads, and SciPy is slow to import, so both wait for a call.
if TYPE_CHECKING:
    from inlay._batched import Batched
    from inlay._native import Runtime, Timeline
    from inlay._resident import Resident
    from inlay._tiled import Tiled

LEAST_FLOPS = 5e8
"""A host's LAPACK does this much in a few milliseconds, which a task graph would not improve."""
LEAST_BATCH = 4
"""Fewer matrices take no longer one at a time."""
LARGEST_ITEM = 1024**2
"""Beyond so many entries, Python's own time for each matrix of a stack no longer counts."""

_IN_USE = (
    "the runtime is in use by a call, a trace, the drop-in, or factors on the GPU that a "
    "Factorization or a traceback holds"
)

_Options = tuple[int | None, int | None, int | None, int | None, str, int | None]


@dataclass
class _State:
    runtime: "Runtime | None" = None
    options: _Options = (None, None, None, None, "", None)
    math: str | None = None
    min_size: int | None = None
    comm: Any = None
    tracing: bool = False
    forked: bool = False


_state = _State()
_lock = threading.RLock()


def _note_fork() -> None:
    _state.forked = True


os.register_at_fork(after_in_child=_note_fork)


@atexit.register
def _leave_the_ranks_to_mpi() -> None:
    """Stopping is collective, so a rank that ends on an error would wait for the others."""
    if _state.comm is not None and _state.runtime is not None:
        _state.runtime.never_stop()


def _require_workers() -> None:
    if _state.forked:
        raise RuntimeError("a forked child has no runtime: use multiprocessing's 'spawn' method")


def _start(options: _Options, math: str | None) -> "Runtime":
    from inlay._native import Runtime

    runtime = Runtime(*options)
    if math is not None:
        runtime.emulate(math == "emulated")
    return runtime


def _runtime() -> "Runtime":
    _require_workers()
    if runtime := _state.runtime:
        return runtime
    from inlay._native import Runtime

    with _lock:
        # The drop-in may have started one.
        _state.runtime = _state.runtime or Runtime.running() or _start(_state.options, _state.math)
        return _state.runtime


@functools.cache
def _backends() -> tuple[type["Tiled"], type["Resident"], type["Batched"]]:
    from inlay import _batched, _resident, _tiled

    return _tiled.Tiled, _resident.Resident, _batched.Batched


def communicator() -> Any:
    _require_workers()
    if _state.comm is None:
        raise RuntimeError(
            "distributed matrices need inlay.configure(comm=...) first, in an Inlay that has MPI"
        )
    require_usable(_state.comm)
    return _state.comm


def tiled(kind: Kind = NUMPY, lasts: bool = False) -> "Tiled":
    if kind.is_distributed:
        from inlay._spread import Spread

        return Spread(_runtime, kind)
    for_host, for_gpu, _ = _backends()
    return for_gpu(_runtime, kind) if kind.on_gpu else for_host(_runtime, lasts)


@functools.cache
def _lapack() -> Backend:
    from inlay._lapack import Lapack

    return Lapack()


def is_tiled(kind: Kind, size: int, flops: float) -> bool:
    """Whether the runtime gets a call with this largest dimension."""
    if kind.on_gpu or kind.is_distributed:
        return True
    if _state.forked:
        return False
    if _state.tracing:
        return True
    return flops >= LEAST_FLOPS if _state.min_size is None else size >= _state.min_size


def backend_for(
    kind: Kind, shape: Sequence[int], sides: int = 0, factors: bool = True, lasts: bool = False
) -> Backend:
    """For a matrix of this shape, with so many right-hand sides. `lasts` keeps it on a GPU."""
    rows, cols = shape[-2:]
    flops = rows * cols * (2 * sides + (min(rows, cols) if factors else 0))
    return tiled(kind, lasts) if is_tiled(kind, max(rows, cols, sides), flops) else _lapack()


def batched_for(
    kind: Kind, stack: tuple[int, ...], shapes: Sequence[Sequence[int]], least: int
) -> "Batched | None":
    """For stacks of matrices of these shapes, unless they are better taken one at a time."""
    count = math.prod(stack)
    if count < max(2, least) or not all(0 < rows * cols <= LARGEST_ITEM for rows, cols in shapes):
        return None
    if not is_tiled(
        kind, max(count, *(max(shape) for shape in shapes)), count * LEAST_FLOPS / LEAST_BATCH
    ):
        return None
    return _backends()[2](_runtime, kind, stack)


def _bytes_of(size: int | str | None) -> int | None:
    if not isinstance(size, str):
        return size
    match = re.fullmatch(r"(\d+) ?([KMGT]?)i?B?", size.strip(), re.IGNORECASE)
    if match is None:
        raise ValueError(f"gpu_memory must be a whole number, as 4096 or '12G', and is {size!r}")
    return int(match[1]) << 10 * " KMGT".index(match[2].upper() or " ")


def _require_at_least(least: int, **numbers: int | None) -> None:
    for name, value in numbers.items():
        if value is not None and not (hasattr(value, "__index__") and value >= least):
            raise ValueError(f"{name} must be a whole number, at least {least}, and is {value!r}")


def configure(
    *,
    cpus: int | None = None,
    gpus: int | None = None,
    gpu_memory: int | str | None = None,
    policy: str | os.PathLike[str] | None = None,
    tile_width: int | None = None,
    math: str | None = None,
    min_size: int | None = None,
    comm: Any = None,
) -> None:
    """Starts the runtime again with these settings. Those that are left out take their defaults.

    If it raises an error, the earlier settings hold.

    Args:
        cpus: CPU workers. By default, the process's cores.
        gpus: By default, all.
        gpu_memory: The most that Inlay may take on each GPU, in bytes or like "12G".
        policy: A scheduling policy's name, or a plug-in's path.
        tile_width: By default, the fastest.
        math: "exact", or "emulated" for FP64 products from a GPU's INT8 units.
        min_size: Calls on host arrays with no dimension this large go to the host's LAPACK. By
            default, those on one matrix with under 5e8 operations do.
        comm: An mpi4py communicator, for distributed matrices. All its ranks call `configure`,
            now and the next time.

    Raises:
        ValueError: A setting makes no sense.
        RuntimeError: The runtime is in use, fewer GPUs work than `gpus`, mpi4py is on another MPI
            than Inlay, or this is a forked child.
    """
    _require_workers()
    from inlay._native import Runtime

    handle = None if comm is None else handle_of(comm)

    def checked() -> _Options:
        memory = _bytes_of(gpu_memory)
        _require_at_least(0, cpus=cpus, gpus=gpus, min_size=min_size)
        _require_at_least(1, gpu_memory=memory, tile_width=tile_width)
        most_cpus = max(64, os.cpu_count() or 0)
        if cpus is not None and cpus > most_cpus:
            raise ValueError(f"cpus must be at most {most_cpus} here, and is {cpus}")
        if math not in (None, "exact", "emulated"):
            raise ValueError(f"math must be 'exact' or 'emulated', and is {math!r}")
        if _state.tracing:
            raise RuntimeError(_IN_USE)
        return cpus, gpus, memory, tile_width, os.fspath(policy or ""), handle

    def stop() -> None:
        _state.runtime = None
        _state.runtime = Runtime.running()
        if _state.runtime is not None:
            raise RuntimeError(_IN_USE)

    with _lock:
        options = together(comm, checked)
        together(comm, stop)
        _state.runtime = _start(options, math)
        _state.options, _state.math, _state.min_size, _state.comm = options, math, min_size, comm


def emulated_flops() -> float:
    """How many floating-point operations have been emulated, since the runtime started."""
    return 0.0 if _state.runtime is None else _state.runtime.emulated_flops


def free_caches() -> None:
    """Returns the host and GPU memory that the runtime keeps for later calls."""
    if _state.runtime is not None:
        _state.runtime.free_caches()


class Trace:
    """The tasks that ran during `inlay.trace()`. A notebook shows it as a chart."""

    def __init__(self) -> None:
        self._timeline: Timeline | None = None

    def _ended(self) -> "Timeline":
        if self._timeline is None:
            raise RuntimeError("a trace can be read only after its `with` block")
        return self._timeline

    def __len__(self) -> int:
        """The number of tasks."""
        return len(self._ended())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the trace to a file, which it replaces.

        Args:
            path: It ends in .svg for a chart, or in .json for Chrome's trace format.

        Raises:
            RuntimeError: The `with` block has not ended.
            OSError: The file cannot be written.
        """
        self._ended().save(os.fsencode(path))

    def _repr_svg_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            chart = Path(folder, "trace.svg")
            self.save(chart)
            return chart.read_text(encoding="utf-8")


@contextlib.contextmanager
def trace() -> Iterator[Trace]:
    """Records the tasks of all threads' calls, in a `with` block that gets a `Trace`.

    Small calls are tiled too, so that they show.

    Raises:
        RuntimeError: A trace is being recorded already, or this is a forked child.
    """
    with _lock:
        _runtime()
        if _state.tracing:
            raise RuntimeError("a trace is being recorded already")
        _state.tracing = True
    recorded = Trace()
    try:
        _runtime().start_trace()
        yield recorded
    finally:
        if not _state.forked:
            recorded._timeline = _runtime().stop_trace()
        _state.tracing = False
