#!/usr/bin/env bash
# Debian's NumPy and SciPy, which load their BLAS privately.
#
#   python.sh LIBINLAY_LAPACK [ORDER]
#
# ORDER is one at which this machine's GPU should be used with default settings.
library=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/common.sh"
need /usr/lib/python3/dist-packages/scipy python3-scipy

# einsum makes no BLAS call, so it can judge the others.
cat > check.py << 'END'
import sys, numpy as np, scipy.linalg as sl
n = int(sys.argv[1])
a, x = np.random.default_rng(1).random((2, n, n))
some = np.einsum("ij,jk->ik", a, x[:, :3])
assert np.allclose((a @ x)[:, :3], some)
assert np.allclose(np.linalg.solve(a, some), x[:, :3], atol=1e-6)
assert np.allclose(sl.lu_solve(sl.lu_factor(a), some), x[:, :3], atol=1e-6)
assert np.allclose(np.linalg.lstsq(a, some, rcond=None)[0], x[:, :3], atol=1e-6)
u, s, vh = sl.svd(a[:, :100], full_matrices=False)
assert np.allclose(np.einsum("ij,j,jk->ik", u, s, vh), a[:, :100])
assert np.allclose(np.einsum("ij,jk->ik", a + a.T, sl.solve(a + a.T, some, assume_a="sym")), some)
END

LD_PRELOAD=$library INLAY_VERBOSE=1 INLAY_MIN_SIZE=100 /usr/bin/python3 check.py 300 2> log ||
    fail "tiled" log
for routine in dgemm dgesv dgetrf dgetrs dgelsd dgesdd; do expect_tiled log $routine 1; done
grep -E "^inlay: dsy(sv|trf) 1 calls, 1 tiled" log || fail "the symmetric solve was not tiled" log

LD_PRELOAD=$library INLAY_VERBOSE=1 /usr/bin/python3 check.py "${2:-600}" 2> log ||
    fail "by default" log
expect log "dgesv 1 calls"
[[ $# -eq 1 ]] || for routine in dgemm dgesv dgetrf; do expect_tiled log $routine 1; done
