"""A backend supplies a device, acceleration structures, and the loop that runs a pass's steps and traces its rays."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from pycontrol.engines.builtin.meshes import PackedMesh
from pycontrol.engines.builtin.passes.steps import RayPass
from pycontrol.jit.devices import BufferPool, Device
from pycontrol.jit.grid import GridKernel

type MeshBvh = Any  # only the backend that built it looks inside


class SceneBvh(Protocol):
    """The top-level acceleration structure of one render context."""

    def reserve_posed_vertices(self, indices: np.ndarray) -> np.ndarray:
        """The addresses that the posed vertices of these instances must be written to before `update`."""

    def update(self, instances: np.ndarray, posed_indices: np.ndarray) -> tuple[int, int]:
        """Rebuild for these rows of `PackedInstance`. Returns `Frame.bvh` and `Frame.bvh_instances`."""


class Backend(Protocol):
    @property
    def device(self) -> Device: ...

    def get_kernel(self, ray_pass: RayPass) -> GridKernel: ...

    def build_mesh_bvh(self, mesh: PackedMesh) -> MeshBvh: ...

    def create_scene_bvh(self, mesh_bvhs: Sequence[MeshBvh], buffers: BufferPool, is_hidden: np.ndarray) -> SceneBvh:
        """`mesh_bvhs` and `is_hidden` have an element for each instance."""
