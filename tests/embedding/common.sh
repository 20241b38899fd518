# shellcheck shell=bash
# Sourced by the scripts here, which then run in an empty directory.
set -euo pipefail

here=$(dirname "$(realpath "$0")")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Where Debian's packages put netlib's test programs.
netlib=${NETLIB_TESTS:-/usr/lib/$(uname -m)-linux-gnu}
export here netlib

# fail MESSAGE [FILE...]
fail() {
    [[ $# -eq 1 ]] || tail -n 60 "${@:2}" >&2
    echo "FAILED: $1" >&2
    exit 1
}

# quietly COMMAND...: its output goes to the file log.
quietly() { "$@" > log 2>&1 || fail "$*" log; }

# need FILE PACKAGE
need() {
    [[ -e $1 ]] || { echo "skipped: there is no $1 (install $2)" && exit 77; }
}

# expect FILE PATTERN
expect() {
    grep -Eq "$2" "$1" || fail "nothing in $1 matches '$2'" "$1"
}

# tiling LIBRARY COMMAND...: sends every valid call through the task graph, in tiles of 4.
tiling() {
    LD_PRELOAD=$1 INLAY_MIN_SIZE=0 INLAY_NB=4 INLAY_VERBOSE=1 "${@:2}"
}

# expect_tiled FILE ROUTINE MOST_NOT_TILED: in every process that reported to the file.
expect_tiled() {
    awk -v routine="$2" -v most="$3" '
        $1 == "inlay:" && $2 == routine { print; seen = 1; if ($5 == 0 || $3 - $5 > most) short = 1 }
        END { exit !seen || short }' "$1" || fail "too few calls of $2 were tiled" "$1"
}
