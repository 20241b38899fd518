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

# The Nth block of C or C++ in a page becomes PAGE-N.inc, and of Python PAGE-N.py.
for page in embedding python routines schedulers simulator solvers; do
    awk -v page=$page '
        /^```/ { file = "" }
        file { print > file }
        /^```(c|cpp|python)$/ { file = page "-" ++count (/python/ ? ".py" : ".inc") }' docs/$page.md
done
# A codelet cannot be defined within a function.
sed -i -e '1,/^};/ { w schedulers-1.types' -e 'd }' schedulers-1.inc
mpicxx -std=c++20 -DOMPI_SKIP_MPICXX -I. "-I$root/include" "$here/documented.cpp" "${today[@]}" -o documented
quietly ./documented
quietly mpiexec -n 8 ./documented ranks

python3 simulator-1.py > graph.json
quietly "$build/bin/inlay" simulate --graph graph.json --gpus 4 --sched heft
if grep -q '^INLAY_PYTHON:BOOL=ON' "$build/CMakeCache.txt"; then
    "$root/scripts/install-python" "$build" environment
    cat python-1.py - python-{2,3,4}.py > documented.py << 'END'
assert np.allclose(a @ x, 1)
a, sides = np.random.rand(300, 300), np.random.rand(2, 300)
END
    echo 'assert np.allclose(a @ x, b)' >> documented.py
    quietly environment/bin/python documented.py
    expect solve.json factor_panel
fi
