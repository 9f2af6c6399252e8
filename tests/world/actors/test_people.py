import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_spec.classes import Label
from pycontrol.world.actors import ActorStyle, build_actor_set
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import APPEARANCE_COUNT, choose_top_color, generate_appearance
from pycontrol.world.actors.people.body import build_person_mesh
from pycontrol.world.tracks import ACTOR_SIZES
from tests.oracles.paths import compute_world_vertices, create_arc_tracks, measure_ground_contact


def generate_people(count=APPEARANCE_COUNT, **style):
    return [generate_appearance(index, ActorStyle(**style)) for index in range(count)]


APPEARANCES = generate_people(60) + generate_people(40, region="usa", season="winter")


def build_pedestrians(count=4, first_seed=0, **path):
    return build_actor_set(create_arc_tracks(["pedestrian"] * count, **path), range(first_seed, first_seed + count), 1)


@pytest.mark.parametrize(("region", "expected"), [("japan", (1.71, 1.58)), ("europe", (1.78, 1.65))])
def test_heights_match_the_regional_population(region, expected):
    people = generate_people(300, region=region)
    men, women = ([person.height_m for person in people if person.female == female] for female in (False, True))
    assert (np.mean(men), np.mean(women)) == pytest.approx(expected, abs=0.02)
    assert 0.035 < np.std(men) < 0.085


def test_winter_clothes_are_warm_and_dark_and_summer_clothes_are_light():
    rng = np.random.default_rng(0)
    winter, summer = (generate_people(200, region="europe", season=season) for season in ("winter", "summer"))
    assert not any(person.top == "tee" or person.bottom == "shorts" for person in winter)
    assert not any(person.top in ("coat", "puffer") or person.hat == "beanie" for person in summer)
    winter_dark, summer_dark = (
        np.mean([max(choose_top_color(person, rng)) < 0.1 for person in people]) for people in (winter, summer)
    )
    assert winter_dark > 0.7 and summer_dark < 0.4


def test_cities_share_no_figure_and_no_texture():
    figures, textures = [], []
    for seed in (1, 2):
        meshes = [build_person_mesh(person) for person in generate_people(8, city_seed=seed)]
        figures.append({mesh.positions.tobytes() for mesh in meshes})
        materials = {m for mesh in meshes for m in mesh.materials if m.color_map is not None}
        textures.append({material.color_map.tobytes() for material in materials})
    assert len(figures[0]) == 8 and len(textures[0]) > 8
    assert not figures[0] & figures[1] and not textures[0] & textures[1]


def test_umbrellas_appear_only_in_rain_above_the_head_and_as_part_of_the_person():
    assert not any(person.umbrella_color for person in APPEARANCES)
    tracks = create_arc_tracks(["pedestrian"] * 12, speed=1.3)
    actors, umbrella_count = build_actor_set(tracks, range(12), 1, style=ActorStyle(is_raining=True)), 0
    for instance, points in zip(actors.instances, compute_world_vertices(actors, 0.3), strict=True):
        mesh, names = instance.mesh, np.array([material.name for material in instance.mesh.materials])
        canopy, head = (
            points[mesh.triangles[names[mesh.material_ids] == name].ravel()] for name in ("umbrella", "face")
        )
        assert (mesh.labels == Label.PERSON).all()
        if len(canopy):
            umbrella_count += 1
            apex = canopy[np.argmax(canopy[:, 2])]
            assert 0.1 < apex[2] - head[:, 2].max() < 0.5
            assert np.linalg.norm(apex[:2] - head[:, :2].mean(axis=0)) < 0.35
    assert umbrella_count >= 4


def test_appearances_are_diverse():
    assert len({(person.top, person.bottom, person.hair, person.bag, person.hat) for person in APPEARANCES}) > 45


def test_every_mesh_is_valid_and_matches_its_appearance_height():
    for person in APPEARANCES:
        mesh = build_person_mesh(person)
        assert mesh.positions[:, 2].min() == pytest.approx(0, abs=1e-6)
        assert mesh.positions[:, 2].max() == pytest.approx(person.height_m, abs=0.035)  # includes the hat
        assert mesh.positions[:, 2].max() < ACTOR_SIZES["pedestrian"][2]
        shoulders = mesh.positions[np.abs(mesh.positions[:, 2] / person.height_m - 0.78) < 0.02]
        assert 0.21 < np.ptp(shoulders[:, 1]) / person.height_m < 0.34
        assert np.isfinite(mesh.normals).all()
        assert np.isfinite(mesh.uvs).all()
        assert 0 <= mesh.colors.min() <= mesh.colors.max() <= 1
        assert (mesh.labels == Label.PERSON).all()
        assert len(mesh.skin.weights) == len(mesh.positions)
        np.testing.assert_allclose(mesh.skin.weights.sum(axis=1), 1, atol=1e-6)


@settings(max_examples=10)
@given(speed=st.floats(0.3, 1.9), curvature=st.sampled_from([0.0, 0.25, -0.5]), seed=st.integers(0, 1000))
def test_walk_keeps_ground_contact_without_foot_sliding(speed, curvature, seed):
    walker = build_pedestrians(1, seed, speed=speed, curvature=curvature)
    lowest, highest, slide = measure_ground_contact(walker, np.arange(0, 1.2, 0.02), contact_m=0.0005)
    assert lowest > -0.008  # the shoe tip penetrates slightly at toe-off
    assert highest < (0.001 if speed < 1.5 else 0.06)  # a fast walk has a short flight phase
    assert slide < 0.06


def test_feet_stay_planted_through_a_stop_and_a_start():
    lowest, highest, slide = measure_ground_contact(
        build_pedestrians(2, speed=lambda t: 1.3 * np.clip(np.abs(t - 2) - 0.7, 0, 1)),
        np.arange(0, 4, 0.04),
        contact_m=1e-5,
    )
    assert (lowest, highest) == pytest.approx((0, 0), abs=0.008)
    assert slide < 0.06


def test_idle_animation_moves_the_body_but_not_the_feet():
    people = build_pedestrians()
    for before, after in zip(compute_world_vertices(people, 0), compute_world_vertices(people, 3), strict=True):
        displacement = np.linalg.norm(after - before, axis=1)
        assert displacement[before[:, 2] < 0.02].max() < 1e-5
        assert 0.002 < displacement.max() < 0.25


def test_feet_are_at_the_track_height():
    assert [
        points[:, 2].min() for points in compute_world_vertices(build_pedestrians(ground=0.15), 1)
    ] == pytest.approx([0.15] * 4, abs=1e-4)


def test_jump_follows_gravitational_acceleration():
    jumper, times = build_pedestrians(1, jumping=True), np.linspace(0.3, 0.7, 9)
    heights = [compute_world_vertices(jumper, time_s)[0][:, 2].min() for time_s in times]
    assert 2 * np.polyfit(times, heights, 2)[0] == pytest.approx(-9.81, rel=0.06)
    assert compute_world_vertices(jumper, 0.9)[0][:, 2].min() == pytest.approx(0, abs=1e-4)


def test_cadence_is_realistic_and_arms_swing_in_antiphase_to_legs():
    walker, times = build_pedestrians(1, first_seed=7, speed=1.3), np.arange(0, 5, 0.02)
    bones = np.array([walker.compute_poses(time_s).bones[0] for time_s in times])
    leg, arm = (bones[:, limb, 0, 2] - bones[:, limb + 1, 0, 2] for limb in (rig.THIGH, rig.UPPER_ARM))
    assert 1.7 <= np.count_nonzero(np.diff(leg > 0)) / 5 <= 2.2
    assert np.corrcoef(leg, arm)[0, 1] < -0.6


def test_walk_animation_is_continuous():
    walker = build_pedestrians(1, speed=lambda t: 1.4 * np.clip(t, 0, 1), curvature=0.3)
    frames = np.array([compute_world_vertices(walker, time_s)[0] for time_s in np.arange(-0.5, 2, 0.01)])
    # A swinging toe peaks at about five times the walker's speed.
    assert np.linalg.norm(np.diff(frames, axis=0), axis=-1).max() / 0.01 < 7.5
