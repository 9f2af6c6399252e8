"""A static scene that exists only in a Unity player, with a scripted camera path."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.scene.model import Camera, FrameState, Instance, Material, Mesh, Scene
from pycontrol.world.daylight import compute_daylight
from pycontrol.world.trajectories.mounting import apply_mount
from pycontrol.world.trajectories.poses import CameraPath
from pycontrol.world.trajectories.recorded import load_recorded_path
from pycontrol.world.trajectories.scripted import create_keyframe_path, create_orbit_path

SLOT_COUNT = 8192  # scenery, then each object
# These need geometry or lanes, which the controller does not have of such a scene.
_UNSUPPORTED_OUTPUTS = ("objects", "drivable", "normals")


@dataclass(frozen=True, eq=False)
class UnityScene(Scene):
    """The player reports an object's id as the slot and its label as the triangle. The instances map them back."""

    name: str = ""


class UnityWorld:
    def __init__(self, recipe: Recipe, sequence: SequenceSpec) -> None:
        message_prefix = f"sequence '{sequence.name}' is a Unity scene, which"
        if unsupported := [output for output in _UNSUPPORTED_OUTPUTS if output in recipe.outputs]:
            raise FogtownError(
                f"outputs: {message_prefix} cannot give {' or '.join(unsupported)}; remove that from outputs"
            )
        if sequence.actors:
            raise FogtownError(f"{message_prefix} takes no actors; add them to the scene in the Editor")
        if (path := _build_scripted_path(recipe, sequence)) is None:
            raise FogtownError(
                f"{message_prefix} has no streets to follow; "
                "as its trajectory, give keyframes, an orbit with a centre, "
                "or a file with `origin: world`"
            )
        seed, label_mesh = recipe.get_traffic_seed(sequence), _build_label_mesh()
        self._path, self._camera_spec = apply_mount(path, sequence.trajectory, seed), recipe.get_camera(sequence)
        instances = tuple(Instance(label_mesh, object_id=slot) for slot in range(SLOT_COUNT))
        self.scene = UnityScene(
            instances,
            compute_daylight(
                sequence.hour,
                sequence.sky,
                seed,
                region=sequence.region or "japan",
                season=sequence.season,
                is_physical=recipe.get_effects(sequence).preset is not None,
            ),
            name=sequence.unity_scene,
        )
        self._rest_state = FrameState.at_rest(self.scene, self._create_camera(0.0))

    def get_state_at(self, time_s: float, camera: Camera | None = None) -> FrameState:
        return replace(self._rest_state, camera=camera or self._create_camera(time_s))

    def get_camera_pose(self, time_s: float) -> np.ndarray:
        return self._path(np.array([time_s]))[0]

    def compute_velocities(self, time_s: float) -> np.ndarray:
        return np.zeros((SLOT_COUNT, 3))

    def find_ego_lane(self, time_s: float) -> shapely.Geometry:
        return shapely.Polygon()

    def _create_camera(self, time_s: float) -> Camera:
        return Camera(
            self._camera_spec.width,
            self._camera_spec.height,
            self._camera_spec.intrinsics,
            self.get_camera_pose(time_s),
        )


def _build_scripted_path(recipe: Recipe, sequence: SequenceSpec) -> CameraPath | None:
    spec = sequence.trajectory
    if spec.keyframes:
        return create_keyframe_path(spec.keyframes)
    if spec.file and spec.origin == "world":
        return load_recorded_path(sequence, None, recipe.camera.mount_height_m)[0]
    return create_orbit_path(spec.orbit, None) if spec.orbit and spec.orbit.centre else None


def _build_label_mesh() -> Mesh:
    """A mesh with one degenerate triangle for each label id."""
    point, labels = np.zeros((1, 3), np.float32), np.arange(256, dtype=np.uint8)
    triangles, material_ids = np.zeros((len(labels), 3), np.int32), np.zeros(len(labels), np.uint16)
    thin_segments = np.zeros((0, 7), np.float32)
    return Mesh(
        point, point, point[:, :2], point, triangles, material_ids, labels, (Material("unseen"),), thin_segments
    )
