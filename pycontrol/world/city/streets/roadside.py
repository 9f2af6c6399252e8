"""The verge of one side of a street, divided into bays that each hold one object."""

import math

import numpy as np
import shapely

from pycontrol.world.city.streets.plan import StreetSide

BAY_M = 3.0


class Roadside:
    """Stations run with the traffic. `free_stations` are the centres of the bays that are still empty."""

    def __init__(self, side: StreetSide, entrances: shapely.STRtree, pole_stations: np.ndarray) -> None:
        self.side = side
        stations = np.arange(3.5, side.length - 3, BAY_M)
        is_entrance = np.zeros(len(stations), bool)
        is_entrance[entrances.query(shapely.points(side.get_point(stations, side.width)), "dwithin", 1.4)[0]] = True
        has_pole = (np.abs(stations[:, None] - pole_stations) < BAY_M / 2 + 0.3).any(axis=1)
        self.entrance_stations: list[float] = stations[is_entrance].tolist()
        self.free_stations: list[float] = stations[~is_entrance & ~has_pole].tolist()

    def take_station(self, target: float, tolerance_m: float = 2 * BAY_M) -> float | None:
        """Remove and return the free station nearest to `target`, if one is within `tolerance_m`."""
        station = min(self.free_stations, key=lambda station: abs(station - target), default=math.inf)
        if abs(station - target) > tolerance_m:
            return None
        self.free_stations.remove(station)
        return station

    def take_stations(self, first: float, spacing_m: float, tolerance_m: float = 2 * BAY_M) -> list[float]:
        """Take the stations nearest to `first` and to every `spacing_m` after it."""
        targets = np.arange(first, self.side.length, spacing_m).tolist()
        return [station for target in targets if (station := self.take_station(target, tolerance_m)) is not None]

    def get_prop_frame(self, along: float) -> np.ndarray:
        """A frame on the verge with the road toward -y, on either driving side."""
        return self.side.get_roadside_frame(along, 0.0 if self.side.handedness == 1 else math.pi)

    def is_near_town(self, along: float) -> bool:
        return self.side.get_distance_from_town(along) < 90
