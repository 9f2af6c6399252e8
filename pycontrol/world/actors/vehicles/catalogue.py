"""The vehicle models of one city, each built from the city's seed on first use."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.scene.model import RGB
from pycontrol.world.actors.fleet import PRIVATE_CAR_WEIGHTS
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.actors.vehicles.bicycle import build_bicycle
from pycontrol.world.actors.vehicles.bus import build_bus
from pycontrol.world.actors.vehicles.car import build_car
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.actors.vehicles.paints import sample_finish
from pycontrol.world.actors.vehicles.scooter import build_scooter
from pycontrol.world.actors.vehicles.truck import build_truck
from pycontrol.world.tracks import BUS_KINDS

_VARIANT_COUNTS: dict[ActorKind, int] = {"truck": 3, "bus": 2, "bicycle": 8, "scooter": 2, "taxi": 1, "van": 2}
_FLEET_PER_CENT_PER_VARIANT = 6.5


def count_variants(kind: ActorKind, style: ActorStyle) -> int:
    """The number of models of `kind` in a city's traffic. Its parked vehicles have as many more."""
    fleet_share = PRIVATE_CAR_WEIGHTS[style.region].get(kind, 0)
    return _VARIANT_COUNTS.get(kind) or max(round(fleet_share / _FLEET_PER_CENT_PER_VARIANT), 1)


def build_vehicle(kind: ActorKind, variant: int, style: ActorStyle, is_parked: bool = False) -> Vehicle:
    """A pure function of its arguments. A parked model has a design of its own, and fewer triangles."""
    rng = np.random.default_rng([style.city_seed, 20, variant, is_parked, *f"{kind} {style.region}".encode()])
    if kind == "bicycle":
        return build_bicycle(rng, style, is_parked)
    if kind == "scooter":
        return build_scooter(rng, style, is_parked)
    if kind == "truck":
        return build_truck(rng, style, is_parked)
    if kind in BUS_KINDS:
        return build_bus(rng, style, is_double_decker=kind == "double_decker")
    return build_car(kind, rng, style, is_parked)


def choose_vehicle(
    kind: ActorKind, rng: np.random.Generator, style: ActorStyle, is_parked: bool = False
) -> tuple[Vehicle, RGB]:
    """One of the city's shared models, and the tint of its paint."""
    variant, finish = int(rng.integers(count_variants(kind, style))), sample_finish(kind, rng, style)
    models, key = _get_model_cache(style._replace(is_raining=False)), (kind, variant, is_parked)
    if key not in models:
        vehicle = build_vehicle(kind, variant, style, is_parked)
        models[key] = vehicle, _make_metallic(vehicle)
    return models[key][finish.is_metallic], finish.color


@lru_cache(2)
def _get_model_cache(style: ActorStyle) -> dict[tuple[ActorKind, int, bool], tuple[Vehicle, Vehicle]]:
    """Maps kind, variant and `is_parked` to the model in solid and in metallic paint."""
    return {}


def _make_metallic(vehicle: Vehicle) -> Vehicle:
    materials = tuple(
        replace(material, metallic=0.75, roughness=0.33) if material.tinted else material
        for material in vehicle.body.materials
    )
    return replace(vehicle, body=replace(vehicle.body, materials=materials))
