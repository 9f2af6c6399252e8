"""A mesh builder with panel operations, and the fittings common to all vehicles."""

from dataclasses import replace

import numpy as np
import shapely
from numpy.typing import ArrayLike

from dataset_spec.classes import Label
from pycontrol.scene.model import Lamp, Mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.actors.geometry import (
    add_grid_surface,
    compute_grid_normals,
    mirror_mesh,
    stack_xyz,
    superellipsoid,
)
from pycontrol.world.actors.vehicles import materials
from pycontrol.world.actors.vehicles.lamps import INDICATORS
from pycontrol.world.actors.vehicles.lettering import Plates
from pycontrol.world.actors.vehicles.panels import SIDE, OrthographicView, sample_panel, split_panel
from pycontrol.world.modelling.builder import MeshBuilder, Paint, triangulate_grid

Bounds = tuple[float, float, float, float]  # left, bottom, right, top

DECAL_OFFSET_M = 0.003  # offset of a decal from its panel, per layer
FLARE_M = 0.014  # of a wheel arch's lip


class BodyworkBuilder(MeshBuilder):
    def __init__(self, label: Label, is_coarse: bool = False) -> None:
        """With `is_coarse`, fittings have fewer triangles and the smallest are omitted."""
        super().__init__(label)
        self.is_coarse = is_coarse

    def add_panel(
        self, panel: np.ndarray, paint: Paint, view: OrthographicView = SIDE, bounds: Bounds = (0, 0, 1, 1)
    ) -> None:
        """Add `panel`, with its texture mapped to `bounds` in `view`."""
        if len(panel):
            uvs = _project_uvs(panel, view, bounds)
            self.add_triangles(panel[..., :3], np.arange(3 * len(panel)), paint, panel[..., 3:], uvs)

    def add_decal(
        self, panel: np.ndarray, view: OrthographicView, outline: shapely.Polygon, paint: Paint, layer: float = 1
    ) -> np.ndarray:
        """Project `outline` onto `panel` as a decal, and return the patch so that decals can be stacked."""
        patch = split_panel(panel, view, outline.simplify(0.012) if self.is_coarse else outline)[0]
        patch[..., :3] += layer * DECAL_OFFSET_M * patch[..., 3:]
        self.add_panel(patch, paint, view, outline.bounds)
        return patch

    def add_inlay(
        self, panel: np.ndarray, view: OrthographicView, outline: shapely.Polygon, paint: Paint
    ) -> np.ndarray:
        """Cut `outline` out of `panel`, add it with its own material, and return the remainder."""
        patch, remainder = split_panel(panel, view, outline)
        self.add_panel(patch, paint, view, outline.bounds)
        return remainder

    def add_recess(
        self, panel: np.ndarray, view: OrthographicView, outline: shapely.Polygon, paint: Paint, rim: Paint
    ) -> np.ndarray:
        """Add a decal inside a raised rim, which is shaded like the edge of an opening."""
        if self.is_coarse:
            return self.add_decal(panel, view, outline, paint)
        edge = shapely.get_coordinates(shapely.orient_polygons(outline).segmentize(0.2))[:-1]
        outward = normalize((np.roll(edge, -1, axis=0) - np.roll(edge, 1, axis=0))[:, ::-1] * (1, -1))
        rings = edge + outward * np.array([-0.008, 0.006, 0.03])[:, None, None]
        rings[..., 0] = np.maximum(rings[..., 0], 0)
        surface = sample_panel(panel, view, rings).reshape(3, -1, 6)
        points = surface[..., :3] + surface[..., 3:] * np.array([0.0, 0.013, 0.0005])[:, None, None]
        slope = normalize(surface[2, :, :3] - surface[0, :, :3]) * np.array([-1.5, 0.35, 0.0])[:, None, None]
        color_factor = np.broadcast_to([[0.35], [1.0], [1.0]], points.shape[:2])
        faces = triangulate_grid(3, len(edge), closed=True).reshape(-1, 3)
        # An opening that crosses the centre line continues in the mirrored half, so it has no rim there.
        faces = faces[rings[..., 0].ravel()[faces].max(axis=1) > 0]
        self.add_triangles(points, faces, rim, surface[..., 3:] + slope, colors=color_factor)
        return self.add_decal(panel, view, outline, paint)

    def add_graphic(self, panel: np.ndarray, view: OrthographicView, bounds: Bounds, paint: Paint) -> None:
        """Add a decal to the left half `panel` and to its mirror image. Its text is legible on both.

        `view` is `SIDE` or `REAR`.
        """
        left, bottom, right, top = bounds
        patch = split_panel(panel, view, shapely.box(*bounds))[0]
        patch[..., :3] += DECAL_OFFSET_M * patch[..., 3:]
        flipped_bounds = right, bottom, left, top
        self.add_panel(patch, paint, view, flipped_bounds)
        self.add_panel(patch[:, ::-1] * (1, -1, 1, 1, -1, 1), paint, view, bounds if view is SIDE else flipped_bounds)

    def add_plates(self, plates: Plates, front: tuple[float, float], rear: tuple[float, float]) -> None:
        """`front` and `rear` are the (x, z) of the plates' centres."""
        for position, paint in ((front, plates.front), (rear, plates.rear)):
            if paint:
                self.add_sign(*position, plates.width, plates.height, paint)

    def add_surface(self, points: np.ndarray, paint: Paint) -> None:
        add_grid_surface(self, points, paint)

    def add_superellipsoid(
        self, centre: ArrayLike, size: ArrayLike, paint: Paint, roundness: float = 0.5, detail: int = 6
    ) -> None:
        rows, segments = (max(detail // 2 + 1, 3), 2 * (detail // 2 + 1)) if self.is_coarse else (detail, 2 * detail)
        self.add_surface(superellipsoid(centre, size, roundness, rows, segments), paint)

    def add_wheel_arch(
        self, panel: np.ndarray, x: float, z: float, radius: float, lip: Paint, flare: float = 0.075
    ) -> np.ndarray:
        """Cut an arch around the hub at (`x`, `z`), add its flared lip and wheel well, and return the remainder."""
        angles = np.linspace(0, np.pi, 8 if self.is_coarse else 13)
        sill = panel[np.abs(panel[..., 0] - x) < 0.6][:, 2].min() + 0.005

        def build_arc(arc_radius: float) -> np.ndarray:
            curve = np.column_stack([x + arc_radius * np.cos(angles), z + arc_radius * np.sin(angles)])
            return np.vstack([(x + arc_radius, sill), curve, (x - arc_radius, sill)])

        outer, edge = sample_panel(panel, SIDE, build_arc(radius + flare)), build_arc(radius)
        surface_y = sample_panel(panel, SIDE, edge)[:, 1]
        y = (surface_y + surface_y.max()) / 2 + FLARE_M
        shoulder = build_arc(radius + 0.3 * flare)
        rim = stack_xyz(edge[:, 0], y, edge[:, 1])
        points = np.stack([rim, stack_xyz(shoulder[:, 0], y, shoulder[:, 1]), outer[:, :3] + (0, 0.001, 0)])
        normals = compute_grid_normals(points)
        normals *= np.sign(normals[..., 1:2])
        normals[-1] = outer[:, 3:]
        self.add_loft(points[:, ::-1], lip, normals=normals[:, ::-1])
        inner = stack_xyz(rim[:, 0], y.min() - 0.3, rim[:, 2])
        self.add_loft(np.stack([rim, inner, stack_xyz(x, inner[:, 1], sill)]), materials.SHADOW)
        opening = shapely.multipoints([*build_arc(radius + 0.012), (x - radius - 0.012, 0), (x + radius + 0.012, 0)])
        return split_panel(panel, SIDE, opening.convex_hull)[1]

    def add_sign(self, x: float, z: float, width: float, height: float, paint: Paint, y: float = 0.0) -> None:
        """Add a number plate or a sign that faces outwards from the nearer end of the vehicle."""
        outward = np.sign(x)
        left, right, low, high = y - outward * width / 2, y + outward * width / 2, z - height / 2, z + height / 2
        self.add_quad((x, left, low), (x, right, low), (x, right, high), (x, left, high), paint, (0, 0, 1, 1))
        backing_x = sorted((x - outward * 0.002, x - outward * 0.05))
        self.add_box((backing_x[0], backing_x[1]), (y - width / 2, y + width / 2), (low, high), materials.TRIM)

    def add_side_mirror(self, root: tuple[float, float, float], head: tuple[float, float, float]) -> None:
        self.add_tube([root, (head[0], head[1], root[2]), head], 0.012, materials.TRIM, 5)
        self.add_superellipsoid(head, (0.07, 0.17, 0.32), materials.TRIM, 0.4, 4)

    def add_symmetric(self, left: Mesh) -> None:
        self.add_mesh(left)
        self.add_mesh(mirror_vehicle_mesh(left))


def mirror_vehicle_mesh(left: Mesh) -> Mesh:
    materials = (
        INDICATORS[Lamp.RIGHT] if material is INDICATORS[Lamp.LEFT] else material for material in left.materials
    )
    return replace(mirror_mesh(left), materials=tuple(materials))


def compute_light_position(patch: np.ndarray) -> tuple[float, float, float]:
    """Return a light position just outside the centre of the lens `patch`, at either end of a vehicle."""
    x, y, z = patch[..., :3].reshape(-1, 3).T
    return float(np.sign(x[0]) * (np.abs(x).max() + 0.02)), float(y.min() + y.max()) / 2, float(z.min() + z.max()) / 2


def _project_uvs(points: np.ndarray, view: OrthographicView, bounds: Bounds) -> np.ndarray:
    left, bottom, right, top = bounds
    return (view.project_points(points) - (left, top)) / (right - left, bottom - top)
