"""The module in its process: the import, settings, traces, threads, forks and the exit."""

import json
import os
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from ctypes.util import find_library
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

import inlay

A = np.random.default_rng(1).standard_normal((60, 60))
START = """
        import numpy as np, inlay
        inlay.configure(min_size=0)
        a = np.random.default_rng(1).standard_normal((400, 400))
        def is_right(column):
            return abs(inlay.solve(a, a[:, column])[column] - 1) < 1e-8
"""


def test_the_import_starts_no_thread_and_loads_no_library(run):
    run("""
        import numpy, os, sys
        threads = os.listdir("/proc/self/task")
        import inlay
        assert os.listdir("/proc/self/task") == threads
        assert "scipy" not in sys.modules and "inlay._native" not in sys.modules
    """)


def test_the_module_and_its_programs_have_one_version():
    for program in ("inlay", "inlay-hpl"):
        path = shutil.which(program, path=Path(sys.executable).parent) or program
        said = subprocess.check_output([path, "--version"])
        assert said.startswith(f"Inlay {inlay.__version__} ".encode())


def test_an_unknown_processor_gets_its_kernel_beside_other_threads(run, tmp_path):
    if "avx2" not in Path("/proc/cpuinfo").read_text() or not find_library("openblas"):
        pytest.skip("it needs AVX2 and the system's OpenBLAS")
    fake, source = tmp_path / "fake.so", Path(__file__).parents[1] / "machine/unknown_processor.c"
    flags = ["-shared", "-fPIC", "-nostdlib", "-fno-stack-protector"]
    subprocess.run(["cc", *flags, source, "-o", fake], check=True)
    script = """
        import ctypes, threading, numpy as np, inlay
        kernel = ctypes.CDLL("libopenblas.so.0").openblas_get_corename
        kernel.restype = ctypes.c_char_p
        if kernel() != b"Prescott":
            print("known")
            raise SystemExit
        ones, done, right = np.ones((500, 500)), threading.Event(), []
        def multiply():
            while not done.is_set() or len(right) < 2:
                right.append((ones @ ones == 500).all())
        (thread := threading.Thread(target=multiply)).start()
        inlay.configure()
        done.set(), thread.join()
        assert all(right) and kernel() in (b"SkylakeX", b"Haswell")
    """
    variables = {name: value for name, value in os.environ.items() if name != "OPENBLAS_CORETYPE"}
    ended = run(script, env={**variables, "LD_AUDIT": fake})
    if ended.stdout:
        pytest.skip("NumPy's OpenBLAS knows that processor")
    assert ended.stderr == ""


def test_configure_refuses_bad_settings_and_keeps_the_last():
    inlay.configure(cpus=1, gpus=0, gpu_memory="1G", policy="lws", tile_width=20)
    for bad in (
        {"cpus": -1},
        {"cpus": 1.5},
        {"cpus": 10**5},
        {"math": "fast"},
        {"gpu_memory": "much"},
        {"policy": "nobody"},
    ):
        with pytest.raises(ValueError, match=str(*bad.values())):
            inlay.configure(**bad)
    with inlay.trace() as trace:
        inlay.lu_factor(A)
    assert ">core 0" in trace._repr_svg_() and ">core 1" not in trace._repr_svg_()


def test_configure_is_refused_only_while_the_runtime_is_in_use():
    inlay.configure(gpus=0, min_size=0)
    with inlay.trace(), pytest.raises(RuntimeError, match="in use"):
        inlay.configure(cpus=1)
    factors = inlay.factor(A)
    inlay.free_caches()
    inlay.configure(cpus=1, min_size=0)
    assert factors.solve(A[:, 0])[0] == pytest.approx(1)


def test_a_trace_has_the_tasks_of_its_block_alone(tmp_path):
    inlay.configure(tile_width=20, min_size=0)
    with inlay.trace() as one:
        inlay.matmul(A, A)
        with pytest.raises(RuntimeError, match="already"), inlay.trace():
            pass
    inlay.matmul(A, A)
    with inlay.trace() as two:
        inlay.matmul(A, A), inlay.matmul(A, A)
    assert len(two) == 2 * len(one) > 0
    assert ElementTree.fromstring(one._repr_svg_()).tag.endswith("svg")
    one.save(tmp_path / "t.json")
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    with pytest.raises(ValueError, match="must end in"):
        one.save(tmp_path / "t.png")
    with pytest.raises(OSError, match="nowhere"):
        one.save(tmp_path / "nowhere" / "t.svg")


def test_threads():
    inlay.configure(tile_width=16, min_size=0)
    factors = inlay.factor(A)

    def unit_vectors(i):
        return inlay.solve(A, A[:, i]) + factors.solve(A[:, i])

    with ThreadPoolExecutor(4) as threads:
        np.testing.assert_allclose(
            list(threads.map(unit_vectors, range(60))), 2 * np.eye(60), 0, 1e-9
        )


def test_other_threads_run_during_a_call(run):
    run(f"""{START}
        import sys, threading, time
        from inlay import _native, _runtime
        turns = []
        def take_turns():
            while True:
                time.sleep(0.001)
                turns.append(1)
        threading.Thread(target=take_turns, daemon=True).start()
        matrices = [_native.Matrix(np.ones((1500, 1500))) for _ in range(3)]
        sys.setswitchinterval(1000)
        before = len(turns)
        for _ in range(5):
            _runtime.tiled().runtime.gemm(*matrices)
        assert len(turns) > before
    """)


def test_forked_children_while_a_thread_makes_calls(run):
    run(f"""{START}
        import multiprocessing, threading
        done = threading.Event()
        def keep_calling():
            while not done.is_set():
                assert is_right(0)
        (thread := threading.Thread(target=keep_calling)).start()
        assert is_right(1)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            assert all(pool.map(is_right, range(6)))
        done.set(), thread.join()
        assert is_right(2)
    """)


def test_spawned_children(run):
    run("""
        import multiprocessing, numpy as np, inlay
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            assert np.allclose(pool.apply(inlay.solve, (2 * np.eye(900), np.ones(900))), 0.5)
    """)


def test_the_exit_does_not_wait_for_daemon_threads(run):
    script = f"""{START}
        import sys, threading, time
        def keep_calling():
            while is_right(0): pass
        for _ in range(2): threading.Thread(target=keep_calling, daemon=True).start()
        kept = inlay.factor(a)
        time.sleep(0.2)
        sys.exit(3)
    """
    assert run(script, status=3).stderr == ""


def test_ctrl_c_interrupts_and_leaves_the_runtime_working(run):
    script = f"""{START}
        import os, signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def interrupt_calls():
            threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
            while is_right(0): pass
        try:
            interrupt_calls()
        except KeyboardInterrupt:
            print(is_right(1), flush=True)
        interrupt_calls()
    """
    assert run(script, status=-signal.SIGINT).stdout == "True\n"


def test_a_script_runs_with_the_drop_in(run):
    script = """
        import sys, numpy as np, scipy.linalg, inlay
        a = np.random.default_rng(1).standard_normal((300, 300))
        assert np.allclose(np.linalg.solve(a, a[:, 0])[0], 1)
        assert np.allclose(scipy.linalg.lu_solve(scipy.linalg.lu_factor(a), a[:, 0])[0], 1)
        with inlay.trace():
            assert np.allclose(inlay.solve(a, a[:, 0])[0], 1)
        sys.exit(7)
    """
    tiling = {**os.environ, "INLAY_MIN_SIZE": "100"}
    report = run(script, "-m", "inlay", "--report", status=7, env=tiling).stderr
    tiled = {line.split()[1]: line.split()[2] for line in report.splitlines()}
    assert tiled["dgesv"] == tiled["dgetrf"] == "1"


def test_a_scripts_arguments_are_its_own(tmp_path):
    script = tmp_path / "a b.py"
    script.write_text("import sys; print(sys.argv[1:])")
    words = ["--report", "--", "-h", "two words", "$HOME", ""]
    ended = subprocess.run([sys.executable, "-m", "inlay", script, *words], capture_output=True)
    assert (ended.returncode, ended.stdout.decode(), ended.stderr) == (0, f"{words}\n", b"")


@pytest.mark.parametrize("options", [["-O", "-m", "inlay"], ["-Om", "inlay"], ["-O", "-minlay"]])
def test_the_interpreter_keeps_its_options(run, options):
    script = "import sys; print(sys.flags.optimize, sys.warnoptions)"
    assert run(script, "-W", "error", *options).stdout == "1 ['error']\n"


def test_a_child_may_leave_its_parents_trace(run):
    script = """
        import os, sys, inlay
        with inlay.trace():
            if os.fork() == 0:
                sys.exit(4)
        sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
    """
    run(script, status=4)
