"""The lowest transmission that keeps J inside a colour cube, regularised by a weighted L1 norm of its edges."""

import numpy as np
from scipy import fft

from pycontrol.dehaze.filters import apply_max_filter, apply_min_filter
from pycontrol.dehaze.model import DehazeResult, estimate_patch_airlight, recover_radiance
from pycontrol.jit import kernel

_MIN_RADIANCE, _MAX_RADIANCE = 30 / 255, 300 / 255
_FIDELITY = 2.0
_TRANSMISSION_EXPONENT = 0.85
_PENALTIES = [8 ** (step / 2) for step in range(6)]


def _build_kirsch_filters() -> np.ndarray:
    ring = ([0, 0, 0, 1, 2, 2, 2, 1], [0, 1, 2, 2, 2, 1, 0, 0])
    filters = np.zeros((8, 3, 3), np.float32)
    for rotation, taps in enumerate(filters):
        taps[ring] = np.roll([5, 5, 5, -3, -3, -3, -3, -3], rotation) / 120**0.5
    return filters


KIRSCH = _build_kirsch_filters()


def remove_haze(image: np.ndarray, airlight: np.ndarray | None) -> DehazeResult:
    if airlight is None:
        airlight = estimate_patch_airlight(image)
    bound = np.zeros_like(image[0])
    for plane, level in zip(image, airlight, strict=True):
        np.maximum(bound, (level - plane) / max(level - _MIN_RADIANCE, 1e-3), out=bound)
        np.maximum(bound, (plane - level) / (_MAX_RADIANCE - level), out=bound)
    closed = apply_min_filter(apply_max_filter(np.minimum(bound, 1), 3), 3)
    return recover_radiance(
        image, airlight, regularise_transmission(closed, image).clip(1e-4, 1) ** _TRANSMISSION_EXPONENT
    )


def regularise_transmission(initial_transmission: np.ndarray, image: np.ndarray) -> np.ndarray:
    """Half-quadratic splitting. Borders wrap round, so that the FFT solves each quadratic step."""
    weights, row_buffer = (
        np.zeros((len(KIRSCH), *initial_transmission.shape), np.float32),
        np.empty(initial_transmission.shape[1], np.float32),
    )
    for plane in image:
        _subtract_squared_responses(np.pad(plane, 1, mode="wrap"), KIRSCH, row_buffer, weights)
    np.exp(weights, out=weights)
    energy, estimate = _compute_filter_energy(*initial_transmission.shape), initial_transmission
    for penalty in _PENALTIES:
        ratio = _FIDELITY / penalty
        rhs = np.pad(ratio * initial_transmission, 1)
        _add_shrunk_edges(
            np.pad(estimate, 1, mode="wrap"), KIRSCH, weights, np.float32(1 / (8 * penalty)), row_buffer, rhs
        )
        for rhs_view in (rhs, rhs.T):
            rhs_view[1] += rhs_view[-1]
            rhs_view[-2] += rhs_view[0]
        spectrum = fft.rfft2(rhs[1:-1, 1:-1])
        spectrum *= 1 / (ratio + energy)
        estimate = np.abs(fft.irfft2(spectrum, initial_transmission.shape, overwrite_x=True))
    return estimate


def _compute_filter_energy(height: int, width: int) -> np.ndarray:
    """The filters' summed power spectrum: the transform of their 5x5 autocorrelation, which is even along both axes."""
    autocorrelation = fft.fftshift(fft.ifft2(np.square(np.abs(fft.fft2(KIRSCH, (5, 5)))).sum(axis=0)).real)
    row_basis, column_basis = (
        np.cos(2 * np.pi * np.outer(f, range(-2, 3))) for f in (fft.fftfreq(height), fft.rfftfreq(width))
    )
    return (row_basis @ (autocorrelation.astype(float) - autocorrelation.mean(dtype=float)) @ column_basis.T).astype(
        np.float32
    )


@kernel
def _correlate_row(padded: np.ndarray, y: int, taps: np.ndarray, row_buffer: np.ndarray) -> None:
    row_buffer[:] = 0
    for dy in range(3):
        row, left, middle, right = padded[y + dy], taps[dy, 0], taps[dy, 1], taps[dy, 2]
        for x in range(len(row_buffer)):
            row_buffer[x] += left * row[x] + middle * row[x + 1] + right * row[x + 2]


@kernel
def _subtract_squared_responses(
    padded: np.ndarray, filters: np.ndarray, row_buffer: np.ndarray, out: np.ndarray
) -> None:
    for y in range(out.shape[1]):
        for index in range(len(filters)):
            _correlate_row(padded, y, filters[index], row_buffer)
            for x in range(len(row_buffer)):
                out[index, y, x] -= row_buffer[x] * row_buffer[x]


@kernel
def _add_shrunk_edges(
    padded: np.ndarray,
    filters: np.ndarray,
    weights: np.ndarray,
    scale: np.float32,
    row_buffer: np.ndarray,
    out: np.ndarray,
) -> None:
    """Filter, shrink towards zero and apply the filter's transpose, a row at a time while it is in the cache."""
    for y in range(weights.shape[1]):
        for index in range(len(filters)):
            _correlate_row(padded, y, filters[index], row_buffer)
            for x in range(len(row_buffer)):
                limit = scale * weights[index, y, x]
                row_buffer[x] -= max(min(row_buffer[x], limit), -limit)
            for dy in range(3):
                for dx in range(3):
                    tap, row = filters[index, dy, dx], out[y + dy, dx:]
                    for x in range(len(row_buffer)):
                        row[x] += tap * row_buffer[x]
