#!/usr/bin/env bash
# A StarPU that Inlay cannot use is refused when configuring, with the cause.
#
#   configure.sh STARPU_PREFIX
prefix=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"

# refused CHANGE PATTERN: the command CHANGE spoils a copy of the StarPU.
refused() {
    rm -rf starpu
    mkdir -p starpu/lib/pkgconfig starpu/include
    cp -r "$prefix/include/starpu" starpu/include
    ln -s "$prefix"/lib/libstarpu*.so* starpu/lib
    for file in "$prefix"/lib/pkgconfig/*starpu*.pc; do
        sed "s|$prefix|$PWD/starpu|g" "$file" > "starpu/lib/pkgconfig/${file##*/}"
    done
    $1
    ! PKG_CONFIG_PATH=$PWD/starpu/lib/pkgconfig cmake -S "$here/../.." -B build -G Ninja \
        -U '*StarPU*' -DINLAY_TESTS=OFF -DINLAY_CUDA=OFF > log 2>&1 || fail "$1 was accepted" log
    tr -s ' \n' ' ' < log > message
    expect message "$2"
}

with_opencl() { echo '#define STARPU_USE_OPENCL 1' >> starpu/include/starpu/1.4/starpu_config.h; }
on_another_mpi() {
    rm starpu/lib/libstarpumpi-1.4.so
    cc -shared -xc /dev/null -Wl,-soname,libmpi.so.999 -o other_mpi.so
    cc -shared -xc /dev/null -xnone -Wl,--no-as-needed other_mpi.so -o starpu/lib/libstarpumpi-1.4.so
}

refused with_opencl "built with OpenCL"
refused on_another_mpi "built on another MPI"

# Without the small libraries, a build names them, or with INLAY_FETCH takes copies of their sources.
without_small_libraries() {
    PKG_CONFIG_PATH=$prefix/lib/pkgconfig cmake -S "$here/../.." -B build -U '*StarPU*' \
        -DCMAKE_DISABLE_FIND_PACKAGE_{fmt,CLI11,nlohmann_json}=ON \
        -DFETCHCONTENT_SOURCE_DIR_INLAY_{FMT,CLI11,NLOHMANN_JSON}="$PWD/copy" "$@" > log 2>&1
}
mkdir -p copy/{src,include/{fmt,CLI,nlohmann}}
touch copy/{src/format.cc,include/{fmt/format.h,nlohmann/json.hpp}}
! without_small_libraries || fail "missing libraries were accepted" log
expect log 'CLI11 2 .*INLAY_FETCH'
! without_small_libraries -DINLAY_FETCH=ON || fail "a copy without CLI11 was accepted" log
tr -s ' \n' ' ' < log > message
expect message 'not the source of CLI11'
touch copy/include/CLI/CLI.hpp
without_small_libraries -DINLAY_FETCH=ON || fail "the copies were refused" log
expect build/build.ninja "isystem $PWD/copy/include"
