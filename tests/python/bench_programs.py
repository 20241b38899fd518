"""Times programs that know nothing of Inlay, as they are and under `python -m inlay`.

Each run is a new process. Its time is that of the one call that does the work, which includes the
runtime's start. The process's time adds the imports, the input and the check. The difference is the
largest between the two runs' results, in parts of each result's largest entry.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

ROWS, COLUMNS, ORDER = 40000, 4000, 8000
SIDES = ["plain", "inlay"]


def uniform(*shape):
    return np.random.default_rng(shape).uniform(-0.5, 0.5, shape)


def symmetric(order):
    a = uniform(order, order)
    return a + a.T


def timed(function, *arguments, **options):
    start = time.perf_counter()
    result = function(*arguments, **options)
    return time.perf_counter() - start, result


# A job returns its seconds and its results. Vectors are free in sign, so products stand for them.


def pca(rows, columns, _):
    from sklearn.decomposition import PCA

    seconds, fit = timed(PCA(svd_solver="full").fit, uniform(rows, columns))
    turned = fit.components_ @ uniform(columns)
    return seconds, fit.singular_values_, fit.components_.T @ (fit.explained_variance_ * turned)


def regression(rows, columns, _):
    from sklearn.linear_model import LinearRegression

    x = uniform(rows, columns)
    seconds, fit = timed(LinearRegression().fit, x, x.sum(1) + uniform(rows))
    return seconds, np.append(fit.coef_, fit.intercept_), fit.singular_, fit.rank_


def eigh(_, __, order):
    seconds, (w, v) = timed(np.linalg.eigh, symmetric(order))
    turned = v.T @ uniform(order)
    return seconds, w, v @ (w * turned), v @ turned


def svd(_, __, order):
    seconds, (u, s, vh) = timed(np.linalg.svd, uniform(order, order))
    probe = uniform(order)
    return seconds, s, u @ (s * (vh @ probe)), u @ (u.T @ probe), vh.T @ (vh @ probe)


def solve(_, __, order):
    import scipy.linalg

    return timed(scipy.linalg.solve, symmetric(order), uniform(order), assume_a="sym")


JOBS = {job.__name__: job for job in (pca, regression, eigh, svd, solve)}


def run(job, side, options, path):
    prefix = ["-m", "inlay", *["--report"] * options.report] if side == "inlay" else []
    arguments = ["--scale", str(options.scale), "--jobs", job, "--child", path]
    command = [sys.executable, *prefix, __file__, *arguments]
    whole, _ = timed(subprocess.run, command, check=True)
    np.savez(path, *load(path), whole)


def load(path):
    """The call's seconds, the results, and last the process's seconds."""
    with np.load(path) as stored:
        return list(stored.values())


def compare(options, folder):
    heads = ["plain (s)", "inlay (s)", "ratio", "difference", "processes"]
    print(f"{'job':10}", *(f"{head:>10}" for head in heads), flush=True)
    ratios = []
    for job in options.jobs:
        paths = {side: folder / f"{job}-{options.scale}-{side}.npz" for side in SIDES}
        for side in options.sides:
            run(job, side, options, paths[side])
        plain, ours = (load(path) if path.exists() else None for path in paths.values())
        cells = [f"{found[0]:.3f}" if found else "-" for found in (plain, ours)]
        if plain and ours:
            ratios.append(float(plain[0] / ours[0]))
            pairs = zip(plain[1:-1], ours[1:-1], strict=True)
            difference = np.max([np.abs(a - b).max() / np.abs(a).max() for a, b in pairs])
            cells += [f"{ratios[-1]:.2f}", f"{difference:.1e}", f"{plain[-1]:.1f} / {ours[-1]:.1f}"]
        print(f"{job:10}", *(f"{cell:>10}" for cell in cells), flush=True)
    if ratios:
        print(f"The geometric mean of {len(ratios)} is {statistics.geometric_mean(ratios):.2f}.")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    parser.add_argument("--sides", nargs="*", choices=SIDES, default=SIDES, help="those to run")
    sizes = f"multiplies the sizes, which are {ROWS} x {COLUMNS} for scikit-learn, and {ORDER}"
    parser.add_argument("--scale", type=float, default=1.0, help=sizes)
    keeps = "keeps the runs there, so that a side can be run later or again"
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help=keeps)
    parser.add_argument("--report", action="store_true", help="prints the drop-in's reports")
    parser.add_argument("--child", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.scale * COLUMNS >= 1:
        parser.error(f"--scale must be at least {1 / COLUMNS}")
    if options.child:
        sizes = (round(size * options.scale) for size in (ROWS, COLUMNS, ORDER))
        np.savez(options.child, *JOBS[options.jobs[0]](*sizes))
    elif options.keep:
        options.keep.mkdir(parents=True, exist_ok=True)
        compare(options, options.keep)
    else:
        with tempfile.TemporaryDirectory() as folder:
            compare(options, Path(folder))


if __name__ == "__main__":
    main()
