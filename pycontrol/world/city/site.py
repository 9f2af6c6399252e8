"""The mutable state of a city while it is generated."""

import zlib

import numpy as np
import shapely

from dataset_spec.scenery import RegionName, SeasonName
from pycontrol.scene.model import RGB, WHITE, Instance, Mesh
from pycontrol.scene.transforms import transform_points
from pycontrol.world.actors import ActorStyle, create_parked_vehicle, sample_parked_car_kind
from pycontrol.world.city.materials.texture_set import TextureSet
from pycontrol.world.city.model import Signal
from pycontrol.world.city.rng import Rng
from pycontrol.world.modelling.builder import MeshBuilder, Span
from pycontrol.world.tracks import ActorKind


class Site:
    """Most geometry joins one static mesh, which is fastest to trace. Large or switchable meshes are instanced."""

    def __init__(self, style: str, seed: int, region: RegionName = "japan", season: SeasonName = "summer") -> None:
        self.style, self.seed, self.region, self.season = style, seed, region, season
        self._actor_style = ActorStyle(seed, region, season)
        self.array_rng = np.random.default_rng([seed, zlib.crc32(style.encode()), 1])
        self.rng = Rng(int(self.array_rng.integers(1 << 62)))
        self.textures = TextureSet(seed, region)
        # From 0, a densely built town, to 1, an open one with many parks, gardens and trees.
        self.greenery = float(self.textures.create_rng(f"greenery {style}").random())
        self.brickwork = float(self.textures.create_rng("brickwork").random())  # from 0, stucco, to 1, brick
        self.mesh = MeshBuilder()
        self.instances: list[Instance] = []
        self.object_count = 0
        self.signals: list[Signal] = []
        self.footprints: list[shapely.Polygon] = []
        self.heights: list[float] = []
        self.entrances: list[shapely.LineString] = []

    def add_instance(self, mesh: Mesh, frame_from_mesh: np.ndarray, tint: RGB = WHITE) -> None:
        self.instances.append(Instance(mesh, self.mesh.frame @ frame_from_mesh, tint))

    def merge_mesh(self, mesh: Mesh, frame_from_mesh: np.ndarray) -> None:
        with self.mesh.push_transform(frame_from_mesh):
            self.mesh.add_mesh(mesh)

    def add_parked_vehicle(self, kind: ActorKind, frame_from_vehicle: np.ndarray) -> None:
        self.object_count += 1
        self.instances += create_parked_vehicle(
            kind, self.array_rng, self.mesh.frame @ frame_from_vehicle, self.object_count, self._actor_style
        )

    def add_parked_car(self, frame_from_vehicle: np.ndarray) -> None:
        self.add_parked_vehicle(sample_parked_car_kind(self.array_rng, self._actor_style), frame_from_vehicle)

    def record_entrance(self, x: Span) -> None:
        """Record where vehicles cross the current frame's frontage, so that no railing is placed there."""
        self.entrances.append(shapely.LineString(transform_points(self.mesh.frame, np.outer(x, (1, 0, 0)))[:, :2]))

    def record_building(self, width: float, depth: float, height: float) -> None:
        """Record a building whose front left corner is the current frame's origin."""
        corners = np.array([(0, 0, 0), (width, 0, 0), (width, depth, 0), (0, depth, 0)])
        self.footprints.append(shapely.Polygon(transform_points(self.mesh.frame, corners)[:, :2]))
        self.heights.append(height + float(self.mesh.frame[2, 3]))
