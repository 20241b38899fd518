"""Distributed matrices, on mpi4py's communicators."""

import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest

import inlay
from inlay._native import mpi_family

needs_mpi = pytest.mark.skipif(
    not mpi_family or not importlib.util.find_spec("mpi4py"), reason="it needs MPI and mpi4py"
)
OTHER_MPI4PY = """
    import sys, types, inlay
    mpi = sys.modules["mpi4py.MPI"] = types.ModuleType("MPI")
    class Intracomm:
        py2f, allgather = lambda self: 0, lambda self, mine: [mine]
    mpi.Intracomm = Intracomm
    mpi.Is_initialized, mpi.Is_finalized = lambda: True, lambda: False
    mpi.get_vendor = lambda: ({vendor!r}, (4, 2))
    inlay.configure(comm=mpi.Intracomm())
"""


def on_ranks(count, *arguments):
    command = ["mpiexec", "-n", str(count), sys.executable, "-m", "mpi4py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=300)


@needs_mpi
def test_against_scipy():
    ended = on_ranks(4, Path(__file__).with_name("on_ranks.py"))
    assert ended.returncode == 0, ended.stderr


@needs_mpi
def test_an_error_on_one_rank_ends_the_job():
    script = (
        "import inlay; from mpi4py.MPI import COMM_WORLD as comm; inlay.configure(comm=comm);"
        "1 / comm.rank; inlay.distributed((9, 9))"
    )
    ended = on_ranks(2, "-c", script)
    assert ended.returncode != 0 and "ZeroDivisionError" in ended.stderr


def test_a_communicator_comes_first():
    inlay.configure()
    with pytest.raises(RuntimeError, match="comm="):
        inlay.distributed((3, 3))
    with pytest.raises(ValueError, match="mpi4py"):
        inlay.configure(comm=0)


def test_another_mpi_is_refused_by_name(run):
    vendor = "MPICH" if mpi_family == "Open MPI" else "Open MPI"
    said = run(OTHER_MPI4PY.format(vendor=vendor), status=1).stderr
    expected = f"uses {vendor} 4.2, and Inlay was built with {mpi_family}"
    assert (expected if mpi_family else "built without MPI") in said


@pytest.mark.skipif(bool(mpi_family), reason="this Inlay has MPI")
def test_without_mpi_each_rank_works_alone(run):
    hpl = [Path(inlay.__file__).parent / "bin/inlay-hpl", "-N", "100"]
    for ranks in (1, 2):
        launched = os.environ | {"OMPI_COMM_WORLD_SIZE": str(ranks)}
        ended = subprocess.run(hpl, env=launched, capture_output=True, text=True)
        assert ended.returncode == ranks - 1
        assert ("built without MPI" in ended.stderr) == (ranks > 1)
        run(
            "import inlay; inlay.configure(min_size=0); assert inlay.solve(2, 6) == 3", env=launched
        )
