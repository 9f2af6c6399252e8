"""The part of a city that motion depends on."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
import shapely

from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Instance
from pycontrol.world.network.model import StreetNetwork


class CityGeometry(Protocol):
    @property
    def network(self) -> StreetNetwork: ...

    @property
    def region(self) -> RegionName: ...

    @property
    def instances(self) -> Sequence[Instance]: ...

    @property
    def footprints(self) -> Sequence[shapely.Polygon]: ...

    @property
    def heights(self) -> Sequence[float] | np.ndarray: ...

    def get_ground_height(self, points: np.ndarray, /) -> np.ndarray: ...
