"""The state of one frame in flight: its instances, camera, lamps and buffers, and a stream to run passes on."""

import numpy as np
from numpy.typing import DTypeLike

from pycontrol.engines.builtin.lamp_grid import build_lamp_grid
from pycontrol.engines.builtin.packing import PackedScene
from pycontrol.engines.builtin.passes.steps import RayPass
from pycontrol.jit.devices import BufferPool
from pycontrol.jit.grid import GridKernel
from pycontrol.scene.model import Camera, FrameState


class RenderContext:
    def __init__(self, scene: PackedScene) -> None:
        self.scene, self.is_gpu = scene, scene.backend.device.is_gpu
        self._buffers = BufferPool(scene.backend.device)
        self._bvh = scene.backend.create_scene_bvh(scene.mesh_bvhs, self._buffers, np.zeros_like(scene.is_moving))
        self._instances, self._moving_indices = scene.instances.copy(), np.flatnonzero(scene.is_moving)
        self._parameters = scene.frame.copy()
        self.frame = self._parameters[0]

    def update_geometry(self, state: FrameState) -> None:
        instances, moving = self._instances, self._moving_indices
        instances["columns"][moving] = state.world_from_mesh[moving].transpose(0, 2, 1)
        instances["lamps"], instances["vertices"] = state.lamps, self.scene.instances["vertices"]
        posed, addresses = self.scene.skins.pose_instances(state, self._bvh, self._buffers)
        instances["vertices"][posed] = addresses
        self.frame["instances"] = self._buffers.write("instances", instances)
        self.frame["bvh"], self.frame["bvh_instances"] = self._bvh.update(instances, posed)
        self._update_camera(state.camera)

    def update_lamps(self, state: FrameState) -> None:
        lights, frame = self.scene.lights.get_active_lights(state), self.frame
        frame["has_lamps"] = len(lights) > 0
        if len(lights):
            frame["lamp_grid_corner"], *arrays = build_lamp_grid(lights, frame["eye"])
            for name, array in zip(("lamps", "lamp_cell_starts", "lamp_indices"), arrays, strict=True):
                frame[name] = self._buffers.write(name, array)

    def reserve(self, field: str, count: int, dtype: DTypeLike, zeroed: bool = False) -> int:
        """Point a field of the frame at a buffer of `count` elements, and return its address."""
        buffer = self._buffers.reserve(field, count * np.dtype(dtype).itemsize)
        if zeroed:
            self._buffers.stream.clear(buffer)
        self.frame[field] = buffer.address
        return buffer.address

    def read(self, field: str, shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
        return self._buffers.stream.read(self._buffers[field], shape, dtype)

    def run_pass(
        self,
        render_pass: GridKernel | RayPass,
        groups: range,
        group_size: int,
        counts: int = 0,
        frame: np.ndarray | None = None,
    ) -> None:
        """See `Stream.launch`. `frame` replaces this context's."""
        kernel = self.scene.backend.get_kernel(render_pass) if isinstance(render_pass, RayPass) else render_pass
        self._buffers.stream.launch(kernel, self._parameters if frame is None else frame, groups, group_size, counts)

    def _update_camera(self, camera: Camera) -> None:
        frame, pose = self.frame, camera.world_from_camera
        ray_from_pixel = pose[:3, :3] @ np.linalg.inv(camera.intrinsics)
        frame["right"][:3], frame["down"][:3], frame["first_ray"][:3] = ray_from_pixel.T
        frame["eye"][:3] = pose[:3, 3]
        frame["projection"][:, :3] = (camera.intrinsics @ np.linalg.inv(pose)[:3]).T
        frame["width"], frame["height"] = camera.width, camera.height
        frame["pixel_angle"] = 1 / np.sqrt(camera.intrinsics[0, 0] * camera.intrinsics[1, 1])
