"""Static, unoccupied vehicles."""

from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.scene.model import Instance, Mesh
from pycontrol.world.actors.fleet import PRIVATE_CAR_WEIGHTS, sample_weighted
from pycontrol.world.actors.style import DEFAULT_STYLE, ActorStyle
from pycontrol.world.actors.vehicles.catalogue import choose_vehicle
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.actors.vehicles.motion import RotorAnimator
from pycontrol.world.modelling.builder import MeshBuilder

_MERGED_MESHES: WeakKeyDictionary[Vehicle, Mesh] = WeakKeyDictionary()


def create_parked_vehicle(
    kind: ActorKind,
    rng: np.random.Generator,
    world_from_vehicle: np.ndarray,
    object_id: int,
    style: ActorStyle = DEFAULT_STYLE,
) -> list[Instance]:
    vehicle, color = choose_vehicle(kind, rng, style, is_parked=True)
    return [Instance(merge_vehicle_mesh(vehicle), world_from_vehicle, color, object_id)]


def merge_vehicle_mesh(vehicle: Vehicle) -> Mesh:
    """The body and wheels as one mesh without lights, which all instances of `vehicle` share."""
    if vehicle not in _MERGED_MESHES:
        _MERGED_MESHES[vehicle] = _build_merged_mesh(vehicle)
    return _MERGED_MESHES[vehicle]


def _build_merged_mesh(vehicle: Vehicle) -> Mesh:
    builder = MeshBuilder()
    builder.add_mesh(vehicle.body)
    rotor_transforms = RotorAnimator([(rotor, vehicle.wheelbase) for rotor in vehicle.rotors]).compute_body_from_rotor(
        0.3, 0.0
    )
    for rotor, body_from_rotor in zip(vehicle.rotors, rotor_transforms, strict=True):
        with builder.push_transform(body_from_rotor):
            builder.add_mesh(rotor.mesh)
    return replace(builder.build(), lights=())


def sample_parked_car_kind(rng: np.random.Generator, style: ActorStyle) -> ActorKind:
    return sample_weighted(rng, PRIVATE_CAR_WEIGHTS[style.region])
