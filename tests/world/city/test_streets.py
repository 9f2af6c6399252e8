"""Regional streets, and the Cityscapes class of each street surface and prop."""

import numpy as np
import pytest
import shapely
from shapely.ops import substring

from dataset_spec.classes import Label
from pycontrol.world.city.lamps import LED
from pycontrol.world.city.materials import ground
from pycontrol.world.city.materials.plain import GALVANISED
from pycontrol.world.city.materials.road_signs import get_road_sign_material, get_road_sign_uv
from pycontrol.world.city.materials.sign_catalogue import SIGNS
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets import barriers, props
from pycontrol.world.city.streets.design import get_city_design, get_road_design
from pycontrol.world.city.streets.markings import add_road_markings
from pycontrol.world.city.streets.plan import Polyline, StreetPlan
from pycontrol.world.city.streets.road_signs import build_sign
from pycontrol.world.city.streets.street_lamps import build_lantern_post, build_street_lamp
from pycontrol.world.city.streets.surfaces import add_ground_surfaces
from pycontrol.world.modelling.builder import MeshBuilder
from pycontrol.world.network import build_network
from pycontrol.world.network.cross_sections import CrossSection, SectionSampler
from pycontrol.world.network.layout import generate_layout
from pycontrol.world.network.model import KERB_HEIGHT_M
from pycontrol.world.network.polylines import compute_max_turn_angle

REGIONS = ["japan", "europe", "usa"]
TRAM_AND_ISLAND_SEED = 22


@pytest.fixture(scope="module")
def european_ground(network_factory):
    site = Site("downtown", TRAM_AND_ISLAND_SEED, "europe")
    plan = StreetPlan(network_factory("downtown", TRAM_AND_ISLAND_SEED, "europe"))
    assert get_city_design(site).has_trams
    add_ground_surfaces(site, plan)
    add_road_markings(site, plan)
    return plan, site.mesh.build()


def get_labels_by_material(mesh):
    labels = {}
    for index, material in enumerate(mesh.materials):
        labels.setdefault(material.name, set()).update(mesh.labels[mesh.material_ids == index].tolist())
    return labels


def test_tram_rails_and_markings_are_road_and_europe_has_no_tactile_paving(european_ground):
    labels = get_labels_by_material(european_ground[1])
    assert labels["tram rail"] == labels["road paint"] == labels["worn road paint"] == {Label.ROAD}
    assert labels["grass"] == {Label.TERRAIN} and "tactile paving" not in labels


def test_road_is_at_carriageway_level_and_all_that_is_raised_is_not_road(european_ground):
    _, mesh = european_ground
    top_z = mesh.positions[mesh.triangles, 2].max(axis=1)
    assert ((top_z < 0.02) == (mesh.labels == Label.ROAD)).all()


def test_islands_are_raised_sidewalk_clear_of_the_traffic_lanes(european_ground):
    plan, mesh = european_ground
    centres = [side.get_point(sum(span) / 2) for side in plan.sides for span in side.island_spans]
    corners = mesh.positions[mesh.triangles]
    is_raised = np.abs(corners[..., 2] - KERB_HEIGHT_M).max(axis=1) < 0.01
    point_indices, triangle_indices = shapely.STRtree(shapely.polygons(corners[is_raised, :, :2])).query(
        shapely.points(centres), "intersects"
    )
    assert len(set(point_indices)) == len(centres) > 4
    assert (mesh.labels[is_raised][triangle_indices] == Label.SIDEWALK).all()
    lanes = [lane for street in plan.network.streets for lane in street.lanes if lane.use == "drive"]
    lines = [substring(shapely.LineString(lane.centre), 1, -1) for lane in lanes]
    half_widths = [lane.width / 2 - 0.1 for lane in lanes]
    assert plan.roadway.covers(shapely.buffer(lines, half_widths, cap_style="flat")).all()


@pytest.mark.parametrize("region", REGIONS)
def test_sign_faces_look_at_the_traffic_and_their_backs_are_static(region):
    for name in SIGNS[region]:
        mesh = build_sign(region, name)
        x = mesh.positions[mesh.triangles, 0]
        assert set(mesh.labels) == {Label.TRAFFIC_SIGN, Label.STATIC}
        assert x[mesh.labels == Label.TRAFFIC_SIGN].max() < x[mesh.labels == Label.STATIC].min()


@pytest.mark.parametrize("region", ["europe", "usa"])
def test_signs_outside_japan_have_latin_text_and_a_no_entry_sign_is_red_with_a_white_bar(region):
    assert all(legend.content.isascii() for design in SIGNS[region].values() for legend in design.legends)
    atlas = get_road_sign_material(region).color_map
    left, top, right, bottom = (round(value * len(atlas)) for value in get_road_sign_uv(region, "no entry"))
    column = atlas[top:bottom, (left + right) // 2]
    assert column[len(column) // 2].min() > 200
    assert column[len(column) // 4, 0] > 150 and column[len(column) // 4, 1:].max() < 60


@pytest.mark.parametrize("lamp", [build_street_lamp(GALVANISED, 7.0, LED), build_lantern_post(GALVANISED, 7.0, LED)])
def test_a_lamp_column_and_arm_are_pole_and_its_luminaire_is_static(lamp):
    is_emissive = np.array([any(material.emission_nits) for material in lamp.materials])[lamp.material_ids]
    assert set(lamp.labels[is_emissive]) == {Label.STATIC}
    assert set(lamp.labels[lamp.positions[lamp.triangles, 2].min(axis=1) < 6.3]) == {Label.POLE}


def test_barriers_and_shelters_have_their_cityscapes_classes():
    expected_labels = {
        barriers.build_bar_railing(GALVANISED, 3.0): Label.FENCE,
        barriers.build_pipe_rail(GALVANISED, 3.0): Label.FENCE,
        barriers.build_guard_rail(3.0): Label.GUARD_RAIL,
        barriers.build_bollards(GALVANISED, 3.0, 0.8, 0.05): Label.POLE,
        props.build_bus_shelter(GALVANISED): Label.BUILDING,
        props.build_litter_bin(GALVANISED): Label.STATIC,
    }
    assert [set(mesh.labels) for mesh in expected_labels] == [{label} for label in expected_labels.values()]


@pytest.mark.parametrize("region", REGIONS)
def test_only_japan_keeps_left_and_has_streets_without_kerbs(network_factory, region):
    network = network_factory("residential", 12, region)
    assert network.keeps_left == (region == "japan") == (not all(street.has_kerb for street in network.streets))


def test_american_grids_are_straight_and_european_main_roads_bend():
    def get_max_avenue_turn(region):
        roads = generate_layout("downtown", 1, region).roads
        return max(compute_max_turn_angle(road.centre, 40) for road in roads if road.street_class == "avenue")

    assert get_max_avenue_turn("usa") < 1e-6 and get_max_avenue_turn("europe") > 0.05


@pytest.mark.parametrize("region", REGIONS)
def test_sampled_sections_are_ordered_aligned_and_within_the_maximum_width(region):
    order = ["walk", "verge", "parking", "cycle", "drive", "median"]
    for seed in range(40):
        sampler = SectionSampler(region, np.random.default_rng(seed), max_width_m=13.0)
        for street_class in ("avenue", "street", "lane"):
            sections = sampler.sample_sections(street_class, is_outskirts=False)
            for section in sections:
                uses = [use for use, _ in section.lanes]
                assert uses == sorted(uses, key=order.index) and section.width < 13.11
            forward, backward = ([lane for lane in section.lanes if lane[0] in order[3:]] for section in sections)
            assert forward == backward


def test_a_mapped_section_gains_a_kerb_outside_japan_and_parking_only_from_spare_width():
    lane = CrossSection((("walk", 1.2), ("drive", 2.4)), 24)
    narrow, wide = (CrossSection((("walk", walk_m), ("verge", 0.8), ("drive", 3.2)), 36) for walk_m in (2.0, 4.0))
    japan, europe = (SectionSampler(region, np.random.default_rng(0)) for region in ("japan", "europe"))
    assert japan.adapt_mapped_section(lane) == lane and europe.adapt_mapped_section(narrow) == narrow
    assert europe.adapt_mapped_section(lane).get_lane_indices("verge") == [1]
    sections = [europe.adapt_mapped_section(wide) for _ in range(10)]
    assert any(section.get_lane_indices("parking") for section in sections)
    assert [section.width for section in sections] == pytest.approx([wide.width] * 10)


def test_surfaces_vary_by_road_and_two_seeds_share_no_texture(network_factory):
    streets, textures = network_factory("residential", 12, "europe").streets, []
    for seed in (1, 2):
        site = Site("residential", seed, "europe")
        designs = [get_road_design(site, street) for street in streets]
        assert len({design.paint.color for design in designs}) == len(streets) // 2
        assert len({design.sidewalk_paint.material.name for design in designs}) >= 4
        materials = {paint.material for design in designs for paint in (design.paint, design.sidewalk_paint)}
        materials |= {ground.get_kerbstone_material(seed=seed), ground.get_road_paint_material(True, seed=seed)}
        textures.append(
            {image.tobytes() for material in materials for image in (material.color_map, material.stain_map)}
        )
    assert not textures[0] & textures[1]


@pytest.mark.parametrize("handedness", [1, -1])
def test_a_stroke_has_the_given_size_and_faces_up(handedness):
    builder = MeshBuilder()
    Polyline(np.array([(0.0, 0.0), (10.0, 0.0)]), handedness).add_strokes(builder, (2, 5), 1.0, 0.2, 0.0, GALVANISED)
    mesh = builder.build()
    assert mesh.positions.min(axis=0) == pytest.approx((2, handedness - 0.1, 0))
    assert mesh.positions.max(axis=0) == pytest.approx((5, handedness + 0.1, 0))
    assert (mesh.normals[:, 2] > 0.99).all()


def test_sidewalk_asphalt_is_finer_than_road_asphalt_and_has_the_declared_albedo():
    sidewalk = ground.get_sidewalk_asphalt_material(1)
    road = ground.get_street_asphalt_material(1, 1, True)
    sidewalk_grain, road_grain = (
        np.abs(np.diff(item.color_map.astype(float), axis=0)).mean() / item.color_map.mean()
        for item in (sidewalk, road)
    )
    assert sidewalk_grain < 0.5 * road_grain
    albedo = np.mean((sidewalk.color_map / 255) ** 2.2) * np.mean((sidewalk.stain_map / 255) ** 2.2)
    assert albedo == pytest.approx(ground.PAVING_ALBEDO, rel=0.1)


def test_pavement_that_touches_a_junction_in_a_sliver_is_built():
    """In this town, clipping the pavement by a junction's bounding rectangle gives a degenerate ring."""
    seed = 518077906
    site = Site("residential", seed)
    add_ground_surfaces(site, StreetPlan(build_network("residential", seed)))
    assert {Label.ROAD, Label.SIDEWALK} <= set(site.mesh.build().labels.tolist())
