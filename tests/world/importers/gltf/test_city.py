from dataclasses import replace

import numpy as np
import pytest
import shapely

from dataset_spec import open_dataset
from dataset_spec.assets import Assets
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from dataset_spec.loading import validate_model
from dataset_spec.recipe import Recipe
from pycontrol.export.gltf import encode_glb
from pycontrol.scene.model import FrameState, Instance, Material, Scene
from pycontrol.scene.transforms import create_transform, transform_points
from pycontrol.world.actors import build_actor_set
from pycontrol.world.importers.gltf.asset_placement import place_assets
from pycontrol.world.world import load_sequence_city
from tests.oracles import raycast
from tests.oracles.gltf_files import GltfFile, build_car_gltf, build_humanoid_gltf
from tests.oracles.khronos import find_gltf_errors
from tests.oracles.paths import create_arc_tracks
from tests.oracles.synthetic_scenes import (
    UNIFORM_DAYLIGHT,
    StaticWorld,
    make_box_mesh,
    make_camera,
    make_renderer,
    render_static_shot,
)

CLASSES = {"cars": "car", "*ASPHALT*": "road", "kerb": "sidewalk", "tower[1]": "building"}


def build_plaza_gltf():
    """A road at 2 m above the origin, a pavement, a bridge, and a group of two cars of two parts each."""
    file = GltfFile()
    asphalt, body, wheel = (
        file.add_entry("materials", name="wet_asphalt.001"),
        file.add_box((1.8, 1, 4.2)),
        file.add_box((2, 0.5, 0.5)),
    )
    file.add_node("ground", mesh=file.add_box((60, 1, 60), (0, 1.5, 0), asphalt))
    file.add_node("Kerb", mesh=file.add_box((4, 0.2, 60), (-10, 2.05, 0)))
    file.add_node("bridge", mesh=file.add_box((60, 0.5, 4), (0, 9, 0), asphalt))
    file.add_node("Tower[1]", mesh=file.add_box((6, 20, 6), (0, 12, -25)))
    file.add_node("bin", mesh=file.add_box((1, 1, 1), (8, 2.5, -8)))
    rotation = [0, np.sin(0.25), 0, np.cos(0.25)]
    car_nodes = [
        file.add_node(mesh=body, translation=[x, 2.75, -12], rotation=rotation, children=[wheels])
        for x in (-3, 3)
        for wheels in [file.add_node(mesh=wheel, translation=[0, -0.5, 1])]
    ]
    file.add_node("Cars", children=car_nodes)
    return file


def test_name_patterns_assign_classes_and_each_car_is_one_object(load_city, caplog):
    imported_city = load_city(build_plaza_gltf(), classes=CLASSES | {"tree*": "vegetation"})
    labels = [(part.object_id, *np.unique(part.mesh.labels)) for part in imported_city.instances]
    scenery = [Label.ROAD, Label.SIDEWALK, Label.ROAD, Label.BUILDING, Label.UNLABELED]
    assert labels == [(0, label) for label in scenery] + [(1, Label.CAR), (2, Label.CAR)]
    assert imported_city.instances[-1].mesh is imported_city.instances[-2].mesh
    assert "is named 'tree*'" in caplog.text
    assert "'bin' stays unlabeled" in caplog.text
    box = render_static_shot(imported_city.instances, make_camera((0, 0, 4), (0, 12, 3)), ["objects"]).objects[0].box_3d
    assert (*box.size, *box.centre, box.heading) == pytest.approx(
        (4.2, 2, 1.25, -3, 12, 2.625, 0.5 - np.pi / 2), abs=1e-4
    )


def test_first_matching_pattern_takes_precedence(load_city):
    first, second = {"bridge": "bridge", "*asphalt*": "road"}, {"*asphalt*": "road", "bridge": "bridge"}
    assert [
        load_city(build_plaza_gltf(), classes=classes).instances[2].mesh.labels[0] for classes in (first, second)
    ] == [15, 7]


@pytest.mark.parametrize("classes", [CLASSES, {}])
def test_ground_height_uses_road_and_pavement_but_not_the_bridge(load_city, classes):
    heights = load_city(build_plaza_gltf(), classes=classes).get_ground_height(np.array([(5, 0), (-10, 0), (99, 0.0)]))
    assert heights == pytest.approx([2, 2.15, 0])


def test_punctual_lights_are_imported(load_city):
    file = build_plaza_gltf()
    lamp = {"type": "spot", "color": [1, 0.5, 0], "intensity": 800, "spot": {"outerConeAngle": 0.6}}
    file.json["extensions"] = {"KHR_lights_punctual": {"lights": [lamp]}}
    file.add_node(translation=[1, 6, 2], extensions={"KHR_lights_punctual": {"light": 0}})
    (light,) = load_city(file).instances[0].mesh.lights
    assert (*light.position, *light.direction) == pytest.approx((1, -2, 6, 0, 1, 0))
    assert (light.intensity_cd, light.outer_angle) == ((800, 400, 0), 0.6)


def test_scene_with_a_street_trajectory_or_excessive_extent_is_rejected(load_city, save_gltf):
    for keys in ({}, {"trajectory": "orbit"}):
        with pytest.raises(FogtownError, match="a glTF city has no streets, so script the camera"):
            validate_model(Recipe, {"sequences": [{"city": {"gltf": save_gltf(build_plaza_gltf())}, **keys}]}, "test")
    with pytest.raises(FogtownError, match="reaches 300 km from its origin"):
        load_city(build_plaza_gltf(), scale=10_000)


def test_dataset_with_custom_scene_and_models_has_exact_flow(fogtown, tmp_path):
    for name, file in (("square", build_plaza_gltf()), ("car", build_car_gltf()), ("man", build_humanoid_gltf())):
        file.save(tmp_path / f"{name}.glb")
    (tmp_path / "r.yaml").write_text("""
        camera: {width: 96, height: 64}
        quality: draft
        outputs: [semantic, instance, objects, flow, drivable]
        sequences:
          - city: {gltf: square.glb, classes: {cars: car, "*asphalt*": road, "*": building}}
            frames: 2
            surface: snow
            trajectory: {keyframes: [{time_s: 0, position: [0, -9, 3.5], look_at: [0, 0, 3]}]}
            assets:
              cars: [car.glb]
              pedestrians: [man.glb]
              props: [{file: car.glb, class: truck, at: [{position: [-4, 3], heading_deg: 90}]}]
            actors: [{kind: kei, position: [2, -1], speed_m_s: 4}, {kind: pedestrian, position: [-1, -5]}]
    """)
    status, output = fogtown("generate", tmp_path / "r.yaml", "-o", tmp_path / "out", "--workers", 1)
    assert status == 0, output
    frame = open_dataset(tmp_path / "out")[0]
    assert [scene_object.label.name for scene_object in frame.objects] == ["CAR", "CAR", "TRUCK", "CAR", "PERSON"]
    for scene_object in frame.objects:
        assert scene_object.box_3d.centre[2] - scene_object.box_3d.size[2] / 2 == pytest.approx(2, abs=0.005)
    points = raycast.unproject_to_world(frame)
    body = (frame.instance == 4) & (points[..., 2] > 2.65)
    moved_points = raycast.transform_points(np.linalg.inv(frame.world_from_camera), points[body] + (0.4, 0, 0))
    assert body.sum() > 50
    expected = raycast.project_points(frame.intrinsics, moved_points) - raycast.make_pixel_grid(96, 64)[body]
    np.testing.assert_allclose(frame.flow[body], expected, atol=0.01)


def test_exported_scene_is_valid_and_round_trips_depth_and_labels(load_city, tmp_path):
    actors = build_actor_set(create_arc_tracks(["taxi", "bicycle", "pedestrian"], speed=1.3), range(3), 1)
    poses, holes = (
        actors.compute_poses(0.4),
        np.random.default_rng(0).choice(np.uint8([0, 255]), (4, 4, 1)).repeat(3, axis=2),
    )
    mesh = Material("mesh", alpha_map=holes, emission_nits=(9, 9, 9), emission_map=holes, metallic_roughness_map=holes)
    transforms = [
        create_transform(7, 3.0 - 1.6 * part.object_id, heading=2.0) @ world_from_mesh
        for part, world_from_mesh in zip(actors.instances, poses.world_from_mesh, strict=True)
    ]
    parts = [
        replace(part, world_from_mesh=transform) for part, transform in zip(actors.instances, transforms, strict=True)
    ]
    parts += [
        Instance(make_box_mesh((-9, 30), (-9, 9), (-1, 0), Label.ROAD)),
        Instance(make_box_mesh((3, 3.1), (1, 2), (0, 2), Label.FENCE, mesh)),
    ]
    world = StaticWorld(parts, camera := make_camera((0, 0, 1.5), (7, 0, 1)))
    state = replace(FrameState.at_rest(Scene(tuple(parts), UNIFORM_DAYLIGHT), camera), bones=poses.bones)
    world.get_state_at = lambda *_: state
    (path := tmp_path / "scene.glb").write_bytes(encode_glb(world.scene, state))
    outputs = ["semantic", "instance"]
    before, after = (
        make_renderer(world, outputs).render_shot(0),
        render_static_shot(load_city(path).instances, camera, outputs),
    )
    assert len(np.unique(before.instance)) == 5
    np.testing.assert_allclose(after.depth, before.depth, rtol=1e-5)
    np.testing.assert_array_equal(after.semantic, before.semantic)
    np.testing.assert_array_equal(after.instance, before.instance)
    assert find_gltf_errors(path) == []


def test_custom_cars_replace_parked_cars_and_props_avoid_obstacles_on_verges(tiny_recipe, save_gltf):
    recipe, post = tiny_recipe(), GltfFile()
    post.add_node(mesh=post.add_box((0.3, 2.0, 0.3), (40, 0, 0)))
    before = load_sequence_city(recipe, recipe.sequences[0])
    after = place_assets(
        before, Assets(cars=[save_gltf(build_car_gltf())], props=[{"file": save_gltf(post), "count": 60}]), 0
    )
    parked_meshes = {part.mesh for part in after.instances if part.object_id and part.mesh.labels[0] == Label.CAR}
    assert [len(mesh.triangles) for mesh in parked_meshes] == [5 * 12 + 4 * 256]
    props = np.array([part.world_from_mesh[:3, 3] for part in after.instances[len(before.instances) :]])
    verges = [lane.centre for street in before.network.streets for lane in street.lanes if lane.use == "verge"]
    assert shapely.distance(shapely.points(props[:, :2]), shapely.MultiLineString(verges)).max() < 0.01
    assert props[:, 2].tolist() == [0.15] * 60
    obstacle_points = np.concatenate(
        [transform_points(part.world_from_mesh, part.mesh.positions[::3]) for part in before.instances]
    )
    obstacle_points = obstacle_points[(obstacle_points[:, 2] > 0.5) & (obstacle_points[:, 2] < 2), :2]
    assert min(np.abs(obstacle_points - prop[:2]).max(axis=1).min() for prop in props[::6]) > 0.15
