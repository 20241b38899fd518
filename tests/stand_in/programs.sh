#!/usr/bin/env bash
# inlay-hpl and the LAPACK drop-in, unchanged, on the stand-in.
#
#   programs.sh LIBINLAY_LAPACK
library=$(realpath "$1")
# shellcheck source=tests/embedding/common.sh
source "$(dirname "$0")/../embedding/common.sh"

passes() {
    quietly "$@"
    expect log "PASSED"
}
passes on-stand-in 4 inlay-hpl -N 600 --nb 64 --cpus 1 --trace trace.json
expect trace.json "GPU 3"
# These panels are large enough to be relayed through the host.
passes on-stand-in 4 inlay-hpl -N 1600 --nb 400 --cpus 1
passes on-stand-in 1 inlay-hpl -N 1200 --nb 64 --cpus 0 --gpu-memory 8M
passes on-stand-in 1 inlay-hpl -N 600 --nb 64 --cpus 0 --mxp
# The limit keeps small the products with which these time the GPU.
for path in host auto; do
    passes mpirun -np 2 on-stand-in 2 inlay-hpl -N 200 --nb 32 -P 2 -Q 1 --cpus 0 --gpu-memory 8M \
        --gpu-messages $path
done
quietly on-stand-in 1 inlay-hpl --check --cpus 0 --gpu-memory 8M
expect log "GPU memory [0-9.]+ GB/s, bus [0-9.]+ GB/s"

need /usr/lib/python3/dist-packages/numpy python3-numpy
cat > solve.py << 'END'
import numpy as np
a = np.random.default_rng(1).random((300, 300))
assert np.allclose(np.linalg.solve(a, a.sum(axis=1)), 1)
END
# With no cores to work on, a call that is tiled has run on the GPU.
for width in "" 64; do
    quietly env LD_PRELOAD="$library" INLAY_VERBOSE=1 INLAY_MIN_SIZE=100 INLAY_CPUS=0 INLAY_NB=$width \
        on-stand-in 1 /usr/bin/python3 solve.py
    expect_tiled log dgesv 0
done
