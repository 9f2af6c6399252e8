"""The optimised solvers against naive reference implementations."""

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.sparse.linalg import spsolve

from pycontrol.dehaze.filters import apply_guided_filter
from pycontrol.dehaze.methods import berman16, meng13, ren16, tang14
from pycontrol.dehaze.smoothing import compute_edge_weights, solve_weighted_least_squares
from pycontrol.dehaze.weights import load_weights


@pytest.fixture
def noise():
    rng = np.random.default_rng(3)
    return lambda *shape: rng.random(shape, np.float32)


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (8, 1), (37, 50), (96, 131)])
def test_smoothing_matches_a_sparse_factorisation(shape, noise):
    guide = ndimage.gaussian_filter(noise(*shape), 3)
    guide += 0.3 * (guide > 0.5)
    target, weight = noise(*shape) / 2 + guide, noise(*shape) ** 4
    horizontal_weights, vertical_weights = edge_weights = compute_edge_weights(guide, 0.1, 1e-5)
    height, width = shape
    step = [sparse.eye(n - 1, n, 1) - sparse.eye(n - 1, n) for n in shape]
    differences = sparse.vstack([sparse.kron(sparse.eye(height), step[1]), sparse.kron(step[0], sparse.eye(width))])
    laplacian = (
        differences.T
        @ sparse.diags(np.concatenate([horizontal_weights.ravel(), vertical_weights.ravel()]).astype(float))
        @ differences
    )
    expected = spsolve((sparse.diags(weight.ravel().astype(float)) + laplacian).tocsc(), (weight * target).ravel())
    assert np.abs(solve_weighted_least_squares(target, weight, edge_weights).ravel() - expected).mean() < 5e-3
    assert (
        np.abs(solve_weighted_least_squares(target, weight, edge_weights, tolerance=1e-6).ravel() - expected).mean()
        < 2e-4
    )


@pytest.mark.parametrize("channels", [1, 3])
def test_the_guided_filter_matches_a_fit_in_every_window(channels, noise):
    guide, source = noise(channels, 12, 14), noise(12, 14)
    windows = np.lib.stride_tricks.sliding_window_view(
        np.pad([*guide, source], ((0, 0), (2, 2), (2, 2)), "symmetric"), (5, 5), (1, 2)
    )
    models = np.empty((channels + 1, 12, 14))
    for y, x in np.ndindex(12, 14):
        values = windows[:, y, x].reshape(channels + 1, -1)
        covariance = np.cov(values, bias=True)
        slopes = np.linalg.solve(covariance[:-1, :-1] + 0.01 * np.eye(channels), covariance[:-1, -1])
        models[:, y, x] = *slopes, values[-1].mean() - slopes @ values[:-1].mean(axis=1)
    models = ndimage.uniform_filter(models, (1, 5, 5))
    expected = (models[:-1] * guide).sum(axis=0) + models[-1]
    np.testing.assert_allclose(apply_guided_filter(guide, source, 2, 0.01), expected, atol=1e-5)


@pytest.mark.parametrize("shape", [(20, 31), (3, 4)])
def test_contextual_regularisation_matches_the_papers_steps(shape, noise):
    image, initial_transmission = noise(3, *shape), noise(*shape)

    def correlate(plane, taps):
        return ndimage.correlate(plane.astype(float), taps.astype(float), mode="wrap")

    impulse = np.zeros(shape)
    impulse[0, 0] = 1
    energy = sum(np.abs(np.fft.fft2(correlate(impulse, taps))) ** 2 for taps in meng13.KIRSCH)
    estimate, beta = initial_transmission, 1.0
    while beta < 256:
        rhs = 2 / beta * initial_transmission
        for taps in meng13.KIRSCH:
            weight = np.exp(-sum(correlate(plane, taps) ** 2 for plane in image))
            edges = correlate(estimate, taps)
            shrunk = np.sign(edges) * np.maximum(np.abs(edges) - weight / (8 * beta), 0)
            rhs = rhs + correlate(shrunk, taps[::-1, ::-1])
        estimate, beta = np.abs(np.fft.ifft2(np.fft.fft2(rhs) / (2 / beta + energy))), beta * 2 * 2**0.5
    np.testing.assert_allclose(meng13.regularise_transmission(initial_transmission, image), estimate, atol=1e-4)


def test_haze_line_table_approximates_nearest_direction(noise):
    offsets = noise(3, 5000) - 0.5
    angles = np.degrees(
        np.arccos((berman16.compute_line_directions() @ (offsets / np.linalg.norm(offsets, axis=0))).clip(-1, 1))
    )
    excess = angles[berman16.find_nearest_line(offsets), np.arange(5000)] - angles.min(axis=0)
    assert np.mean(excess == 0) > 0.9 and excess.max() < 1.5


def test_the_network_matches_scipys_correlation(noise):
    weights, image = load_weights("ren16"), noise(3, 16, 20) - 0.5

    def apply_convolution(name, planes):
        taps = weights[f"{name}.weight"]
        sums = [
            sum(ndimage.correlate(p, t, mode="constant") for p, t in zip(planes, tensor, strict=True))
            for tensor in taps
        ]
        return np.array(sums) + weights[f"{name}.bias"][:, None, None]

    def apply_blocks(planes, *names):
        for name in names:
            pooled = apply_convolution(name, planes).clip(0, None).reshape(-1, 8, 2, 10, 2).max(axis=(2, 4))
            planes = np.kron(pooled, np.ones((2, 2)))
        return planes

    coarse = 1 / (1 + np.exp(-apply_convolution("coarse_head", apply_blocks(image, "coarse1", "coarse2", "coarse3"))))
    fine = apply_convolution(
        "fine_head", apply_blocks(np.concatenate([apply_blocks(image, "fine1"), coarse]), "fine2", "fine3")
    )
    np.testing.assert_allclose(ren16.predict_transmission(weights, image), 1 / (1 + np.exp(-fine[0])), atol=1e-5)
    assert sum(tensor.size for tensor in weights.values()) == 8014


def test_forest_prediction_is_mean_of_leaf_values():
    forest = {
        "roots": np.array([0, 5], np.int32),
        "feature": np.array([0, 1, 0, 0, 0, 0], np.uint16),
        "value": np.array([0.5, 0.5, 1, 2, 4, 10], np.float32),
        "right": np.array([4, 2, 0, 0, 0, 0], np.uint16),
    }
    samples = np.array([[0.5, 0], [0, 1], [1, 0]], np.float32)
    assert tang14.predict_transmission(forest, samples).tolist() == [5.5, 6, 7]


def test_the_contrast_feature_is_the_papers_sum(noise):
    image = noise(3, 9, 9)
    expected = np.sqrt(((image[:, 2:7, 2:7] - image[:, 4:5, 4:5]) ** 2).sum() / 75)
    assert tang14.compute_feature_maps(image)[4, 4, 4] == pytest.approx(expected, abs=1e-5)
