"""Times Inlay's functions beside a peer's, by turns, each with its default checks.

It prints the median of five rounds, after one that is not counted, and compares the results. A
solve has one right-hand side. With `cupy`, the arrays are on the GPU, and each call is waited for.
"""

import argparse
import functools
import importlib
import os
import statistics
import tempfile
import time

import numpy as np

import inlay

LINALG = {"numpy": ["numpy.linalg"], "scipy": ["scipy.linalg"]}
CUPY_LINALG = ["cupy.linalg", "cupyx.scipy.linalg"]


class Problem:
    """Well-conditioned inputs, so that the two sides' results can be compared."""

    def __init__(self, stack, order, dtype, give):
        self.shape, self.dtype, self.give = (*stack, order, order), np.dtype(dtype), give
        self.random, self.order = np.random.default_rng(1), order

    def uniform(self, shape):
        real = self.random.random(shape) - 0.5
        return real + 1j * (self.random.random(shape) - 0.5) if self.dtype.kind == "c" else real

    @functools.cached_property
    def a(self):
        """Its large entries lie where pivoting must find them."""
        a = self.uniform(self.shape)
        a[..., self.random.permutation(self.order), range(self.order)] += 1 + self.order**0.5
        return self.give((a / (1 + self.order**0.5)).astype(self.dtype))

    @functools.cached_property
    def definite(self):
        a = self.uniform(self.shape)
        a += a.conj().swapaxes(-1, -2)
        a[..., range(self.order), range(self.order)] += 2 + 2 * self.order**0.5
        return self.give(a.astype(self.dtype))

    @functools.cached_property
    def b(self):
        return self.give(self.uniform((*self.shape[:-1], 1)).astype(self.dtype))


# The arguments, the options with which SciPy does as NumPy does, and the result to compare.
FUNCTIONS = {
    "solve": (lambda p: (p.a, p.b), {}, None),
    "solve-sym": (lambda p: (p.definite, p.b), {"assume_a": "sym"}, None),
    "inv": (lambda p: (p.a,), {}, None),
    "det": (lambda p: (p.a,), {}, None),
    "slogdet": (lambda p: (p.a,), {}, 1),
    "cholesky": (lambda p: (p.definite,), {"lower": True}, None),
    "cho_solve": (lambda p: ((p.definite, True), p.b), {}, None),
    "lu_factor": (lambda p: (p.a,), {}, 0),
    "lu_solve": (lambda p: (inlay.lu_factor(p.a), p.b), {}, None),
    "solve_triangular": (lambda p: (p.definite, p.b), {}, None),
    "qr": (lambda p: (p.a,), {"mode": "economic"}, 1),
    "lstsq": (lambda p: (p.a, p.b), {}, 0),
    "eigh": (lambda p: (p.definite,), {}, 0),
    "eigvalsh": (lambda p: (p.definite,), {}, None),
    "svd": (lambda p: (p.a,), {}, 1),
    "pinv": (lambda p: (p.a,), {}, None),
    "polar": (lambda p: (p.a,), {}, 0),
    "ldl": (lambda p: (p.definite,), {}, 0),
    "matmul": (lambda p: (p.a, p.a), {}, None),
}


def namesake(peer, name):
    if name == "matmul":
        return importlib.import_module("cupy" if "cupy" in peer else "numpy").matmul
    modules = map(importlib.import_module, LINALG.get(peer, CUPY_LINALG))
    return next((getattr(module, name) for module in modules if hasattr(module, name)), None)


def contenders(peer, case, problem):
    """Inlay's call and the peer's, or None in place of one that the peer lacks."""
    (make, options, part), name = FUNCTIONS[case], case.split("-")[0]
    arguments, theirs = make(problem), namesake(peer, name)

    def call(function, options, give=None):
        found = function(*map(give, arguments) if give else arguments, **options)
        if "cupy" in peer:
            cupy.cuda.runtime.deviceSynchronize()
        found = found if part is None else found[part]
        return found.get() if give else found

    if "cupy" in peer:
        import cupy
    give = cupy.asarray if peer == "cupy-with-copies" else None
    return (
        functools.partial(call, getattr(inlay, name), options),
        theirs and functools.partial(call, theirs, options if peer == "scipy" else {}, give),
    )


def seconds_of(call, calls=1):
    start = time.perf_counter()
    for _ in range(calls):
        call()
    return (time.perf_counter() - start) / calls


def race(both, rounds, pause):
    """A round takes at least 10 ms. In the pause, the other side's threads stop spinning."""
    calls = [1 + int(0.01 / seconds_of(call)) for call in both]
    times = [[], []]
    for _ in range(rounds):
        for call, count, own in zip(both, calls, times, strict=True):
            time.sleep(pause)
            own.append(seconds_of(call, count))
    return map(statistics.median, times)


def report(options, case, stack, problem):
    both = contenders(options.peer, case, problem)
    start = f"{case:16} {problem.order:6} {np.prod(stack, dtype=int):8}"
    if options.first:
        return f"{start} {seconds_of(both[0]):10.3e}"
    try:
        wanted = both[1]()
    except (TypeError, ValueError, RuntimeError, np.linalg.LinAlgError):
        return f"{start} the peer has no such call"
    found, wanted = (abs(x.get() if hasattr(x, "get") else x) for x in (both[0](), wanted))
    limit = 100 * problem.order * np.finfo(problem.dtype).eps * max(1, wanted.max())
    if not abs(found - wanted).max() <= limit:
        raise AssertionError(f"{start}: the results differ")
    ours, theirs = race(both, options.rounds, 0 if options.peer == "cupy" else options.pause)
    return f"{start} {ours:10.3e} {theirs:10.3e} {theirs / ours:6.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=["numpy", "scipy", "cupy-with-copies", "cupy"])
    parser.add_argument("orders", type=int, nargs="+", metavar="ORDER")
    parser.add_argument("--functions", default="solve", help="a list with commas, or 'all'")
    parser.add_argument("--type", default="d", choices="fdFD", help="NumPy's letter for it")
    parser.add_argument("--items", type=int, help="time stacks of so many matrices")
    parser.add_argument(
        "--mib", type=int, help="time stacks of so many MiB, or of --items if fewer"
    )
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pause", type=float, default=0.2, help="seconds before a host's round")
    parser.add_argument(
        "--first", action="store_true", help="time Inlay's first calls, with empty caches"
    )
    options = parser.parse_args()
    cases = FUNCTIONS if options.functions == "all" else options.functions.split(",")

    with tempfile.TemporaryDirectory() as empty:
        if options.first:
            os.environ.update(CUPY_CACHE_DIR=empty, CUDA_CACHE_PATH=empty, XDG_CACHE_HOME=empty)
        give = importlib.import_module("cupy").asarray if options.peer == "cupy" else np.asarray
        print(f"{'':16} {'N':>6} {'items':>8} {'inlay (s)':>10} {'peer (s)':>10} {'ratio':>6}")
        for order in options.orders:
            fitting = options.mib and (options.mib << 20) // (
                order**2 * np.dtype(options.type).itemsize
            )
            stack = sorted(count for count in (options.items, fitting) if count)[:1]
            problem = Problem(stack, order, options.type, give)
            for case in cases:
                print(report(options, case, stack, problem), flush=True)


if __name__ == "__main__":
    main()
