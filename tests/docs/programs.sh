#!/usr/bin/env bash
# Builds and runs the programs in a manual's pages, which may be an earlier release's.
#
#   programs.sh BUILD_DIRECTORY DOCS_DIRECTORY
build=$(realpath "$1") docs=$(realpath "$2")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"
root=$(realpath "$here/../..")
library=("-L$build/lib" "-Wl,-rpath,$build/lib" -linlay)

# The other two pages quote the source, and quotations.sh checks them.
find "$docs" -name '*.md' ! -name architecture.md ! -name adding-a-routine.md -print0 |
    xargs -0 awk -f "$here/cut_blocks.awk"
shopt -s nullglob
for block in *.c *.cpp *.python; do
    grep -qF "\"$block\"" "$here"/documented.{cpp,py} || fail "nothing in tests/docs runs the block $block"
done

# A codelet cannot be defined within a function.
sed -i -e '1,/^};/ { w codelet.hpp' -e 'd }' schedulers-your-own-tasks.cpp
read -ra eigen < <(pkg-config --cflags eigen3)
mpicxx -std=c++20 -DOMPI_SKIP_MPICXX -I. "-I$root/include" "${eigen[@]}" "$here/documented.cpp" \
    "${library[@]}" -o documented
quietly ./documented
quietly mpiexec -n 8 ./documented ranks

for block in *.fortran; do
    gfortran "$build/interfaces/fortran/inlay.f90" -ffree-form -x f95 "$block" "${library[@]}" -o program
    quietly ./program
done

if grep -q '^INLAY_PYTHON:BOOL=ON' "$build/CMakeCache.txt"; then
    "$root/scripts/install-python" "$build" environment
    PATH=$build/bin:$PATH quietly environment/bin/python "$here/documented.py"
fi
