"""One frame's posed geometry, and the pixels that each instance covers."""

from functools import cached_property

import numpy as np

from pycontrol.jit import kernel
from pycontrol.scene.capture import Capture
from pycontrol.scene.model import FrameState, Scene
from pycontrol.scene.skinning import skin_mesh


class PosedScene:
    """The scene in one state. Meshes are skinned lazily.

    "Image" coordinates are (u z, v z, z): the camera's frame with the intrinsics applied.
    """

    def __init__(self, scene: Scene, state: FrameState) -> None:
        self.instances, self.state, self.camera = scene.instances, state, state.camera
        image_from_camera = np.eye(4)
        image_from_camera[:3, :3] = self.camera.intrinsics
        self.image_from_world = image_from_camera @ np.linalg.inv(self.camera.world_from_camera)
        self.world_from_image = np.linalg.inv(self.image_from_world)
        self._positions: dict[int, np.ndarray] = {}

    def get_world_from_mesh(self, instance_index: int) -> np.ndarray:
        instance = self.instances[instance_index]
        return np.asarray(
            self.state.world_from_mesh[instance_index] if instance.moves else instance.world_from_mesh, np.float64
        )

    def get_image_from_mesh(self, instance_index: int) -> np.ndarray:
        return self.image_from_world @ self.get_world_from_mesh(instance_index)

    def get_positions(self, instance_index: int) -> np.ndarray:
        if instance_index not in self._positions:
            self._positions[instance_index] = skin_mesh(
                self.instances[instance_index].mesh, self.state.bones.get(instance_index)
            )[0]
        return self._positions[instance_index]


class VisibleSurfaces(PosedScene):
    """A posed scene together with its capture."""

    def __init__(self, scene: Scene, state: FrameState, capture: Capture) -> None:
        super().__init__(scene, state)
        self.capture = capture
        self._offsets = np.zeros(len(self.instances) + 1, np.int64)
        self._sorted_pixels = np.empty(capture.slot.size, np.int32)
        _sort_pixels_by_instance(capture.slot.ravel(), self._offsets, self._sorted_pixels)

    @cached_property
    def visible_instance_indices(self) -> list[int]:
        return np.flatnonzero(np.diff(self._offsets)).tolist()

    def get_pixels(self, instance_index: int) -> np.ndarray:
        """The pixels where the instance is visible, as row * width + column."""
        return self._sorted_pixels[self._offsets[instance_index] : self._offsets[instance_index + 1]]


@kernel
def _sort_pixels_by_instance(instance_indices: np.ndarray, offsets: np.ndarray, pixels: np.ndarray) -> None:
    """A counting sort that moves whole runs of equal instance indices, and omits the sky."""
    for is_scatter_pass in (False, True):
        begin = 0
        while begin < len(instance_indices):
            instance_index, end = instance_indices[begin], begin + 1
            while end < len(instance_indices) and instance_indices[end] == instance_index:
                end += 1
            if instance_index >= 0 and is_scatter_pass:
                offsets[instance_index] -= end - begin
                for offset in range(end - begin):
                    pixels[offsets[instance_index] + offset] = begin + offset
            elif instance_index >= 0:
                offsets[instance_index] += end - begin
            begin = end
        if not is_scatter_pass:
            for instance_index in range(1, len(offsets)):
                offsets[instance_index] += offsets[instance_index - 1]
