import subprocess
import sys
import zlib

import numpy as np
import pytest
import shapely

from dataset_spec.classes import Label
from pycontrol.engines import open_engine
from pycontrol.scene.model import Camera, FrameState, Lamp, Scene
from pycontrol.scene.transforms import look_at, transform_points
from pycontrol.world.city import load_city
from pycontrol.world.city.streets.plan import StreetPlan
from pycontrol.world.daylight import compute_daylight
from pycontrol.world.network import build_network

GROUND_LABELS = [Label.ROAD, Label.SIDEWALK, Label.PARKING, Label.TERRAIN]
CITIES = [
    ("downtown", "japan"),
    ("residential", "japan"),
    ("waterfront", "japan"),
    ("downtown", "europe"),
    ("residential", "usa"),
]


def get_lanes(city, *uses):
    return [lane for street in city.network.streets for lane in street.lanes if lane.use in uses]


@pytest.fixture(scope="module", params=CITIES, ids=" ".join)
def style_and_region(request):
    return request.param


@pytest.fixture(scope="module")
def city(style_and_region):
    """Uses the demo's seed, so that other tests have often cached the Japanese cities already."""
    style, region = style_and_region
    return load_city(style, 7, region)


@pytest.fixture(scope="module")
def render_view(city):
    """A function that renders the labels and depth of a 49 by 33 pixel view."""
    scene = Scene(city.instances, compute_daylight(12, "overcast", 0))
    engine = open_engine("builtin", scene, "draft")

    def render_view(position, target, focal=24.0):
        camera = Camera(49, 33, np.array([[focal, 0, 24], [0, focal, 16], [0, 0, 1]]), look_at(position, target))
        capture = engine.capture_frame(FrameState.at_rest(scene, camera))
        hits = zip(capture.slot.ravel(), capture.triangle.ravel(), strict=True)
        labels = [
            Label.SKY if instance_index < 0 else city.instances[instance_index].mesh.labels[triangle]
            for instance_index, triangle in hits
        ]
        return np.reshape(labels, capture.depth.shape), capture.depth

    yield render_view
    engine.close()


def test_meshes_are_valid_and_their_triangle_count_is_bounded(city):
    assert 1e6 < sum(len(mesh.triangles) for mesh in {instance.mesh for instance in city.instances}) < 5e6
    for mesh in {instance.mesh for instance in city.instances}:
        assert all(np.isfinite(values).all() for values in (mesh.positions, mesh.normals, mesh.uvs, mesh.colors))
        assert 0 <= mesh.colors.min() <= mesh.colors.max() <= 1
        assert mesh.triangles.max() < len(mesh.positions) and mesh.material_ids.max() < len(mesh.materials)


def test_only_parked_vehicles_have_object_ids_and_the_ids_are_unique(city):
    for instance in city.instances:
        labels = instance.mesh.labels
        assert labels.min() >= Label.CAR if instance.object_id else 0 < labels.min() <= labels.max() < Label.SKY
    assert sorted(instance.object_id for instance in city.instances if instance.object_id) == [
        *range(1, city.object_count + 1)
    ]


def test_all_street_labels_are_present(city):
    present_labels = set(
        np.concatenate([np.unique(mesh.labels) for mesh in {instance.mesh for instance in city.instances}])
    )
    furniture = {Label.POLE, Label.TRAFFIC_LIGHT, Label.TRAFFIC_SIGN, Label.FENCE, Label.WALL, Label.VEGETATION}
    assert present_labels >= {*GROUND_LABELS, *furniture, Label.BUILDING, Label.CAR, Label.BICYCLE}
    assert Label.GROUND in present_labels or city.region != "japan"


def test_driving_and_walking_lanes_are_unobstructed(city):
    def get_corridors(margin, *uses):
        return [
            shapely.LineString(lane.centre).buffer(lane.width / 2 - margin, cap_style="flat")
            for lane in get_lanes(city, *uses)
        ]

    turns = [shapely.LineString(link.centre).buffer(0.8, 2) for lane in get_lanes(city, "drive") for link in lane.links]
    points = np.concatenate(
        [transform_points(instance.world_from_mesh, instance.mesh.positions[::7]) for instance in city.instances]
    )
    for corridors, headroom in (get_corridors(0.3, "drive", "cycle") + turns, 3.2), (get_corridors(0.2, "walk"), 1.9):
        low_points, corridor_union = (
            points[(points[:, 2] > 0.3) & (points[:, 2] < headroom)],
            shapely.union_all(corridors),
        )
        shapely.prepare(corridor_union)
        assert (
            low_points[shapely.contains_xy(corridor_union, low_points[:, 0], low_points[:, 1])].round(1).tolist() == []
        )


def test_ground_under_each_lane_has_the_expected_label_and_height(city, render_view):
    for street in city.network.streets[::3]:
        for lane in (lane for lane in street.lanes if lane.use in ("walk", "cycle", "drive")):
            middle = np.array(shapely.LineString(lane.centre).interpolate(0.5, normalized=True).coords[0])
            labels, depth = render_view((*middle, 1.0), (*middle, 0.0), focal=80)
            pavement = lane.use == "walk" and street.has_kerb
            assert (labels == (Label.SIDEWALK if pavement else Label.ROAD)).all(), lane.id
            np.testing.assert_allclose(1 - depth, city.get_ground_height(middle), atol=0.01)


def get_centre_label(render_view, point, height=0.25):
    """The label of the ground at `point`, seen from `height` above the carriageway."""
    labels, _ = render_view((*point, height), (*point, -1.0), focal=2000)
    return labels[16, 24]


def test_parking_lanes_and_gutters_are_road_kerbs_are_sidewalk_and_verges_are_walkable_or_terrain(city, render_view):
    sides = [side for side in StreetPlan(city.network).sides if side.has_kerb and side.length > 20]
    parking_sides = [side for side in sides if side.parking_width]
    assert parking_sides
    for side in sides[::9] + parking_sides[:4]:
        gutter, kerb, verge = side.get_point(2.0, side.kerb_offset + np.array([-0.2, 0.05, side.verge_width - 0.05]))
        assert get_centre_label(render_view, gutter, 0.1) == Label.ROAD, side.street.id
        assert get_centre_label(render_view, kerb) == Label.SIDEWALK, side.street.id
        assert get_centre_label(render_view, verge, 0.17) in (Label.SIDEWALK, Label.TERRAIN), side.street.id
    for side in parking_sides[:8]:
        point = side.get_point(3.0, side.driven_width + side.parking_width / 2)
        assert get_centre_label(render_view, point, 0.05) == Label.ROAD, side.street.id


def test_kerbside_cars_stand_within_parking_lanes(city):
    lanes = shapely.multilinestrings([shapely.LineString(lane.centre) for lane in get_lanes(city, "parking")])
    positions = np.array([instance.world_from_mesh[:3, 3] for instance in city.instances if instance.object_id])
    on_roadway = positions[shapely.contains_xy(city.roadway, positions[:, 0], positions[:, 1])]
    assert len(on_roadway) > (10 if city.region == "japan" else 150)
    assert shapely.distance(lanes, shapely.points(on_roadway[:, :2])).max() < 0.15
    assert (on_roadway[:, 2] == 0).all()


def test_no_sky_is_visible_below_the_horizon_and_max_depth_exceeds_1_km(city, render_view):
    max_depth = 0
    for side in StreetPlan(city.network).sides:
        if side.length > 10:
            labels, depth = render_view((*side.get_point(5.0, 1.5), 1.5), (*side.get_point(10.0, 1.5), 1.5), focal=150)
            assert Label.SKY not in labels[17:], side.street.id
            max_depth = max(max_depth, depth[labels != Label.SKY].max())
    assert max_depth > 1000


def test_each_signalled_approach_faces_a_signal_head_for_its_link(city):
    heads = {junction.id: [] for junction in city.network.junctions}
    for signal in city.signals:
        instance = city.instances[signal.instance_index]
        assert (instance.mesh.labels == Label.TRAFFIC_LIGHT).all()
        assert {light.lamp for light in instance.mesh.lights} >= {Lamp.RED, Lamp.GREEN}
        heads[signal.junction].append((signal.link, instance.world_from_mesh[:2, 0]))
    signalled_sides = [side for side in StreetPlan(city.network).approaches if side.end_junction.signal_plan]
    assert signalled_sides
    for side in signalled_sides:
        links, forward = {lane.signal_link for lane in side.spans}, side.get_frame(side.length, 0)[:2, 0]
        assert any(link in links and facing @ forward > 0.9 for link, facing in heads[side.end_junction.id])


def test_footprints_overlap_neither_each_other_nor_the_roadway(city, style_and_region):
    style, region = style_and_region
    assert not shapely.intersects(city.roadway, city.footprints).any()
    shrunk_footprints = shapely.buffer(city.footprints, -0.05, quad_segs=1)
    assert len(shapely.STRtree(shrunk_footprints).query(shrunk_footprints, "intersects")[0]) == len(shrunk_footprints)
    min_height, max_height = {"downtown": (8, 25), "residential": (1.5, 4), "waterfront": (3, 10)}[style]
    assert min_height * (1 if region == "japan" else 0.3) < city.built_height_m < max_height


def test_city_is_deterministic_across_processes_and_depends_on_the_seed():
    script = (
        "import zlib; from pycontrol.world.city.build import build_city; city = build_city('waterfront', 7);"
        "print(zlib.crc32(city.instances[-1].mesh.positions), len(city.instances))"
    )
    stdout = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    city = load_city("waterfront", 7)
    assert stdout.split() == [str(zlib.crc32(city.instances[-1].mesh.positions)), str(len(city.instances))]

    other_network = build_network("waterfront", 8)
    assert other_network.sumo_xml != city.network.sumo_xml
