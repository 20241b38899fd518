"""Runs the Python blocks that programs.sh has cut out. Each gets the variables that it names.

A block that the manual lacks is passed over, as it may be an earlier release's.
"""

import contextlib
import importlib.util
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import scipy.linalg
from numpy.testing import assert_allclose

import inlay

random = np.random.default_rng(1).random
square, sides = random((300, 300)), random((2, 300))
definite = square @ square.T + np.eye(300)


def run(block: str, **variables) -> SimpleNamespace | None:
    if not Path(block).exists():
        return None
    variables |= {"inlay": inlay, "np": np}
    exec(compile(Path(block).read_text(), block, "exec"), variables)
    return SimpleNamespace(**variables)


def simulate(*options) -> None:
    subprocess.run(["inlay", "simulate", *options], check=True)


if left := run("python.python"):
    assert np.allclose(left.a @ left.x, 1)

if left := run("python-stacks.python"):
    assert_allclose(left.a @ left.x, 1)

if left := run("python-least-squares.python", a=square[:, :9], b=sides[0]):
    assert left.rank == 9
    assert_allclose(left.x, scipy.linalg.lstsq(left.a, left.b)[0])

if left := run("python-eigenvalues.python", a=square + square.T, b=definite):
    assert_allclose(left.w, scipy.linalg.eigvalsh(left.a, left.b)[:100])

if left := run("python-mixed-precision.python", a=definite, b=sides[0]):
    assert_allclose(definite @ left.x, sides[0])

# A site's own MPI may have no mpi4py.
if importlib.util.find_spec("mpi4py") and (left := run("python-distributed-matrices.python")):
    assert_allclose(left.x, np.eye(2000)[0], atol=1e-9)
    assert_allclose(left.a.local @ left.vectors[:, -1], left.w[-1] * left.vectors[:, -1])

if left := run("python-many-solves-with-one-matrix.python", a=square, sides=sides):
    assert_allclose(square @ left.x, sides[-1])

run("python-settings.python")

if run("python-traces.python", a=square, b=sides[0]):
    assert "factor_panel" in Path("solve.json").read_text()

with open("graph.json", "w") as graph, contextlib.redirect_stdout(graph):
    run("simulator-your-own-graph.python")
simulate("--graph", "graph.json", "--gpus", "4", "--sched", "heft")

if (policy := Path("policies-in-python.python")).exists():
    simulate("potrf", "-N", "8192", "--sched", policy.rename("policy.py"))
