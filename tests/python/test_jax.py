"""JAX's arrays."""

import os

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import inlay

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")
jax.config.update("jax_enable_x64", True)

rng = np.random.default_rng(1)
A, B = rng.standard_normal((30, 30)), rng.standard_normal((30, 2))
DEFINITE, STACK = A @ A.T + np.eye(30), rng.standard_normal((9, 4, 4))


@pytest.fixture(params=["cpu", "gpu"])
def device(request):
    if request.param == "gpu" and jax.default_backend() != "gpu":
        pytest.skip("there is no GPU")
    inlay.configure(min_size=0)
    return jax.devices(request.param)[0]


@pytest.mark.parametrize(
    "call",
    [
        lambda la, give: [la.solve(give(A), give(B)), la.solve(A, give(B[:, 0]))],
        lambda la, give: [la.inv(give(A)), la.det(give(A)), la.cholesky(give(DEFINITE))],
        lambda la, give: [*la.lu_factor(give(A)), la.lu_solve(la.lu_factor(give(A)), B)],
        lambda la, give: [la.eigvalsh(give(DEFINITE)), la.svdvals(give(B)), la.pinv(give(B))],
        lambda la, give: [la.lstsq(give(B), give(A))[0], *la.qr(give(B), mode="economic")],
    ],
)
def test_results_are_jaxs_on_the_same_device(device, call):
    results = call(inlay, lambda a: jax.device_put(a, device))
    for ours, theirs in zip(results, call(scipy.linalg, np.array), strict=True):
        assert isinstance(ours, jax.Array) and ours.devices() == {device}
        assert_allclose(np.asarray(ours), theirs, 1e-10, 1e-10)


def test_stacks_and_short_numbers(device):
    assert_allclose(inlay.inv(jax.device_put(STACK, device)), np.linalg.inv(STACK), 1e-10)
    x = inlay.inv(jax.device_put(jax.numpy.eye(3, dtype="bfloat16") * 2, device))
    assert x.dtype == "f" and x.tolist() == (np.eye(3) / 2).tolist()


def test_they_are_never_overwritten(device):
    a, b = jax.device_put(A, device), jax.device_put(B, device)
    x = inlay.solve(a, b, overwrite_a=True, overwrite_b=True)
    assert_allclose(A @ np.asarray(x), B, atol=1e-10)
    assert np.array_equal(a + 0, A) and np.array_equal(b + 0, B)


def test_tracing_is_refused_with_the_way_out(device):
    with pytest.raises(ValueError, match="pure_callback"):
        jax.jit(inlay.inv)(A)
