#!/usr/bin/env bash
# A program of a new Clang's links with the library, whichever compiler built that.
#
#   other_compiler.sh LIBINLAY
library=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need "$(command -v clang++-22 || echo clang++-22)" clang-22

read -ra flags <<< "${LDFLAGS:-}"
quietly clang++-22 -std=c++20 "${flags[@]}" "-I$here/../../include" "$here/other_compiler.cpp" "$library" \
    "-Wl,-rpath,$(dirname "$library")" -Wl,--allow-shlib-undefined -o program
quietly ./program
