"""The lights that are on in one frame, in the layout that the engines and the weather models share."""

import numpy as np

from pycontrol.scene.model import FrameState, Scene

# `intensity` is exposed, so that intensity / distance² is irradiance on the image's scale. At an angle from the axis it
# is scaled by the square of clip((cos(angle) - outer_cosine) / (inner_cosine - outer_cosine), 0, 1).
LIGHT_DTYPE = np.dtype(
    [
        ("position", np.float32, (3,)),
        ("inner_cosine", np.float32),
        ("direction", np.float32, (3,)),
        ("outer_cosine", np.float32),
        ("intensity", np.float32, (3,)),
        ("slot", np.int32),
    ]
)


class SceneLights:
    """Every light of a scene."""

    def __init__(self, scene: Scene) -> None:
        instances = scene.instances if scene.daylight.dark else ()
        slot_lights = [(slot, light) for slot, instance in enumerate(instances) for light in instance.mesh.lights]
        self._lamp_masks = np.array([light.lamp for _, light in slot_lights], np.uint8)
        self._local_lights = np.array(
            [
                (
                    light.position,
                    max(np.cos(light.inner_angle), np.cos(light.outer_angle) + 1e-4),
                    light.direction,
                    np.cos(light.outer_angle),
                    np.multiply(light.intensity_cd, scene.daylight.exposure),
                    slot,
                )
                for slot, light in slot_lights
            ],
            LIGHT_DTYPE,
        )

    def get_active_lights(self, state: FrameState) -> np.ndarray:
        """The lights that are on in `state`, as `LIGHT_DTYPE` rows in world coordinates. Empty by day."""
        lights = self._local_lights[state.lamps[self._local_lights["slot"]] & self._lamp_masks != 0]
        transforms = state.world_from_mesh[lights["slot"]]
        lights["position"] = np.einsum("nij,nj->ni", transforms[:, :3, :3], lights["position"]) + transforms[:, :3, 3]
        directions = np.einsum("nij,nj->ni", transforms[:, :3, :3], lights["direction"])
        lights["direction"] = directions / np.linalg.norm(directions, axis=1, keepdims=True)
        return lights
