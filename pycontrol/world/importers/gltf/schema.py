"""The subset of the glTF 2.0 schema that the importer reads, with the specification's defaults."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt
from pydantic.alias_generators import to_camel

Index = NonNegativeInt
Vector = tuple[float, float, float]
Matrix = Annotated[list[float], Field(min_length=16, max_length=16)]
Rgba = tuple[float, float, float, float]
ComponentType = Literal[5120, 5121, 5122, 5123, 5125, 5126]


class Entry(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, defer_build=True)

    name: str | None = None
    extensions: dict[str, Any] = Field(default_factory=dict)
    extras: Any = None

    def get_int_extra(self, key: str) -> int | None:
        """Return the integer `extras[key]`, as written by `export-scene`, or None."""
        value = self.extras.get(key) if isinstance(self.extras, dict) else None
        return value if isinstance(value, int) else None


class Buffer(Entry):
    uri: str | None = None


class BufferView(Entry):
    buffer: Index
    byte_offset: Index = 0
    byte_length: Index
    byte_stride: Index = 0


class BufferViewReference(Entry):
    buffer_view: Index
    byte_offset: Index = 0


class SparseIndices(BufferViewReference):
    component_type: Literal[5121, 5123, 5125]


class Sparse(Entry):
    count: Index
    indices: SparseIndices
    values: BufferViewReference


class Accessor(Entry):
    buffer_view: Index | None = None
    byte_offset: Index = 0
    component_type: ComponentType
    normalized: bool = False
    count: int = Field(ge=0, le=150_000_000)
    type: Literal["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"]
    sparse: Sparse | None = None


class Image(Buffer):
    buffer_view: Index | None = None


class Sampler(Entry):
    wrap_s: int = 10497
    wrap_t: int = 10497


class Texture(Entry):
    source: Index | None = None
    sampler: Index | None = None


class TextureInfo(Entry):
    index: Index
    tex_coord: Index = 0
    scale: float = 1.0


class TextureTransform(Entry):
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)
    tex_coord: Index | None = None


class MetallicRoughness(Entry):
    base_color_factor: Rgba = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureInfo | None = None
    metallic_factor: float = 1.0
    roughness_factor: float = 1.0
    metallic_roughness_texture: TextureInfo | None = None


class MaterialExtensions(Entry):
    """The keys of all supported material extensions."""

    clearcoat_factor: float = 0.0
    transmission_factor: float = 0.0
    transmission_texture: TextureInfo | None = None
    emissive_strength: float = 1.0
    ior: float = Field(default=1.5, ge=0)
    specular_factor: float = 1.0
    specular_color_factor: Vector = (1.0, 1.0, 1.0)
    diffuse_factor: Rgba = (1.0, 1.0, 1.0, 1.0)
    diffuse_texture: TextureInfo | None = None
    glossiness_factor: float = 1.0


class Material(Entry):
    pbr_metallic_roughness: MetallicRoughness = Field(default_factory=MetallicRoughness)
    normal_texture: TextureInfo | None = None
    emissive_texture: TextureInfo | None = None
    emissive_factor: Vector = (0.0, 0.0, 0.0)
    alpha_mode: Literal["OPAQUE", "MASK", "BLEND"] = "OPAQUE"
    alpha_cutoff: float = 0.5


class Primitive(Entry):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: int = Field(default=4, ge=0, le=6)
    targets: list[dict[str, Index]] = Field(default_factory=list)


class Mesh(Entry):
    primitives: list[Primitive]
    weights: list[float] = Field(default_factory=list)


class Node(Entry):
    children: list[Index] = Field(default_factory=list)
    mesh: Index | None = None
    skin: Index | None = None
    matrix: Matrix | None = None
    translation: Vector = (0.0, 0.0, 0.0)
    rotation: Rgba = (0.0, 0.0, 0.0, 1.0)
    scale: Vector = (1.0, 1.0, 1.0)


class Skin(Entry):
    joints: list[Index] = Field(min_length=1)
    inverse_bind_matrices: Index | None = None


class Target(Entry):
    node: Index | None = None
    path: str


class Channel(Entry):
    sampler: Index
    target: Target


class AnimationSampler(Entry):
    input: Index
    output: Index
    interpolation: Literal["LINEAR", "STEP", "CUBICSPLINE"] = "LINEAR"


class Animation(Entry):
    channels: list[Channel]
    samplers: list[AnimationSampler] = Field(min_length=1)


class Scene(Entry):
    nodes: list[Index] = Field(default_factory=list)


class Asset(Entry):
    version: str = Field(pattern=r"^2\.")


class SpotCone(Entry):
    inner_cone_angle: float = 0.0
    outer_cone_angle: float = 0.7853981633974483


class Light(Entry):
    type: str
    color: Vector = (1.0, 1.0, 1.0)
    intensity: float = Field(default=1.0, ge=0)
    spot: SpotCone = Field(default_factory=SpotCone)


class PunctualLights(Entry):
    """KHR_lights_punctual: the list on the document, and an index on a node."""

    lights: list[Light] = Field(default_factory=list)
    light: Index | None = None


class GpuInstancing(Entry):
    """EXT_mesh_gpu_instancing."""

    attributes: dict[str, Index] = Field(default_factory=dict)


class Gltf(Entry):
    asset: Asset
    extensions_required: list[str] = Field(default_factory=list)
    scene: Index = 0
    scenes: list[Scene] = Field(default_factory=list)
    nodes: list[Node] = Field(default_factory=list)
    meshes: list[Mesh] = Field(default_factory=list)
    materials: list[Material] = Field(default_factory=list)
    textures: list[Texture] = Field(default_factory=list)
    samplers: list[Sampler] = Field(default_factory=list)
    images: list[Image] = Field(default_factory=list)
    skins: list[Skin] = Field(default_factory=list)
    animations: list[Animation] = Field(default_factory=list)
    accessors: list[Accessor] = Field(default_factory=list)
    buffer_views: list[BufferView] = Field(default_factory=list)
    buffers: list[Buffer] = Field(default_factory=list)
