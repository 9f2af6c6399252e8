"""The software BVH against Embree and known answers, on the CPU and on a GPU."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

from dataset_spec.srgb import srgb_from_linear
from pycontrol.engines.builtin.backends.bvh_builder import build_bvh
from pycontrol.engines.builtin.backends.bvh_nodes import MAX_DEPTH, Box
from pycontrol.engines.builtin.backends.embree import EmbreeBackend
from pycontrol.engines.builtin.engine import BuiltinEngine
from pycontrol.scene.model import FrameState, Instance, Lamp, Light, Material, Scene
from pycontrol.scene.transforms import create_transform, normalize
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from tests.oracles.synthetic_scenes import BLACK, UNIFORM_DAYLIGHT, Street, make_box_mesh, make_camera

STREET = Street()
DAY = replace(UNIFORM_DAYLIGHT, sun_direction=normalize(np.array([-0.4, 0.3, 0.7])), sun_irradiance=np.full(3, 2.0))
NIGHT = replace(UNIFORM_DAYLIGHT, sky=UNIFORM_DAYLIGHT.sky * 0.02, ground=np.zeros(3), dark=True)


def build_clutter():
    """Scaled instances with cut-outs, leaves, metal, water, a wire and a lamp."""
    rng = np.random.default_rng(5)
    noise = rng.integers(0, 256, (16, 16, 3), np.uint8)
    materials = [
        Material("leaves", (0.2, 0.5, 0.1), translucency=0.3, alpha_map=noise[..., :1].repeat(3, axis=2)),
        Material("paint", (0.6, 0.1, 0.1), roughness=0.4, metallic=0.8, clearcoat=True),
        Material("wet", color_map=noise, wetness_map=noise, stain_scale=0.1),
    ]
    builder = MeshBuilder()
    for index, corner in enumerate(rng.uniform(-1, 1, (60, 3)) + np.array([0, 0, 1.5])):
        builder.add_box(*zip(corner, corner + rng.uniform(0.1, 0.5, 3), strict=True), Paint(materials[index % 3]))
    builder.add_tube([(0, -9, 2.7), (0, 9, 3)], 0.01, Paint(BLACK))
    mesh = replace(builder.build(), lights=(Light((-2, 0, 4), (0, 0, -1), (2e5, 2e5, 1e5), 1.0, 1.4),))
    scales = [np.diag([scale, scale, scale, 1]) for scale in rng.uniform(0.5, 1.3, 6)]
    return [
        Instance(mesh, create_transform(8 + 2 * index, rng.uniform(-5, 5), heading=index) @ scale)
        for index, scale in enumerate(scales)
    ]


INSTANCES = (*STREET.scene.instances, *build_clutter())


def get_state(scene, time_s, width=128, height=80):
    street = STREET.get_state_at(time_s, make_camera((time_s, 0.0137, 1.513), (20, 1.1, 1), width, height, 0.7 * width))
    state = replace(FrameState.at_rest(scene, street.camera), bones=street.bones)
    state.world_from_mesh[: len(street.world_from_mesh)] = street.world_from_mesh
    state.lamps[:] = Lamp.DARK if scene.daylight.dark else Lamp.NONE
    return state


def get_bytes(capture):
    arrays = capture.radiance, capture.depth, capture.slot, capture.triangle, *vars(capture.edges).values()
    return [array.tobytes() for array in arrays]


@pytest.mark.parametrize("daylight", [DAY, NIGHT], ids=["day", "night"])
@pytest.mark.parametrize(("quality", "width"), [("draft", 128), ("standard", 128), ("reference", 32)])
def test_software_backend_agrees_with_embree(software_backend, daylight, quality, width):
    scene = Scene(INSTANCES, daylight)
    state = get_state(scene, 0.3, width, width * 5 // 8)
    actual, expected = (
        BuiltinEngine(scene, quality, [backend]).capture_frame(state) for backend in (software_backend, EmbreeBackend())
    )
    is_same = (actual.slot == expected.slot) & (actual.triangle == expected.triangle)
    assert is_same.mean() >= 0.999
    assert {Street.LIMB_INDEX, Street.BODY_INDEX, len(INSTANCES) - 6} <= set(actual.slot.flat)
    assert actual.depth[is_same] == pytest.approx(expected.depth[is_same], rel=1e-4)
    error = srgb_from_linear(actual.radiance).astype(float) - srgb_from_linear(expected.radiance)
    assert np.mean(error**2) < 255**2 / 10**4  # 40 dB
    assert len(np.setxor1d(actual.edges.pixels, expected.edges.pixels)) <= 0.01 * len(expected.edges.pixels)


def test_bytes_do_not_depend_on_frame_order_or_concurrency(backend):
    scene = Scene(INSTANCES, DAY)
    states = [get_state(scene, time_s) for time_s in np.linspace(0, 0.4, 8)]
    with ThreadPoolExecutor(4) as pool:
        concurrent = list(pool.map(BuiltinEngine(scene, "standard", [backend]).capture_frame, states))
    engine = BuiltinEngine(scene, "standard", [backend])
    for state, capture in zip(states[::-1], concurrent[::-1], strict=True):
        assert get_bytes(engine.capture_frame(state)) == get_bytes(capture)


def test_concurrent_captures_use_every_backend():
    class CountingBackend(EmbreeBackend):
        launch_count = 0

        def get_kernel(self, ray_pass):
            if self.launch_count == 0:
                both_started.wait(timeout=300)
            self.launch_count += 1
            return super().get_kernel(ray_pass)

    both_started, backends, scene = threading.Barrier(2), [CountingBackend(), CountingBackend()], Scene(INSTANCES, DAY)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(BuiltinEngine(scene, "draft", backends).capture_frame, [get_state(scene, 0.1)] * 2)
    assert backends[0].launch_count == backends[1].launch_count > 0
    assert get_bytes(first) == get_bytes(second)


def test_no_ray_passes_between_triangles_that_share_an_edge(backend):
    # Every pixel's ray meets a vertex, an edge or a diagonal of the grid, far from the origin.
    builder = MeshBuilder()
    for y in range(-20, 20):
        for z in range(-20, 20):
            builder.add_quad((10, y, z), (10, y + 1, z), (10, y + 1, z + 1), (10, y, z + 1), Paint(BLACK))
    transform = create_transform(431.7, -612.3, heading=0.83)
    scene = Scene((Instance(builder.build(), transform),), DAY)
    camera = make_camera(width=65, height=65, focal=20.0)
    state = FrameState.at_rest(scene, replace(camera, world_from_camera=transform @ camera.world_from_camera))
    assert BuiltinEngine(scene, "draft", [backend]).capture_depth(state) == pytest.approx(10, rel=1e-4)


@pytest.mark.parametrize(
    "instances", [(), (Instance(make_box_mesh((2, 3), (-1, 1), (-1, 1)), np.diag([0, 0, 0, 1.0])),)]
)
def test_a_scene_with_nothing_to_hit_shows_the_sky(backend, instances):
    scene = Scene(instances, UNIFORM_DAYLIGHT)
    capture = BuiltinEngine(scene, "standard", [backend]).capture_frame(FrameState.at_rest(scene, make_camera()))
    assert capture.sky.all()
    assert capture.radiance == pytest.approx(UNIFORM_DAYLIGHT.ground[0])


@pytest.mark.parametrize(
    "positions", [np.zeros(5000), 1.12 ** np.arange(-150, 150), np.random.default_rng(0).normal(size=5000)]
)
def test_a_tree_has_every_box_in_one_leaf_inside_its_bounds(positions):
    boxes = np.zeros(len(positions), Box.dtype)
    boxes["lower"][:, 0], boxes["upper"][:, :3] = positions, np.abs(positions[:, None]) + 1e-9
    nodes, order = build_bvh(boxes.copy(), leaf_size=3)
    assert nodes["depth"].max() < MAX_DEPTH
    found = []
    for node in nodes:
        for slot in np.flatnonzero(node["children"]):
            child = node["children"][slot]
            start, end = (
                (~child >> 2, (~child >> 2) + (~child & 3) + 1) if child < 0 else nodes[child][["start", "end"]]
            )
            members = boxes[order[start:end]]
            assert (members["lower"][:, :3] >= node["planes"][:3, slot]).all()
            assert (members["upper"][:, :3] <= node["planes"][3:, slot]).all()
            found += order[start:end].tolist() if child < 0 else []
    assert sorted(found) == list(range(len(boxes)))
