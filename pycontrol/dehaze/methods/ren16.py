"""A coarse-scale network predicts the whole transmission map, and a fine-scale network refines it."""

import numpy as np

from pycontrol.dehaze.colour import compute_luma
from pycontrol.dehaze.filters import apply_guided_filter, downscale_image
from pycontrol.dehaze.model import (
    DehazeResult,
    estimate_median_airlight,
    estimate_patch_airlight,
    normalise_by_airlight,
    recover_radiance,
)
from pycontrol.dehaze.weights import load_weights
from pycontrol.jit import kernel

SHORT_SIDE = 180  # of the training frames


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    weights, downscaled = load_weights("ren16"), downscale_image(image, SHORT_SIDE)
    if airlight is None:
        # The initial estimate may be a sunlit wall, which would tint the sky, so refine it by the predicted depth.
        airlight = estimate_median_airlight(
            downscaled, -predict_transmission(weights, normalise_input(downscaled, estimate_patch_airlight(downscaled)))
        )
    initial_transmission = predict_transmission(weights, normalise_input(downscaled, airlight))
    radius = max(2, min(image.shape[1:]) // 36)
    return recover_radiance(
        image,
        airlight,
        apply_guided_filter(compute_luma(image), initial_transmission, radius, epsilon=1e-3).clip(0.1, 1),
    )


def normalise_input(image: np.ndarray, airlight: np.ndarray) -> np.ndarray:
    """I/A, centred and scaled so that training converges quickly."""
    return 4 * (normalise_by_airlight(image, airlight).clip(0, 1.5) - 0.7)


def predict_transmission(weights: dict[str, np.ndarray], image: np.ndarray) -> np.ndarray:
    def apply_convolution(name: str, planes: np.ndarray) -> np.ndarray:
        taps = weights[f"{name}.weight"]
        margin = taps.shape[-1] // 2
        out = np.empty((len(taps), *planes.shape[1:]), np.float32)
        out[:] = weights[f"{name}.bias"][:, None, None]
        _add_convolution(np.pad(planes, ((0, 0), (margin, margin), (margin, margin))), taps, out)
        return out

    def apply_block(name: str, planes: np.ndarray) -> np.ndarray:
        out = apply_convolution(name, planes)
        rows = np.maximum(out[:, ::2], out[:, 1::2])
        return np.maximum(rows[..., ::2], rows[..., 1::2]).clip(0, None).repeat(2, axis=2).repeat(2, axis=1)

    def apply_head(name: str, planes: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(apply_convolution(name, planes) / 2)  # the sigmoid, without overflow

    height, width = image.shape[1:]
    padded = np.pad(image, ((0, 0), (0, height % 2), (0, width % 2)), mode="edge")
    coarse = apply_head("coarse_head", apply_block("coarse3", apply_block("coarse2", apply_block("coarse1", padded))))
    fine_input = np.concatenate([apply_block("fine1", padded), coarse])
    return apply_head("fine_head", apply_block("fine3", apply_block("fine2", fine_input)))[0, :height, :width]


@kernel
def _add_convolution(padded: np.ndarray, taps: np.ndarray, out: np.ndarray) -> None:
    output_count, input_count, kernel_size, _ = taps.shape
    for y in range(out.shape[1]):
        for output in range(output_count):
            output_row = out[output, y]
            for channel in range(input_count):
                for dy in range(kernel_size):
                    for dx in range(kernel_size):
                        tap, row = taps[output, channel, dy, dx], padded[channel, y + dy, dx:]
                        for x in range(len(output_row)):
                            output_row[x] += tap * row[x]
