"""Runs SciPy's own tests of `scipy.linalg` on Inlay. It is no part of `./run test`.

    python scipy_suite.py drop-in|lapack|tiled [PYTEST_OPTION...]

  drop-in  SciPy as it is, under `python -m inlay`, with every call tiled
  lapack   Inlay's functions in place of SciPy's, as small calls run them
  tiled    the same, with every call tiled

It needs Inlay, pytest, hypothesis, and a SciPy that has its tests, as the wheels have. It fails if
a test fails in any other way than EXPECTED says. That list is for SciPy 1.18. Tests that SciPy
marks as slow are left out, unless you add `-m ""`.
"""

import collections
import functools
import os
import re
import sys
import types
from pathlib import Path

import pytest
import scipy.linalg

import inlay

FILES = ["basic", "batch", "decomp", "decomp_cholesky", "decomp_ldl", "decomp_lu", "decomp_polar"]
"""They have the tests of the functions that Inlay has. The drop-in also gets LAPACK's wrappers."""
TILE_WIDTH = 8

TOO_LARGE = "test_svd_gesdd_nosegfault"
"""It wants an error for a U of 21 GiB, which only 32-bit LAPACK refuses."""

WORDS = "it compares a message's words"
DIGITS = "it compares the last digits"
STACK = "it wants a stack's last digits, or its vectors' signs, to be those of single matrices"
MEMORY = "it asserts which memory is overwritten, or how a result is laid out"
TYPE = "it wants a KeyError for an unknown assume_a, which here is a ValueError"
LONG = "it wants long doubles refused, which here become doubles"
LWORK = "it wants SciPy's own warning that lwork is deprecated"
SIGNS = {
    WORDS: "Regex pattern did not match",
    DIGITS: r"Max absolute difference among violations: \S+e-(0[5-9]|[1-9])|assert lwork ==",
    STACK: r"absolute difference among violations: \S+e-(0[5-9]|[1-9])|relative.*: 2\.0*\d?\s",
    MEMORY: r"shares_memory|strides|_ref == [ab]|a == (a_ref|ac)|\(a_inv @ a,",
    TYPE: "^ValueError",
    LONG: "DID NOT RAISE",
    LWORK: "DID NOT WARN",
}
"""What the failing statement or its error must show, for a reason to hold."""

LEAVE_A_ALONE = {
    "TestLstsq::test_overwrite": MEMORY,
    "TestSVD_GESDD::test_overwrite": MEMORY,
    "TestSVD_GESVD::test_overwrite": MEMORY,
}
OURS = {
    **LEAVE_A_ALONE,
    "TestCholesky::test_invalid_shape": WORDS,
    "TestCholesky::test_non_posdef": WORDS,
    "TestChoFactor::test_invalid_shape": WORDS,
    "TestChoFactor::test_non_posdef": WORDS,
    "TestDet::test_empty_edge_cases": WORDS,
    "TestLstsq::test_errors": WORDS,
    "TestSolve::test_exactly_singular_gh22263": WORDS,
    "TestSolve::test_ill_condition_warning": WORDS,
    "test_shapes_solve_like": WORDS,
    "TestQR::test_overwrite_args": MEMORY,
    "TestQR::test_raw_flags": MEMORY,
    "TestInv::test_wrong_assume_a": TYPE,
    "TestDTypes::test_det": LONG,
    "TestQR::test_lwork": LWORK,
}
EXPECTED = {
    "drop-in": {**LEAVE_A_ALONE, "test_sgesdd_lwork_bug_workaround": DIGITS},
    "lapack": {
        **OURS,
        "TestCholesky::test_overwrite_args": MEMORY,
        "TestChoFactor::test_overwrite_args": MEMORY,
        "TestDet::test_overwrite_a": MEMORY,
    },
    "tiled": {
        **OURS,
        "TestInv::test_overwrite_a": MEMORY,
        "TestSolve::test_overwrite_args": MEMORY,
        "TestBatch::test_qr_multiply": DIGITS,
        "TestBatch::test_matmat": STACK,
        "TestBatch::test_pinv": STACK,
        "TestBatch::test_ldl_cholesky": STACK,
        "TestBatch::test_svd": STACK,
        "TestBatch::test_polar_qr_rq": STACK,
        "TestBatch::test_qr_raw": STACK,
        "TestBatch::test_schur_lu": STACK,
        "TestBatch::test_eigh": STACK,
        "TestLUFactor::test_hrectangular": DIGITS,
        "TestLUFactor::test_hrectangular_complex": DIGITS,
    },
}


class Verdict:
    """A plug-in that excuses the expected failures, and counts them."""

    def __init__(self, expected):
        self.expected, self.excused = expected, collections.Counter()

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item, call):
        report = yield
        test = item.nodeid.partition("::")[2].partition("[")[0]
        if report.failed and call.excinfo and (reason := self.expected.get(test)):
            own = [entry for entry in call.excinfo.traceback if "linalg/tests" in str(entry.path)]
            seen = f"{call.excinfo.exconly()}\n{own[-1].statement if own else ''}"
            if re.search(SIGNS[reason], seen):
                report.outcome, report.wasxfail = "skipped", reason
                self.excused[test] += 1
        return report

    def pytest_terminal_summary(self, terminalreporter):
        for test, reason in self.expected.items():
            terminalreporter.line(f"{self.excused[test]:4} expected of {test}: {reason}")


class InPlaceOfScipy:
    """A plug-in that gives the tests Inlay's functions. One that calls none is skipped."""

    def __init__(self):
        self.calls = 0
        names = [name for name in inlay.__all__ if name in scipy.linalg.__all__]
        self.ours = {name: self.counted(getattr(inlay, name)) for name in names}

    def counted(self, function):
        @functools.wraps(function)
        def counting(*arguments, **options):
            self.calls += 1
            return function(*arguments, **options)

        return counting

    @pytest.hookimpl(wrapper=True)
    def pytest_collection(self):
        """Only while the tests are imported, as Inlay itself needs SciPy's."""
        with pytest.MonkeyPatch.context() as patch:
            for name, function in self.ours.items():
                patch.setattr(scipy.linalg, name, function)
            return (yield)

    def pytest_collection_modifyitems(self, items):
        for module in {item.module for item in items}:
            if getattr(module, "linalg", None) is scipy.linalg:
                module.linalg = types.SimpleNamespace(**vars(scipy.linalg) | self.ours)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self):
        before = self.calls
        yield
        if self.calls == before:
            pytest.skip("it calls none of Inlay's functions")


def main(mode, *options):
    folder = Path(scipy.linalg.__file__).with_name("tests")
    if not folder.is_dir():
        sys.exit(f"This SciPy has no tests. Copy scipy/linalg/tests from its source to {folder}.")
    plugins, files = [Verdict(EXPECTED[mode])], FILES
    if mode != "drop-in":
        inlay.configure(min_size=0 if mode == "tiled" else sys.maxsize, tile_width=TILE_WIDTH)
        plugins.append(InPlaceOfScipy())
    elif "libinlay_lapack" in os.environ.get("LD_PRELOAD", ""):
        files = [*FILES, "lapack"]
    else:
        variables = {"INLAY_NB": str(TILE_WIDTH), **os.environ, "INLAY_MIN_SIZE": "0"}
        command = [sys.executable, "-m", "inlay", __file__, mode, *options]
        os.execve(sys.executable, command, variables)
    paths = [str(folder / f"test_{name}.py") for name in files]
    settings = ["-q", "-c", os.devnull, "--rootdir", str(folder), "-p", "no:cacheprovider"]
    settings += ["-m", "not slow", "--deselect", f"test_decomp.py::{TOO_LARGE}"]
    return pytest.main([*settings, *paths, *options], plugins)


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in ("drop-in", "lapack", "tiled"):
        sys.exit(__doc__)
    sys.exit(main(*sys.argv[1:]))
