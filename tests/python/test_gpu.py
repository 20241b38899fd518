"""What is particular to arrays on a GPU. Most of these need one, and CuPy or PyTorch."""

import json
import os
import sys
import types

import numpy as np
import pytest

import inlay
from inlay import _native


@pytest.fixture
def cupy():
    module = pytest.importorskip("cupy")
    inlay.configure()
    return module


@pytest.fixture
def torch():
    module = pytest.importorskip("torch")
    if not module.cuda.is_available():
        pytest.skip("there is no GPU")
    inlay.configure()
    return module


def test_a_call_follows_cupys_stream(cupy):
    a, slow = cupy.zeros((512, 512)), cupy.ones((8192, 8192))
    inlay.matmul(a, a)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        a[...] = (slow @ slow @ slow)[:512, :512] / 8192**2
        assert (inlay.matmul(a, a) == 512).all()


def test_a_call_follows_torchs_stream(torch):
    a = torch.zeros((512, 512), dtype=torch.float64, device="cuda")
    inlay.matmul(a, a)
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(10**8)
        a.fill_(1)
        assert (inlay.matmul(a, a) == 512).all()


class Device:
    """As CuPy's, and as `torch.cuda.device`."""

    current = 0

    def __init__(self, number):
        self.number = number

    def __enter__(self):
        self.before, Device.current = Device.current, self.number

    def __exit__(self, *_):
        Device.current = self.before


@pytest.mark.parametrize("like", [{"device": Device(1)}, {"device": 1, "is_cuda": True}])
def test_an_array_is_exported_with_its_own_gpu_current(like, monkeypatch):
    cuda = types.SimpleNamespace(device=Device)
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(cuda=cuda))
    asked = []

    def on_second_gpu(array):
        def export(stream):
            asked.append((Device.current, stream))
            return array.__dlpack__()

        return types.SimpleNamespace(__dlpack__=export, **like)

    assert _native.Matrix(on_second_gpu(np.ones((2, 3)))).shape == (2, 3)
    with pytest.raises((TypeError, BufferError)):
        _native.Matrix(on_second_gpu(np.array([[None]])))
    assert asked == [(1, 1), (1, 1)] and Device.current == 0


def test_a_whole_call_runs_with_its_arrays_gpu_current(monkeypatch):
    class OnSecondGpu(np.ndarray):
        device = Device(1)

    def stop_at_first_use(*_):
        raise LookupError(Device.current)

    monkeypatch.setitem(sys.modules, "cupy", types.SimpleNamespace(ndarray=OnSecondGpu))
    monkeypatch.setattr("inlay._kinds.CuPy.take", stop_at_first_use)
    a = np.eye(2).view(OnSecondGpu)
    for call in (lambda: inlay.solve(np.eye(2), b=a), lambda: inlay.cho_solve((a, True), [1, 2])):
        with pytest.raises(LookupError, match="1"):
            call()
        assert Device.current == 0


def test_an_array_is_factored_where_it_lies(cupy):
    for order in "CF":
        a = cupy.array([[2.0, 1], [4, 3]], order=order)
        assert inlay.lu_factor(a, overwrite_a=True)[0].data.ptr == a.data.ptr
        assert a.tolist() == [[4, 3], [0.5, -0.5]]


def test_strides_and_lazy_conjugates(cupy, torch):
    a = np.random.default_rng(1).standard_normal((40, 80)).view(complex)
    wanted = a[::2, ::2].conj() @ a[:20, :20]
    for given in (cupy.asarray(a), torch.from_numpy(a).cuda()):
        found = inlay.matmul(given[::2, ::2].conj(), given[:20, :20])
        np.testing.assert_allclose(found.tolist(), wanted)
    backwards = cupy.asarray(a)[::-1]
    np.testing.assert_allclose(inlay.matmul(backwards, backwards).get(), a[::-1] @ a[::-1])
    with pytest.raises(ValueError, match="detach"):
        inlay.inv(torch.eye(2, requires_grad=True))


@pytest.mark.parametrize("tile_width", [None, 256])
@pytest.mark.parametrize("dtype", "dF")
def test_eigenvectors_by_the_vendor_and_by_the_stages(cupy, torch, dtype, tile_width):
    inlay.configure(tile_width=tile_width)
    n = 1100
    a = np.random.default_rng(1).standard_normal((n, 2 * n)).view(complex)
    a = (a + a.conj().T if dtype == "F" else a.real + a.real.T).astype(dtype)
    b = np.diag(np.linspace(1, 2, n)).astype(dtype)
    limit, norm = n * np.finfo(dtype).eps, abs(a).sum(0).max()
    for give, take in (
        (np.asarray, np.asarray),
        (cupy.asarray, cupy.asnumpy),
        (lambda x: torch.from_numpy(x).cuda(), lambda x: x.numpy(force=True)),
    ):
        w, v = map(take, inlay.eigh(give(a)))
        assert abs(a @ v - v * w).max() < limit * norm
        assert abs(v.conj().T @ v - np.eye(n)).max() < limit
        assert abs(take(inlay.eigvalsh(give(a), lower=False)) - w).max() < limit * norm
        w, v = map(take, inlay.eigh(give(a), give(b), subset_by_index=[5, 104]))
        assert abs(a @ v - b @ v * w).max() < limit * norm
        assert abs(v.conj().T @ b @ v - np.eye(100)).max() < limit


@pytest.mark.parametrize("tile_width", [None, 256])
@pytest.mark.parametrize("dtype", "dF")
def test_singular_values_and_indefinite_factors(cupy, torch, dtype, tile_width):
    inlay.configure(tile_width=tile_width)
    m, n = 1300, 1100
    a = np.random.default_rng(1).standard_normal((m, 2 * n)).view(complex)
    a = (a if dtype == "F" else a.real).astype(dtype)
    kkt = a[:n] + a[:n].conj().T
    kkt[-300:, -300:] = 0
    limit, values = n * np.finfo(dtype).eps, np.linalg.svd(a, compute_uv=False)
    for give, take in (
        (np.asarray, np.asarray),
        (cupy.asarray, lambda x: x.get()),
        (lambda x: torch.from_numpy(x).cuda(), lambda x: x.is_cuda and x.numpy(force=True)),
    ):
        u, s, vh = map(take, inlay.svd(give(a)))
        assert abs(u[:, :n] * s @ vh - a).max() < limit * values[0]
        assert abs(u.conj().T @ u - np.eye(m)).max() < limit
        assert abs(take(inlay.svdvals(give(a))) - values).max() < limit * values[0]
        assert abs(take(inlay.pinv(give(a))) @ a - np.eye(n)).max() < limit
        u, p = map(take, inlay.polar(give(a)))
        assert abs(u @ p - a).max() < limit * values[0]
        assert abs(take(inlay.lstsq(give(a), give(a.sum(1)))[0]) - 1).max() < 10 * limit
        for lower in (False, True):
            lu, d, order = map(take, inlay.ldl(give(kkt), lower))
            assert abs(lu @ d @ lu.conj().T - kkt).max() < limit * values[0]
            assert not (np.triu(lu[order], 1) if lower else np.tril(lu[order], -1)).any()
        factors, signs = inlay.factor(give(kkt), assume_a="her"), np.linalg.eigvalsh(kkt) > 0
        assert factors.inertia() == (sum(signs), sum(~signs), 0)
        assert factors.slogdet()[1] == pytest.approx(np.linalg.slogdet(kkt)[1], rel=limit)
        del factors


def test_factors_of_a_host_matrix_stay_on_the_gpu(cupy, tmp_path):
    a = np.random.default_rng(1).standard_normal((3000, 3000))
    factors = inlay.factor(a)
    with pytest.raises(RuntimeError, match="Factorization"):
        inlay.configure()
    with inlay.trace() as trace:
        assert factors.solve(a[:, 0])[0] == pytest.approx(1)
    trace.save(tmp_path / "t.json")
    events = json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert 0 < sum(event.get("args", {}).get("bytes", 0) for event in events) < a.nbytes / 100
    assert float(factors.solve(cupy.asarray(a[:, 1]))[1]) == pytest.approx(1)


def test_a_host_matrix_leaves_the_gpus_memory_free(cupy):
    inlay.solve(np.eye(3000), np.ones(3000))
    free = cupy.cuda.runtime.memGetInfo()[0]
    inlay.solve(np.eye(16000), np.ones(16000))
    assert cupy.cuda.runtime.memGetInfo()[0] > free - 2**30


def test_a_matrix_larger_than_the_gpu(cupy):
    inlay.configure(gpu_memory="200M")
    a = np.random.default_rng(1).standard_normal((6000, 6000))
    assert inlay.solve(a, a[:, 5])[5] == pytest.approx(1)


def test_cupy_compiles_nothing_for_a_call(cupy, run, tmp_path):
    script = """
        import cupy, numpy as np, inlay
        for stack in ((), (5,)):
            a = np.random.default_rng(1).standard_normal((*stack, 300, 600)).view(complex)
            a = cupy.asarray(a + a.conj().swapaxes(-1, -2) + 200 * np.eye(300))
            for structure in ("gen", "pos", "her", "lower triangular"):
                inlay.solve(a, a, assume_a=structure), inlay.inv(a, assume_a=structure)
            inlay.lu_solve(inlay.lu_factor(a), a), inlay.cho_solve(inlay.cho_factor(a), a)
            for name in "det slogdet cholesky ldl qr eigh svd pinv polar".split():
                getattr(inlay, name)(a)
            for name in "solve_triangular lstsq eigh matmul".split():
                getattr(inlay, name)(a, a)
    """
    run(script, env=os.environ | {"CUPY_CACHE_DIR": str(tmp_path)})
    assert list(tmp_path.iterdir()) == []
