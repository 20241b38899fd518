#!/usr/bin/env bash
# A build without MPI configures, and the files that name MPI compile. The rest is the same in both.
#
#   without_mpi.sh STARPU_PREFIX
prefix=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
root=$(realpath "$here/../..")

PKG_CONFIG_PATH=$prefix/lib/pkgconfig quietly cmake -S "$root" -B . -G Ninja -DCMAKE_BUILD_TYPE=None \
    -DCMAKE_DISABLE_FIND_PACKAGE_MPI=ON -DINLAY_TESTS=OFF -DINLAY_CUDA=OFF -DINLAY_WERROR=ON
expect log 'building without MPI'
! grep -E 'libmpi|libstarpumpi|libscalapack' build.ninja || fail "it would link MPI"

objects=()
while read -r file; do
    if grep -qF "$file" build.ninja; then objects+=("$file^"); fi
done < <(grep -rlE '#include <(starpu_)?mpi\.h>' --include='*.cpp' "$root"/{runtime,interfaces,drivers})
[[ ${#objects[@]} -gt 5 ]] || fail "the files that name MPI were not found"
quietly ninja "${objects[@]}"
