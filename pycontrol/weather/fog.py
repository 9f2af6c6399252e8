"""Uniform fog in one pass over integer sRGB: I = J t + A (1 - t), with t = exp(-extinction * ray length)."""

from functools import cache

import numpy as np

from dataset_spec import srgb
from dataset_spec.optics import compute_extinction, compute_ray_slopes
from pycontrol.scene.capture import EdgeLayer
from pycontrol.weather.fog_kernels import create_fog_kernels
from pycontrol.weather.stored_view import StoredView
from pycontrol.weather.transfers import Transfers


@cache
def _build_luts(dtype: np.dtype, encoded: bool) -> tuple[np.ndarray, np.ndarray]:
    """Lookup tables from integer codes to the values that are blended, and from 65,536 steps of those back to codes."""
    max_code, steps = np.iinfo(dtype).max, np.arange(65536) / 65535
    decode_lut = np.arange(max_code + 1) / max_code
    if not encoded:
        decode_lut, steps = srgb.decode(decode_lut), srgb.encode(steps)
    return decode_lut.astype(np.float32), np.rint(max_code * steps).astype(dtype)


def apply_uniform_fog(view: StoredView, visibility_m: float, airlight: np.ndarray, encoded: bool = False) -> np.ndarray:
    """sRGB of the view's type. `airlight` is linear, even when `encoded` asks for stored values to be mixed."""
    (height, width), dtype = view.depth.shape, view.rgb.dtype
    slope_x, slope_y = compute_ray_slopes(view.intrinsics, width, height)
    # The limits keep the squared optical depth in float32.
    squared_extinction = np.clip(compute_extinction(visibility_m), 1e-15, 1e15) ** 2
    column_terms = (squared_extinction * (1 + slope_x**2)).astype(np.float32)
    row_terms = (squared_extinction * slope_y**2).astype(np.float32)
    airlight = np.asarray(srgb.encode(np.asarray(airlight)) if encoded else airlight, np.float32)
    decode_lut, encode_lut = _build_luts(dtype, encoded)

    kernels, transfers = create_fog_kernels(dtype), Transfers(view.gpu)
    fog = np.zeros(1, kernels.parameters.dtype)
    fog["airlight"], fog["width"] = airlight, width
    transfers.send_inputs(fog, rgb=view.rgb, depth=np.asarray(view.depth, np.float32))
    transfers.send_inputs(
        fog, column_terms=column_terms, row_terms=row_terms, decode_lut=decode_lut, encode_lut=encode_lut
    )
    transfers.reserve_output(fog, "image", view.rgb.shape, dtype)
    transfers.stream.launch(kernels.blend_pixels, fog, range(height), width)

    def blend_edges(edges: EdgeLayer, radiance: np.ndarray) -> None:
        transfers.send_inputs(
            fog,
            edge_pixels=edges.pixels,
            edge_radiance=radiance,
            near_radiance=np.asarray(edges.near_radiance, np.float32),
        )
        transfers.send_inputs(fog, coverage=edges.near_coverage, near_depth=edges.near_depth, far_depth=edges.far_depth)
        transfers.stream.launch(kernels.blend_edges, fog, range(1), len(edges.pixels))

    if view.layers and not encoded:
        # A highlight is treated as an edge pixel with full coverage.
        pixels, radiance = view.highlights
        z = np.asarray(view.depth.take(pixels), np.float32)
        blend_edges(EdgeLayer(pixels, np.ones_like(z), z, z, radiance), radiance)
        blend_edges(view.edges, np.asarray(view.edge_radiance, np.float32))
    image, edges = transfers.receive_output("image"), view.edges
    if encoded:
        rows, columns = np.divmod(edges.pixels, width)
        extinction_per_depth = np.sqrt(column_terms[columns] + row_terms[rows])
        near, far = (np.exp(-extinction_per_depth * z)[:, None] for z in (edges.near_depth, edges.far_depth))
        image[rows, columns] = encode_linear(blend_encoded_edges(view, near, far, airlight), dtype)
    return image


def encode_linear(linear: np.ndarray, dtype: np.dtype) -> np.ndarray:
    return _build_luts(dtype, False)[1].take(
        (linear.clip(0, 1) * np.float32(65535) + np.float32(0.5)).astype(np.uint16)
    )


def blend_encoded_edges(view: StoredView, t_near: np.ndarray, t_far: np.ndarray, airlight: np.ndarray) -> np.ndarray:
    """Fog each surface's sRGB-encoded value, then average the two in linear space, as the antialiasing did."""
    edges = view.edges
    coverage = edges.near_coverage[:, None].clip(1e-3, 1 - 1e-3)
    total = np.zeros_like(edges.near_radiance)
    for surface_coverage, light, t in (
        (coverage, edges.near_radiance, t_near),
        (1 - coverage, view.edge_radiance - edges.near_radiance, t_far),
    ):
        value = srgb.encode((light / surface_coverage).clip(0, 1))
        total += surface_coverage * srgb.decode(airlight + t * (value - airlight))
    return total
