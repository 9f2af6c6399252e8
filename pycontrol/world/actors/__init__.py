"""Procedural models of vehicles and people, posed from their tracks."""

from pycontrol.world.actors.actor_set import ActorSet, Poses, build_actor_set, prefetch_models
from pycontrol.world.actors.parking import create_parked_vehicle, sample_parked_car_kind
from pycontrol.world.actors.style import ActorStyle

__all__ = [
    "ActorSet",
    "ActorStyle",
    "Poses",
    "build_actor_set",
    "create_parked_vehicle",
    "prefetch_models",
    "sample_parked_car_kind",
]
