"""Plans a sequence's motion: placed actors, then a scripted camera, then ambient traffic that avoids both."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dataset_spec.errors import FogtownError
from dataset_spec.model import suggest_choice
from dataset_spec.motion import Orbit
from dataset_spec.recipe import Recipe, SequenceSpec
from pycontrol.world.carrier import Carrier
from pycontrol.world.city_geometry import CityGeometry
from pycontrol.world.importers.gltf.asset_placement import compute_prop_footprints
from pycontrol.world.mesh_queries import find_triangles_in_box, slice_triangles
from pycontrol.world.timing import MIN_TIME_S, RESERVATION_S, SCRIPT_START_S, STEP_S, time_to_script_step
from pycontrol.world.tracks import TRACK_MARGIN_S, Tracks, get_actor_sizes
from pycontrol.world.traffic import placed_actors
from pycontrol.world.traffic.ambient_poses import SMOOTHING_LOOK_AHEAD_S
from pycontrol.world.traffic.ambient_simulation import (
    SCREENING_S,
    AmbientTraffic,
    compute_screening_end,
    simulate_ambient,
)
from pycontrol.world.traffic.boxes import create_boxes
from pycontrol.world.traffic.track_builder import TRACK_STEP_S, build_tracks, upsample_poses
from pycontrol.world.trajectories.attached import create_ego_path, create_follow_path
from pycontrol.world.trajectories.collisions import Collision, find_collisions
from pycontrol.world.trajectories.mounting import apply_mount
from pycontrol.world.trajectories.poses import CameraPath, compute_yaw_pitch
from pycontrol.world.trajectories.recorded import load_recorded_path
from pycontrol.world.trajectories.scripted import create_keyframe_path, create_orbit_path
from pycontrol.world.trajectories.stills import StillViewpoints

_CAMERA_SIZE = np.array([0.8, 0.8])
_CAMERA_BOTTOM_OFFSET_M = 0.2  # below the lens
_MAX_TRAFFIC_HEIGHT_M = 4.6
_ORBIT_LIFTS_M = (0, 3, 6, 10, 15, 25, 50)
_SIGHT_LINE_Z_M, _MAX_SIGHT_DISTANCE_M = 1.1, 60.0


@dataclass(frozen=True, eq=False)
class Motion:
    tracks: Tracks  # placed actors first; excludes the ego actor that the camera is mounted on
    seeds: tuple[int, ...]  # the appearance seed of each actor
    camera: CameraPath
    warnings: tuple[str, ...]
    ego_car: Carrier | None = None  # the car that the camera is mounted on


class ScriptedMotion:
    """The motion that the recipe specifies. It needs no simulation, so it can be validated first."""

    def __init__(self, recipe: Recipe, sequence: SequenceSpec, city: CityGeometry) -> None:
        self.recipe, self.sequence, self.city = recipe, sequence, city
        self.seed = recipe.get_traffic_seed(sequence)
        self.end_s = sequence.get_time_s(sequence.frames) + TRACK_MARGIN_S + 1
        horizon_s = max(self.end_s, SCREENING_S) + SMOOTHING_LOOK_AHEAD_S + RESERVATION_S + TRACK_MARGIN_S
        self._times = SCRIPT_START_S + TRACK_STEP_S * np.arange(2 * time_to_script_step(horizon_s))
        actors = sequence.actors
        poses = placed_actors.compute_placed_poses(actors, city.network, self._times)
        jump_flags = [placed_actors.compute_jump_flags(actor, self._times) for actor in actors]
        kinds = [actor.kind for actor in actors]
        self.tracks = build_tracks(kinds, lambda index: poses[:, index], len(poses), city.get_ground_height, jump_flags)
        footprints = compute_prop_footprints(sequence.assets)
        self.prop_boxes = create_boxes(footprints[:, :3], footprints[:, 3:])
        path, self._camera_end_s = self._build_camera_path()
        self.camera = path and apply_mount(path, sequence.trajectory, self.seed)

    def compute_obstacles(self) -> tuple[np.ndarray, float]:
        """Obstacle boxes at each simulation step (actors, props, camera), and the end time of contact screening."""
        times = self._times[: -round(2 / TRACK_STEP_S) : 2]
        boxes = create_boxes(self.tracks.samples[::2, :, [0, 1, 3]][: len(times)], get_actor_sizes(self.tracks.kinds))
        end_times = [placed_actors.get_motion_end_time(actor) for actor in self.sequence.actors]
        if len(self.prop_boxes):
            boxes = np.hstack([boxes, np.broadcast_to(self.prop_boxes, (len(boxes), *self.prop_boxes.shape))])
            end_times.append(0.0)
        if self.camera:
            poses = self.camera(np.maximum(times, MIN_TIME_S))
            bottom_z = poses[:, 2, 3] - _CAMERA_BOTTOM_OFFSET_M
            planar_poses = np.column_stack([poses[:, :2, 3], np.unwrap(compute_yaw_pitch(poses[:, :3, 2])[0])])
            boxes = np.hstack([boxes, create_boxes(planar_poses, _CAMERA_SIZE, bottom_z)[:, None]])
            if (bottom_z[times <= SCREENING_S] < _MAX_TRAFFIC_HEIGHT_M).any():
                end_times.append(self._camera_end_s)
        return boxes, compute_screening_end(max(end_times)) if end_times else 0.0

    def find_occluders(self) -> np.ndarray:
        """The (S, 2, 2) segments of the city that can hide a placed actor from the driver of the camera's car."""
        if not (self.sequence.actors and self.sequence.trajectory.is_traffic_driven):
            return np.empty((0, 2, 2), np.float32)
        positions = self.tracks.samples[..., :2].reshape(-1, 2)
        lower = np.append(positions.min(axis=0) - _MAX_SIGHT_DISTANCE_M, _SIGHT_LINE_Z_M)
        upper = np.append(positions.max(axis=0) + _MAX_SIGHT_DISTANCE_M, _SIGHT_LINE_Z_M)
        return slice_triangles(find_triangles_in_box(self.city.instances, lower, upper)[0], _SIGHT_LINE_Z_M)

    def _build_camera_path(self) -> tuple[CameraPath | None, float]:
        spec = self.sequence.trajectory
        if spec.keyframes:
            return create_keyframe_path(spec.keyframes), spec.keyframes[-1].time_s
        if spec.file:
            return load_recorded_path(self.sequence, self.city.network, self.recipe.camera.mount_height_m)
        if spec.kind == "orbit":
            return create_orbit_path(spec.orbit or _find_clear_orbit(self.city), self.city.network), math.inf
        if spec.follow is None:
            return None, 0.0
        actor_indices = {actor.name: index for index, actor in enumerate(self.sequence.actors) if actor.name}
        if spec.follow not in actor_indices:
            hint = (
                suggest_choice(spec.follow, actor_indices) if actor_indices else "add one with that name under actors"
            )
            raise FogtownError(
                f"sequence '{self.sequence.name}': trajectory.follow: no actor is named '{spec.follow}'; {hint}"
            )
        return create_follow_path(self.tracks, actor_indices[spec.follow], spec.mount), 0.0


def _find_clear_orbit(city: CityGeometry) -> Orbit:
    """The default orbit, raised if necessary until a whole period has no collision."""
    default_orbit = Orbit()
    for lift_m in _ORBIT_LIFTS_M:
        orbit = Orbit(height_m=default_orbit.height_m + lift_m)
        if not find_collisions(create_orbit_path(orbit, city.network), np.array([orbit.period_s]), city):
            return orbit
    return default_orbit


def plan_motion(scripted_motion: ScriptedMotion) -> Motion:
    sequence, spec, placed_count = (
        scripted_motion.sequence,
        scripted_motion.sequence.trajectory,
        len(scripted_motion.sequence.actors),
    )
    network, ambient = scripted_motion.city.network, AmbientTraffic([], np.empty((0, 0, 3)), None, [])
    if network.streets:
        ambient = simulate_ambient(
            network,
            sequence,
            scripted_motion.seed,
            scripted_motion.end_s + 4 * STEP_S,
            *scripted_motion.compute_obstacles(),
            sequence.region or scripted_motion.city.region,
            scripted_motion.find_occluders(),
        )
    step_count = 2 * time_to_script_step(scripted_motion.end_s) + 1

    def build_actor_tracks(agent_indices: list[int], scripted_count: int) -> Tracks:
        def get_actor_poses(index: int) -> np.ndarray:
            if index < scripted_count:
                return scripted_motion.tracks.samples[:, index, [0, 1, 3]]
            return upsample_poses(ambient.poses[:, agent_indices[index - scripted_count]])

        kinds = [
            *scripted_motion.tracks.kinds[:scripted_count],
            *(ambient.agents[agent_index].kind for agent_index in agent_indices),
        ]
        return build_tracks(
            kinds,
            get_actor_poses,
            step_count,
            scripted_motion.city.get_ground_height,
            list(scripted_motion.tracks.jumping.T[:scripted_count]),
        )

    is_ego_hidden = spec.kind in ("drive", "walk")
    visible_agents = [
        index for index in range(len(ambient.agents)) if not (is_ego_hidden and index == ambient.ego_index)
    ]
    tracks = build_actor_tracks(visible_agents, placed_count)
    camera, carrier = scripted_motion.camera, None
    if camera is None:
        if ambient.ego_index is not None and not is_ego_hidden:
            path = create_follow_path(tracks, placed_count + ambient.ego_index, spec.mount)
        else:
            carrier = (
                Carrier("sedan", StillViewpoints(network, tracks, sequence.fps, scripted_motion.seed).sample_poses)
                if ambient.ego_index is None
                else Carrier.from_track(build_actor_tracks([ambient.ego_index], 0))
            )
            path = create_ego_path(carrier, spec.mount, scripted_motion.recipe.camera.mount_height_m)
        camera = apply_mount(path, spec, scripted_motion.seed)

    placed_seeds = (
        int(np.random.default_rng([scripted_motion.seed, 3, index]).integers(2**32))
        if actor.seed is None
        else actor.seed
        for index, actor in enumerate(sequence.actors)
    )
    seeds = (*placed_seeds, *(ambient.agents[agent_index].seed for agent_index in visible_agents))
    return Motion(
        tracks,
        seeds,
        camera,
        tuple(_generate_contact_warnings(sequence, ambient, len(scripted_motion.prop_boxes))),
        None if spec.kind == "walk" else carrier,
    )


def _generate_contact_warnings(sequence: SequenceSpec, ambient: AmbientTraffic, prop_box_count: int) -> Iterator[str]:
    obstacle_names = [
        *(f"actors.{index}" for index in range(len(sequence.actors))),
        *["a prop"] * prop_box_count,
        "the camera",
    ]
    for time_s, agent_index, obstacle in ambient.contacts:
        agent_name = (
            "the actor with the camera" if agent_index == ambient.ego_index else f"a {ambient.agents[agent_index].kind}"
        )
        if time_s <= sequence.get_time_s(sequence.frames - 1):
            yield f"{obstacle_names[obstacle]} touches {agent_name} at {max(time_s, 0):.1f} s"


def compute_frame_times(sequence: SequenceSpec) -> np.ndarray:
    return np.array([sequence.get_time_s(index) for index in range(sequence.frames)])


def find_camera_collisions(camera: CameraPath, sequence: SequenceSpec, city: CityGeometry) -> list[Collision]:
    """The lanes and walks that traffic uses are free of street furniture, so only a scripted path is tested for it."""
    spec = sequence.trajectory
    if spec.kind == "stills":
        return []
    return find_collisions(camera, compute_frame_times(sequence), city, check_meshes=not spec.is_traffic_driven)
