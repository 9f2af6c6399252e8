"""The conformance scene: camera-facing quads (cards), for which every pixel is known analytically."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pycontrol.scene.model import Camera, Daylight, FrameState, Instance, Lamp, Material, Mesh, Scene, Skin
from pycontrol.scene.transforms import create_transform, look_at, normalize

# Nothing is centred, square or axis-aligned, so that two convention errors cannot cancel out.
WIDTH, HEIGHT, FX, FY, CX, CY = 96, 64, 80.0, 70.0, 41.3, 27.6
CAMERA = Camera(WIDTH, HEIGHT, np.array([[FX, 0, CX], [0, FY, CY], [0, 0, 1]]), look_at((30, -20, 2), (38, -14, 6)))
GREY_RADIANCE, COLOR_RADIANCE, HDR_RADIANCE = 0.2, (0.6, 0.3, 0.1), 3.0
QUADRANT_COLORS = np.array([[(200, 40, 40), (40, 200, 40)], [(40, 40, 200), (128, 128, 128)]], np.uint8)
ALBEDO, SKY_BLUE_RADIANCE, SUN_IRRADIANCE = 0.5, 0.3, 4.0
SUNLIT_RADIANCE = ALBEDO * SUN_IRRADIANCE * np.sqrt(0.5) / np.pi
SHIFT_PX = 9  # downward, in the second frame

_EXPOSURE = 1e-4
_SUN_DIRECTION = np.sqrt(0.5) * np.array([0.0, -1.0, -1.0])  # in the camera's frame
# Cards extend just past the centres of their border pixels, so that a subpixel shift is detectable.
_MARGIN_PX = 0.1
_SKY_MAP_SIZE_PX = 32


class Card(NamedTuple):
    left: int
    top: int
    right: int  # inclusive, as is `bottom`
    bottom: int
    depth: float
    material: Material

    @property
    def pixels(self) -> tuple[slice, slice]:
        return np.s_[self.top : self.bottom + 1, self.left : self.right + 1]

    def get_pixel(self, x_fraction: float = 0.5, y_fraction: float = 0.5) -> tuple[int, int]:
        """The (row, column) at the given fractions of the card's width and height."""
        return round(self.top + y_fraction * (self.bottom - self.top)), round(
            self.left + x_fraction * (self.right - self.left)
        )


def _create_emissive_material(radiance: float | tuple[float, float, float]) -> Material:
    red, green, blue = np.broadcast_to(radiance, 3) / _EXPOSURE
    return Material("glow", (0.0, 0.0, 0.0), reflectance=0.0, emission_nits=(red, green, blue))


DEPTH_CARDS = {
    f"{depth_m:g} m": Card(3 + 18 * index, 3, 12 + 18 * index, 8 + 2 * index, depth_m, _create_emissive_material(0.8))
    for index, depth_m in enumerate((0.5, 3.0, 40.0, 300.0, 2000.0))
}
CARDS = DEPTH_CARDS | {
    "grey": Card(3, 20, 11, 27, 10.0, _create_emissive_material(GREY_RADIANCE)),
    "color": Card(16, 20, 24, 29, 10.0, _create_emissive_material(COLOR_RADIANCE)),
    "bright": Card(29, 22, 35, 30, 10.0, _create_emissive_material(HDR_RADIANCE)),
    "map": Card(
        44,
        21,
        61,
        38,
        10.0,
        replace(_create_emissive_material(1.0), color_map=QUADRANT_COLORS.repeat(8, 0).repeat(8, 1)),
    ),
    "lamp": Card(68, 22, 76, 31, 10.0, replace(_create_emissive_material(0.8), lamp=Lamp.GREEN)),
    "sunlit": Card(3, 44, 44, 59, 6.0, Material("matt", (ALBEDO,) * 3, reflectance=0.0)),
    "moving": Card(56, 43, 63, 49, 10.0, _create_emissive_material(0.8)),
    "bending": Card(80, 40, 90, 46, 10.0, _create_emissive_material(0.8)),
}
SLOTS = {name: slot for slot, name in enumerate(CARDS)}


def build_scene() -> Scene:
    pose = CAMERA.world_from_camera
    instances = [
        Instance(_build_card_mesh(card, name == "bending"), pose, moves=name == "moving")
        for name, card in CARDS.items()
    ]
    # Outside the frustum; it casts a shadow on the right half of the sunlit card.
    shadow_caster = _build_card_mesh(CARDS["sunlit"]._replace(left=24, top=34, right=60, bottom=70), skinned=False)
    instances.append(Instance(shadow_caster, pose @ create_transform(*(7.5 * _SUN_DIRECTION))))
    y, x = (np.mgrid[:_SKY_MAP_SIZE_PX, :_SKY_MAP_SIZE_PX] + 0.5) * 2 / _SKY_MAP_SIZE_PX - 1
    sky_map, sun_irradiance, horizon_color = (
        _compute_sky_color(x, y).astype(np.float32),
        np.full(3, SUN_IRRADIANCE),
        _compute_sky_color(*np.zeros((2, 1)))[0, 0],
    )
    return Scene(
        tuple(instances),
        Daylight(
            pose[:3, :3] @ _SUN_DIRECTION, sun_irradiance, 0.005, sky_map, horizon_color, horizon_color, _EXPOSURE
        ),
    )


def build_frame_states(scene: Scene) -> tuple[FrameState, FrameState]:
    """The rest state, then one with the lamp on and two cards moved down, by a transform and by a bone."""
    downward_translation = create_transform(y=SHIFT_PX * CARDS["moving"].depth / FY)
    animated_state = FrameState.at_rest(scene, CAMERA)
    animated_state.world_from_mesh[SLOTS["moving"]] @= downward_translation
    animated_state.lamps[SLOTS["lamp"]] = Lamp.GREEN
    bones = {SLOTS["bending"]: np.array([np.eye(4), downward_translation], np.float32)}
    return FrameState.at_rest(scene, CAMERA), replace(animated_state, bones=bones)


def compute_slot_map(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The slot of the card at each pair of pixel coordinates, or -1 for sky."""
    slot_map = np.full(np.broadcast(columns, rows).shape, -1)
    for slot, (left, top, right, bottom, *_) in enumerate(CARDS.values()):
        within_columns = (left - _MARGIN_PX < columns) & (columns < right + _MARGIN_PX)
        slot_map[within_columns & (top - _MARGIN_PX < rows) & (rows < bottom + _MARGIN_PX)] = slot
    return slot_map


def compute_ray_directions() -> np.ndarray:
    """(H, W, 3), in the camera's frame, with z = 1."""
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    return np.dstack([(columns - CX) / FX, (rows - CY) / FY, np.ones(rows.shape)])


def compute_sky_radiance() -> tuple[np.ndarray, np.ndarray]:
    """The sky's radiance at each pixel, and whether the pixel is well above the horizon."""
    x, y, z = np.moveaxis(
        normalize(np.einsum("ij,hwj->hwi", CAMERA.world_from_camera[:3, :3], compute_ray_directions())), -1, 0
    )
    return _compute_sky_color(x / (1 + z), y / (1 + z)), z > 0.1


def _compute_sky_color(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.dstack([0.12 + 0.1 * x, 0.12 - 0.1 * y, np.full(x.shape, SKY_BLUE_RADIANCE)])


def _build_card_mesh(card: Card, skinned: bool) -> Mesh:
    """Triangle 0 is the upper right half. It uses material 1, so that sorting triangles by material is detectable."""
    uvs = np.array([(0, 0), (1, 0), (1, 1), (0, 1)], np.float32)
    size = np.array([card.right - card.left, card.bottom - card.top]) + 2 * _MARGIN_PX
    corners = (uvs * size + (card.left - _MARGIN_PX - CX, card.top - _MARGIN_PX - CY)) / (FX, FY)
    return Mesh(
        positions=np.column_stack([corners, np.ones(4)]).astype(np.float32) * np.float32(card.depth),
        normals=np.tile(np.array([0, 0, -1], np.float32), (4, 1)),
        uvs=uvs,
        colors=np.ones((4, 3), np.float32),
        triangles=np.array([(0, 2, 1), (0, 3, 2)], np.int32),
        material_ids=np.array([1, 0], np.uint16),
        labels=np.zeros(2, np.uint8),
        materials=(card.material, replace(card.material)),
        thin_segments=np.zeros((0, 7), np.float32),
        skin=Skin(np.ones((4, 1), np.int32), np.ones((4, 1), np.float32)) if skinned else None,
    )
