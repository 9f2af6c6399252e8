"""What a ray finds where it hits: the textured material, split into the lobes of its BSDF."""

from typing import NamedTuple

from pycontrol.engines.builtin.shading.rays import offset_origin, rotate_to_world
from pycontrol.engines.builtin.shading.sampling import orient_around
from pycontrol.engines.builtin.shading.textures import Footprint, sample_texture
from pycontrol.engines.builtin.tables import Frame, Hit, PackedInstance, PackedMaterial, Texture
from pycontrol.jit import f32, inline, subroutine
from pycontrol.jit.vec import Vec, clamp, compute_luminance, cross, dot, lerp, normalize, splat, vec

MIRROR_ROUGHNESS = 0.25
_CLEARCOAT_REFLECTANCE, _WATER_REFLECTANCE = 0.04, 0.02
_DAMP_SLOPE = 0.13


class Surface(NamedTuple):
    origin: Vec  # of rays that leave on the viewer's side
    face_normal: Vec
    normal: Vec
    diffuse: Vec  # these five are the albedos of the lobes
    translucent: Vec
    sheen: Vec
    mirror: Vec
    transmitted: Vec
    emission: Vec
    specular: Vec  # reflectance of the rough lobe at normal incidence
    roughness: float
    water_slope: float  # the typical slope of the mirror lobe's facets, where that is a film of water


@subroutine
def evaluate_surface(frame: Frame, hit: Hit, point: Vec, direction: Vec, ray_width: float) -> Surface:
    """`direction` is the ray's, of unit length, and `ray_width` its diameter in metres where it arrives."""
    instance = frame.instances[hit.instance]
    triangle, vertices = instance.triangles[hit.triangle], instance.vertices
    material = frame.materials[triangle.material]
    a, b, c = vertices[triangle.corners[0]], vertices[triangle.corners[1]], vertices[triangle.corners[2]]
    normal_to_b, normal_to_c = b.normal - a.normal, c.normal - a.normal
    normal_and_v = a.normal + normal_to_b * hit.u + normal_to_c * hit.v
    normal = normalize(rotate_to_world(instance, normal_and_v))
    if dot(normal, hit.normal) < 0:
        normal = normal * -1

    color = (a.color + (b.color - a.color) * hit.u + (c.color - a.color) * hit.v) * material.color
    if material.tinted:
        color *= instance.tint
    emission = material.emission if is_emitting(instance, material) else splat(0)
    roughness, metallic, wetness = material.roughness, material.metallic, f32(-1)
    if material.has_maps:
        to_b, to_c = b.position - a.position, c.position - a.position
        edge_b, edge_c = rotate_to_world(instance, to_b), rotate_to_world(instance, to_c)
        area = cross(edge_b, edge_c)
        scaled_area = area * (f32(1) / (dot(area, area) + f32(1e-30)))
        b_gradient, c_gradient = cross(edge_c, scaled_area), cross(scaled_area, edge_b)
        u_gradient = b_gradient * to_b.w + c_gradient * to_c.w
        v_gradient = b_gradient * normal_to_b.w + c_gradient * normal_to_c.w
        u, textures = a.u + to_b.w * hit.u + to_c.w * hit.v, frame.textures
        footprint = _compute_footprint(u, normal_and_v.w, u_gradient, v_gradient, hit.normal, direction, ray_width)
        if material.color_map:
            texel = sample_texture(textures[material.color_map], footprint, f32(1), 4)
            color *= texel
            if not material.emission_map:
                emission *= texel
        if material.emission_map:
            emission *= _sample_rare_map(textures[material.emission_map], footprint, f32(1))
        if material.metallic_roughness_map:
            texel = _sample_rare_map(textures[material.metallic_roughness_map], footprint, f32(1))
            roughness, metallic = roughness * texel.y, metallic * texel.z
        if material.wetness_map:
            wetness = _sample_rare_map(textures[material.wetness_map], footprint, material.stain_scale).x
        if material.stain_map:
            color *= sample_texture(textures[material.stain_map], footprint, material.stain_scale, 2)
        if material.normal_map:
            bump = sample_texture(textures[material.normal_map], footprint, f32(1), 1) * 2 - 1
            tilt = normalize(u_gradient) * bump.x - normalize(v_gradient) * bump.y
            normal = normalize(normal * bump.z + tilt * min(f32(1) - wetness, f32(1)))
    return _split_into_lobes(material, hit, point, normal, direction, color, emission, roughness, metallic, wetness)


@subroutine
def _sample_rare_map(texture: Texture, footprint: Footprint, scale: float) -> Vec:
    """One shared copy serves the maps that few surfaces have."""
    return sample_texture(texture, footprint, scale, 3)


@inline
def is_emitting(instance: PackedInstance, material: PackedMaterial) -> bool:
    return material.lamp == 0 or material.lamp & instance.lamps != 0


@inline
def is_metallic(surface: Surface) -> bool:
    """Whether the rough lobe is strong and narrow enough to show the surroundings, as metallic paint does."""
    return compute_luminance(surface.specular) > f32(0.12) and surface.roughness < f32(0.65)


@inline
def reflect(surface: Surface, direction: Vec, normal: Vec) -> Vec:
    return fold_above(surface.face_normal, direction - normal * (f32(2) * dot(direction, normal)))


@inline
def reflect_in_facet(surface: Surface, direction: Vec, slope: float, disc: Vec) -> Vec:
    """Reflect in the GGX facet that a point of the unit disc maps to."""
    return reflect(surface, direction, normalize(orient_around(surface.normal, disc * vec(slope, slope, 1, 0))))


@inline
def fold_above(face_normal: Vec, direction: Vec) -> Vec:
    """Smoothed and bumped normals can send a ray into its own triangle; mirror it back out."""
    return direction - face_normal * (f32(2) * min(dot(direction, face_normal), f32(0)))


@inline
def _compute_footprint(
    u: float, v: float, u_gradient: Vec, v_gradient: Vec, face_normal: Vec, direction: Vec, width: float
) -> Footprint:
    view_cosine = -dot(direction, face_normal)
    slant = normalize(direction + face_normal * view_cosine + u_gradient * 1e-6)
    along, across = slant * (width / max(view_cosine, f32(0.02))), cross(face_normal, slant) * width
    return Footprint(
        u, v, dot(u_gradient, along), dot(v_gradient, along), dot(u_gradient, across), dot(v_gradient, across)
    )


@inline
def _split_into_lobes(
    material: PackedMaterial,
    hit: Hit,
    point: Vec,
    normal: Vec,
    direction: Vec,
    color: Vec,
    emission: Vec,
    roughness: float,
    metallic: float,
    wetness: float,
) -> Surface:
    """`wetness` is negative on a dry surface."""
    schlick = (f32(1) - clamp(-dot(direction, normal), f32(0.02), f32(1))) ** 5
    specular = lerp(splat(material.reflectance), color, metallic)
    at_horizon = splat(min(f32(50) * max(material.reflectance, metallic), f32(1)))
    sheen = mirror = splat(0)
    if roughness <= MIRROR_ROUGHNESS:
        mirror = lerp(specular, at_horizon, schlick)
        specular = splat(0)
    else:
        # Fresnel's rise fades as facets mask one another, and so does the lobe's albedo.
        gloss = f32(1) - roughness
        sheen = lerp(specular, at_horizon, schlick * (f32(0.04) + gloss * gloss)) * (f32(0.6) + f32(0.4) * gloss)
    body = color * (f32(1) - metallic) * (1 - mirror - sheen)
    coat = slope = f32(0)
    if wetness >= 0:
        # Water fills the rough lobe in, and follows the grain beneath until it is deep enough to lie flat.
        slope = f32(_DAMP_SLOPE) * max(f32(1) - f32(1.1) * wetness, f32(0))
        coat = f32(_WATER_REFLECTANCE) + f32(1 - _WATER_REFLECTANCE) * schlick * (f32(0.3) + f32(0.7) * wetness)
        sheen = specular = splat(0)
    elif material.clearcoat:
        coat = f32(_CLEARCOAT_REFLECTANCE) + f32(1 - _CLEARCOAT_REFLECTANCE) * schlick
    body, sheen, mirror = body * (f32(1) - coat), sheen * (f32(1) - coat), lerp(mirror, splat(1), coat)
    transmitted = body * material.transmission
    translucent = (body - transmitted) * material.translucency
    diffuse, origin = body - transmitted - translucent, offset_origin(point, hit.normal, hit.distance)
    return Surface(
        origin,
        hit.normal,
        normal,
        diffuse,
        translucent,
        sheen,
        mirror,
        transmitted,
        emission,
        specular,
        roughness,
        slope,
    )
