"""Keeping the ranks of an mpi4py communicator in step, so that an error hangs none of them."""

import sys
from collections.abc import Callable
from typing import Any

from inlay._arguments import R


def require_usable(comm: Any) -> None:
    """MPI itself would abort."""
    mpi = sys.modules.get("mpi4py.MPI")
    if mpi is None or not isinstance(comm, mpi.Intracomm):
        raise ValueError(f"comm must be an intracommunicator of mpi4py, and is {comm!r}")
    if not mpi.Is_initialized() or mpi.Is_finalized():
        raise RuntimeError("MPI has not been started, or has been finalized")
    if not comm:
        raise ValueError("the communicator is null, or has been freed")


def handle_of(comm: Any) -> int:
    from inlay._native import mpi_family

    require_usable(comm)
    vendor, version = sys.modules["mpi4py.MPI"].get_vendor()
    if mpi_family and (vendor == "Open MPI") != (mpi_family == "Open MPI"):
        raise RuntimeError(
            f"mpi4py uses {vendor} {'.'.join(map(str, version))}, and Inlay was built with "
            f"{mpi_family}. Build one of them again, with the other's mpicc first on the PATH"
        )
    return int(comm.py2f())


def together(comm: Any, step: Callable[[], R], /, **agreed: object) -> R:
    """If the step fails on any rank, all raise that error. All must give the same `agreed`.

    Without a communicator, it just takes the step.
    """
    if comm is None:
        return step()
    failure = None
    try:
        result = step()
    except Exception as error:
        sorts = (MemoryError, TypeError, NotImplementedError, ValueError)
        failure = (
            next((sort for sort in sorts if isinstance(error, sort)), RuntimeError),
            str(error),
        )
    every = comm.allgather((failure, {name: str(value) for name, value in agreed.items()}))
    for rank, (its_failure, _) in enumerate(every):
        if its_failure is not None:
            raise its_failure[0](f"rank {rank}: {its_failure[1]}")
    first = every[0][1]
    for rank, (_, its) in enumerate(every):
        for name in (*first, *its):
            if its.get(name) != first.get(name):
                raise ValueError(
                    f"the ranks disagree on {name}: rank 0 has {first.get(name)}, "
                    f"and rank {rank} has {its.get(name)}"
                )
    return result
