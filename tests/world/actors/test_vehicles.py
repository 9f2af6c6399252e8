import gc
import weakref
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_spec.classes import Label
from pycontrol.scene.model import Lamp
from pycontrol.scene.transforms import transform_points
from pycontrol.world.actors import ActorStyle, build_actor_set, create_parked_vehicle, sample_parked_car_kind
from pycontrol.world.actors.parking import merge_vehicle_mesh
from pycontrol.world.actors.vehicles.catalogue import build_vehicle, choose_vehicle
from pycontrol.world.actors.vehicles.paints import sample_finish
from pycontrol.world.tracks import ACTOR_SIZES
from tests.oracles.paths import compute_world_vertices, create_arc_tracks

KINDS = [kind for kind in ACTOR_SIZES if kind != "pedestrian"]
REGIONS = ["japan", "europe", "usa"]
LABELS = {
    "pickup": Label.TRUCK,
    "double_decker": Label.BUS,
    "truck": Label.TRUCK,
    "bus": Label.BUS,
    "bicycle": Label.BICYCLE,
    "scooter": Label.MOTORCYCLE,
}


def build_moving_vehicle(kind, **path):
    return build_actor_set(create_arc_tracks([kind], **path), [1], 1)


def find_lens_centroids(mesh, lamp):
    """Return the centroids of the triangles whose material belongs to `lamp`."""
    is_lens = np.array([material.lamp == lamp for material in mesh.materials])[mesh.material_ids]
    return mesh.positions[mesh.triangles[is_lens]].mean(axis=1)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=4)
@given(seed=st.integers(0, 2**32 - 1), region=st.sampled_from(REGIONS), is_parked=st.booleans())
def test_models_touch_the_ground_and_fit_their_traffic_bounding_box(kind, seed, region, is_parked):
    length, width, height = ACTOR_SIZES[kind]
    mesh = merge_vehicle_mesh(build_vehicle(kind, 0, ActorStyle(seed, region), is_parked))
    x, y, z = mesh.positions.T
    assert z.min() == pytest.approx(0, abs=0.008)  # wheels are polygons
    assert 0.8 * length / 2 < np.abs(x).max() < length / 2 + 0.02
    assert 0.65 * width / 2 < np.abs(y[z < 0.8 if length > 2 else z > 0]).max() < width / 2 + 0.01
    assert z.max() < height + 0.035  # an aerial may protrude
    assert (mesh.labels == LABELS.get(kind, Label.CAR)).all()
    assert np.isfinite(mesh.normals).all()


@pytest.mark.parametrize("kind", ["sedan", "truck", "bus", "bicycle", "scooter"])
def test_geometry_is_determined_by_the_city_seed(kind):
    first, repeated, other = (build_vehicle(kind, 0, ActorStyle(seed)).body for seed in (1, 1, 2))
    assert np.array_equal(first.positions, repeated.positions)
    assert not np.array_equal(first.positions, other.positions)


def test_cities_share_no_texture_of_paint_plates_or_lamps():
    def collect_textures(seed):
        materials = build_vehicle("hatchback", 0, ActorStyle(seed, "europe")).body.materials
        return {m.color_map.tobytes() for m in materials if m.color_map is not None and m.name != "brake lamp"}

    assert len(collect_textures(1)) >= 6
    assert not collect_textures(1) & collect_textures(2)


@pytest.mark.parametrize(
    ("region", "size"), [("japan", (0.33, 0.165)), ("europe", (0.52, 0.11)), ("usa", (0.305, 0.152))]
)
def test_plates_have_the_regional_size(region, size):
    body = build_vehicle("sedan", 0, ActorStyle(region=region), is_parked=True).body
    is_plate = np.array([material.name == "number plate" for material in body.materials])[body.material_ids]
    points = body.positions[body.triangles[is_plate]].reshape(-1, 3)
    assert np.ptp(points[points[:, 0] < 0, 1:], axis=0) == pytest.approx(size, abs=1e-4)


@pytest.mark.parametrize(("region", "side"), [("japan", 1), ("usa", -1)])
def test_bus_doors_face_the_kerb(region, side):
    body = build_vehicle("bus", 0, ActorStyle(region=region)).body
    is_glass = np.array([material.transmission > 0 for material in body.materials])[body.material_ids]
    _, y, z = body.positions[body.triangles[is_glass]].reshape(-1, 3).T
    assert set(np.sign(y[z < 0.8])) == {side}


def test_parked_cars_share_a_few_small_meshes():
    rng, style = np.random.default_rng(0), ActorStyle(3, "europe")
    kinds = [sample_parked_car_kind(rng, style) for _ in range(400)]
    meshes = {create_parked_vehicle(kind, rng, np.eye(4), 1, style)[0].mesh for kind in kinds}
    assert "kei" not in kinds
    assert 20 < len(meshes) < 40
    assert max(len(mesh.triangles) for mesh in meshes) < 4200


def test_models_of_earlier_cities_are_released():
    def create_mesh(seed):
        return create_parked_vehicle("bicycle", np.random.default_rng(0), np.eye(4), 1, ActorStyle(seed))[0].mesh

    references = [weakref.ref(create_mesh(seed)) for seed in range(100, 106)]
    gc.collect()
    assert [reference() is not None for reference in references] == [False] * 4 + [True] * 2


@pytest.mark.parametrize("kind", KINDS)
def test_wheels_roll_without_slipping(kind):
    actors = build_moving_vehicle(kind, speed=8.0)
    before, after = actors.compute_poses(1.0).world_from_mesh, actors.compute_poses(1.001).world_from_mesh
    wheels = range(1, 3 if kind in ("bicycle", "scooter") else 5)
    for index, points in zip(wheels, compute_world_vertices(actors, 1.0, wheels), strict=True):
        assert points[:, 2].min() == pytest.approx(0, abs=0.003)
        contact = np.append(before[index, :2, 3], 0)
        slip = (transform_points(after[index] @ np.linalg.inv(before[index]), contact) - contact)[:2] / 0.001
        assert np.linalg.norm(slip) < 0.02


@pytest.mark.parametrize("radius", [12.0, -20.0])
def test_front_wheels_steer_by_the_bicycle_model(radius):
    poses = build_moving_vehicle("sedan", speed=5.0, curvature=1 / radius).compute_poses(1.0).world_from_mesh
    wheels = np.linalg.inv(poses[0]) @ poses[1:5]
    wheelbase = wheels[0, 0, 3] - wheels[2, 0, 3]
    steering = np.arctan(-wheels[:, 0, 1] / wheels[:, 1, 1])
    assert steering == pytest.approx([np.arctan(wheelbase / radius)] * 2 + [0, 0], abs=0.002)


def test_brake_lamps_are_on_while_decelerating_or_stopped():
    car = build_moving_vehicle("kei", speed=lambda t: np.interp(t, [1, 3, 5, 8], [8, 0, 0, 6]))
    assert [bool(car.compute_poses(time_s).lamps[0] & Lamp.BRAKE) for time_s in (0, 2, 4, 6.5)] == [
        False,
        True,
        True,
        False,
    ]


@pytest.mark.parametrize(("curvature", "lamp"), [(0.1, Lamp.LEFT), (-0.1, Lamp.RIGHT), (0.005, Lamp.NONE)])
def test_the_indicator_on_the_inside_of_a_turn_blinks(curvature, lamp):
    car = build_moving_vehicle("kei", speed=4.0, curvature=curvature)
    assert {int(car.compute_poses(time_s).lamps[0]) for time_s in np.arange(0, 1, 0.1)} == {Lamp.NONE, lamp}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "bicycle"])
def test_lenses_and_lights_are_on_the_correct_sides(kind):
    body = build_vehicle(kind, 0, ActorStyle()).body
    assert (find_lens_centroids(body, Lamp.BRAKE)[:, 0] < 0).all()
    assert find_lens_centroids(body, Lamp.LEFT)[:, 1].min() > 0 > find_lens_centroids(body, Lamp.RIGHT)[:, 1].max()
    beams = [light for light in body.lights if light.direction[0] > 0]
    assert len({light.position for light in beams}) == (1 if kind == "scooter" else 2)
    assert sum(light.position[1] for light in beams) == pytest.approx(0, abs=1e-6)
    assert all(light.lamp == Lamp.DARK and light.direction[2] < 0 < light.position[0] for light in beams)
    for light in body.lights:
        red, green, _ = light.intensity_cd
        assert (green < 0.1 * red) == (light.position[0] < 0)
        assert np.linalg.norm(find_lens_centroids(body, light.lamp) - light.position, axis=1).min() < 0.25


def test_paint_color_distribution_matches_japanese_traffic():
    def classify_color(color):
        if np.ptp(color) > 0.25 * max(color):
            return "coloured"
        return "white" if color[0] > 0.6 else "black" if color[0] < 0.02 else "grey"

    rng = np.random.default_rng(0)
    counts = Counter(classify_color(sample_finish("sedan", rng, ActorStyle()).color) for _ in range(4000))
    expected = {"white": 0.36, "black": 0.2, "grey": 0.18, "coloured": 0.26}
    assert {color: count / 4000 for color, count in counts.items()} == pytest.approx(expected, abs=0.025)


@pytest.mark.parametrize(
    ("style", "side"),
    [(ActorStyle(), -1), (ActorStyle(region="usa"), 1), (ActorStyle(region="europe", keeps_left=True), -1)],
)
def test_driver_is_inside_on_the_steering_side_and_shares_the_vehicle_id_and_label(style, side):
    for seed, kind in enumerate(KINDS[:-2]):
        actors = build_actor_set(create_arc_tracks([kind]), [seed], 1, style=style)
        body, driver = compute_world_vertices(actors, 0, [0, 5])
        assert side * driver[:, 1].mean() > 0.2
        assert np.abs(driver[:, 1]).max() < ACTOR_SIZES[kind][1] / 2
        assert driver[:, 2].max() < body[:, 2].max() - 0.08
        assert {(part.object_id, *np.unique(part.mesh.labels)) for part in actors.instances} == {
            (1, LABELS.get(kind, Label.CAR))
        }


def test_parked_car_has_no_lights_and_no_driver():
    (car,) = create_parked_vehicle("sedan", np.random.default_rng(0), np.eye(4), 7)
    assert (car.object_id, car.moves, car.mesh.lights) == (7, False, ())
    assert "face" not in {material.name for material in car.mesh.materials}


@pytest.mark.parametrize("kind", ["bicycle", "scooter"])
def test_rider_has_a_separate_object_id_and_touches_the_ground_when_stopped(kind):
    actors = build_moving_vehicle(kind, speed=lambda t: np.interp(t, [1, 3], [4, 0]))
    assert (actors.instances[-1].object_id, *np.unique(actors.instances[-1].mesh.labels)) == (2, Label.RIDER)
    assert compute_world_vertices(actors, 0)[-1][:, 2].min() > 0.08
    assert compute_world_vertices(actors, 5)[-1][:, 2].min() == pytest.approx(0, abs=0.02)


@settings(max_examples=12)
@given(city_seed=st.integers(0, 2), seed=st.integers(0, 1000))
def test_cyclist_reaches_the_handlebar_and_the_pedals(city_seed, seed):
    style = ActorStyle(city_seed, "usa")
    actors = build_actor_set(create_arc_tracks(["bicycle"], speed=4.0), [seed], 1, style=style)
    saddle = choose_vehicle("bicycle", np.random.default_rng(seed), style)[0].saddle
    for time_s in np.linspace(0, 1, 5):
        _, _, _, cranks, rider = compute_world_vertices(actors, time_s)
        wrist = np.add(saddle.wrist, (4 * time_s, 0, 0))
        pedal = cranks[np.argmax(np.abs(cranks[:, 1]) - cranks[:, 2])]
        assert np.linalg.norm(rider - wrist, axis=1).min() < 0.04
        assert np.linalg.norm(rider - pedal, axis=1).min() < 0.07
