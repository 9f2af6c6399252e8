"""Assign a model to every track, and pose all models at any time."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from types import MappingProxyType

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.motion import ActorKind
from pycontrol.scene.model import RGB, WHITE, Instance, Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.actors.custom_models import NO_MODELS, Animator, Character, CustomModels
from pycontrol.world.actors.fleet import PRIVATE_CAR_WEIGHTS, TWO_WHEELER_WEIGHTS
from pycontrol.world.actors.geometry import Z, rigid_transform, rotation_matrix
from pycontrol.world.actors.people.appearance import (
    APPEARANCE_COUNT,
    choose_option,
    choose_top_color,
    generate_appearance,
)
from pycontrol.world.actors.people.body import build_person_mesh
from pycontrol.world.actors.people.gait import Gait, WalkAnimator
from pycontrol.world.actors.people.riding import RiderAnimator, Saddle, build_seated_mesh, generate_rider_appearance
from pycontrol.world.actors.style import DEFAULT_STYLE, ActorStyle
from pycontrol.world.actors.vehicles.catalogue import choose_vehicle
from pycontrol.world.actors.vehicles.model import Rotor, Vehicle
from pycontrol.world.actors.vehicles.motion import RotorAnimator, compute_motion
from pycontrol.world.tracks import Tracks

_RIDER_APPEARANCE_COUNT, _SEATED_APPEARANCE_COUNT = 4, 4  # for each two-wheeler model; for each city
_SEAT_OCCUPANCY = 0.25  # probability that a passenger seat is occupied


@dataclass(frozen=True, eq=False)
class Poses:
    """The state of each instance of an `ActorSet`."""

    world_from_mesh: np.ndarray  # float32 (n, 4, 4)
    lamps: np.ndarray  # uint8 (n,)
    bones: dict[int, np.ndarray]  # by index into the instances: float32 (B, 4, 4)


class _ActorSetBuilder:
    """Accumulates instances and, by instance index, the data needed to pose each."""

    def __init__(self, first_object_id: int, models: CustomModels, style: ActorStyle) -> None:
        self._style = style
        self._get_appearance = cache(partial(generate_appearance, style=style))
        self._models, self._object_id = models, first_object_id - 1
        self.instances: list[Instance] = []
        self.actor_indices: list[int] = []
        self.object_ids: list[int] = []
        self.gaits: dict[int, Gait] = {}
        self.characters: dict[Character, dict[int, np.random.Generator]] = defaultdict(dict)
        self.rotors: dict[int, tuple[Rotor, float]] = {}
        self.seats: dict[int, np.ndarray] = {}
        self.saddles: dict[int, tuple[Saddle, float]] = {}

    def add_actor(self, kind: ActorKind, rng: np.random.Generator, color: RGB | None) -> None:
        self._object_id += 1
        self.object_ids.append(self._object_id)
        if kind == "pedestrian" and self._models.people:
            character = choose_option(rng, *self._models.people)
            self.characters[character][self._add_instance(character.mesh)] = rng
        elif kind == "pedestrian":
            appearance = self._get_appearance(int(rng.integers(APPEARANCE_COUNT)))
            default_color = choose_top_color(appearance, rng)
            self.gaits[self._add_instance(build_person_mesh(appearance), color or default_color)] = (
                Gait.from_appearance(appearance, rng)
            )
        elif kind in self._models.vehicles:
            self._add_vehicle(choose_option(rng, *self._models.vehicles[kind]), WHITE, rng)
        else:
            vehicle, default_color = choose_vehicle(kind, rng, self._style)
            self._add_vehicle(vehicle, color or default_color, rng)

    def _add_instance(self, mesh: Mesh, tint: RGB = WHITE) -> int:
        self.instances.append(Instance(mesh, tint=tint, object_id=self._object_id, moves=True))
        self.actor_indices.append(len(self.object_ids) - 1)
        return len(self.instances) - 1

    def _add_vehicle(self, vehicle: Vehicle, color: RGB, rng: np.random.Generator) -> None:
        self._add_instance(vehicle.body, color)
        label = Label(vehicle.body.labels[0])
        self.rotors |= {self._add_instance(rotor.mesh): (rotor, vehicle.wheelbase) for rotor in vehicle.rotors}
        for index, seat in enumerate(vehicle.seats):
            if index == 0 or rng.random() < _SEAT_OCCUPANCY:
                appearance = self._get_appearance(int(rng.integers(_SEATED_APPEARANCE_COUNT)))
                self.seats[
                    self._add_instance(
                        build_seated_mesh(appearance, label, index == 0), choose_top_color(appearance, rng)
                    )
                ] = create_transform(*seat)
        if vehicle.saddle:
            self._object_id += 1
            appearance = generate_rider_appearance(
                vehicle.rider_seed + int(rng.integers(_RIDER_APPEARANCE_COUNT)), self._style, vehicle.saddle
            )
            instance_index = self._add_instance(
                build_person_mesh(appearance, Label.RIDER), choose_top_color(appearance, rng)
            )
            self.saddles[instance_index] = vehicle.saddle, appearance.scale


class ActorSet:
    """The models of all actors. An object's instances are adjacent, body first; a rider follows its vehicle."""

    instances: tuple[Instance, ...]
    object_ids: tuple[int, ...]  # per actor; a rider's id is its vehicle's id plus one

    def __init__(self, tracks: Tracks, builder: _ActorSetBuilder) -> None:
        self.instances, self.object_ids = tuple(builder.instances), tuple(builder.object_ids)
        self._tracks, self._actor_indices = tracks, np.array(builder.actor_indices, np.intp)
        self._is_vehicle = np.array([kind != "pedestrian" for kind in tracks.kinds], bool)
        self._rotor_indices, self._rotors = list(builder.rotors), RotorAnimator(list(builder.rotors.values()))
        self._rider_indices, self._riders = list(builder.saddles), RiderAnimator(list(builder.saddles.values()))
        self._seat_indices, self._seats = list(builder.seats), np.reshape(list(builder.seats.values()), (-1, 4, 4))
        self._animators: list[tuple[list[int], Animator]] = [
            (
                list(instance_indices),
                character.create_animator(
                    tracks, self._actor_indices[list(instance_indices)], list(instance_indices.values())
                ),
            )
            for character, instance_indices in builder.characters.items()
        ]
        if instance_indices := list(builder.gaits):
            self._animators.append(
                (
                    instance_indices,
                    WalkAnimator(tracks, self._actor_indices[instance_indices], list(builder.gaits.values())),
                )
            )

    def compute_poses(self, time_s: float) -> Poses:
        """A pure function of `time_s`. It samples the tracks up to 2 s before and after."""
        actors = np.arange(len(self._tracks.kinds))
        states, motion_state = self._tracks.sample_at(time_s, actors), compute_motion(self._tracks, time_s, actors)
        world_from_mesh = rigid_transform(rotation_matrix(Z, states[:, 3]), states[:, :3])[self._actor_indices]
        rotor_actors, rider_actors = self._actor_indices[self._rotor_indices], self._actor_indices[self._rider_indices]
        world_from_mesh[self._rotor_indices] @= self._rotors.compute_body_from_rotor(
            motion_state.distance[rotor_actors], motion_state.curvature[rotor_actors]
        )
        world_from_mesh[self._seat_indices] @= self._seats
        rider_bones = self._riders.compute_bones(motion_state.distance[rider_actors], motion_state.speed[rider_actors])
        bones = dict(zip(self._rider_indices, rider_bones, strict=True))
        for instance_indices, animator in self._animators:
            bones |= zip(instance_indices, animator.compute_bones(time_s), strict=True)
        return Poses(
            world_from_mesh.astype(np.float32), (motion_state.lamps * self._is_vehicle)[self._actor_indices], bones
        )


def build_actor_set(
    tracks: Tracks,
    seeds: Sequence[int],
    first_object_id: int,
    colors: Mapping[int, RGB] = MappingProxyType({}),
    models: CustomModels = NO_MODELS,
    style: ActorStyle = DEFAULT_STYLE,
) -> ActorSet:
    """Each actor's seed selects one of the city's models, a colour and a gait.

    `colors[actor]` overrides the paint or top colour.
    """
    builder = _ActorSetBuilder(first_object_id, models, style)
    for actor, (kind, seed) in enumerate(zip(tracks.kinds, seeds, strict=True)):
        builder.add_actor(kind, np.random.default_rng(seed), colors.get(actor))
    return ActorSet(tracks, builder)


@contextmanager
def prefetch_models(style: ActorStyle) -> Iterator[None]:
    """Fill the model caches for dense traffic on a background thread, until the `with` block exits."""
    builder, rng, pool = (
        _ActorSetBuilder(1, NO_MODELS, style),
        np.random.default_rng(0),
        ThreadPoolExecutor(1, "models"),
    )
    kinds: list[ActorKind] = [*PRIVATE_CAR_WEIGHTS[style.region], *TWO_WHEELER_WEIGHTS[style.region]]
    for kind in (kinds + ["pedestrian"] * 8) * 8:
        pool.submit(builder.add_actor, kind, rng, None)
    try:
        yield
    finally:
        pool.shutdown(cancel_futures=True)
