"""The solve in mixed precision."""

import warnings

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from scipy.linalg import LinAlgWarning

import inlay

rng = np.random.default_rng(1)


@pytest.mark.parametrize("precision", ["fp32", "tf32", "fp16"])
@pytest.mark.parametrize("unit", [1, 1j])
def test_it_reaches_double_precision(library, precision, unit):
    a = rng.standard_normal((37, 37)) * unit + 20 * np.eye(37)
    b, definite = rng.standard_normal((37, 2)), a @ a.conj().T
    for matrix, given, options in (
        (a, a, {}),
        (definite, np.tril(definite), {"assume_a": "pos", "lower": True}),
        (definite, np.triu(definite), {"assume_a": "pos"}),
    ):
        inputs = library.give(given.copy()), library.give(b.copy())
        x, iterations, fell_back = inlay.solve_mixed(*inputs, precision, **options)
        assert_allclose(library.take(x), scipy.linalg.solve(matrix, b), 0, 1e-14)
        assert iterations > 0 and not fell_back
        assert np.array_equal(library.take(inputs[0]), given)
        assert np.array_equal(library.take(inputs[1]), b)


@pytest.mark.parametrize("size", [1, 1e-310, 1e307])
def test_vectors_of_any_size(library, size):
    a, b = np.array([[2.0, 1], [1, 3]]) * size, np.array([3.0, 4]) * size
    assert_allclose(library.take(inlay.solve_mixed(library.give(a), library.give(b)).x), 1, 1e-12)


def test_what_single_precision_cannot_factor():
    x, _, fell_back = inlay.solve_mixed([[1, 1], [1, 1 + 2.0**-40]], [2, 2 + 2.0**-40])
    assert fell_back and x.tolist() == [1, 1]
    assert inlay.solve_mixed(np.eye(2, dtype="f"), np.ones(2, "f")).x.dtype == "d"
    assert inlay.solve_mixed(np.eye(0), np.ones(0)).x.shape == (0,)


def test_a_huge_solution_gets_a_warning():
    singular = np.array([[4.0, 5, 4], [5, 3, 8], [9, 8, 12]])
    with warnings.catch_warnings(), pytest.raises((LinAlgWarning, np.linalg.LinAlgError)):
        warnings.simplefilter("error")
        inlay.solve_mixed(singular, np.ones(3))


def test_errors():
    for error, words, a, options in (
        (np.linalg.LinAlgError, "singular", np.ones((2, 2)), {}),
        (np.linalg.LinAlgError, "not positive definite", -np.eye(2), {"assume_a": "pos"}),
        (ValueError, "NaNs", np.full((2, 2), np.nan), {}),
        (ValueError, "precision", np.eye(2), {"precision": "fp8"}),
        (NotImplementedError, "stacks", np.ones((3, 2, 2)), {}),
        (NotImplementedError, "sym", np.eye(2), {"assume_a": "sym"}),
    ):
        with pytest.raises(error, match=words):
            inlay.solve_mixed(a, np.ones(2), **options)
