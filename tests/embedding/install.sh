#!/usr/bin/env bash
# Uses Inlay as its users do: installed and then moved, from the tarball, from the .deb, and
# through FetchContent.
#
#   install.sh BUILD_DIRECTORY [--build-fetched]
build=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
root=$(realpath "$here/../..")
cached() { sed -n "s/^$1:[A-Z]*=//p" "$build/CMakeCache.txt"; }

# The programs and the drop-in run, and load nothing from the checkout.
check_tree() {
    local drop_in
    drop_in=$(find "$1" -name libinlay_lapack.so)
    find "$1" -type f \( -name '*.so*' -o -path '*/bin/*' \) -exec readelf -d {} + > paths
    ! grep -E "R(UN)?PATH.*($root|$build|/\.deps/)" paths || fail "$1 depends on the checkout"
    quietly "$1/bin/inlay" info
    quietly "$1/bin/inlay-hpl" -N 300
    expect log PASSED
    quietly tiling "$drop_in" ./plain_fortran
    expect_tiled log dgesv 0
}

quietly cmake --install "$build" --prefix "$PWD/first"
mv first moved
gfortran "$root/examples/fortran/solve.f90" -llapack -o plain_fortran
check_tree "$PWD/moved"

for example in "$root"/examples/*/; do
    name=$(basename "$example")
    [[ $name != cuda ]] || command -v nvcc > /dev/null || continue
    quietly cmake -S "$example" -B "$name" -G Ninja -DCMAKE_PREFIX_PATH="$PWD/moved"
    quietly cmake --build "$name"
done
quietly cpp/solve
quietly c/solve_c
quietly fortran_module/solve_module
INLAY_SCHED=policy/libearliest_finish.so INLAY_TRACE=cholesky.svg quietly mpiexec -n 2 cholesky/cholesky 500 64
expect cholesky.svg potrf
quietly mpiexec -n 2 cholesky/cholesky 300 64 rows
quietly mpiexec -n 2 mpi/solve_mpi
INLAY_MIN_SIZE=0 INLAY_VERBOSE=1 quietly fortran/solve_fortran
expect_tiled log dgesv 0
if [[ -e cuda/solve_cuda && -e /dev/nvidiactl ]]; then quietly cuda/solve_cuda; fi

package=$(find moved -name inlay.pc -exec realpath {} +)
read -ra flags < <(pkg-config --cflags --libs "$package")
gfortran "$(pkg-config --variable fortran_module "$package")" "$root/examples/fortran_module/solve.f90" \
    "${flags[@]}" -o from_pkg_config
quietly ./from_pkg_config
cc -std=c99 -pedantic -Wall -Wextra -Werror "$root/examples/c/solve.c" "${flags[@]}" -o from_pkg_config
quietly ./from_pkg_config
c++ -std=c++20 -M -xc++ moved/include/inlay/inlay.hpp -Imoved/include > headers
! grep -E '/(starpu|cuda|cublas|mpi)[^/ ]*\.h' headers || fail "inlay.hpp includes those"

quietly cpack --config "$build/CPackConfig.cmake" -B packages
mkdir tarball
tar -xf packages/*.tar.gz -C tarball --strip-components=1
check_tree "$PWD/tarball"
dpkg-deb --field packages/*.deb Depends > depends
expect depends libhwloc
dpkg-deb --extract packages/*.deb deb
check_tree "$PWD/deb/usr"

# Building all of Inlay again takes minutes, so by default this only configures.
mkdir fetching
git init -q upstream
git -C upstream --work-tree="$root" add --all
git -C upstream -c user.name=test -c user.email=test@localhost commit -qm "The sources as they are"
cat > fetching/CMakeLists.txt << END
cmake_minimum_required(VERSION 3.25)
project(fetching LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(Inlay GIT_REPOSITORY "file://$PWD/upstream" GIT_TAG $(git -C upstream rev-parse HEAD))
FetchContent_MakeAvailable(Inlay)
add_executable(solve "$root/examples/cpp/solve.cpp")
target_link_libraries(solve PRIVATE Inlay::inlay)
END
quietly cmake -S fetching -B fetched -G Ninja -DCMAKE_PREFIX_PATH="$(cached StarPU_PREFIX)"
if [[ ${2:-} == --build-fetched ]]; then
    quietly cmake --build fetched --target solve
    quietly fetched/solve
fi
