#!/usr/bin/env bash
# What ./run does on a system that is not Debian and has no compiler. Conda, curl and CMake are
# stand-ins here, so nothing is downloaded or built.
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
mkdir inlay bin
cp -r "$here"/../../{run,scripts,environment.yml} inlay
for tool in bash cat chmod cp dirname grep mkdir mktemp realpath rm sed sha256sum touch; do
    ln -s "$(type -P $tool)" bin
done
bare() { env -i PATH="$PWD/bin" CUDA_HOME=none "$@" inlay/run build > log 2>&1; }
stand_in() { printf '#!/usr/bin/env bash\n%s\n' "$2" > "bin/$1" && chmod +x "bin/$1"; }

! bare || fail "a build without a compiler passed" log
expect log 'apt-get install .*libhwloc-dev'
expect log 'dnf install .*hwloc-devel'

stand_in conda 'echo "no network" && exit 1'
! bare || fail "conda's failure was ignored" log
expect log 'no network'
! grep -q 'dnf install' log || fail "conda's failure was taken for its absence" log

# shellcheck disable=SC2016 # the stand-ins expand these
{
    stand_in conda 'echo made >> made; mkdir -p "$5"/{bin,conda-meta}; touch "$5/bin/mpicc"; chmod +x "$5/bin/mpicc"'
    stand_in curl 'echo "not StarPU" > "${*: -2:1}"'
    stand_in cmake 'echo "cmake with $CXX and $MPI_HOME"'
}
! bare MPI_HOME=/site/mpi || fail "a site's MPI that is not there was accepted" log
[[ ! -e made ]] || fail "conda was used beside a site's MPI" log

! bare || fail "a download with the wrong checksum was accepted" log
expect log 'did NOT match'
expect log 'Set INLAY_STARPU_TARBALL'

# shellcheck disable=SC2016
echo 'mkdir -p "$1"' > inlay/scripts/build-starpu
bare || fail "the build did not start" log
expect log 'cmake with .*/.deps/conda/bin/g\+\+ and .*/.deps/conda$'
[[ $(< made) == made ]] || fail "the environment was made twice" made
echo '  - another' >> inlay/environment.yml
bare || fail "the build did not start" log
[[ $(< made) != made ]] || fail "a change to environment.yml was missed"
