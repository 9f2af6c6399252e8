"""Colour measures of (3, ...) float32 images."""

import numpy as np

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)
_D65 = np.array([0.95047, 1.0, 1.08883])
_XYZ_FROM_RGB = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_RELATIVE_XYZ_FROM_RGB = (_XYZ_FROM_RGB / _D65[:, None]).astype(np.float32)


def compute_luma(image: np.ndarray) -> np.ndarray:
    return np.einsum("c,c...->...", _LUMA, image)


def compute_value_and_saturation(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The V and S channels of HSV."""
    value = image.max(axis=0)
    return value, (value - image.min(axis=0)) / np.maximum(value, 1e-6)


def convert_linear_to_lab(linear: np.ndarray) -> np.ndarray:
    """CIE L*a*b* under D65, from linear sRGB. OpenCV's conversion uses tables, too coarse for scoring."""
    xyz = np.einsum("xc,c...->x...", _RELATIVE_XYZ_FROM_RGB, linear)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return np.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)])
