"""`python -m inlay [--report] SCRIPT [ARGUMENT...]` runs a script with the drop-in preloaded."""

import re
import sys

from inlay._programs import become

USAGE = """usage: python -m inlay [--report] SCRIPT [ARGUMENT...]

Runs the script with NumPy's and SciPy's large calls given to Inlay. `-m MODULE` or `-c CODE` may
stand for SCRIPT. With --report, it ends by timing the calls that Inlay has, and those it lacks."""


def interpreter_options(arguments: list[str]) -> list[str]:
    """Those that stand before `-m inlay`, which may share its dash with the last of them."""
    before = "\0".join(sys.orig_argv[1 : -len(arguments)])
    kept, found = re.subn(r"(\0?-)?m\0?inlay$", "", before)
    return kept.split("\0") if kept and found else []


def main(arguments: list[str]) -> None:
    options = arguments[:1] if arguments[:1] == ["--report"] else []
    script = arguments[len(options) :]
    if script[:1] in (["-h"], ["--help"]):
        print(USAGE)
    elif not script:
        sys.exit(USAGE)
    else:
        become("inlay", ["run", *options, sys.executable, *interpreter_options(arguments), *script])


if __name__ == "__main__":
    main(sys.argv[1:])
