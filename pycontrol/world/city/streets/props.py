"""Meshes of roadside props. Traffic passes along +x, and the road is toward -y."""

from functools import cache
from itertools import pairwise

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.scenery import RegionName
from pycontrol.scene.model import RGB, Material, Mesh
from pycontrol.world.city.lamps import LED, add_spot_light
from pycontrol.world.city.materials import signs, walls
from pycontrol.world.city.materials.hardware import get_hardware_material, get_hardware_uv
from pycontrol.world.city.materials.patterns import get_atlas_cell_uv
from pycontrol.world.city.materials.plain import BLACK, BRONZE, ENAMEL, GALVANISED, GREY_ENAMEL, WHITE_ENAMEL
from pycontrol.world.city.streets.barriers import build_pipe_rail
from pycontrol.world.city.streets.road_signs import MIN_SIGN_HEIGHT_M, add_sign_stack, build_post
from pycontrol.world.city.streets.street_lamps import build_street_lamp
from pycontrol.world.modelling.builder import TOP, MeshBuilder, Paint, Span

__all__ = ["build_pipe_rail", "build_street_lamp"]  # lots and scenery use them with the props below

_ORANGE = Paint(ENAMEL, (0.75, 0.17, 0.02))
_MIRROR = Material("mirror", (0.8, 0.8, 0.8), roughness=0.02, metallic=1.0)
_GLASS = Paint(Material("shelter glass", (0.7, 0.75, 0.75), roughness=0.05, transmission=0.8))


def add_textured_box(mesh: MeshBuilder, x: Span, y: Span, z: Span, paint: Paint, texture_name: str) -> None:
    """Add a box with the hardware texture `texture_name` on each side."""
    mesh.add_box(x, y, z, paint, TOP)
    for start, end in pairwise([(x[0], y[0]), (x[1], y[0]), (x[1], y[1]), (x[0], y[1]), (x[0], y[0])]):
        corners = (*start, z[0]), (*end, z[0]), (*end, z[1]), (*start, z[1])
        mesh.add_quad(*corners, Paint(get_hardware_material(), paint.color), get_hardware_uv(texture_name))


@cache
def build_post_box() -> Mesh:
    mesh, red = MeshBuilder(Label.STATIC), Paint(ENAMEL, (0.38, 0.03, 0.02))
    mesh.add_box((-0.09, 0.09), (-0.09, 0.09), (0, 0.55), red.scale_color(0.6), 15)
    mesh.add_box((-0.3, 0.3), (-0.24, 0.22), (0.55, 1.3), red)
    mesh.add_box((-0.32, 0.32), (-0.26, 0.28), (1.3, 1.34), red)
    mesh.add_box((-0.24, 0.24), (0.22, 0.235), (1.12, 1.22), GALVANISED)
    # The postal mark, 〒, on both ends.
    for y, z in ((-0.11, 0.09), (1.11, 1.14)), ((-0.11, 0.09), (1.05, 1.08)), ((-0.025, 0.005), (0.92, 1.05)):
        mesh.add_box((-0.305, 0.305), y, z, WHITE_ENAMEL, 3)
    mesh.add_box((-0.304, 0.304), (-0.16, 0.14), (0.62, 0.82), GALVANISED, 3)
    return mesh.build()


@cache
def build_bench() -> Mesh:
    mesh, wood = MeshBuilder(Label.STATIC), Paint(walls.get_timber_material(), (0.22, 0.14, 0.09))
    for y in (0.0, 0.15, 0.3):
        mesh.add_box((0, 1.7), (y, y + 0.13), (0.39, 0.43), wood)
    for z in (0.55, 0.7):
        mesh.add_box((0, 1.7), (0.45, 0.48), (z, z + 0.12), wood)
    for x in (0.2, 1.45):
        mesh.add_box((x, x + 0.05), (0.03, 0.48), (0, 0.39), BRONZE)
        mesh.add_box((x, x + 0.05), (0.48, 0.52), (0, 0.8), BRONZE)
    return mesh.build()


@cache
def build_corner_mirror() -> Mesh:
    mesh = MeshBuilder(Label.POLE)
    mesh.add_tube([(0, 0, 0), (0, 0, 3.1)], 0.038, _ORANGE)
    with mesh.push_transform(np.eye(4), Label.STATIC):
        mesh.add_tube([(-0.04, 0, 2.9), (-0.06, 0, 2.9), (-0.16, 0, 2.9)], (0.01, 0.33, 0.35), _ORANGE, 16)
        mesh.add_tube([(-0.1, 0, 2.9), (-0.125, 0, 2.9), (-0.135, 0, 2.9)], (0.32, 0.18, 0.0), Paint(_MIRROR), 16)
    return mesh.build()


@cache
def build_vending_machine(design: int) -> Mesh:
    """Its front is at y = 0 and its left edge at x = 0."""
    mesh = MeshBuilder(Label.STATIC)
    mesh.add_box((0, 1.05), (0.005, 0.7), (0.06, 1.86), Paint(ENAMEL, signs.VENDING_COLORS[design]).scale_color(0.8))
    add_textured_box(mesh, (0.02, 1.03), (0.6, 0.73), (0.08, 1.83), GREY_ENAMEL, "machine back")
    for x, (near, far) in (-0.004, (0.54, 0.16)), (1.054, (0.16, 0.54)):
        mesh.add_quad(
            (x, near, 0.35), (x, far, 0.35), (x, far, 1.75), (x, near, 1.75), *signs.get_drinks_advert(design)
        )
    mesh.add_box((0.05, 1.0), (0.05, 0.65), (0, 0.06), BLACK)
    mesh.add_quad(
        (0, 0, 0.06),
        (1.05, 0, 0.06),
        (1.05, 0, 1.86),
        (0, 0, 1.86),
        Paint(signs.get_vending_front_material()),
        get_atlas_cell_uv(design, 4, 1),
    )
    add_spot_light(mesh, (0.52, -0.25, 1.35), (0, -1, -0.3), 28, LED)
    return mesh.build()


@cache
def build_traffic_cone() -> Mesh:
    mesh, red = MeshBuilder(Label.DYNAMIC), Paint(ENAMEL, (0.62, 0.05, 0.02))
    mesh.add_box((-0.18, 0.18), (-0.18, 0.18), (0, 0.03), red)
    for band, z in enumerate(((0.03, 0.3), (0.3, 0.42), (0.42, 0.7))):
        mesh.add_tube(np.outer(z, (0, 0, 1)), 0.14 - 0.17 * np.array(z), WHITE_ENAMEL if band == 1 else red)
    return mesh.build()


@cache
def build_transformer_cabinet() -> Mesh:
    """The pavement transformer of a street whose wires are buried."""
    mesh, paint = MeshBuilder(Label.STATIC), Paint(walls.get_plaster_material(True), (0.22, 0.2, 0.17))
    add_textured_box(mesh, (-0.55, 0.55), (-0.22, 0.22), (0, 1.35), paint, "cabinet")
    mesh.add_box((-0.58, 0.58), (-0.25, 0.25), (1.35, 1.4), paint)
    return mesh.build()


@cache
def build_sign_post(name: str, region: RegionName = "japan") -> Mesh:
    mesh = MeshBuilder()
    mesh.add_mesh(build_post(GALVANISED, add_sign_stack(mesh, region, [name], MIN_SIGN_HEIGHT_M)))
    return mesh.build()


@cache
def build_bus_shelter(paint: Paint) -> Mesh:
    """A cantilever shelter whose back is to the road. Cityscapes counts a bus shelter as a building."""
    mesh = MeshBuilder(Label.BUILDING)
    for x in (-1.45, -0.03, 1.39):
        mesh.add_box((x, x + 0.06), (-0.04, 0.04), (0, 2.3), paint)
    mesh.add_box((-1.5, 1.5), (-0.15, 1.3), (2.3, 2.42), paint)
    mesh.add_box((-1.45, 1.45), (-0.02, 0.02), (0.15, 0.22), paint)
    mesh.add_box((-1.3, 1.3), (0.04, 0.26), (0.55, 0.6), paint)
    mesh.add_quad((-1.4, 0, 0.22), (1.4, 0, 0.22), (1.4, 0, 2.3), (-1.4, 0, 2.3), _GLASS)
    mesh.add_box((0.45, 1.25), (-0.03, 0.03), (0.9, 2.0), WHITE_ENAMEL)
    return mesh.build()


@cache
def build_litter_bin(paint: Paint) -> Mesh:
    mesh = MeshBuilder(Label.STATIC)
    mesh.add_tube(np.outer((0, 0.72), (0, 0, 1)), 0.23, paint, 10)
    mesh.add_tube(np.outer((0.72, 0.84), (0, 0, 1)), 0.2, BLACK, 10)
    mesh.add_tube(np.outer((0.84, 0.92, 1.0), (0, 0, 1)), (0.24, 0.22, 0.08), paint, 10, caps=True)
    return mesh.build()


@cache
def build_fire_hydrant(color: RGB) -> Mesh:
    mesh, paint = MeshBuilder(Label.STATIC), Paint(ENAMEL, color)
    heights, radii = (0, 0.05, 0.06, 0.55, 0.57, 0.7, 0.76), (0.15, 0.15, 0.1, 0.1, 0.14, 0.07, 0.02)
    mesh.add_tube(np.outer(heights, (0, 0, 1)), radii, paint, caps=True)
    outlets = np.array([[(-0.18, 0, 0.45), (0.18, 0, 0.45)], [(0, -0.18, 0.42), (0, 0, 0.42)]])
    mesh.add_tube(outlets, 0.055, paint, 6, caps=True)
    return mesh.build()


@cache
def build_parking_meter() -> Mesh:
    mesh = MeshBuilder(Label.STATIC)
    mesh.add_mesh(build_post(GALVANISED, 1.05, 0.03))
    mesh.add_tube(np.outer((1.05, 1.2, 1.38, 1.46), (0, 0, 1)), (0.05, 0.1, 0.1, 0.04), BRONZE, 6, caps=True)
    return mesh.build()
