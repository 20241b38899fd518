#!/usr/bin/env bash
# The ScaLAPACK drop-in under a Fortran program, on Inlay's Open MPI and on MPICH.
#
#   other_mpi.sh LIBSCALAPACK
scalapack=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
libraries=/usr/lib/$(uname -m)-linux-gnu
[[ $scalapack == "$libraries"/libscalapack-openmpi* ]] ||
    { echo "skipped: Inlay is not built on Debian's Open MPI" && exit 77; }
export INLAY_MIN_SIZE=0 INLAY_VERBOSE=1

mpifort "$here/mpi_host.f90" "$scalapack" -o on_ours
quietly mpiexec -n 2 inlay run --scalapack ./on_ours
expect_tiled log pdgemm 0

# The program names only MPICH's Fortran library, so MPICH itself comes late in every look-up.
on_mpich=$libraries/libscalapack-mpich.so.2.2
need "$on_mpich" libscalapack-mpich2.2
gfortran "$here/mpi_host.f90" "$on_mpich" "$libraries/libmpichfort.so.12" -o on_mpich
quietly inlay run --scalapack ./on_mpich
[[ $(grep -c "another MPI than Inlay" log) -eq 1 ]] || fail "there was not one message" log
expect log "pdgemm 1 calls, 0 tiled"
