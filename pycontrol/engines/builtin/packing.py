"""A scene's immutable data on one device, shared by every thread."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from pycontrol.engines.builtin.backends import Backend, MeshBvh
from pycontrol.engines.builtin.materials import MaterialTable
from pycontrol.engines.builtin.meshes import PackedMesh
from pycontrol.engines.builtin.passes.probes import PROBE_COUNT
from pycontrol.engines.builtin.posing import SkinTable
from pycontrol.engines.builtin.shading.sampling import build_interleaved_pattern, create_sphere_directions
from pycontrol.engines.builtin.tables import Frame, PackedInstance, Probe
from pycontrol.jit.devices import Buffer, BufferPool
from pycontrol.scene.lights import SceneLights
from pycontrol.scene.model import Daylight, Mesh, Scene
from pycontrol.scene.transforms import transform_points
from pycontrol.util.parallel import count_usable_cpus

_BLURRED_SKY_SIZE = 16
_MAX_BUILD_THREADS = 8
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])
# A sun wider than this casts penumbras that need sixteen directions; four keep a clear sun's shadows sharp.
_WIDE_SUN_RADIUS = 0.02


class PackedScene:
    """`frame` and `instances` are templates, which each render context copies and completes."""

    def __init__(self, backend: Backend, scene: Scene) -> None:
        self.backend, self.lights = backend, SceneLights(scene)
        self._buffers: list[Buffer] = []
        self.frame = np.zeros(1, Frame.dtype)
        meshes = self._pack_meshes(scene)
        self.mesh_bvhs = [meshes[instance.mesh][1] for instance in scene.instances]
        self.skins = SkinTable(backend.device, scene, {mesh: packed for mesh, (packed, _) in meshes.items()})
        self.is_moving = np.array([instance.moves for instance in scene.instances], bool)

        self.instances = np.zeros(len(scene.instances), PackedInstance.dtype)
        if scene.instances:
            self.instances["columns"] = [instance.world_from_mesh.T for instance in scene.instances]
            self.instances["tint"][:, :3] = [instance.tint for instance in scene.instances]
            self.instances["vertices"] = [meshes[each.mesh][0].vertex_buffer.address for each in scene.instances]
            self.instances["triangles"] = [meshes[each.mesh][0].triangle_buffer.address for each in scene.instances]
        wires = _collect_static_wires(scene)
        self.wire_count, self.frame["wires"] = len(wires), self._upload(wires)
        self._pack_daylight(scene.daylight)
        self.static_frame = None if scene.daylight.dark else self._prepare_probes()

    def _upload(self, array: np.ndarray) -> int:
        self._buffers.append(self.backend.device.upload(array))
        return self._buffers[-1].address

    def _pack_meshes(self, scene: Scene) -> dict[Mesh, tuple[PackedMesh, MeshBvh]]:
        meshes = list(dict.fromkeys(instance.mesh for instance in scene.instances))
        materials = dict.fromkeys(material for mesh in meshes for material in mesh.materials)
        material_indices = {material: index for index, material in enumerate(materials)}

        def pack_mesh(mesh: Mesh) -> tuple[PackedMesh, MeshBvh]:
            packed = PackedMesh(self.backend.device, mesh, material_indices)
            return packed, self.backend.build_mesh_bvh(packed)

        # The largest BVH takes longest, so it starts first.
        meshes.sort(key=lambda mesh: -len(mesh.triangles))
        with ThreadPoolExecutor(min(count_usable_cpus(), _MAX_BUILD_THREADS)) as pool:
            results = pool.map(pack_mesh, meshes)
            self._materials = table = MaterialTable(self.backend.device, materials, scene.daylight.exposure)
            packed_meshes = dict(zip(meshes, results, strict=True))
        self.frame["materials"], self.frame["textures"] = table.materials.address, table.textures.address
        self.frame["has_cut_outs"] = table.has_cut_outs
        return packed_meshes

    def _pack_daylight(self, daylight: Daylight) -> None:
        frame = self.frame[0]
        for name in ("sun_direction", "sun_irradiance", "ground"):
            frame[name][:3] = getattr(daylight, name)
        frame["sky_shown"], frame["sun_radius"] = daylight.sky_shown, max(daylight.sun_radius, 1e-3)
        sky = cv2.cvtColor(daylight.sky, cv2.COLOR_RGB2RGBA)
        blurred = cv2.resize(sky, (_BLURRED_SKY_SIZE,) * 2, interpolation=cv2.INTER_AREA)
        frame["sky"], frame["blurred_sky"] = ((self._upload(texels), len(texels)) for texels in (sky, blurred))
        fit = _fit_unoccluded_light(blurred[..., :3] @ _LUMINANCE, daylight.ground @ _LUMINANCE)
        frame["unoccluded_light"][:, :3] = fit
        shadow_shift = 2 if daylight.dark or daylight.sun_radius > _WIDE_SUN_RADIUS else 1
        for name, shift in ("shadow_pattern", shadow_shift), ("ambient_pattern", 4), ("reflection_pattern", 3):
            frame[name] = self._upload(build_interleaved_pattern(1 << shift)), shift

    def _prepare_probes(self) -> np.ndarray:
        """Allocate the probe grid, and return the frame that measures it, which hides all that moves."""
        self._buffers.append(self.backend.device.allocate(PROBE_COUNT * Probe.dtype.itemsize))
        self.frame["probes"], self.frame["has_probes"] = self._buffers[-1].address, True
        frame, buffers = self.frame.copy(), BufferPool(self.backend.device)
        self._static_bvh = self.backend.create_scene_bvh(self.mesh_bvhs, buffers, is_hidden=self.is_moving)
        frame["instances"] = self._upload(self.instances)
        frame["bvh"], frame["bvh_instances"] = self._static_bvh.update(self.instances, np.empty(0, int))
        buffers.stream.synchronize()
        return frame


def _fit_unoccluded_light(sky: np.ndarray, ground: float) -> np.ndarray:
    """Coefficients for `get_unoccluded_light`, by least squares over uniformly distributed directions."""
    count = 600
    directions = create_sphere_directions(count)
    z = directions[:, 2]
    columns, rows = ((directions[:, :2].T / (1 + np.abs(z)) + 1) * len(sky) / 2).astype(int)
    radiance = np.where(z > 0, sky[rows, columns], ground)
    # Plain sums, not BLAS, whose rounding can change with its thread count.
    light = (np.maximum(np.einsum("ik,jk", directions, directions), 0) * radiance).sum(axis=1) * 4 / count
    terms = np.column_stack([directions, directions**2, directions * np.roll(directions, -1, axis=1)])
    return np.linalg.solve(np.einsum("ki,kj", terms, terms), np.einsum("ki,k", terms, light)).reshape(3, 3)


def _collect_static_wires(scene: Scene) -> np.ndarray:
    """float32 (N, 2, 4): both ends of each thin segment, with its radius."""
    wires = [np.empty((0, 2, 4))]
    for instance in scene.instances:
        if len(segments := instance.mesh.thin_segments) and not instance.moves:
            ends = transform_points(instance.world_from_mesh, segments[:, :6].reshape(-1, 3))
            wires.append(np.column_stack([ends, segments[:, 6].repeat(2)]).reshape(-1, 2, 4))
    return np.concatenate(wires, dtype=np.float32)
