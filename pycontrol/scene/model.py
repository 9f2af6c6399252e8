"""The input of an engine: one `Scene`, then a `FrameState` for each frame.

Metres and radians. The world is right-handed with x east, y north and z up. A vehicle or a person faces +x in its
own frame, with +y to its left and the origin on the ground under its centre. Colours are linear unless named sRGB.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntFlag

import numpy as np

RGB = tuple[float, float, float]
WHITE: RGB = (1.0, 1.0, 1.0)


class Lamp(IntFlag):
    """Lamps that an instance can switch."""

    NONE = 0
    RED = 1
    YELLOW = 2
    GREEN = 4
    BRAKE = 8
    LEFT = 16
    RIGHT = 32
    DARK = 64  # on from dusk to dawn, on scenery and on vehicles that are driven


@dataclass(frozen=True, eq=False)
class Material:
    """A two-sided glTF metallic-roughness material. Maps repeat, and their sides are powers of two."""

    name: str
    color: RGB = WHITE
    roughness: float = 0.8  # 0.25 or less gives sharp reflections of the scene
    metallic: float = 0.0
    reflectance: float = 0.04  # of the dielectric part, at normal incidence; 0 is perfectly diffuse
    clearcoat: bool = False  # a smooth specular layer over the base
    transmission: float = 0.0  # thin glass: the fraction of light that is transmitted without deflection
    translucency: float = 0.0  # leaves and cloth: the fraction of diffuse light that exits on the far side
    emission_nits: RGB = (0.0, 0.0, 0.0)  # times the emission map, or else the colour map; by day white is near 8,000
    lamp: Lamp = Lamp.NONE  # when set, emits only while the instance has this lamp on
    tinted: bool = False  # multiplied by the instance's tint
    color_map: np.ndarray | None = None  # uint8 (H, W, 3), sRGB
    normal_map: np.ndarray | None = None  # uint8 (H, W, 3), as in glTF: x right, y up the image
    metallic_roughness_map: np.ndarray | None = None  # uint8 (H, W, 3): green multiplies roughness, blue metallic
    emission_map: np.ndarray | None = None  # uint8 (H, W, 3), sRGB
    alpha_map: np.ndarray | None = None  # uint8 (H, W, 3), grey; below 128 is transparent to every ray type
    stain_map: np.ndarray | None = None  # uint8 (H, W, 3), sRGB; multiplies the colour, at `stain_scale`
    stain_scale: float = 1.0  # stain coordinates per texture coordinate
    wetness_map: np.ndarray | None = None  # uint8 (H, W, 3), grey, at the stains' scale: from damp to standing water
    tile_m: float = 1.0  # the side of one repeat of the maps, for meshes that are mapped in metres


@dataclass(frozen=True)
class Light:
    """A spot light as in glTF's KHR_lights_punctual. It lights the scene and the fog, but is not itself visible."""

    position: tuple[float, float, float]  # in its mesh's frame, just outside the surface
    direction: tuple[float, float, float]
    intensity_cd: RGB
    inner_angle: float  # from the axis; the beam fades from here to `outer_angle`, which is pi for a bare bulb
    outer_angle: float
    lamp: Lamp = Lamp.DARK  # the light is on while its instance has one of these lamps on


@dataclass(frozen=True, eq=False)
class Skin:
    joints: np.ndarray  # int32 (V, K): the bones that move each vertex
    weights: np.ndarray  # float32 (V, K); rows sum to one


@dataclass(frozen=True, eq=False)
class Mesh:
    positions: np.ndarray  # float32 (V, 3)
    normals: np.ndarray  # float32 (V, 3)
    uvs: np.ndarray  # float32 (V, 2); v runs down the image
    colors: np.ndarray  # float32 (V, 3), in 0..1; multiplies the material's colour
    triangles: np.ndarray  # int32 (T, 3)
    material_ids: np.ndarray  # uint16 (T,), into `materials`
    labels: np.ndarray  # uint8 (T,), Cityscapes ids
    materials: tuple[Material, ...]
    thin_segments: np.ndarray  # float32 (S, 7): both ends and the radius of sub-pixel wires that rays could miss
    skin: Skin | None = None
    lights: tuple[Light, ...] = ()


@dataclass(frozen=True, eq=False)
class Instance:
    """A placed mesh. Its index in `Scene.instances` is its slot."""

    mesh: Mesh
    world_from_mesh: np.ndarray = field(default_factory=lambda: np.eye(4))  # rotation, translation, uniform scale
    tint: RGB = WHITE
    object_id: int = 0  # shared by the parts of one vehicle or person, its body first; 0 for scenery
    moves: bool = False  # takes its transform from each frame's state


@dataclass(frozen=True, eq=False)
class Daylight:
    """The sun and sky, already exposed: 1.0 is the image's white."""

    sun_direction: np.ndarray  # (3,), towards the sun
    sun_irradiance: np.ndarray  # (3,), on a surface that faces it
    sun_radius: float  # apparent; haze widens it
    sky: np.ndarray  # float32 (N, N, 3), without the sun. Direction (x, y, z) is at (x, y) / (1 + z) in -1..1 squared
    ground: np.ndarray  # (3,), the radiance of rays that escape below the horizon
    airlight: np.ndarray  # (3,), the colour of thick fog in this light
    exposure: float  # exposed radiance per nit
    dark: bool = False  # lamps and lights are on; by day their contribution is negligible
    sky_shown: float = 1.0  # scales the sky radiance of primary rays, like a camera's highlight compression


@dataclass(frozen=True, eq=False)
class Scene:
    instances: tuple[Instance, ...]
    daylight: Daylight


@dataclass(frozen=True, eq=False)
class Camera:
    """A pinhole with OpenCV's axes. Integer pixel coordinates are pixel centres."""

    width: int
    height: int
    intrinsics: np.ndarray  # (3, 3)
    world_from_camera: np.ndarray  # (4, 4)


@dataclass(frozen=True, eq=False)
class FrameState:
    camera: Camera
    world_from_mesh: np.ndarray  # float32 (slots, 4, 4)
    lamps: np.ndarray  # uint8 (slots,), `Lamp` flags
    bones: Mapping[int, np.ndarray] = field(default_factory=dict)  # by slot: float32 (B, 4, 4), posed_from_rest

    @classmethod
    def at_rest(cls, scene: Scene, camera: Camera) -> "FrameState":
        transforms = np.array([instance.world_from_mesh for instance in scene.instances], np.float32).reshape(-1, 4, 4)
        return cls(camera, transforms, np.zeros(len(transforms), np.uint8))
