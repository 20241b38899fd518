"""The package's own files: the commands that it puts on the PATH, and a wheel's way to CUDA."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

PACKAGE = Path(__file__).parent


def point_to_nvidias_wheels() -> None:
    """For the library that stands for CUDA in a wheel, in this process and in its programs."""
    if (PACKAGE / "lib/inlay/libinlay_cuda.so").exists():
        for folder in (Path(entry, "nvidia/cu13/lib") for entry in sys.path):
            if os.path.isdir(folder):
                os.environ.setdefault("INLAY_CUDA_LIBRARIES", str(folder.absolute()))


def become(program: str, arguments: list[str]) -> NoReturn:
    path = PACKAGE / "bin" / program
    # Python ignores these, and a new program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(path, [str(path), *arguments])


def tool() -> NoReturn:
    become("inlay", sys.argv[1:])


def hpl() -> NoReturn:
    become("inlay-hpl", sys.argv[1:])
