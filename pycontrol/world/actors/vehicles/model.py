"""A vehicle as a body and its rotating parts."""

from dataclasses import dataclass

from pycontrol.scene.model import Mesh
from pycontrol.world.actors.people.riding import Point, Saddle


@dataclass(frozen=True)
class Rotor:
    """A wheel or a crank. Its mesh rotates about y, with its outer face towards +y."""

    mesh: Mesh
    hub: Point
    metres_per_radian: float  # a wheel's radius
    steers: bool = False

    @property
    def on_right(self) -> bool:
        return self.hub[1] < 0


@dataclass(frozen=True, eq=False)
class Vehicle:
    body: Mesh
    rotors: tuple[Rotor, ...]
    seats: tuple[Point, ...] = ()  # head positions of the occupants, the driver's first
    saddle: Saddle | None = None
    rider_seed: int = 0  # selects the people who ride this model

    @property
    def wheelbase(self) -> float:
        hubs = [rotor.hub[0] for rotor in self.rotors]
        return max(hubs, default=0.0) - min(hubs, default=0.0)
