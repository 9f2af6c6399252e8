"""An elevated expressway across one outbound road, which adds mid-range depth to long views."""

import math

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.scene.transforms import transform_points
from pycontrol.world.city.lots import LandAllocator
from pycontrol.world.city.materials import walls
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import Paint

_SPAN_M, _HALF_LENGTH_M, _HALF_WIDTH_M = 38.0, 1500.0, 8.0
_PROBABILITIES = {"japan": 1.0, "europe": 0.3, "usa": 0.7}
_SOFFIT_M = 12.6  # clear of utility poles and trees


def add_viaduct(site: Site, land: LandAllocator) -> None:
    inbound = [side for side in land.plan.sides if side.get_distance_from_town(0) > 0]
    if not inbound or not site.rng.sample_bernoulli(_PROBABILITIES[site.region]):
        return
    # With a shore, the northernmost road is used, so that the viaduct does not occlude the bay.
    side = site.rng.choice(inbound) if land.plan.network.shore_y is None else max(inbound, key=lambda s: s.points[0, 1])
    frame, mesh = side.get_frame(side.length - site.rng.uniform(45, 110), 0, rotation=math.pi / 2), site.mesh
    land.reserve_polygon(
        shapely.LineString(
            transform_points(frame, np.outer((-_HALF_LENGTH_M, _HALF_LENGTH_M), (1, 0, 0)))[:, :2]
        ).buffer(10, 1)
    )
    concrete = Paint(walls.get_concrete_material(True, site.textures), (0.6, 0.59, 0.56))
    steel = Paint(
        walls.get_panel_material(True, site.textures),
        site.rng.choice([(0.3, 0.42, 0.38), (0.55, 0.53, 0.45), (0.3, 0.38, 0.48)]),
    )
    deck, edge = _SOFFIT_M + 1.9, _HALF_WIDTH_M
    with mesh.push_transform(frame, Label.BRIDGE):
        for x in (_SPAN_M * (np.arange(-(_HALF_LENGTH_M // _SPAN_M), _HALF_LENGTH_M // _SPAN_M) + 0.5)).tolist():
            span = (x, x + _SPAN_M - 0.05)
            mesh.add_box(span, (-edge, edge), (deck, deck + 1.3), concrete)
            for y in (-edge + 0.05, edge - 0.15) if site.region == "japan" else ():  # noise barriers
                mesh.add_box(
                    span,
                    (y, y + 0.1),
                    (deck + 1.3, deck + 3),
                    Paint(walls.get_panel_material(False, site.textures), (0.62, 0.64, 0.64)),
                )
            for y in (-6.5, -1.0, 4.5):
                mesh.add_box(span, (y, y + 2), (_SOFFIT_M, deck), steel, 31)
            mesh.add_box((x - 1.2, x + 1.2), (-7, 7), (_SOFFIT_M - 1.6, _SOFFIT_M - 0.02), concrete)
            mesh.add_box((x - 1.1, x + 1.1), (-1.8, 1.8), (-0.2, _SOFFIT_M - 1.6), concrete, 15)
