"""A sequence's custom vehicles and people, mapped to the actor kinds of the traffic simulation."""

from functools import lru_cache

import numpy as np

from dataset_spec.assets import MAX_ASSETS, Assets
from dataset_spec.motion import ActorKind
from pycontrol.world.actors.custom_models import CustomModels
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.importers.gltf.people import read_person
from pycontrol.world.importers.gltf.vehicles import read_vehicle
from pycontrol.world.tracks import ACTOR_SIZES

# The actor kinds that each label can replace, shortest first. A long truck needs the clearance and routes of a bus.
_KINDS_BY_LABEL: dict[str, tuple[ActorKind, ...]] = {
    "car": ("kei", "hatchback", "taxi", "sedan", "minivan"),
    "truck": ("truck", "bus"),
    "bus": ("bus",),
}
# These kinds are at least as long as the longest kind of their label above, and use its models.
_MODEL_SOURCE_KINDS: dict[ActorKind, ActorKind] = {"estate": "minivan", "suv": "minivan", "van": "minivan"}
_OVERHANG_M = {"car": 0.3, "truck": 1.0, "bus": 0.0}

_read_vehicle_cached, _read_person_cached = lru_cache(MAX_ASSETS)(read_vehicle), lru_cache(MAX_ASSETS)(read_person)


def load_custom_models(assets: Assets) -> CustomModels:
    vehicles_by_kind = _group_vehicles_by_kind(assets)
    vehicles_by_kind |= {
        kind: vehicles_by_kind[larger_kind] for kind, larger_kind in find_kind_substitutes(assets).items()
    }
    vehicles_by_kind |= {
        kind: vehicles_by_kind[source] for kind, source in _MODEL_SOURCE_KINDS.items() if source in vehicles_by_kind
    }
    return CustomModels(vehicles_by_kind, [_read_person_cached(asset) for asset in assets.pedestrians])


def find_kind_substitutes(assets: Assets) -> dict[ActorKind, ActorKind]:
    """Map each car kind that is too short for every custom car to the kind that traffic should simulate instead."""
    vehicles_by_kind = _group_vehicles_by_kind(assets)
    available_kinds = [kind for kind in _KINDS_BY_LABEL["car"] if kind in vehicles_by_kind]
    return {
        kind: available_kinds[0] for kind in _KINDS_BY_LABEL["car"] if available_kinds and kind not in vehicles_by_kind
    }


def _group_vehicles_by_kind(assets: Assets) -> dict[ActorKind, list[Vehicle]]:
    vehicles_by_kind: dict[ActorKind, list[Vehicle]] = {}
    for asset in assets.cars:
        vehicle, candidate_kinds = _read_vehicle_cached(asset), _KINDS_BY_LABEL[asset.label]
        length = np.ptp(vehicle.body.positions[:, 0]) - _OVERHANG_M[asset.label]
        fitting_kinds = [kind for kind in candidate_kinds if length <= ACTOR_SIZES[kind][0]] or [candidate_kinds[-1]]
        for kind in fitting_kinds if asset.label == "car" else fitting_kinds[:1]:
            vehicles_by_kind.setdefault(kind, []).append(vehicle)
    return vehicles_by_kind
