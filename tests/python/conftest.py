import gc
import subprocess
import sys
import textwrap

import numpy as np
import pytest

import inlay
from inlay import _runtime
from inlay._resident import Resident


class Library:
    """Moves arrays to and from a library of arrays."""

    def __init__(self, name):
        self.name = name
        self.module = pytest.importorskip(name.split("-")[0]) if name != "numpy" else np
        if name == "torch-cuda" and not self.module.cuda.is_available():
            pytest.skip("there is no GPU")

    def give(self, a):
        if self.name == "numpy":
            return a
        if self.name == "cupy":
            return self.module.asarray(a)
        return self.module.from_numpy(np.array(a)).to(self.name.split("-")[1])

    def take(self, a):
        if self.name == "numpy":
            assert isinstance(a, np.ndarray | np.generic)
            return a
        assert type(a) is type(like := self.give(np.ones(1))) and a.device == like.device
        return a.get() if self.name == "cupy" else a.numpy(force=True)


ON_NUMPY = ["lapack", "tiled", "resident"]


@pytest.fixture(scope="module", params=[*ON_NUMPY, "cupy", "torch-cuda", "torch-cpu"])
def library(request):
    """Each way that a call can take. Tiles of 5 make even small matrices ragged.

    "resident" gives NumPy's arrays to the backend that a GPU's arrays get.
    """
    made = Library("numpy" if request.param in ON_NUMPY else request.param)
    resident = request.param == "resident"
    inlay.configure(
        min_size=10**6 if request.param == "lapack" else 0, tile_width=None if resident else 5
    )
    with pytest.MonkeyPatch.context() as patch:
        if resident:
            patch.setattr(
                _runtime, "tiled", lambda kind, _=False: Resident(_runtime._runtime, kind)
            )
        yield made
    gc.collect()


@pytest.fixture
def run():
    """Runs a script in a new interpreter, and returns the ended process."""

    def run_script(script, *options, status=0, **more):
        command = [sys.executable, *options, "-c", textwrap.dedent(script)]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=120, **more)
        assert ended.returncode == status, ended.stderr
        return ended

    return run_script
