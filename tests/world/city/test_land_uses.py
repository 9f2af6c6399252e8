"""Single lots of every land use, built without a street network."""

import gc
import math
import weakref
import zlib

import numpy as np
import pytest
import shapely

from dataset_spec.classes import Label
from pycontrol.world.city.buildings.fences import add_fence, sample_fence
from pycontrol.world.city.buildings.frames import Lot
from pycontrol.world.city.buildings.retail import add_pylon_sign
from pycontrol.world.city.materials import signs, walls
from pycontrol.world.city.materials.haze import assign_distance_band
from pycontrol.world.city.materials.texture_set import TextureSet
from pycontrol.world.city.materials.trades import SIGN_VOCABULARIES
from pycontrol.world.city.site import Site
from pycontrol.world.city.zoning import LAND_USES, sample_zoning
from pycontrol.world.modelling.builder import MeshBuilder

GROUND_LABELS = {Label.ROAD, Label.SIDEWALK, Label.PARKING, Label.GROUND, Label.TERRAIN}


@pytest.fixture(scope="module")
def sites():
    """One site per region, shared so that its textures and plants are generated once."""
    return {region: Site("residential", 3, region) for region in ("japan", "europe", "usa")}


def build_lot(site, name, width=None, depth=None, open_sides=(True, False, False, False), distant=False):
    use = LAND_USES[name]
    site.mesh = MeshBuilder(Label.BUILDING)
    site.footprints.clear()
    use.build(site, Lot(width or use.width[1], depth or use.depth[1], open_sides, "street", distant))
    return site.mesh.build()


def get_ground_label(mesh, x, y):
    """The label of the highest horizontal triangle below 5 cm that covers (`x`, `y`)."""
    corners = mesh.positions[mesh.triangles]
    candidates = np.flatnonzero(corners[..., 2].max(axis=1) < 0.05)
    covering = candidates[shapely.intersects_xy(shapely.polygons(corners[candidates, :, :2]), x, y)]
    return mesh.labels[covering[corners[covering, 0, 2].argmax()]]


def get_zoned_names(region):
    zonings = [sample_zoning(Site(style, 0, region)) for style in ("downtown", "residential", "waterfront")]
    uses = {use for zoning in zonings for use, _ in [*zoning.weights["street"], (zoning.gap_filler, 0)]}
    return [name for name, use in LAND_USES.items() if use in uses]


@pytest.mark.parametrize("region", ["japan", "europe", "usa"])
def test_every_land_use_stays_within_lots_of_extreme_sizes(sites, region):
    site = sites[region]
    for name in get_zoned_names(region):
        use = LAND_USES[name]
        for width, depth, open_sides, distant in (
            (0.85 * use.width[0], use.depth[0], (True, True, False, True), False),
            (1.25 * use.width[1], use.depth[0], (True, False, True, False), False),
            (use.width[0], use.depth[1], (True, False, False, False), True),
        ):
            mesh = build_lot(site, name, width, depth, open_sides, distant)
            assert np.isfinite(mesh.positions).all() and np.isfinite(mesh.normals).all(), name
            assert mesh.positions[mesh.positions[:, 2] < 1.9, 1].min() > -0.32, name
            assert shapely.box(-0.01, -0.01, width + 0.01, depth + 0.01).covers(site.footprints).all(), name
            assert Label.ROAD not in mesh.labels, name
            if region != "japan":
                assert not {"vending fronts", "lantern", "dyed cloth"} & {item.name for item in mesh.materials}, name
                assert Label.TRAFFIC_SIGN not in mesh.labels or name == "parking", name


@pytest.mark.parametrize(
    ("region", "name", "point", "expected_label"),
    [
        ("japan", "shop", (3, 0.2), Label.SIDEWALK),
        ("europe", "high_street", (3, 0.2), Label.SIDEWALK),
        ("japan", "park", (13, 5), Label.SIDEWALK),
        ("japan", "park", (3, 5), Label.TERRAIN),
        ("europe", "parking", (3, 3), Label.PARKING),
        ("europe", "warehouse", (20, 2), Label.PARKING),
        ("usa", "petrol_station", (14, 1), Label.PARKING),
        ("usa", "strip_mall", (2, 1), Label.PARKING),
        ("usa", "strip_mall", (20, 1), Label.TERRAIN),
        ("usa", "strip_mall", (20, 16), Label.SIDEWALK),
        ("usa", "suburban_house", (0.5, 2), Label.TERRAIN),
        ("europe", "building_site", (5, 1), Label.TERRAIN),
    ],
)
def test_ground_has_its_cityscapes_class(sites, region, name, point, expected_label):
    assert get_ground_label(build_lot(sites[region], name), *point) == expected_label


def test_house_has_a_drive_a_path_and_a_boundary_that_is_not_building(sites):
    boundary_labels = set()
    for _ in range(12):
        mesh = build_lot(sites["europe"], "suburban_house")
        assert set(mesh.labels) & GROUND_LABELS == {Label.PARKING, Label.SIDEWALK, Label.TERRAIN}
        corners = mesh.positions[mesh.triangles]
        boundary_labels |= set(mesh.labels[(corners[..., 1].max(axis=1) < 0.5) & (corners[..., 2].max(axis=1) > 0.1)])
    assert boundary_labels == {Label.WALL, Label.FENCE}


@pytest.mark.parametrize("name", ["modern_block", "gothic_hall", "supermarket"])
def test_facade_parts_are_labelled_building_and_differ_between_lots(sites, name):
    checksums = set()
    for _ in range(10):
        mesh = build_lot(sites["europe"], name, open_sides=(True, True, False, False))
        is_raised = mesh.positions[mesh.triangles][..., 2].max(axis=1) > 0.05
        assert set(mesh.labels[is_raised]) <= {Label.BUILDING, Label.STATIC}
        assert (mesh.labels[is_raised] == Label.BUILDING).mean() > 0.8
        checksums.add(zlib.crc32(mesh.positions.tobytes()))
    assert len(checksums) == 10


def test_freestanding_commercial_sign_is_static_on_poles(sites):
    site = sites["usa"]
    site.mesh = MeshBuilder(Label.BUILDING)
    add_pylon_sign(site, 0, [signs.get_chain_sign(0, site.textures)])
    assert set(site.mesh.build().labels) == {Label.STATIC, Label.POLE}


@pytest.mark.parametrize(
    ("kind", "min_coverage", "max_coverage"),
    [("railing", 0.2, 0.5), ("picket", 0.5, 0.9), ("chain-link", 0.15, 0.4), ("close-board", 0.9, 1.0)],
)
def test_fence_covers_the_expected_fraction_of_its_elevation(sites, kind, min_coverage, max_coverage):
    site = sites["europe"]
    site.mesh, fence = MeshBuilder(), sample_fence(site, kind)
    add_fence(site, (0, 5), 0, fence)
    mesh = site.mesh.build()
    triangles = shapely.polygons(mesh.positions[mesh.triangles][..., ::2])
    elevation = shapely.union_all(triangles[shapely.area(triangles) > 0]) & shapely.box(0, 0, 5, fence.height)
    assert set(mesh.labels) == {Label.FENCE}
    assert min_coverage < elevation.area / (5 * fence.height) <= max_coverage


def test_share_of_green_lots_varies_with_the_seed():
    shares = []
    for seed in range(40):
        weights = sample_zoning(Site("downtown", seed, "europe")).weights["street"]
        shares.append(sum(weight for use, weight in weights if use.openness == 1) / math.fsum(w for _, w in weights))
    assert min(shares) < 0.04 and max(shares) > 0.25


@pytest.mark.parametrize("region", ["europe", "usa"])
def test_sign_text_outside_japan_is_latin(region):
    assert max(map(ord, repr(SIGN_VOCABULARIES[region]))) < 0x250


def test_textures_depend_on_the_seed_and_not_on_the_order_of_use():
    getters = [getattr(walls, f"get_{name}_material") for name in ("tile", "brick", "plaster", "siding", "corrugated")]

    def compute_checksums(seed, step):
        textures = TextureSet(seed, "japan")
        materials = [get_material(True, textures) for get_material in getters[::step]]
        return {zlib.crc32(image) for material in materials for image in (material.color_map, material.stain_map)}

    assert compute_checksums(1, 1) == compute_checksums(1, -1)
    assert not compute_checksums(1, 1) & compute_checksums(2, 1)


def test_textures_are_freed_with_their_site():
    site = Site("downtown", 5, "europe")
    materials = build_lot(site, "high_street").materials
    distant_brick = assign_distance_band(walls.get_facing_brick_material("red", site.textures), 1000)
    references = [weakref.ref(distant_brick), weakref.ref(site.textures)]
    references += [weakref.ref(material) for material in materials if material.name in ("window", "fascias")]
    assert len(references) == 4
    del site, materials, distant_brick
    gc.collect()
    assert [reference() for reference in references] == [None] * 4
