"""Compose weather and the camera model, for a rendered view and for a stored one alike."""

import numpy as np

from dataset_spec.medium import ParticipatingMedium, ViewContext
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.sensors import CameraModel
from pycontrol.sensors.metering import LUMINANCE_WEIGHTS
from pycontrol.weather import StoredView, apply_weather

# A frame's record has no absolute illuminance. Its default airlight falls through dusk between these luminances.
_NIGHT_AIRLIGHT, _DAY_AIRLIGHT = 0.04, 0.6


def create_camera_model(
    recipe: Recipe, sequence: SequenceSpec, index: int, intrinsics: np.ndarray, view_context: ViewContext
) -> CameraModel | None:
    """None if effects are off. A video has one camera throughout, and each independent still has its own."""
    effects = recipe.get_effects(sequence)
    if not effects.enabled:
        return None
    seed, is_right = view_context.seed, bool(view_context.baseline_m)
    airlight_luminance = max(float(view_context.airlight @ LUMINANCE_WEIGHTS), _NIGHT_AIRLIGHT)
    daylight_fraction = np.log(airlight_luminance / _NIGHT_AIRLIGHT) / np.log(_DAY_AIRLIGHT / _NIGHT_AIRLIGHT)
    return CameraModel(
        effects,
        intrinsics,
        camera_seed=(seed, index) if sequence.trajectory.kind == "stills" else (seed,),
        noise_seed=(seed, index, int(is_right)),
        time_s=sequence.get_time_s(index),
        daylight_fraction=min(float(daylight_fraction), 1.0),
        is_right=is_right,
    )


def develop_clear_image(view: StoredView, camera_model: CameraModel | None) -> np.ndarray:
    return view.rgb if camera_model is None else camera_model.develop_image(view.decode_radiance())


def develop_weather_arrays(
    view: StoredView, medium: ParticipatingMedium, camera_model: CameraModel | None
) -> dict[str, np.ndarray]:
    """An array for each of `layout.list_weather_kinds`."""
    return apply_weather(view, medium, None if camera_model is None else camera_model.develop_image)
