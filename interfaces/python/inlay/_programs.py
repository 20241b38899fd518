"""The commands that the package puts on the PATH."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def become(program: str, arguments: list[str]) -> NoReturn:
    path = Path(__file__).parent / "bin" / program
    # Python ignores these, and a new program would inherit that.
    for ignored in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored, signal.SIG_DFL)
    os.execv(path, [str(path), *arguments])


def tool() -> NoReturn:
    become("inlay", sys.argv[1:])


def hpl() -> NoReturn:
    become("inlay-hpl", sys.argv[1:])
