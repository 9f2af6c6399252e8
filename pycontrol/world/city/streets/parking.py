"""Cars parked along the kerb."""

import math

import shapely

from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.plan import StreetSide

MAX_PARKED_CARS = 520
_END_GAP_M = 5.0
_MAX_CAR_LENGTH_M = 5.3
_CLASS_WEIGHTS = {"avenue": 1.0, "street": 1.0, "lane": 0.75}


def add_kerbside_cars(site: Site, approaches: list[StreetSide], entrances: shapely.STRtree) -> None:
    """Fill the parking lanes, except before `entrances`. Occupancy falls where it would exceed `MAX_PARKED_CARS`."""
    rng, car_length_m = site.rng, 4.8 if site.region == "japan" else _MAX_CAR_LENGTH_M
    occupancies = {
        side: _CLASS_WEIGHTS[side.street.street_class] * rng.uniform(0.45, 1.0)
        for side in approaches
        if side.parking_width and not side.street.outskirts
    }
    expected_count = (
        sum(max(side.length - 2 * _END_GAP_M, 0) * value for side, value in occupancies.items()) / car_length_m
    )
    scale = min(MAX_PARKED_CARS / max(expected_count, 1), 1)
    for side, occupancy in occupancies.items():
        along = _END_GAP_M + car_length_m / 2 + rng.uniform(0, 1)
        while along < side.length - _END_GAP_M - car_length_m / 2:
            if len(entrances.query(shapely.Point(side.get_point(along, side.width)), "dwithin", 1.6)):
                along += 1.5
                continue
            if rng.sample_bernoulli(occupancy * scale):
                is_reversed = site.region == "europe" and not side.median_width and rng.sample_bernoulli(0.15)
                offset = side.kerb_offset - side.parking_width / 2 + rng.uniform(-0.1, 0.04)
                site.add_parked_car(
                    side.get_frame(along, offset, 0.0, math.pi * is_reversed + rng.uniform(-0.02, 0.02))
                )
            along += car_length_m + rng.uniform(0.15, 0.8)
