"""python bench_solve.py scipy|cupy-with-copies|cupy ORDER...

Times inlay.solve beside a peer, by turns, with one right-hand side. It prints the median of five
rounds, after one that is not counted. With `cupy`, the arrays are on the GPU.
"""

import statistics
import sys
import time

import numpy as np

import inlay


def contenders(peer, a, b):
    if peer == "scipy":
        import scipy.linalg

        return lambda: inlay.solve(a, b), lambda: scipy.linalg.solve(a, b)
    import cupy

    if peer == "cupy":
        a, b = cupy.asarray(a), cupy.asarray(b)
        return lambda: inlay.solve(a, b).get(), lambda: cupy.linalg.solve(a, b).get()
    return lambda: inlay.solve(a, b), lambda: cupy.linalg.solve(*map(cupy.asarray, (a, b))).get()


def seconds_of(solve, calls):
    time.sleep(0.2)  # the other's threads stop spinning
    start = time.perf_counter()
    for _ in range(calls):
        x = solve()
    seconds = time.perf_counter() - start
    np.testing.assert_allclose(x, 1, atol=1e-5)
    return seconds / calls


def main(peer, *orders):
    print(f"{'N':>6} {'inlay (s)':>10} {'peer (s)':>10} {'ratio':>6}")
    for order in map(int, orders):
        a = np.random.default_rng(1).uniform(-0.5, 0.5, (order, order))
        both = contenders(peer, a, a.sum(1))
        rounds = [[seconds_of(solve, 1 + 4000_000 // order**2) for solve in both] for _ in range(6)]
        ours, theirs = map(statistics.median, zip(*rounds[1:], strict=True))
        print(f"{order:6} {ours:10.3e} {theirs:10.3e} {theirs / ours:6.2f}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] not in ("scipy", "cupy-with-copies", "cupy"):
        sys.exit(__doc__)
    main(*sys.argv[1:])
