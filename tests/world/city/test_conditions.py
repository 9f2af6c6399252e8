import numpy as np
import pytest
import shapely

from dataset_spec.classes import Label
from pycontrol.engines import open_engine
from pycontrol.scene.model import Camera, FrameState, Lamp, Scene
from pycontrol.scene.transforms import look_at
from pycontrol.world.city import apply_conditions, load_city
from pycontrol.world.city.streets.plan import Polyline
from pycontrol.world.daylight import compute_daylight


@pytest.fixture(scope="module")
def residential_city():
    return load_city("residential", 7)


@pytest.fixture(scope="module")
def noon():
    return compute_daylight(12, "overcast", 0)


@pytest.fixture(scope="module")
def snowy_instances(residential_city, noon):
    return apply_conditions(residential_city, "snow", noon)


def test_snow_preserves_triangle_positions_and_labels(residential_city, snowy_instances):
    for dry_mesh, snowy_mesh in {
        (original.mesh, modified.mesh)
        for original, modified in zip(residential_city.instances, snowy_instances, strict=True)
    }:
        assert np.array_equal(dry_mesh.positions[dry_mesh.triangles], snowy_mesh.positions[snowy_mesh.triangles])
        assert np.array_equal(dry_mesh.labels, snowy_mesh.labels)


def test_snow_covers_roads_and_roofs_but_not_walls(residential_city, snowy_instances):
    dry_mesh, snowy_mesh = residential_city.instances[-1].mesh, snowy_instances[-1].mesh
    is_snow = np.array(["snow" in material.name for material in snowy_mesh.materials])[snowy_mesh.material_ids]
    is_roof_tile = np.array([material.name == "roof tiles" for material in dry_mesh.materials])[dry_mesh.material_ids]
    assert is_snow[dry_mesh.labels == Label.ROAD].all()
    assert is_snow[is_roof_tile].mean() > 0.95
    is_vertical = np.abs(dry_mesh.normals[dry_mesh.triangles, 2]).max(axis=1) < 0.3
    assert not is_snow[is_vertical & (dry_mesh.labels != Label.SIDEWALK)].any()


def test_wheel_tracks_follow_the_lanes(residential_city, snowy_instances, noon):
    scene = Scene(snowy_instances[-1:], noon)
    engine, contrasts = open_engine("builtin", scene, "draft"), []
    for street in residential_city.network.streets[::9]:
        lane = Polyline(street.lanes[-1].centre)
        position, target = (*lane.get_point(lane.length / 2), 2.0), (*lane.get_point(lane.length / 2 + 0.01), 0.0)
        camera = Camera(41, 41, np.array([[40, 0, 20], [0, 40, 20], [0, 0, 1.0]]), look_at(position, target))
        radiance_profile = engine.capture_frame(FrameState.at_rest(scene, camera)).radiance.mean(axis=(0, 2))
        # One pixel is 5 cm, so the wheel tracks are 15 pixels from the centre.
        contrasts.append(max(radiance_profile[5], radiance_profile[35]) / radiance_profile[20])
    assert max(contrasts) < 0.5


def test_rain_darkens_the_road_and_adds_puddles(residential_city, noon):
    dry, wet = residential_city.instances[-1].mesh, apply_conditions(residential_city, "wet", noon)[-1].mesh
    pairs = {
        original.name: (original, modified) for original, modified in zip(dry.materials, wet.materials, strict=True)
    }
    original, modified = pairs["street asphalt"]
    assert original.wetness_map is None and modified.color[1] < 0.7 * original.color[1]
    assert 0.01 < (modified.wetness_map == 255).mean() < 0.3
    assert pairs["tile"][1].wetness_map is None


def test_exposed_sign_emission_is_higher_at_night_but_bounded(residential_city, noon):
    def get_exposed_emission(light):
        materials = apply_conditions(residential_city, "dry", light)[-1].mesh.materials
        return next(original.emission_nits[1] for original in materials if original.name == "fascias") * light.exposure

    assert 2 * get_exposed_emission(noon) < get_exposed_emission(compute_daylight(23, "hazy", 0)) < 1.2


def test_every_town_street_is_within_25_m_of_a_lamp(residential_city):
    lights = [light for light in residential_city.instances[-1].mesh.lights if light.lamp == Lamp.DARK]
    lamps = shapely.multipoints([light.position[:2] for light in lights if light.intensity_cd[1] > 300])
    streets = [
        shapely.LineString(street.lanes[-1].centre)
        for street in residential_city.network.streets
        if not street.outskirts
    ]
    assert shapely.distance(streets, lamps).max() < 25
