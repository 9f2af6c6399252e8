"""A finished city, as plain data."""

from dataclasses import dataclass, field

import numpy as np
import shapely

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Instance
from pycontrol.world.network.model import KERB_HEIGHT_M, StreetNetwork


@dataclass(frozen=True)
class Signal:
    """A signal head, and the link of a junction's signal plan whose state it displays."""

    instance_index: int
    junction: str
    link: int


@dataclass(frozen=True, eq=False)
class City:
    network: StreetNetwork
    instances: tuple[Instance, ...]
    object_count: int  # parked vehicles hold the object ids from 1 to this
    signals: tuple[Signal, ...]
    footprints: tuple[shapely.Polygon, ...]  # of the buildings
    heights: tuple[float, ...]
    roadway: shapely.Geometry  # the area below kerb level
    region: RegionName = field(default="japan", kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)  # for the user: source features that were not imported

    def __post_init__(self) -> None:
        shapely.prepare(self.roadway)
        self.get_ground_height(np.zeros(2))  # GEOS builds its index on first use, which is not thread-safe

    @property
    def built_height_m(self) -> float:
        """Building volume per unit of ground area, within 220 m of the origin."""
        radius = 220.0
        is_near_centre = shapely.dwithin(self.footprints, shapely.Point(0, 0), radius)
        return float((shapely.area(self.footprints) * self.heights)[is_near_centre].sum() / (np.pi * radius**2))

    def get_ground_height(self, xy: np.ndarray) -> np.ndarray:
        return np.where(shapely.contains_xy(self.roadway, xy[..., 0], xy[..., 1]), 0.0, KERB_HEIGHT_M)
