"""One sequence's world: a scene, and its state at any time."""

import logging
from collections import defaultdict
from contextlib import nullcontext

import numpy as np
import shapely

from dataset_spec import srgb
from dataset_spec.assets import GltfCity
from dataset_spec.errors import FogtownError
from dataset_spec.places import OsmCity
from dataset_spec.recipe import Recipe, SequenceSpec, UnityCity
from pycontrol.scene.model import RGB, Camera, FrameState, Lamp, Scene
from pycontrol.world.actors import ActorStyle, build_actor_set, prefetch_models
from pycontrol.world.city import City, apply_conditions, load_city
from pycontrol.world.daylight import compute_daylight
from pycontrol.world.importers.gltf.asset_placement import place_assets
from pycontrol.world.importers.gltf.assets import load_custom_models
from pycontrol.world.importers.gltf.city import read_city
from pycontrol.world.importers.osm import load_osm_city
from pycontrol.world.motion import Motion, ScriptedMotion, find_camera_collisions, plan_motion
from pycontrol.world.network.ego_lane import LaneFinder
from pycontrol.world.timing import MIN_TIME_S
from pycontrol.world.traffic.headlamps import build_headlamps, get_headlamps_pose
from pycontrol.world.traffic.signals import get_signal_lamps
from pycontrol.world.trajectories.poses import CameraPath

_log = logging.getLogger("fogtown")


class World:
    """Immutable after construction, so any thread may query any time."""

    def __init__(self, recipe: Recipe, sequence: SequenceSpec, city: City, motion: Motion) -> None:
        self.city, self.motion = city, motion
        self._camera_spec, self._sequence = recipe.get_camera(sequence), sequence
        colors = {index: _convert_to_linear(actor.color) for index, actor in enumerate(sequence.actors) if actor.color}
        self._actors = build_actor_set(
            motion.tracks,
            motion.seeds,
            city.object_count + 1,
            colors,
            load_custom_models(sequence.assets),
            _get_actor_style(recipe, sequence, city),
        )
        daylight = compute_daylight(
            sequence.hour,
            sequence.sky,
            recipe.get_traffic_seed(sequence),
            sequence.surface,
            city.built_height_m,
            sequence.region or city.region,
            sequence.season,
            is_physical=recipe.get_effects(sequence).preset is not None,
        )
        self._headlamp_cars = [motion.ego_car] if motion.ego_car and daylight.dark else []
        scenery = apply_conditions(city, sequence.surface, daylight, sequence.season, recipe.get_city_seed(sequence))
        self.scene = Scene((*scenery, *self._actors.instances, *map(build_headlamps, self._headlamp_cars)), daylight)
        self._city_transforms = np.array([instance.world_from_mesh for instance in city.instances], np.float32)
        is_parked = np.array([bool(instance.object_id) and not instance.moves for instance in self.scene.instances])
        self._night_lamps = np.where(daylight.dark & ~is_parked, Lamp.DARK, Lamp.NONE).astype(np.uint8)
        self._object_count = max(instance.object_id for instance in self.scene.instances)
        self._lane_finder = LaneFinder(city.network)
        self._signal_plans = {
            junction.id: plan for junction in city.network.junctions if (plan := junction.signal_plan)
        }
        self._signals = defaultdict(list)
        for signal in city.signals:
            self._signals[signal.junction].append(signal)

    @property
    def object_ids(self) -> tuple[int, ...]:
        """The object id of each track's actor. The recipe's placed actors come first."""
        return self._actors.object_ids

    def get_frame_state(self, frame_index: int) -> FrameState:
        """Valid from one frame before the sequence to one after it."""
        return self.get_state_at(self._sequence.get_time_s(frame_index))

    def get_state_at(self, time_s: float, camera: Camera | None = None) -> FrameState:
        time_s = self._clamp_time(time_s)
        poses, first_actor_slot = self._actors.compute_poses(time_s), len(self._city_transforms)
        lamps = np.zeros_like(self._night_lamps)
        lamps[first_actor_slot : first_actor_slot + len(poses.lamps)] = poses.lamps
        headlamp_transforms = [[get_headlamps_pose(car, time_s)] for car in self._headlamp_cars]
        for junction, signals in self._signals.items():
            link_lamps = get_signal_lamps(self._signal_plans[junction], time_s)
            lamps[[signal.instance_index for signal in signals]] = [link_lamps[signal.link] for signal in signals]
        return FrameState(
            camera
            or Camera(
                self._camera_spec.width,
                self._camera_spec.height,
                self._camera_spec.intrinsics,
                self.get_camera_pose(time_s),
            ),
            np.concatenate([self._city_transforms, poses.world_from_mesh, *headlamp_transforms], dtype=np.float32),
            lamps | self._night_lamps,
            {first_actor_slot + index: bones for index, bones in poses.bones.items()},
        )

    def compute_velocities(self, time_s: float) -> np.ndarray:
        """The velocity of each object's centre in m/s, as (object ids, 3)."""
        tracks, ids = self.motion.tracks, np.array(self.object_ids, int)
        times = self._clamp_time(time_s) + tracks.step_s * np.array([[-1], [1]])
        before, after = tracks.sample_at(times, np.arange(len(ids)))[..., :3]
        velocities = np.zeros((self._object_count + 1, 3))
        # A rider's id follows the id of its vehicle.
        counts = np.diff(ids, append=len(velocities))
        velocities[len(velocities) - counts.sum() :] = np.repeat((after - before) / (2 * tracks.step_s), counts, axis=0)
        return velocities

    def find_ego_lane(self, time_s: float) -> shapely.Geometry:
        """The lane under the camera, in world x and y. Empty off the carriageway."""
        pose = self.get_camera_pose(self._clamp_time(time_s))
        return self._lane_finder.find_lane_polygon(pose[:2, 3], pose[:2, 2])

    def get_camera_pose(self, time_s: float) -> np.ndarray:
        return self.motion.camera(np.array([time_s]))[0]

    def _clamp_time(self, time_s: float) -> float:
        end_s = self._sequence.get_time_s(self._sequence.frames)
        if not time_s <= end_s + 1e-6:
            raise FogtownError(f"time_s is {time_s:g}, but the sequence ends at {end_s:g} s; give it more frames")
        return max(time_s, MIN_TIME_S)


def load_sequence_city(recipe: Recipe, sequence: SequenceSpec) -> City:
    if isinstance(sequence.city, UnityCity):
        raise FogtownError(f"sequence '{sequence.name}' is a Unity scene, which needs `generate --engine unity`")
    seed = recipe.get_city_seed(sequence)
    if isinstance(sequence.city, GltfCity):
        return place_assets(read_city(sequence.city, "semantic" in recipe.outputs), sequence.assets, seed)
    if isinstance(sequence.city, OsmCity):
        city = load_osm_city(sequence.city, seed, sequence.region, sequence.season)
    else:
        city = load_city(sequence.city, seed, sequence.region or "japan", sequence.season)
    return place_assets(city, sequence.assets, seed)


def build_world(recipe: Recipe, sequence: SequenceSpec) -> World:
    city = load_sequence_city(recipe, sequence)
    scripted_motion = ScriptedMotion(recipe, sequence, city)
    if scripted_motion.camera:
        _report_collisions(scripted_motion.camera, sequence, city, raise_error=not sequence.trajectory.allow_collisions)
    with (
        prefetch_models(_get_actor_style(recipe, sequence, city)) if sequence.traffic.vehicles > 0.5 else nullcontext()
    ):
        motion = plan_motion(scripted_motion)
    if not scripted_motion.camera:
        # The recipe does not control a simulated path, so the user could not fix an error. Only warn.
        _report_collisions(motion.camera, sequence, city, raise_error=False)
    for warning in motion.warnings:
        _log.warning("sequence '%s': %s", sequence.name, warning)
    return World(recipe, sequence, city, motion)


def _get_actor_style(recipe: Recipe, sequence: SequenceSpec, city: City) -> ActorStyle:
    # The surface decides, not the conditions, because those can be added later without rendering.
    is_raining = sequence.surface == "wet"
    return ActorStyle(
        recipe.get_city_seed(sequence),
        sequence.region or city.region,
        sequence.season,
        is_raining,
        city.network.keeps_left if city.network.streets else None,
    )


def _report_collisions(path: CameraPath, sequence: SequenceSpec, city: City, raise_error: bool) -> None:
    if not (collisions := find_camera_collisions(path, sequence, city)):
        return
    message = f"sequence '{sequence.name}': trajectory: {collisions[0]}"
    if raise_error:
        raise FogtownError(
            f"{message}; move the path (`fogtown map` draws it), use fewer frames, or set trajectory.allow_collisions"
        )
    _log.warning("%s", message)


def _convert_to_linear(color: tuple[int, int, int]) -> RGB:
    red, green, blue = srgb.linear_from_srgb(np.array(color)).tolist()
    return red, green, blue
