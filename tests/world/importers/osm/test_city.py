"""A complete city built from a small extract with irregular data."""

import numpy as np
import pytest
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import transform_points
from pycontrol.world.city.snow import SnowCover
from pycontrol.world.importers.osm import load_osm_city
from tests.oracles.osm import build_edge_case_town


@pytest.fixture(scope="module")
def city(spec_factory):
    return load_osm_city(spec_factory(build_edge_case_town().to_xml()), 1)


@pytest.fixture(scope="module")
def triangles(city):
    """The corners and labels of the city's fixed mesh."""
    mesh = city.instances[-1].mesh
    return mesh.positions[mesh.triangles], mesh.labels


def get_building_height(city, x, y):
    return max(np.array(city.heights)[shapely.contains_xy(city.footprints, x, y)], default=0.15) - 0.15


def find_top_surface(triangles, x, y):
    """The height and label of the highest surface over a point."""
    corners, labels = triangles
    candidates = np.flatnonzero(
        ((corners[..., :2].min(axis=1) <= (x, y)) & (corners[..., :2].max(axis=1) >= (x, y))).all(1)
    )
    covering = candidates[shapely.intersects_xy(shapely.polygons(corners[candidates, :, :2]), x, y)]
    top = covering[corners[covering, :, 2].mean(axis=1).argmax()]
    return corners[top, :, 2].mean(), labels[top]


def test_building_heights_match_the_tags(city, triangles):
    for (x, y), height in {(22, 27): 12, (52, 27): 12.192, (22, 62): 16.9, (-80, 30): 15}.items():
        assert get_building_height(city, x, y) == pytest.approx(height)
        assert find_top_surface(triangles, x, y) == (pytest.approx(height, abs=0.7), Label.BUILDING)


def test_courtyard_has_no_roof(city, triangles):
    assert get_building_height(city, -52, 55) == 0 and find_top_surface(triangles, -52, 55)[0] < 0.2


def test_building_over_a_road_is_split(city):
    assert [get_building_height(city, x, -60) for x in (-20, 0, 20)] == pytest.approx([9, 0, 9])


def test_no_geometry_obstructs_a_lane(city, triangles):
    lanes = [lane for street in city.network.streets for lane in street.lanes if lane.use == "drive"]
    lines = [*(lane.centre for lane in lanes), *(link.centre for lane in lanes for link in lane.links)]
    lane_area = shapely.union_all([shapely.LineString(line).buffer(0.8) for line in lines])
    corners = triangles[0]
    upright = corners[(corners[..., 2].max(axis=1) > 0.1) & (corners[..., 2].min(axis=1) < 2.5), :, :2]
    assert len(shapely.STRtree(shapely.linestrings(upright)).query(lane_area, "intersects")) == 0


def test_water_parks_car_parks_and_trees_are_built(city, triangles):
    labels = [find_top_surface(triangles, *point)[1] for point in ((70, -70), (-60, -30), (70, -35))]
    assert labels == [Label.TERRAIN, Label.PARKING, Label.GROUND]
    assert "water" in [material.name for material in city.instances[-1].mesh.materials]
    origins = np.array([transform_points(part.world_from_mesh, np.zeros(3))[:2] for part in city.instances[:-1]])
    assert np.linalg.norm(origins - (-60, -70), axis=1).min() < 0.05
    assert shapely.contains_xy(shapely.box(45, -85, 88, -55), *origins.T).sum() > 3


def test_empty_frontage_gets_procedural_buildings(city):
    assert shapely.intersects(city.footprints, shapely.box(108, -90, 120, 90)).sum() > 5


def test_mapped_buildings_have_the_materials_of_their_region(city):
    names = {material.name for material in city.instances[-1].mesh.materials}
    assert city.region == "europe"
    assert names & {"old red brick", "old brown brick", "old stock brick", "old grey brick"}
    assert not names & {"vending fronts", "lantern"}


def test_snow_covers_the_roads(city):
    original_mesh, snow_mesh = city.instances[-1].mesh, SnowCover(city.network).cover_mesh(city.instances[-1].mesh)
    names = np.array([material.name for material in snow_mesh.materials])[snow_mesh.material_ids]
    assert (names[original_mesh.labels == Label.ROAD] == "rutted snow").mean() > 0.9


def test_notes_list_skipped_features(city):
    notes = " ".join(city.notes)
    for expected_note in (
        "roads in tunnels (1)",
        "roads that pass over or under others (1)",
        "closed to cars (1)",
        "the extract cuts short (1)",
        "clear the streets: 1 of 5",
        "traffic keeps right",
        "the region here is europe",
    ):
        assert expected_note in notes
