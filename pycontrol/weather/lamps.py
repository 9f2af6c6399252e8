"""A view's lights in camera space, with their extinction and occlusion."""

from collections.abc import Callable
from typing import Any

import numpy as np

from dataset_spec.medium import ParticipatingMedium
from dataset_spec.optics import Rays
from pycontrol.jit import inline, kernel
from pycontrol.scene.lights import LIGHT_DTYPE
from pycontrol.weather.stored_view import StoredView

# Frames keep the lights within this range. They fade out before it, so that none pops in.
MAX_LIGHT_RANGE_M = 400.0
_FADE_M = 100.0
# A lamp's occlusion is the fraction of nearer depth samples within this radius, so a thin pole does not occlude it.
_OCCLUSION_RADIUS_M, _OCCLUSION_MARGIN_M, _OCCLUSION_SAMPLES = 0.8, 1.0, 7
_PARTICLE_RANGE_M, _MIN_IRRADIANCE = 20.0, 2e-3
_FORWARD_LOBE, _BACK_LOBE = 0.6, -0.4
_BLOCK_SIZE = 256

LAMP = np.dtype(
    [
        *((name, LIGHT_DTYPE[name]) for name in ("position", "direction", "intensity", "outer_cosine")),
        ("cone_scale", np.float32),
        ("extinction", np.float32),  # the mean between the camera and the lamp
        ("unshaded_from_m", np.float32),  # the ray is shadowed by the lamp's occluder up to this distance
    ]
)


def select_lights_in_range(lights: np.ndarray, world_from_camera: np.ndarray) -> np.ndarray:
    return lights[np.linalg.norm(lights["position"] - world_from_camera[:3, 3], axis=1) < MAX_LIGHT_RANGE_M]


class Lamps:
    """`rows` has each light at most twice: its visible fraction and its occluded fraction."""

    def __init__(
        self, view: StoredView, medium: ParticipatingMedium, transmission: Callable[[Rays], np.ndarray]
    ) -> None:
        lights, pose = view.lights, medium.view_context.world_from_camera
        rows = np.zeros(len(lights), LAMP)
        rows["position"] = position = (lights["position"] - pose[:3, 3]) @ pose[:3, :3]
        rows["direction"] = lights["direction"] @ pose[:3, :3]
        rows["outer_cosine"] = lights["outer_cosine"]
        rows["cone_scale"] = 1 / (lights["inner_cosine"] - lights["outer_cosine"])
        distance = np.linalg.norm(position, axis=1)
        rows["intensity"] = lights["intensity"] * np.clip((MAX_LIGHT_RANGE_M - distance) / _FADE_M, 0, 1)[:, None]

        x, y, z = position.T
        z = np.maximum(z, 0.1)
        rays = Rays(*np.array([x / z, y / z, z], np.float32)[:, None])
        lamp_transmission = np.atleast_3d(transmission(rays))[0]
        rows["extinction"] = -np.log(np.maximum(lamp_transmission[:, lamp_transmission.shape[1] // 2], 1e-30)) / (
            z * rays.length_per_depth[0]
        )

        occluded_fraction, occluder_depth = _estimate_occlusion(view, rays)
        occluded_rows = rows.copy()
        occluded_rows["intensity"] *= occluded_fraction[:, None]
        occluded_rows["unshaded_from_m"] = occluder_depth * rays.length_per_depth[0]
        rows["intensity"] -= occluded_rows["intensity"]
        all_rows = np.concatenate([rows, occluded_rows])
        self.rows = all_rows[all_rows["intensity"].max(axis=1) > 0]

    def compute_particle_radiance(self, points: np.ndarray, backscatter_fraction: float) -> np.ndarray:
        """(N, 3): the radiance of drops or flakes at points (N, 3) in the camera's axes."""
        # The particles are within metres of the camera, so a lamp's light there is near its light at the camera.
        level = self.rows["intensity"].max(axis=1) / (1 + (self.rows["position"] ** 2).sum(axis=1))
        level *= self.rows["unshaded_from_m"] < _PARTICLE_RANGE_M
        nearby_lamps = self.rows[level > _MIN_IRRADIANCE]
        nearby_lamps["intensity"] *= np.minimum(level[level > _MIN_IRRADIANCE] / _MIN_IRRADIANCE - 1, 1)[:, None]
        nearby_lamps["intensity"] *= np.exp(
            -nearby_lamps["extinction"] * np.linalg.norm(nearby_lamps["position"], axis=1)
        )[:, None]
        light = np.zeros((len(points), 3), np.float32)
        if len(nearby_lamps):
            _light_particles(
                nearby_lamps, points, np.float32(backscatter_fraction), np.zeros(7 * _BLOCK_SIZE, np.float32), light
            )
        return light


def _estimate_occlusion(view: StoredView, rays: Rays) -> tuple[np.ndarray, np.ndarray]:
    """Each lamp's occluded fraction and its occluders' mean depth. Samples are clamped to the image border."""
    (fx, _, cx), (_, fy, cy) = view.intrinsics[:2]
    slope_x, slope_y, depth = (component[0, :, None, None] for component in rays)
    offsets = np.linspace(-1, 1, _OCCLUSION_SAMPLES) * _OCCLUSION_RADIUS_M / np.maximum(depth, 10)
    columns = np.rint((slope_x + offsets) * fx + cx).clip(0, view.depth.shape[1] - 1).astype(int)
    rows = np.rint((slope_y + offsets.swapaxes(1, 2)) * fy + cy).clip(0, view.depth.shape[0] - 1).astype(int)
    sampled_depth = np.minimum(view.depth[rows, columns], depth)
    occlusion = np.clip((depth - sampled_depth) / _OCCLUSION_MARGIN_M - 1, 0, 1)
    count = occlusion.sum(axis=(1, 2))
    # The road below a headlamp is nearer too, so the first third of the occluded samples is ignored.
    occluded_fraction = np.clip(1.5 * count / _OCCLUSION_SAMPLES**2 - 0.5, 0, 1)
    return occluded_fraction, (occlusion * sampled_depth).sum(axis=(1, 2)) / np.maximum(count, 1e-6)


@inline
def compute_spot_falloff(cosine_to_axis: Any, outer_cosine: Any, cone_scale: Any) -> Any:
    level = min(max((cosine_to_axis - outer_cosine) * cone_scale, np.float32(0)), np.float32(1))
    return level * level


@inline
def evaluate_phase_function(cosine: Any, asymmetry: Any) -> Any:
    """The Henyey-Greenstein phase function, per steradian."""
    one = np.float32(1)
    base = one + asymmetry * (asymmetry - cosine - cosine)
    return (one - asymmetry * asymmetry) * np.float32(0.25 / np.pi) / (base * np.sqrt(base))


@kernel
def _light_particles(
    lamps: np.ndarray, points: np.ndarray, backscatter_fraction: np.float32, scratch: np.ndarray, light: np.ndarray
) -> None:
    """`scratch` has a block's x, y, z, distance, red, green and blue at fixed offsets, so that the loop vectorises."""
    for block_start in range(0, len(points), _BLOCK_SIZE):
        count = min(_BLOCK_SIZE, len(points) - block_start)
        for i in range(count):
            x, y, z = points[block_start + i]
            for column, value in enumerate((x, y, z, np.sqrt(x * x + y * y + z * z))):
                scratch[column * _BLOCK_SIZE + i] = value
        for i in range(4 * _BLOCK_SIZE, 7 * _BLOCK_SIZE):
            scratch[i] = 0
        for lamp in lamps:
            (px, py, pz), (ax, ay, az), (red, green, blue) = lamp.position, lamp.direction, lamp.intensity
            outer, scale, shadow_end_m = lamp.outer_cosine, lamp.cone_scale, lamp.unshaded_from_m
            for i in range(_BLOCK_SIZE):
                x, y, z, distance = (
                    scratch[i],
                    scratch[_BLOCK_SIZE + i],
                    scratch[2 * _BLOCK_SIZE + i],
                    scratch[3 * _BLOCK_SIZE + i],
                )
                dx, dy, dz = x - px, y - py, z - pz
                # The constant is the squared size of the lamp.
                inverse = np.float32(1) / np.sqrt(dx * dx + dy * dy + dz * dz + np.float32(0.04))
                cosine = -(dx * x + dy * y + dz * z) * inverse / distance
                phase_value = evaluate_phase_function(cosine, np.float32(_FORWARD_LOBE))
                phase_value += backscatter_fraction * (
                    evaluate_phase_function(cosine, np.float32(_BACK_LOBE)) - phase_value
                )
                level = (
                    compute_spot_falloff((dx * ax + dy * ay + dz * az) * inverse, outer, scale)
                    * phase_value
                    * inverse
                    * inverse
                )
                level = level if distance > shadow_end_m else np.float32(0)
                scratch[4 * _BLOCK_SIZE + i] += level * red
                scratch[5 * _BLOCK_SIZE + i] += level * green
                scratch[6 * _BLOCK_SIZE + i] += level * blue
        for i in range(count):
            for channel in range(3):
                light[block_start + i, channel] = scratch[(4 + channel) * _BLOCK_SIZE + i]
