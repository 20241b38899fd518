"""The drop-in under the names of the wheels and of Julia, and `inlay run`."""

import ctypes.util
import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import inlay

PACKAGE = Path(inlay.__file__).parent
NAMINGS = [("", "64_", "int64"), ("scipy_", "64_", "int64"), ("scipy_", "", "int32")]
CALLS = """
    import ctypes, sys, numpy as np
    module, Integer = ctypes.CDLL(sys.argv[1]), np.dtype(sys.argv[2]).type  # loaded privately
    def call(name, *arguments):
        arrays = [np.array(x, Integer) if isinstance(x, int) else x for x in arguments]
        info = np.full(2, 77, Integer)
        pointers = [ctypes.c_void_p(x.ctypes.data) for x in (*arrays, info)]
        getattr(module, "call_" + name)(*pointers)
        assert info[1] == 77
        return info[0]
    letter = lambda text: np.frombuffer(text, "u1")

    n = 9
    a = np.asfortranarray(np.random.default_rng(1).standard_normal((n, n)))
    lu, x, pivots = a.copy("F"), a[:, 2].copy(), np.full(n + 1, -1, Integer)
    assert call("dgesv_", n, 1, lu, n, pivots, x, n) == 0 and np.allclose(x, np.eye(n)[2])
    assert pivots[0] == 1 + abs(a[:, 0]).argmax() and pivots[n] == -1
    x = a[3].copy()
    assert call("dgetrs_", letter(b"T"), n, 1, lu, n, pivots, x, n) == 0
    assert np.allclose(x, np.eye(n)[3])
    assert call("dpotrf_", letter(b"L"), n, np.diag(5.0 - np.arange(n)), n) == 6
    assert call("dpotrf_", letter(b"L"), n, lu, n - 1) == -4
    qr, tau, work = a.copy("F"), np.zeros(n), np.zeros(n)
    assert call("dgeqrf_", n, n, qr, n, tau, work, -1) == 0 and work[0] >= n
    assert call("dgeqrf_", n, n, qr, n, tau, work, n) == 0
    assert np.isclose(qr[0, 0] ** 2, (a[:, 0] ** 2).sum())
    v, w, work, iwork = a.copy("F"), np.zeros(n), np.zeros(999), np.full(99, -1, Integer)
    eigen = ("dsyevd_", letter(b"V"), letter(b"L"), n, v, n, w, work)
    assert call(*eigen, -1, iwork, -1) == 0 and iwork[:2].tolist() == [3 + 5 * n, -1]
    assert call(*eigen, int(work[0]), iwork, int(iwork[0])) == 0
    assert np.allclose(np.tril(np.einsum("ij,j,kj->ik", v, w, v)), np.tril(a))
    x = np.array([1.0, 2.0])
    assert call("dsysv_", letter(b"L"), 2, 1, 1 - np.eye(2), 2, pivots, x, 2, work, 1) == 0
    assert x.tolist() == [2, 1] and pivots[:2].tolist() == [-2, -2]
    x, rank, rcond = np.full(2, 2.0), np.full(2, -1, Integer), np.array(1e-9)
    assert call("dgelsd_", 2, 2, 1, np.ones(4), 2, x, 2, w, rcond, rank, work, 999, iwork) == 0
    assert np.allclose(x, 1) and rank.tolist() == [1, -1]

    c, real = np.zeros((n, n)), ctypes.c_double
    size = (ctypes.c_int64 if Integer is np.int64 else ctypes.c_int32)(n)
    at = lambda array: ctypes.c_void_p(array.ctypes.data)
    module.call_cblas_dgemm(101, 112, 112, size, size, size, real(2), at(a), size, at(a), size,
                            real(0), at(c), size)
    assert np.allclose(c, 2 * np.einsum("ij,jk", a, a))
"""


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"there is no {program}")


def inlay_run(*words, **variables):
    command = [PACKAGE / "bin" / "inlay", "run", *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | variables)


@pytest.fixture(params=NAMINGS, ids=str)
def stand_in(request, tmp_path):
    """The module's path, and its type of integer."""
    prefix, suffix, integer = request.param
    real = ctypes.util.find_library("openblas64" if integer == "int64" else "openblas")
    if real is None:
        pytest.skip(f"there is no OpenBLAS for {integer}")
    names = [f"-DPREFIX={prefix}", f"-DSUFFIX={suffix}", f"-DINTEGER={integer}_t"]
    build = [
        "cc",
        "-shared",
        "-fPIC",
        "-D_GNU_SOURCE",
        Path(__file__).with_name("stand_in.c"),
        *names,
    ]
    blas, module = tmp_path / "libblas-1234.so", tmp_path / "module.so"
    subprocess.run([*build, f'-DREAL_BLAS="{real}"', "-o", blas], check=True)
    subprocess.run([*build, "-DMODULE", blas, "-o", module], check=True)
    return module, integer


@pytest.mark.parametrize(("min_size", "tiled"), [("0", "1"), ("100", "0")])
def test_calls_of_a_privately_loaded_blas(stand_in, min_size, tiled):
    python = [sys.executable, "-c", textwrap.dedent(CALLS), *stand_in]
    ended = inlay_run("--report", *python, INLAY_MIN_SIZE=min_size, INLAY_NB="4")
    assert ended.returncode == 0, ended.stderr
    for routine in ("dgesv", "dgetrs", "dpotrf", "dgeqrf", "dsyevd", "dsysv", "dgelsd", "dgemm"):
        assert re.search(rf"^inlay: {routine} +{tiled} ", ended.stderr, re.MULTILINE), ended.stderr


@needs("cc")
@pytest.mark.parametrize("options", [(), ("--report",)])
def test_a_missed_routine_gets_every_argument(options, tmp_path):
    """zggsvd3 has the most: 25, and three hidden lengths. Its library has no other routine."""
    names = ["zggsvd3_"] + [prefix + "zggsvd3_" + suffix for prefix, suffix, _ in NAMINGS]
    words = ", ".join(f"long w{i}" for i in range(28))
    prints = "".join(f'printf(" %ld", w{i});' for i in range(28))
    bodies = [f'void {name}({words}) {{ printf(" {name}"); {prints} }}' for name in names]
    build = ["cc", "-shared", "-fPIC", "-include", "stdio.h", "-xc", "-", "-o", tmp_path / "lib.so"]
    subprocess.run(build, input="\n".join(bodies), text=True, check=True)
    given = [2**40 + i for i in range(28)]
    script = f"""
        import ctypes
        ctypes.CDLL("{tmp_path}/lib.so")
        for name in {names}:
            getattr(ctypes.CDLL(None), name)(*map(ctypes.c_long, {given}))
    """
    ended = inlay_run(*options, sys.executable, "-c", textwrap.dedent(script))
    assert ended.stdout.split() == [str(word) for name in names for word in (name, *given)]
    assert bool(re.search(r"missed .*\ninlay: zggsvd3 +4 ", ended.stderr)) == bool(options)


@needs("nm")
def test_each_routine_has_all_four_names():
    listing = ["nm", "-D", "--defined-only", "-j", PACKAGE / "lib" / "libinlay_lapack.so.0"]
    names = set(subprocess.check_output(listing, text=True).split())
    usual = {name for name in names if not name.startswith("scipy_") and not name.endswith("64_")}
    assert {"zungqr_", "cblas_cher2k"} <= usual
    assert names == usual | {
        prefix + name + suffix for name in usual for prefix, suffix, _ in NAMINGS
    }


def test_it_leaves_the_choice_of_the_cpp_library_to_the_program():
    maps = inlay_run(sys.executable, "-c", "print(open('/proc/self/maps').read())").stdout
    assert "libinlay_lapack" in maps and "libstdc++" not in maps


@needs("sh")
def test_run_keeps_the_status_and_the_users_own_preload():
    ended = inlay_run("sh", "-c", 'echo "$LD_PRELOAD"; exit 5', LD_PRELOAD="libm.so.6")
    assert (ended.returncode, ended.stderr) == (5, "")
    assert ended.stdout.endswith("libinlay_lapack.so.0:libm.so.6\n")
    assert inlay_run("sh", "-c", "kill $$").returncode == -15
    assert " in 0 BLAS and LAPACK calls" in inlay_run("--report", "true").stderr


def test_run_names_what_is_wrong():
    for words, status, cause in [
        ((), 1, "name a program"),
        (("--reprot", "true"), 1, "--reprot"),
        (("no-such-program",), 127, "no-such-program"),
    ]:
        ended = inlay_run(*words)
        assert ended.returncode == status and cause in ended.stderr
