"""User-supplied models that replace the built-in ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from dataset_spec.motion import ActorKind
from pycontrol.scene.model import Mesh
from pycontrol.world.actors.vehicles.model import Vehicle
from pycontrol.world.tracks import Tracks


class Animator(Protocol):
    def compute_bones(self, time_s: float) -> np.ndarray:
        """Return the bone matrices at `time_s`: float32 (actors, bones, 4, 4)."""


class Character(Protocol):
    """A person's skinned mesh and the factory of its animator."""

    @property
    def mesh(self) -> Mesh: ...

    def create_animator(self, tracks: Tracks, actors: np.ndarray, rngs: Sequence[np.random.Generator]) -> Animator: ...


@dataclass(frozen=True, eq=False)
class CustomModels:
    vehicles: Mapping[ActorKind, Sequence[Vehicle]] = field(default_factory=dict)
    people: Sequence[Character] = ()


NO_MODELS = CustomModels()
