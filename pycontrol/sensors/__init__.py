"""The camera model: the path from linear radiance to the pixels of a file. It displaces no ground truth."""

from dataclasses import dataclass

import cv2
import numpy as np

from dataset_spec.effects import EffectsSpec
from pycontrol.sensors import lens
from pycontrol.sensors.basic_effects import apply_basic_effects
from pycontrol.sensors.glass import compute_glass_layers
from pycontrol.sensors.image_sensor import read_sensor
from pycontrol.sensors.metering import compute_exposure_gain, compute_white_balance
from pycontrol.sensors.parameters import REFERENCE_SIZE_PX, CameraParameters, sample_parameters
from pycontrol.sensors.processing import process_signal

__all__ = ["CameraModel"]

# The longer side of the image on which metering and all defocused effects are computed.
_THUMBNAIL_SIZE_PX = 80
_GLASS_STREAM, _WHITE_BALANCE_STREAM = 0x61A56, 0xBA1A


@dataclass(frozen=True, eq=False)
class CameraModel:
    """The camera of one view. It has the same parameters and noise pattern in every weather, and meters each image."""

    effects: EffectsSpec
    intrinsics: np.ndarray
    camera_seed: tuple[int, ...] = (0,)  # selects the parameters
    noise_seed: tuple[int, ...] = (0,)
    time_s: float = 0.0
    daylight_fraction: float = 1.0  # 1 by day, falling through dusk to 0 at night
    is_right: bool = False  # the cameras of a stereo pair share their parameters, but not their part of the glass

    def develop_image(self, radiance: np.ndarray) -> np.ndarray:
        """uint8 sRGB from float32 (H, W, 3) linear radiance, which is not modified."""
        if not self.effects.uses_camera_model:
            return apply_basic_effects(radiance, self.intrinsics, self.effects, self.noise_seed)
        parameters = sample_parameters(self.effects, self.camera_seed, self.time_s)
        pixel_scale = max(radiance.shape[:2]) / REFERENCE_SIZE_PX
        exposure = lens.apply_bloom(self._compute_exposure(radiance, parameters), parameters.bloom)
        exposure = lens.apply_chromatic_aberration(
            exposure, self.intrinsics[:2, 2], parameters.chromatic_aberration * pixel_scale
        )
        exposure = lens.apply_blur(exposure, parameters.blur * pixel_scale)
        noise = parameters.noise * parameters.low_light_noise_gain ** (1 - self.daylight_fraction)
        signal = read_sensor(exposure, parameters, noise, np.random.default_rng(self.noise_seed))
        return process_signal(signal, parameters, pixel_scale)

    def _compute_exposure(self, radiance: np.ndarray, parameters: CameraParameters) -> np.ndarray:
        """Apply all that varies slowly across the image, as one gain and one offset computed on a thumbnail."""
        size = np.array(radiance.shape[1::-1])
        thumbnail_size = np.maximum(np.rint(size * _THUMBNAIL_SIZE_PX / size.max()), 1).astype(int)
        thumbnail = cv2.resize(radiance, thumbnail_size.tolist(), interpolation=cv2.INTER_AREA)
        intrinsics = self.intrinsics.astype(float)
        intrinsics[:2] *= (thumbnail_size / size)[:, None]
        intrinsics[:2, 2] += (thumbnail_size / size - 1) / 2

        glass_rng = np.random.default_rng([_GLASS_STREAM, self.is_right, *self.camera_seed])
        transmittance, stray_light = compute_glass_layers(thumbnail, parameters.windscreen, glass_rng)
        stray_light += lens.compute_flare(thumbnail, intrinsics[:2, 2], parameters.flare)
        height, width = thumbnail.shape[:2]
        column_terms, row_terms = lens.compute_vignette_terms(intrinsics, width, height, parameters.vignette)
        falloff = (column_terms + row_terms[:, None])[..., None] ** -2
        metered = (thumbnail * transmittance + stray_light) * falloff
        # White balance precedes saturation, as a processor clips all channels at one level to keep highlights white.
        white_balance_rng = np.random.default_rng([_WHITE_BALANCE_STREAM, *self.camera_seed])
        gain = falloff * compute_white_balance(metered, parameters, white_balance_rng)
        gain *= compute_exposure_gain(metered, parameters, self.daylight_fraction)

        exposure = cv2.resize(gain * transmittance, size.tolist())
        exposure *= radiance
        exposure += cv2.resize(gain * stray_light, size.tolist())
        return exposure
