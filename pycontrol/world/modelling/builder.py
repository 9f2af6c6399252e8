"""Assemble a mesh from boxes, quads, lofts and tubes."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import mapbox_earcut
import numpy as np
import shapely
from numpy.typing import ArrayLike

from dataset_spec.classes import Label
from pycontrol.scene.model import RGB, WHITE, Light, Material, Mesh
from pycontrol.scene.transforms import normalize, transform_points
from pycontrol.world.modelling.faces import compute_metric_uvs, expand_boxes_to_quads

Point = Sequence[float]
Span = tuple[float, float]
UvRect = tuple[float, float, float, float]  # left, top, right, bottom

# Box faces, as bits.
X_LOW, X_HIGH, Y_LOW, Y_HIGH, BOTTOM, TOP = (1 << bit for bit in range(6))
ALL_FACES = 63
_pack_box_row, _pack_quad_row = struct.Struct("13f").pack, struct.Struct("23f").pack
_THIN_RADIUS_M = 0.08
METRIC_UV = (np.nan,) * 4


class Paint(NamedTuple):
    material: Material
    color: RGB = WHITE
    label: Label | None = None  # None uses the builder's current label

    def scale_color(self, factor: float) -> Paint:
        red, green, blue = self.color
        return Paint(self.material, (red * factor, green * factor, blue * factor), self.label)


class _MeshChunk(NamedTuple):
    positions: np.ndarray
    normals: np.ndarray
    uvs: np.ndarray
    colors: np.ndarray
    triangles: np.ndarray
    material_ids: np.ndarray
    labels: np.ndarray


class MeshBuilder:
    """Accumulates primitives in the current frame. Those without UVs get a planar projection in metres."""

    def __init__(self, label: Label = Label.STATIC) -> None:
        self.label = label
        self._frames = [np.eye(4)]
        self._frame_index = 0
        self._materials: dict[Material, int] = {}
        self._chunks: list[_MeshChunk] = []
        self._thin_segments = [np.empty((0, 7))]
        self._lights: list[Light] = []
        # A city has a million flat faces, so they are packed as float32 rows and expanded in one vectorized pass.
        self._boxes = bytearray()
        self._quads = bytearray()

    @contextmanager
    def push_transform(self, parent_from_child: np.ndarray, label: Label | None = None) -> Iterator[None]:
        previous_state = self._frame_index, self.label
        self._frames.append(self.frame @ parent_from_child)
        self._frame_index, self.label = len(self._frames) - 1, label or self.label
        try:
            yield
        finally:
            self._frame_index, self.label = previous_state

    @property
    def frame(self) -> np.ndarray:
        """The transform from the current frame to the mesh's."""
        return self._frames[self._frame_index]

    def add_box(self, x: Span, y: Span, z: Span, paint: Paint, faces: int = ALL_FACES) -> None:
        self._boxes += _pack_box_row(*x, *y, *z, faces, *self._encode_paint(paint))

    def add_quad(
        self, a: Point, b: Point, c: Point, d: Point, paint: Paint, uv: UvRect = METRIC_UV, top_shade: float = 1.0
    ) -> None:
        """A flat face, anticlockwise from its bottom left. `top_shade` scales the colour at `c` and `d`."""
        self._quads += _pack_quad_row(*a, *b, *c, *d, *uv, top_shade, *self._encode_paint(paint))

    def add_triangles(
        self,
        positions: ArrayLike,
        indices: ArrayLike,
        paint: Paint,
        normals: np.ndarray | None = None,
        uvs: np.ndarray | None = None,
        colors: np.ndarray | None = None,
    ) -> None:
        """Add indexed triangles, smooth-shaded across shared vertices. `colors` multiply the paint's colour."""
        points, faces = transform_points(self.frame, np.reshape(positions, (-1, 3))), np.reshape(indices, (-1, 3))
        normals = (
            compute_smooth_normals(points, faces)
            if normals is None
            else normalize(normals.reshape(-1, 3) @ self.frame[:3, :3].T)
        )
        uvs = compute_metric_uvs(points, normals) / paint.material.tile_m if uvs is None else uvs.reshape(-1, 2)
        colors = (np.ones((len(points), 1)) if colors is None else colors.reshape(len(points), -1)) * paint.color
        _, material_id, label, *_ = self._encode_paint(paint)
        triangle_count = len(faces)
        self._chunks.append(
            _MeshChunk(
                points,
                normals,
                uvs,
                colors,
                faces,
                np.full(triangle_count, material_id),
                np.full(triangle_count, label),
            )
        )

    def add_loft(
        self,
        points: np.ndarray,
        paint: Paint,
        closed: bool = False,
        normals: np.ndarray | None = None,
        uvs: np.ndarray | None = None,
        colors: np.ndarray | None = None,
    ) -> None:
        """Add a smooth surface through (rows, columns, 3) `points`. `closed` joins the last column to the first."""
        self.add_triangles(
            points, triangulate_grid(points.shape[0], points.shape[1], closed), paint, normals, uvs, colors
        )

    def add_tube(self, path: ArrayLike, radius: ArrayLike, paint: Paint, sides: int = 8, caps: bool = False) -> None:
        """Add a tube along a (points, 3) `path`, or several along (tubes, points, 3). `radius` is broadcast."""
        centres = np.asarray(path, float)
        if not centres.size:
            return
        centres = centres.reshape(-1, *centres.shape[-2:])
        tube_count, point_count, _ = centres.shape
        radii = np.broadcast_to(np.asarray(radius, float), (tube_count, point_count))
        tangents = normalize(np.gradient(centres, axis=1))
        reference = np.eye(3)[np.abs(tangents).max(axis=1).argmin(axis=1)]
        side = normalize(np.cross(tangents, reference[:, None]))
        angles = np.arange(sides)[:, None] * (2 * np.pi / sides)
        outward = side[:, :, None] * np.cos(angles) + np.cross(tangents, side)[:, :, None] * np.sin(angles)
        rings = centres[:, :, None] + outward * radii[..., None, None]
        faces = (
            triangulate_grid(point_count, sides, closed=True).ravel()
            + point_count * sides * np.arange(tube_count)[:, None]
        )
        # u is mirrored at half the circumference, which avoids a seam.
        u = np.abs(angles.T - np.pi) * radii.mean() + 0 * radii[..., None]
        arc_length = np.cumsum(np.linalg.norm(np.diff(centres, axis=1, prepend=centres[:, :1]), axis=2), axis=1)
        uvs = np.stack([u, 0 * u - arc_length[..., None]], axis=-1) / paint.material.tile_m
        self.add_triangles(rings, faces, paint, outward, uvs)
        if caps:
            fans = np.array([(0, corner, corner + 1) for corner in range(1, sides - 1)]).ravel()
            ends = np.concatenate([rings[:, 0, ::-1], rings[:, -1]])
            self.add_triangles(ends, fans + sides * np.arange(2 * tube_count)[:, None], paint)
        if (is_thin := radii.min(axis=1) < _THIN_RADIUS_M).any():
            ends = transform_points(self.frame, centres[is_thin])
            self._thin_segments.append(np.dstack([ends[:, :-1], ends[:, 1:], radii[is_thin, 1:]]).reshape(-1, 7))

    def add_polygons(self, shape: shapely.Geometry, z: float, paint: Paint) -> None:
        """Add horizontal polygons at height `z`, preserving their holes."""
        for polygon in shapely.get_parts(shape):
            if polygon.geom_type != "Polygon" or polygon.is_empty:
                continue
            rings = [shapely.get_coordinates(ring)[:-1] for ring in shapely.get_rings(polygon)]
            corners = np.concatenate(rings)
            ring_ends = np.cumsum([len(ring) for ring in rings], dtype=np.uint32)
            faces = mapbox_earcut.triangulate_float64(corners, ring_ends)
            up = np.broadcast_to((0.0, 0.0, 1.0), (len(corners), 3))
            self.add_triangles(np.column_stack([corners, np.full(len(corners), z)]), faces, paint, up)

    def add_light(self, source: Light) -> None:
        """Add a light whose position and direction are in the current frame."""
        x, y, z = transform_points(self.frame, np.array(source.position)).tolist()
        dx, dy, dz = normalize(self.frame[:3, :3] @ source.direction).tolist()
        self._lights.append(replace(source, position=(x, y, z), direction=(dx, dy, dz)))

    def add_mesh(self, mesh: Mesh) -> None:
        """Append a copy of `mesh`, transformed by the current frame."""
        material_id_map = np.array([self._encode_paint(Paint(material))[1] for material in mesh.materials])
        positions, normals = (
            transform_points(self.frame, mesh.positions),
            normalize(mesh.normals @ self.frame[:3, :3].T),
        )
        self._chunks.append(
            _MeshChunk(
                positions,
                normals,
                mesh.uvs,
                mesh.colors,
                mesh.triangles,
                material_id_map[mesh.material_ids],
                mesh.labels,
            )
        )
        if len(thin_segments := mesh.thin_segments):
            ends = transform_points(self.frame, thin_segments[:, :6].reshape(-1, 3)).reshape(-1, 6)
            self._thin_segments.append(np.column_stack([ends, thin_segments[:, 6]]))
        for source in mesh.lights:
            self.add_light(source)

    def build(self) -> Mesh:
        """Vertices keep the order in which they were added, except that those of boxes and quads come last."""
        chunks = [*self._chunks, self._expand_flat_faces()]
        vertex_offsets = np.cumsum([0] + [len(chunk.positions) for chunk in chunks])
        chunks = [
            chunk._replace(triangles=chunk.triangles + vertex_offset)
            for chunk, vertex_offset in zip(chunks, vertex_offsets, strict=False)
        ]
        dtypes = (np.float32, np.float32, np.float32, np.float32, np.int32, np.uint16, np.uint8)
        merged = _MeshChunk(
            *(
                np.concatenate(arrays, dtype=dtype, casting="unsafe")
                for arrays, dtype in zip(zip(*chunks, strict=True), dtypes, strict=True)
            )
        )
        np.minimum(merged.colors, 1, out=merged.colors)
        thin_segments = np.concatenate(self._thin_segments, dtype=np.float32)
        return Mesh(*merged, tuple(self._materials), thin_segments, lights=tuple(self._lights))

    def _encode_paint(self, paint: Paint) -> tuple[float, ...]:
        material, color, label = paint
        return (
            self._frame_index,
            self._materials.setdefault(material, len(self._materials)),
            label or self.label,
            *color,
        )

    def _expand_flat_faces(self) -> _MeshChunk:
        rows = np.concatenate(
            [np.frombuffer(self._quads, np.float32).reshape(-1, 23), expand_boxes_to_quads(self._boxes)]
        )
        frames = np.array(self._frames, np.float32)[:, :3].transpose(0, 2, 1)[rows[:, 17].astype(int)]
        corners = rows[:, :12].reshape(-1, 4, 3) @ frames[:, :3] + frames[:, 3:]
        normals = normalize(np.cross(corners[:, 2] - corners[:, 0], corners[:, 3] - corners[:, 1]))[:, None]
        material_ids = rows[:, 18].astype(np.uint16)
        tiles = np.array([material.tile_m for material in self._materials], np.float32)[material_ids]
        uvs = compute_metric_uvs(corners, normals) / tiles[:, None, None]
        has_explicit_uv = ~np.isnan(rows[:, 12])
        uvs[has_explicit_uv] = rows[has_explicit_uv][:, [[12, 15], [14, 15], [14, 13], [12, 13]]]
        colors = np.repeat(rows[:, None, 20:], 4, axis=1)
        colors[:, 2:] *= rows[:, 16, None, None]
        indices = 4 * np.arange(len(rows), dtype=np.int32)[:, None] + np.array([0, 1, 2, 0, 2, 3], np.int32)
        return _MeshChunk(
            corners.reshape(-1, 3),
            np.repeat(normals[:, 0], 4, axis=0),
            uvs.reshape(-1, 2),
            colors.reshape(-1, 3),
            indices.reshape(-1, 3),
            np.repeat(material_ids, 2),
            np.repeat(rows[:, 19], 2),
        )


def triangulate_grid(rows: int, columns: int, closed: bool = False) -> np.ndarray:
    """Two triangles for each cell of a row-major grid, as (rows - 1, cells per row, 2, 3)."""
    index = np.arange(rows * columns).reshape(rows, columns)
    if closed:
        index = np.column_stack([index, index[:, 0]])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], axis=-1).reshape(*a.shape, 2, 3)


def compute_smooth_normals(positions: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    a, b, c = positions[triangles.T]
    area_weighted_normals = np.repeat(np.cross(b - a, c - a), 3, axis=0)
    return normalize(
        np.column_stack([np.bincount(triangles.ravel(), axis, len(positions)) for axis in area_weighted_normals.T])
    )
