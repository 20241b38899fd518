#!/usr/bin/env bash
# A release's examples and its docs' programs, taken from Git's history, are built again and run
# with today's library.
#
#   programs.sh BUILD_DIRECTORY COMMIT
build=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"
root=$(realpath "$here/../..")
git -C "$root" archive -o "$PWD/release.tar" "$2" examples docs ||
    { echo "skipped: this checkout does not have the release's commit" && exit 77; }
tar -xf release.tar
today=("-L$build/lib" "-Wl,-rpath,$build/lib" -linlay)

cc "-I$root/include" examples/c/solve.c "${today[@]}" -o solve_c
c++ -std=c++20 "-I$root/include" -shared -fPIC examples/policy/earliest_finish.cpp -o policy.so
quietly ./solve_c
quietly "$build/bin/inlay-hpl" -N 300 --sched ./policy.so
expect log PASSED

for example in cpp mpi cholesky; do
    mpicxx -std=c++20 -DOMPI_SKIP_MPICXX "-I$root/include" examples/$example/*.cpp "${today[@]}" \
        -llapack -lblas -o $example
done
quietly ./cpp
quietly mpiexec -n 2 ./mpi
INLAY_SCHED=./policy.so quietly mpiexec -n 2 ./cholesky 300 64
gfortran examples/fortran/solve.f90 -llapack -o fortran
quietly tiling "$build/lib/libinlay_lapack.so" ./fortran
expect_tiled log dgesv 0
if command -v nvcc > /dev/null; then
    nvcc -std=c++20 "-I$root/include" -c examples/cuda/solve.cpp
fi

"$root/tests/docs/programs.sh" "$build" docs
