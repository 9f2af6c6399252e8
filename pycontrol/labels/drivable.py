"""The drivable area: road, and the ego lane on it."""

import numpy as np
import shapely

from dataset_spec.classes import Label
from pycontrol.labels.surfaces import VisibleSurfaces
from pycontrol.scene.transforms import transform_points

NOT_DRIVABLE, ROAD, EGO_LANE = 0, 1, 2


def compute_drivable_area(surfaces: VisibleSurfaces, semantic: np.ndarray, ego_lane: shapely.Geometry) -> np.ndarray:
    """uint8 (H, W). Only visible road counts, so vehicles and people cut holes in it."""
    rows, columns = np.nonzero(semantic == Label.ROAD)
    z = surfaces.capture.depth[rows, columns].astype(np.float64)
    x, y, _ = transform_points(surfaces.world_from_image, np.column_stack([columns * z, rows * z, z])).T
    image = np.full(semantic.shape, NOT_DRIVABLE, np.uint8)
    # A prepared shape is many times faster, but must not be shared between threads.
    lane = shapely.from_wkb(ego_lane.wkb)
    shapely.prepare(lane)
    image[rows, columns] = np.where(shapely.intersects_xy(lane, x, y), EGO_LANE, ROAD)
    return image
