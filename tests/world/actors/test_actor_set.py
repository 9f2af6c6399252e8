import numpy as np

from pycontrol.world.actors import build_actor_set
from tests.oracles.paths import compute_world_vertices, create_arc_tracks


def test_object_ids_are_sequential_with_an_extra_id_per_rider():
    actors = build_actor_set(create_arc_tracks(["kei", "bicycle", "pedestrian", "scooter", "pedestrian"]), range(5), 10)
    assert actors.object_ids == (10, 11, 13, 14, 16)
    object_ids = [instance.object_id for instance in actors.instances]
    assert object_ids == sorted(object_ids)
    assert set(object_ids) == set(range(10, 17))


def test_actor_depends_only_on_its_seed_and_pose_only_on_time():
    single_actor = build_actor_set(create_arc_tracks(["pedestrian"], speed=1.2), [5], 1)
    three_actors = build_actor_set(create_arc_tracks(["taxi", "pedestrian", "pedestrian"], speed=1.2), [1, 2, 5], 1)
    three_actors.compute_poses(4.0)
    assert single_actor.instances[0].tint == three_actors.instances[-1].tint
    np.testing.assert_allclose(
        compute_world_vertices(single_actor, 1.3)[0], compute_world_vertices(three_actors, 1.3)[-1], atol=1e-6
    )


def test_color_override_changes_only_the_tint():
    tracks, red = create_arc_tracks(["pedestrian", "sedan"], speed=1.0), (0.5, 0.0, 0.0)
    default_actors, red_actors = (
        build_actor_set(tracks, [3, 4], 1),
        build_actor_set(tracks, [3, 4], 1, {0: red, 1: red}),
    )
    assert [instance.tint for instance in red_actors.instances[:2]] == [red, red]
    for before, after in zip(
        compute_world_vertices(default_actors, 1), compute_world_vertices(red_actors, 1), strict=True
    ):
        np.testing.assert_array_equal(before, after)


def test_empty_actor_set_returns_empty_poses():
    poses = build_actor_set(create_arc_tracks([]), [], 1).compute_poses(0.0)
    assert (poses.world_from_mesh.shape, len(poses.lamps), poses.bones) == ((0, 4, 4), 0, {})
