"""Traffic signals. Each head is an instance, so that a frame can switch its lamps."""

import math
import zlib
from functools import cache

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Lamp, Material, Mesh
from pycontrol.scene.transforms import create_transform
from pycontrol.world.city.lamps import Vector, add_spot_light
from pycontrol.world.city.materials.plain import BLACK, GALVANISED, GREY_ENAMEL, WHITE_ENAMEL
from pycontrol.world.city.model import Signal
from pycontrol.world.city.site import Site
from pycontrol.world.city.streets.design import get_city_design, get_road_design
from pycontrol.world.city.streets.plan import StreetPlan, StreetSide
from pycontrol.world.city.streets.road_signs import add_plate, build_post, build_sign
from pycontrol.world.modelling.builder import X_LOW, MeshBuilder, Paint
from pycontrol.world.network.model import KERB_HEIGHT_M, Junction

_LENS_PAINTS = {
    lamp: Paint(Material(f"{lamp.name} signal", unlit_color, roughness=0.3, emission_nits=nits, lamp=lamp))
    for lamp, unlit_color, nits in (
        (Lamp.GREEN, (0.008, 0.025, 0.02), (200.0, 12000.0, 6000.0)),
        (Lamp.YELLOW, (0.04, 0.028, 0.008), (22000.0, 6500.0, 150.0)),
        (Lamp.RED, (0.04, 0.008, 0.008), (22000.0, 500.0, 250.0)),
    )
}
_ARM_HEIGHT_M = 5.5


def add_traffic_signals(site: Site, plan: StreetPlan) -> None:
    for side in plan.approaches:
        links = [lane.signal_link for lane in side.spans if lane.use == "drive" and lane.signal_link is not None]
        if not links:
            continue
        _add_signal_pole(site, side, side.length - 0.6, side.end_junction, links[-1])
        forward = side.get_frame(side.length, 0)[:2, 0]
        for exit_side in plan.approaches:
            is_exit = exit_side.street.from_junction == side.end_junction.id and exit_side.driven_width
            if is_exit and exit_side.get_frame(0, 0)[:2, 0] @ forward > 0.85:
                _add_signal_pole(site, exit_side, 0.6, side.end_junction, links[-1])


def _add_signal_pole(site: Site, side: StreetSide, along: float, junction: Junction, link: int) -> None:
    """Add a pole beside a junction, with its vehicle signal heads and that of the nearby pedestrian crossing."""
    frame, is_far_side = side.get_roadside_frame(along), side.end_junction is not junction
    # An arm reaches over the outermost traffic lane.
    reach_m = side.kerb_offset + side.verge_width / 2 - sum(side.get_spans("drive")[-1]) / 2
    with site.mesh.push_transform(frame, Label.POLE):
        if site.region == "japan":
            _add_japanese_mast(site, side.handedness, reach_m, junction, link)
        else:
            is_avenue = side.street.street_class == "avenue"
            has_arm = is_far_side if site.region == "usa" else is_avenue and not is_far_side
            _add_vertical_signals(site, side, reach_m if has_arm else 0.0, junction, link)
    # Outside Japan the pole also carries a vehicle head, and the pedestrian head is mounted behind it.
    setback_m, overhang_m = (0.0, 0.14) if site.region == "japan" else (0.22, -0.04)
    base_xy = frame[:2, 3] + setback_m * frame[:2, 0]
    for crossing in junction.crossings:
        distances = np.linalg.norm(crossing.centre - base_xy, axis=1)
        if crossing.signal_link is not None and distances.min() < 5:
            dx, dy = crossing.centre[distances.argmin()] - crossing.centre[distances.argmax()]
            head = create_transform(base_xy[0], base_xy[1], KERB_HEIGHT_M + 2.6, math.atan2(dy, dx))
            head = head @ create_transform(-overhang_m)
            head_mesh = _build_pedestrian_head(get_city_design(site).signal_paint)
            _add_signal_head(site, head_mesh, head, junction, crossing.signal_link)
            break


def _add_japanese_mast(site: Site, handedness: int, reach_m: float, junction: Junction, link: int) -> None:
    mesh, y = site.mesh, -handedness * reach_m
    mesh.add_tube([(0, 0, 0), (0, 0, _ARM_HEIGHT_M + 1.2)], (0.1, 0.075), GALVANISED, 10, caps=True)
    mesh.add_tube([(0, 0, _ARM_HEIGHT_M), (0, y - 0.5 * handedness, _ARM_HEIGHT_M)], 0.04, GALVANISED, 6)
    mesh.add_tube([(0, 0, _ARM_HEIGHT_M + 1.0), (0, 0.7 * y, _ARM_HEIGHT_M)], 0.014, GALVANISED, 4)
    _add_signal_head(site, _build_horizontal_head(), create_transform(-0.06, y, _ARM_HEIGHT_M), junction, link)
    if reach_m > 2.2:
        _add_name_sign(site, junction, create_transform(0, y + 1.35 * handedness, _ARM_HEIGHT_M))
    if site.rng.sample_bernoulli(0.3):
        mesh.add_box((-0.2, 0.2), (0.08, 0.3), (2.2, 2.9), GREY_ENAMEL._replace(label=Label.STATIC))


def _add_vertical_signals(site: Site, side: StreetSide, reach_m: float, junction: Junction, link: int) -> None:
    """Add a head on the pole, and unless `reach_m` is 0 an arm with a head over each traffic lane."""
    mesh, city, pole_paint = site.mesh, get_city_design(site), get_road_design(site, side.street).pole_paint
    head = _build_vertical_head(city.signal_paint, city.has_signal_backboards, site.region == "europe")
    _add_signal_head(site, head, create_transform(-0.13, 0, 2.95), junction, link)
    if not reach_m:
        mesh.add_mesh(build_post(pole_paint, 3.6, 0.06))
        return
    lane_count = max(len(side.get_spans("drive")), 2 if site.region == "usa" else 1)
    head_ys = -side.handedness * (reach_m + 2.6 * np.arange(lane_count))
    elbow = [(0, 0, 4.6), (0, -0.3 * side.handedness, 5.4), (0, -1.3 * side.handedness, _ARM_HEIGHT_M + 0.3)]
    tip = (0, head_ys[-1] - 0.3 * side.handedness, _ARM_HEIGHT_M + 0.45)
    mesh.add_tube([(0, 0, 0), *elbow, tip], (0.12, 0.1, 0.09, 0.08, 0.05), pole_paint)
    for y in head_ys:
        _add_signal_head(site, head, create_transform(-0.1, y, _ARM_HEIGHT_M + 0.2), junction, link)
    if site.region == "usa":
        _add_name_sign(site, junction, create_transform(-0.03, head_ys.mean(), _ARM_HEIGHT_M + 0.35, scale=1.5))


def _add_name_sign(site: Site, junction: Junction, frame: np.ndarray) -> None:
    site.merge_mesh(build_sign(site.region, f"street name {zlib.crc32(junction.id.encode()) % 4}"), frame)


def _add_signal_head(site: Site, head: Mesh, frame_from_head: np.ndarray, junction: Junction, link: int) -> None:
    site.signals.append(Signal(len(site.instances), junction.id, link))
    site.add_instance(head, frame_from_head)


def _add_lens_light(mesh: MeshBuilder, position: Vector, lens: Paint, candela: float) -> None:
    nits = lens.material.emission_nits
    red, green, blue = (channel / max(nits) for channel in nits)
    add_spot_light(mesh, position, (-1, 0, -0.1), candela, (red, green, blue), lens.material.lamp, inner_angle=0.1)


def _add_aspect(mesh: MeshBuilder, y: float, z: float, radius: float, lens: Paint, housing: Paint) -> None:
    """Add one lens with its light and its visor."""
    add_plate(mesh, (-0.17, y, z), (1.1 * radius, 1.1 * radius), BLACK)
    add_plate(mesh, (-0.175, y, z), (radius, radius), lens)
    _add_lens_light(mesh, (-0.45, y, z), lens, 120)
    arc = np.linspace(-0.25, np.pi + 0.25, 9)
    rim = np.column_stack([np.full(9, -0.16), y + 1.13 * radius * np.cos(arc), z + 1.13 * radius * np.sin(arc)])
    mesh.add_loft(np.array([rim, rim - np.outer(0.1 + 0.16 * np.sin(arc), (1, 0, 0))]), housing)


@cache
def _build_horizontal_head() -> Mesh:
    mesh = MeshBuilder(Label.TRAFFIC_LIGHT)
    mesh.add_box((-0.16, 0), (-0.42, 0.42), (-0.21, 0.21), GREY_ENAMEL)
    for y, lens in zip((0.41, 0.0, -0.41), _LENS_PAINTS.values(), strict=True):
        if y:
            mesh.add_tube([(-0.165, y, 0), (0.005, y, 0)], 0.21, GREY_ENAMEL, 16, caps=True)
        _add_aspect(mesh, y, 0, 0.15, lens, GREY_ENAMEL)
    return mesh.build()


@cache
def _build_vertical_head(housing: Paint, has_backboard: bool, has_white_border: bool) -> Mesh:
    mesh = MeshBuilder(Label.TRAFFIC_LIGHT)
    mesh.add_box((-0.16, 0.04), (-0.17, 0.17), (-0.53, 0.53), housing)
    if has_backboard:
        mesh.add_box((-0.04, -0.03), (-0.27, 0.27), (-0.63, 0.63), BLACK)
        if has_white_border:
            mesh.add_box((-0.03, -0.025), (-0.32, 0.32), (-0.68, 0.68), WHITE_ENAMEL, X_LOW)
            mesh.add_box((-0.025, -0.02), (-0.32, 0.32), (-0.68, 0.68), housing)
    for z, lens in zip((-0.34, 0.0, 0.34), _LENS_PAINTS.values(), strict=True):
        _add_aspect(mesh, 0, z, 0.12, lens, housing)
    return mesh.build()


@cache
def _build_pedestrian_head(housing: Paint) -> Mesh:
    mesh = MeshBuilder(Label.TRAFFIC_LIGHT)
    mesh.add_box((-0.16, 0.05), (-0.18, 0.18), (-0.36, 0.36), housing)
    for z, lamp, stride in (0.17, Lamp.RED, 0.02), (-0.17, Lamp.GREEN, 0.06):
        mesh.add_box((-0.165, -0.15), (-0.135, 0.135), (z - 0.135, z + 0.135), BLACK)
        mesh.add_box((-0.28, -0.16), (-0.15, 0.15), (z + 0.14, z + 0.15), housing)
        add_plate(mesh, (-0.17, 0, z + 0.09), (0.028, 0.028), _LENS_PAINTS[lamp])
        add_plate(mesh, (-0.17, 0, z + 0.01), (0.05, 0.055), _LENS_PAINTS[lamp])
        _add_lens_light(mesh, (-0.32, 0, z), _LENS_PAINTS[lamp], 12)
        for y in (-stride, stride):
            mesh.add_tube([(-0.17, y / 3, z - 0.02), (-0.17, y, z - 0.12)], 0.02, _LENS_PAINTS[lamp], 4)
    return mesh.build()
