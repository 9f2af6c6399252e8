"""The structs through which kernels see a scene."""

from typing import Annotated

from pycontrol.jit.structs import Int64, LastLane, Pointer, Struct, UInt8, UInt16, UInt32
from pycontrol.jit.vec import Vec

MAX_MIP_LEVELS = 16
# Ray masks. Shadow rays, diffuse rays and the view through a window ignore glass; the camera does not.
OPAQUE, GLASS = 1, 2
EVERYTHING = OPAQUE | GLASS
# Added to the mask of a triangle that has an alpha map.
CUT_OUT = 4
# The lowest bits of `Triangle.surface_key`.
TRANSLUCENT, FOLIAGE = 1, 2


class Texture(Struct):
    """A texel is four bytes, each the square root of its value: as precise as sRGB, and decoded by one multiply."""

    texels: Pointer[UInt32]
    width: int
    height: int
    last_level: int
    level_starts: Annotated[Pointer[int], MAX_MIP_LEVELS]


class PackedMaterial(Struct):
    color: Vec
    emission: Vec
    mean_albedo: Vec
    mean_emission: Vec
    # Indices into `Frame.textures`, or 0 for none.
    color_map: int
    stain_map: int
    emission_map: int
    normal_map: int
    metallic_roughness_map: int
    wetness_map: int
    alpha_map: int
    stain_scale: float
    roughness: float
    metallic: float
    reflectance: float
    transmission: float
    translucency: float
    lamp: UInt8
    has_maps: bool
    clearcoat: bool
    tinted: bool


class Vertex(Struct):
    position: Vec
    u: LastLane
    normal: Vec
    v: LastLane
    color: Vec


class Triangle(Struct):
    corners: Annotated[Pointer[int], 3]
    material: UInt16
    surface_key: UInt16  # equal on triangles of one material and colour, which antialiasing may treat as one surface


class PackedInstance(Struct):
    columns: Annotated[Pointer[Vec], 4]  # of world_from_mesh
    tint: Vec
    vertices: Pointer[Vertex]
    triangles: Pointer[Triangle]
    lamps: UInt8


class SkyMap(Struct):
    texels: Pointer[Vec]
    size: int


class SpotLight(Struct):
    position: Vec
    range: LastLane
    axis: Vec
    outer_cosine: LastLane
    intensity: Vec
    falloff: LastLane  # of the cone, for each unit of cosine


class Probe(Struct):
    """A word for each of +x, -x, +y, -y, +z and -z: three bytes of the root of its openness, and one of confidence."""

    sides: Annotated[Pointer[UInt32], 6]


class Ray(Struct):
    origin: Vec
    direction: Vec
    max_distance: LastLane
    mask: int  # 0 if there is no ray to trace


class Hit(Struct):
    normal: Vec  # of the triangle: unit length, in the world, on the side that the ray came from
    distance: LastLane  # in lengths of the ray's direction; infinite for a miss
    instance: int  # -1 for a miss
    triangle: int
    u: float
    v: float


class Pixel(Struct):
    """The G-buffer: what a camera ray hit."""

    hit: Hit
    surface_key: int  # of the triangle, combined with the instance
    # Shading sets these two, for the secondary rays that it queues.
    rough_slope: float  # the facet slope that scatters the rough reflection; 0 if there is none
    has_sharp_ray: bool
    # Antialiasing sets the rest.
    edge_samples: UInt8  # the extra samples that the edges to the right and below need, in four bits each
    centre_weight: UInt8  # 1, plus the extra samples that need no ray
    sample_count: UInt8  # those that are traced
    first_sample: int


class QueuedRay(Struct):
    """A ray that is traced in one pass and shaded in another, after the probes that it needs have been measured."""

    origin: Vec
    width: LastLane  # in metres
    direction: Vec
    openness: LastLane  # at its origin
    weight: Vec
    hit: Hit
    pixel: int
    probe: int  # -1 for none
    probe_confidence: float


class AmbientSample(Struct):
    """Relative to `get_unoccluded_light`. A ray's clearance is 1 if it went far, and 0 if it hit at once."""

    light: Vec  # the light that is known, and the clearance
    unprobed: Vec  # the sky light that a surface with no probe would return if unoccluded, and the clearance
    sheen: Vec  # the ray's weight in the rough specular lobe; that times its luminance; that times its clearance
    near_sheen: Vec  # the first and third of those again, for the filter's small window; then the filter's support


class DepthEdge(Struct):
    """A row of `EdgeLayer`."""

    near_radiance: Vec
    near_coverage: LastLane
    pixel: int
    near_depth: float
    far_depth: float


class Pattern(Struct):
    """A square tile of points on the unit disc, which repeats across the image."""

    points: Pointer[Vec]
    shift: int  # the base-2 logarithm of its side


class Frame(Struct):
    """The parameters of every pass."""

    eye: Vec
    pixel_angle: LastLane
    # The ray through pixel (x, y) is first_ray + x * right + y * down, with unit z in the camera's frame.
    first_ray: Vec
    right: Vec
    down: Vec
    projection: Annotated[Pointer[Vec], 4]  # columns of the matrix from the world to (x * z, y * z, z)
    width: int
    height: int

    bvh: Int64  # the backend's top-level acceleration structure
    bvh_instances: Int64
    instances: Pointer[PackedInstance]
    materials: Pointer[PackedMaterial]
    textures: Pointer[Texture]
    has_cut_outs: bool
    wires: Pointer[Vec]  # pairs of ends, with the radius in the last lane

    sun_direction: Vec
    sun_radius: LastLane
    sun_irradiance: Vec
    ground: Vec
    sky_shown: LastLane
    sky: SkyMap
    blurred_sky: SkyMap
    unoccluded_light: Annotated[Pointer[Vec], 3]  # see `get_unoccluded_light`

    lamp_grid_corner: Vec
    lamps: Pointer[SpotLight]
    lamp_cell_starts: Pointer[int]  # into `lamp_indices`, with one more than there are cells
    lamp_indices: Pointer[UInt16]
    has_lamps: bool

    has_probes: bool  # false after dark, when most light comes from lamps that change
    probes: Pointer[Probe]
    probe_requests: Pointer[int]  # counters, for the cells in range of the camera
    probe_queue: Pointer[int]
    probe_counts: Pointer[int]

    shadow_pattern: Pattern
    ambient_pattern: Pattern
    reflection_pattern: Pattern
    ambient_shift: int  # the base-2 logarithm of the pixels between ambient samples
    ambient_width: int
    ambient_height: int
    is_vertical: int  # the direction of a separable filter: 0 or 1
    is_antialiased: bool
    band_count: int  # see `passes.tiling`
    band_size: int
    first_pixel: int  # of the range that is being path-traced
    end_pixel: int

    pixels: Pointer[Pixel]
    visibility: Pointer[float]  # of the direct light
    half_filtered_visibility: Pointer[float]
    ambient: Pointer[AmbientSample]
    half_filtered_ambient: Pointer[AmbientSample]
    openness: Pointer[Vec]
    colors: Pointer[Vec]  # layers of whole images
    queued_rays: Pointer[QueuedRay]
    ray_counts: Pointer[int]
    samples: Pointer[Vec]  # colours with their depth; shares the memory of `queued_rays`
    sample_counts: Pointer[int]

    radiance: Pointer[float]
    depth: Pointer[float]
    instance_ids: Pointer[int]
    triangle_ids: Pointer[int]
    edges: Pointer[DepthEdge]
    edge_count: Pointer[int]
