"""The sRGB transfer function (IEC 61966-2-1), between linear light and 8-bit codes."""

import numpy as np


def decode(encoded: np.ndarray) -> np.ndarray:
    """Linear light from encoded values in 0..1."""
    return np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)


def encode(linear: np.ndarray) -> np.ndarray:
    """Encoded values from linear light in 0..1."""
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


LINEAR_FROM_CODE = decode(np.arange(256) / 255).astype(np.float32)
# Sixteen bits of linear light resolve a twentieth of the darkest code.
CODE_FROM_LINEAR = np.rint(255 * encode(np.arange(65536) / 65535)).astype(np.uint8)


def linear_from_srgb(codes: np.ndarray) -> np.ndarray:
    return LINEAR_FROM_CODE[codes]


def srgb_from_linear(linear: np.ndarray) -> np.ndarray:
    """Codes from linear light, clipped to white."""
    return CODE_FROM_LINEAR[(np.clip(linear, 0, 1) * np.float32(65535) + np.float32(0.5)).astype(np.uint16)]
