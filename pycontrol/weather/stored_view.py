"""The stored form of a capture. All weather is computed from it, so weather added later gives the same bytes."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from dataset_spec.srgb import LINEAR_FROM_CODE, decode, srgb_from_linear
from pycontrol.jit.devices import Device
from pycontrol.scene.capture import Capture, EdgeLayer
from pycontrol.scene.lights import LIGHT_DTYPE
from pycontrol.weather.quantization import encode_radiance

_MAX_FLOAT16 = float(np.finfo(np.float16).max)
_NO_LIGHTS = np.empty(0, LIGHT_DTYPE)


class Highlights(NamedTuple):
    """The pixels brighter than white."""

    pixels: np.ndarray  # int32 (K,): row * width + column, ascending
    radiance: np.ndarray  # float32 (K, 3)


@dataclass(frozen=True, eq=False)
class StoredView:
    """A clear view as a dataset stores it. Without `layers` it is any photograph with its depth."""

    rgb: np.ndarray  # uint8 (H, W, 3), plain sRGB; a photograph may be uint16
    depth: np.ndarray  # float32 (H, W)
    intrinsics: np.ndarray  # (3, 3)
    layers: Mapping[str, np.ndarray] = field(default_factory=dict)  # highlights, edges and lights, packed
    gpu: Device | None = None  # where uniform fog is computed; the result does not depend on it

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"gpu": None}

    @classmethod
    def from_capture(cls, capture: Capture, intrinsics: np.ndarray, lights: np.ndarray = _NO_LIGHTS) -> "StoredView":
        rgb, clipped_mask = encode_radiance(capture.radiance, capture.gpu)
        radiance = capture.radiance.reshape(-1, 3)
        layers = _pack_highlights(clipped_mask, radiance.compress(clipped_mask, axis=0))
        layers |= _pack_edges(capture.edges, radiance.take(capture.edges.pixels, axis=0), len(radiance))
        return cls(rgb, capture.depth, intrinsics, layers | ({"lights": lights} if len(lights) else {}), capture.gpu)

    def with_edges(self, edges: EdgeLayer) -> "StoredView":
        """A copy of a photograph's view, with `edges` as its estimated two-surface pixels."""
        pixel_radiance = _decode_to_linear(self.rgb.reshape(-1, 3).take(edges.pixels, axis=0))
        no_highlights = _pack_highlights(np.zeros(self.depth.size, bool), pixel_radiance[:0])
        return replace(self, layers=no_highlights | _pack_edges(edges, pixel_radiance, self.depth.size))

    @property
    def lights(self) -> np.ndarray:
        """`LIGHT_DTYPE` rows: the active lights, in world space."""
        return self.layers.get("lights", _NO_LIGHTS)

    def decode_radiance(self) -> np.ndarray:
        """float32 (H, W, 3): the linear light, highlights included."""
        if self.rgb.dtype == np.uint16:
            return _decode_to_linear(self.rgb)
        radiance = cv2.LUT(self.rgb, LINEAR_FROM_CODE)
        radiance.reshape(-1, 3)[self.highlights.pixels] = self.highlights.radiance
        return radiance

    @cached_property
    def highlights(self) -> Highlights:
        if not self.layers:
            return Highlights(np.empty(0, np.int32), np.empty((0, 3), np.float32))
        return Highlights(self._get_mask_pixels("highlight_mask"), self.layers["highlight_radiance"].astype(np.float32))

    @cached_property
    def edge_radiance(self) -> np.ndarray:
        """float32 (K, 3): the whole radiance of each pixel in `edges`."""
        if not self.layers:
            return np.empty((0, 3), np.float32)
        pixels = self._get_mask_pixels("edge_mask")
        radiance = _decode_to_linear(self.rgb.reshape(-1, 3).take(pixels, axis=0))
        highlight_edge_pixels = _find_set_bits(self.layers["edge_mask"] & self.layers["highlight_mask"])
        radiance[pixels.searchsorted(highlight_edge_pixels)] = self.highlights.radiance[
            self.highlights.pixels.searchsorted(highlight_edge_pixels)
        ]
        return radiance

    @cached_property
    def edges(self) -> EdgeLayer:
        if not self.layers:
            empty = np.empty(0, np.float32)
            return EdgeLayer(np.empty(0, np.int32), empty, empty, empty, self.edge_radiance)
        return EdgeLayer(
            self._get_mask_pixels("edge_mask"),
            self.layers["edge_coverage"] / np.float32(255),
            self.layers["edge_near_depth"].astype(np.float32),
            self.layers["edge_far_depth"].astype(np.float32),
            LINEAR_FROM_CODE.take(self.layers["edge_near_share"]) * self.edge_radiance,
        )

    def _get_mask_pixels(self, mask: str) -> np.ndarray:
        return _find_set_bits(self.layers[mask])


def _decode_to_linear(codes: np.ndarray) -> np.ndarray:
    return LINEAR_FROM_CODE.take(codes) if codes.dtype == np.uint8 else decode(codes / np.float32(65535))


def _find_set_bits(packed: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(packed).view(bool)).astype(np.int32)


def _pack_highlights(mask: np.ndarray, radiance: np.ndarray) -> dict[str, np.ndarray]:
    radiance_f16 = np.minimum(radiance, _MAX_FLOAT16).astype(np.float16)
    return {"highlight_mask": np.packbits(mask), "highlight_radiance": radiance_f16}


def _pack_edges(edges: EdgeLayer, pixel_radiance: np.ndarray, pixel_count: int) -> dict[str, np.ndarray]:
    """Eight bytes a pixel. Half floats move transmission by 0.0002 at most."""
    mask = np.zeros(pixel_count, bool)
    mask[edges.pixels] = True
    # As a fraction of the pixel's radiance, the near surface's radiance fits in a byte at any brightness.
    near_fraction = edges.near_radiance / np.maximum(pixel_radiance, np.float32(1e-12))
    far_depth = np.where(np.isinf(edges.far_depth), edges.far_depth, np.minimum(edges.far_depth, _MAX_FLOAT16))
    return {
        "edge_mask": np.packbits(mask),
        "edge_coverage": np.rint(edges.near_coverage * 255).astype(np.uint8),
        "edge_near_depth": np.minimum(edges.near_depth, _MAX_FLOAT16).astype(np.float16),
        "edge_far_depth": far_depth.astype(np.float16),
        "edge_near_share": srgb_from_linear(near_fraction),
    }
