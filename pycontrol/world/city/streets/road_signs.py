"""Meshes of road signs, and the choice of signs along a street. Traffic passes along +x."""

from functools import cache

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.materials.plain import GALVANISED, GREY_ENAMEL
from pycontrol.world.city.materials.road_signs import OUTLINES, get_road_sign_material, get_road_sign_uv
from pycontrol.world.city.materials.sign_catalogue import SIGNS
from pycontrol.world.city.site import Site
from pycontrol.world.modelling.builder import MeshBuilder, Paint, UvRect

MIN_SIGN_HEIGHT_M = 2.1
_GAP_M = 0.04
_JUNCTION_SIGNS = ("stop", "give way", "keep right", "bus stop", "no entry")


def add_plate(
    mesh: MeshBuilder,
    centre: tuple[float, float, float],
    half_size: tuple[float, float],
    paint: Paint,
    outline: np.ndarray = OUTLINES["circle"],
    uv: UvRect | None = None,
) -> None:
    """Add a flat convex polygon that faces oncoming traffic."""
    points = np.column_stack([np.zeros(len(outline)), outline * half_size * (-1, 1)]) + centre
    uvs = None
    if uv:
        left, top, right, bottom = uv
        uvs = (left, bottom) + (outline + 1) / 2 * (right - left, top - bottom)
    mesh.add_triangles(points, [(0, corner, corner + 1) for corner in range(1, len(outline) - 1)], paint, uvs=uvs)


@cache
def build_sign(region: RegionName, name: str) -> Mesh:
    """A plate centred on the origin, in front of its post. As in Cityscapes, only its face is a traffic sign."""
    mesh, design = MeshBuilder(), SIGNS[region][name]
    outline, half_size = OUTLINES[design.shape], (design.size_m[0] / 2, design.size_m[1] / 2)
    face = Paint(get_road_sign_material(region), label=Label.TRAFFIC_SIGN)
    add_plate(mesh, (-0.1, 0, 0), half_size, face, outline, get_road_sign_uv(region, name))
    add_plate(mesh, (-0.09, 0, 0), half_size, GREY_ENAMEL._replace(label=Label.STATIC).scale_color(0.7), outline)
    return mesh.build()


@cache
def build_post(paint: Paint, height_m: float, radius_m: float = 0.036) -> Mesh:
    mesh = MeshBuilder(Label.POLE)
    mesh.add_tube([(0, 0, 0), (0, 0, height_m)], radius_m, paint, 6)
    return mesh.build()


def add_sign_stack(mesh: MeshBuilder, region: RegionName, names: list[str], bottom_m: float) -> float:
    """Add the signs `names`, listed from the top, above the current frame's origin. Returns the height of the top."""
    for name in reversed(names):
        height_m = SIGNS[region][name].size_m[1]
        with mesh.push_transform(create_transform(z=bottom_m + height_m / 2)):
            mesh.add_mesh(build_sign(region, name))
        bottom_m += height_m + _GAP_M
    return bottom_m - _GAP_M


def add_sign_post(
    site: Site, frame: np.ndarray, paint: Paint, names: list[str], reverse_names: list[str] | None = None
) -> None:
    """Add a post with `names` towards the traffic, and `reverse_names` towards the opposite direction."""
    mesh, bottom_m = site.mesh, MIN_SIGN_HEIGHT_M + site.rng.uniform(0, 0.3)
    # Real posts are seldom square to the road.
    with mesh.push_transform(frame @ create_transform(heading=site.rng.uniform(-0.2, 0.2))):
        top_m = add_sign_stack(mesh, site.region, names, bottom_m)
        with mesh.push_transform(create_transform(heading=np.pi)):
            top_m = max(top_m, add_sign_stack(mesh, site.region, reverse_names or [], bottom_m))
        mesh.add_mesh(build_post(paint, round(top_m, 1)))


def add_direction_board(site: Site, frame: np.ndarray, handedness: int, is_overhead: bool) -> None:
    """Add a board over the road, or else over the sidewalk. The road is toward -y if `handedness` is 1."""
    name = sample_sign_name(site, "board")
    width_m, height_m = SIGNS[site.region][name].size_m
    y, bottom_m = (-3.2, 5.1) if is_overhead else (width_m / 2 - 0.3, 2.5)
    with site.mesh.push_transform(frame, Label.POLE):
        site.mesh.add_mesh(build_post(GALVANISED, bottom_m + height_m, 0.13 if is_overhead else 0.06))
        for z in bottom_m + 0.3, bottom_m + height_m - 0.3:
            site.mesh.add_tube([(0, 0, z), (0, 1.3 * y * handedness, z)], 0.045, GALVANISED, 5)
        with site.mesh.push_transform(create_transform(y=y * handedness)):
            add_sign_stack(site.mesh, site.region, [name], bottom_m)


def sample_sign_name(site: Site, prefix: str) -> str:
    return site.rng.choice([name for name in SIGNS[site.region] if name.startswith(prefix)])


def sample_sign_stack(site: Site, speed_limit: str) -> list[str]:
    """One to four signs that may stand anywhere along a street, from the top."""
    rng = site.rng
    if site.region == "europe" and rng.sample_bernoulli(0.1):
        return list(dict.fromkeys(sample_sign_name(site, "street name") for _ in range(3)))
    options = [
        name
        for name in SIGNS[site.region]
        if not name.startswith(("plate", "board", "street name", *_JUNCTION_SIGNS))
        and (name == speed_limit or not name.isdigit())
    ]
    names = rng.choices([*options, speed_limit, "no parking"], k=rng.choice((1, 1, 2)))
    plates = [sample_sign_name(site, "plate") for _ in range(rng.choice((0, 0, 0, 1, 1, 2)))]
    return list(dict.fromkeys(names + plates))
