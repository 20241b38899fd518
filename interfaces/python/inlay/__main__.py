"""`python -m inlay [--report] SCRIPT [ARGUMENT...]` runs a script with the drop-in preloaded."""

import sys

from inlay._programs import become

USAGE = """usage: python -m inlay [--report] SCRIPT [ARGUMENT...]

Runs the script with NumPy's and SciPy's large calls given to Inlay. `-m MODULE` or `-c CODE` may
stand for SCRIPT. With --report, it ends by saying which calls were tiled, and their times."""


def main(arguments: list[str]) -> None:
    options = arguments[:1] if arguments[:1] == ["--report"] else []
    script = arguments[len(options) :]
    if script[:1] in (["-h"], ["--help"]):
        print(USAGE)
    elif not script:
        sys.exit(USAGE)
    else:
        become("inlay", ["run", *options, sys.executable, *script])


if __name__ == "__main__":
    main(sys.argv[1:])
