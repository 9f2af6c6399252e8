import numpy as np
import pytest

from dataset_spec.assets import Assets
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Lamp
from pycontrol.scene.transforms import transform_points
from pycontrol.world.actors import build_actor_set
from pycontrol.world.importers.gltf.assets import find_kind_substitutes
from tests.oracles.gltf_files import GltfFile, build_car_gltf
from tests.oracles.paths import compute_world_vertices, create_arc_tracks

QUARTER_TURN = [0, np.sqrt(0.5), 0, np.sqrt(0.5)]  # about y, which maps +z to +x


@pytest.mark.parametrize(
    ("root", "keys"),
    [
        ({}, {}),
        ({"scale": [100] * 3}, {"scale": 0.01}),
        ({"rotation": QUARTER_TURN}, {"forward": "+x"}),
        ({"scale": [1, 1, -1]}, {"forward": "-z"}),
        ({"rotation": QUARTER_TURN, "scale": [-1, 1, -1]}, {"forward": "-x"}),
    ],
)
def test_car_is_centred_and_grounded_and_its_wheels_are_detected(load_models, root, keys):
    (vehicle,) = load_models("cars", build_car_gltf(**root), **keys).vehicles["sedan"]
    bounds = vehicle.body.positions.min(axis=0), vehicle.body.positions.max(axis=0)
    np.testing.assert_allclose(bounds, [(-2.2, -0.85, 0.2), (2.2, 0.85, 1.3)], atol=1e-4)
    hubs = sorted((*np.round(rotor.hub, 3), rotor.steers) for rotor in vehicle.rotors)
    assert hubs == [(x, y, 0.3, x > 0) for x in (-1.2, 1.4) for y in (-0.75, 0.75)]
    # Rims rotate with their tyres, and callipers remain part of the body.
    assert [len(mesh.triangles) for mesh in (vehicle.body, *(r.mesh for r in vehicle.rotors))] == [5 * 12] + [256] * 4
    assert len({light.position for light in vehicle.body.lights if light.direction[0] > 0}) == 2


def test_detected_wheels_roll_without_slipping(load_models):
    actors = build_actor_set(
        create_arc_tracks(["kei"], speed=5.0), [0], 1, models=load_models("cars", build_car_gltf())
    )
    before, after = actors.compute_poses(1.0).world_from_mesh, actors.compute_poses(1.001).world_from_mesh
    assert [points[:, 2].min() for points in compute_world_vertices(actors, 1.0)[1:]] == pytest.approx(
        [0] * 4, abs=0.002
    )
    for index in range(1, 5):
        contact = np.append(before[index, :2, 3], 0)
        assert (
            np.abs(transform_points(after[index] @ np.linalg.inv(before[index]), contact) - contact)[:2].max() / 0.001
            < 0.02
        )


def test_single_mesh_car_loads_with_a_warning(load_models, caplog):
    file = GltfFile()
    file.add_node(mesh=file.add_box((1.6, 1.4, 4)))
    assert (
        len(
            compute_world_vertices(
                build_actor_set(create_arc_tracks(["taxi"], speed=3.0), [0], 1, models=load_models("cars", file)), 1
            )
        )
        == 1
    )
    assert "no node is a wheel" in caplog.text


def test_lamp_materials_emit_white_at_the_front_and_red_at_the_rear(load_models):
    file = GltfFile()
    file.add_node(mesh=file.add_box((1.6, 1.4, 4), material=file.add_entry("materials", name="light grey paint")))
    lenses = file.add_entry("materials", name="Car_Lights")
    for z in (2, -2):
        file.add_node(mesh=file.add_box((1.4, 0.1, 0.1), (0, 0, z), lenses))
    body = load_models("cars", file).vehicles["sedan"][0].body
    paint, front, rear = (body.materials[index] for index in body.material_ids[::12])
    assert (paint.emission_nits, front.lamp, rear.lamp) == ((0, 0, 0), Lamp.DARK, Lamp.DARK)
    assert front.emission_nits[1] / front.emission_nits[0] > 0.9 > 0.1 > rear.emission_nits[1] / rear.emission_nits[0]


def test_models_map_to_actor_kinds_by_class_and_length(load_models, save_gltf):
    assert find_kind_substitutes(Assets(cars=[save_gltf(build_car_gltf(3.4))])) == {}
    assert find_kind_substitutes(Assets(cars=[save_gltf(build_car_gltf(4.6))])) == {"kei": "taxi", "hatchback": "taxi"}
    assert list(load_models("cars", build_car_gltf(5.0), **{"class": "truck"}).vehicles) == ["truck"]
    trucks = load_models("cars", build_car_gltf(9.0), **{"class": "truck"})
    assert list(trucks.vehicles) == ["bus"]
    assert (trucks.vehicles["bus"][0].body.labels == Label.TRUCK).all()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (
            build_car_gltf(4.0, scale=[100] * 3),
            "is 400 m long, but a car is 2.2 to 5.6 m; if the file is in centimetres, set scale: 0.01",
        ),
        (build_car_gltf(scale=[0.2] * 3), "is 0.88 m long, .* set scale: 5.11"),
        (build_car_gltf(10.0), "set class: truck or bus"),
        (build_car_gltf(rotation=QUARTER_TURN), r"wider .* set forward: \+x or -x"),
        (build_car_gltf(rotation=[np.sqrt(0.5), 0, 0, np.sqrt(0.5)]), r"export it with \+y up"),
    ],
)
def test_implausible_car_size_is_rejected_with_a_remedy(load_models, file, message):
    with pytest.raises(FogtownError, match=message):
        load_models("cars", file)
