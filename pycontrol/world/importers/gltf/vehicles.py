"""Import custom vehicles. Wheels are detected by shape, because their node names follow no convention."""

import re
from dataclasses import replace

import numpy as np

from dataset_spec.assets import VehicleAsset
from dataset_spec.classes import Label
from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Lamp, Light, Mesh
from pycontrol.scene.skinning.binding import merge_meshes
from pycontrol.scene.transforms import create_transform
from pycontrol.world.actors.vehicles import lamps
from pycontrol.world.actors.vehicles.model import Rotor, Vehicle
from pycontrol.world.importers.gltf.asset_geometry import AssetGeometry, compute_bounds, read_asset_geometry
from pycontrol.world.importers.gltf.meshes import transform_mesh
from pycontrol.world.modelling.builder import MeshBuilder

# Minimum, typical and maximum length, and maximum width including mirrors.
_SIZES = {"car": (2.2, 4.5, 5.6, 2.5), "truck": (3.0, 5.2, 12.0, 3.3), "bus": (5.0, 10.5, 12.3, 3.3)}
_WHEEL_RADII_M = 0.12, 0.7
_LAMP_NAME = re.compile(r"lamp|lights|(head|tail|rear|front|brake).?light", re.IGNORECASE)


def read_vehicle(asset: VehicleAsset) -> Vehicle:
    geometry = read_asset_geometry(asset, Label[asset.label.upper()])
    _validate_size(geometry, asset)
    parts = [replace(mesh, skin=None) for _, mesh in geometry.parts]
    wheels = _detect_wheels(parts)
    wheel_parts = {part for wheel in wheels for part in wheel}
    if len(wheel_parts) == len(parts):
        wheels, wheel_parts = [], set()
    if not wheels:
        geometry.model.document.warn("no node is a wheel, so none will turn; make each wheel a node of its own")
    hubs = np.reshape([compute_bounds(wheel[:1]).mean(axis=0) for wheel in wheels], (-1, 3))
    rotors = tuple(_build_rotor(wheel, hub, hubs[:, 0]) for wheel, hub in zip(wheels, hubs, strict=True))
    body_mesh = _add_lamp_emission(merge_meshes([part for part in parts if part not in wheel_parts]), geometry.size[0])
    return Vehicle(replace(body_mesh, lights=_build_lights(*geometry.size.tolist())), rotors)


def _validate_size(geometry: AssetGeometry, asset: VehicleAsset) -> None:
    min_length, typical_length, max_length, max_width = _SIZES[asset.label]
    length, width, height = geometry.size
    if height > 1.3 * max(length, width):
        raise FogtownError(f"{asset.file.name} is much taller than it is long or wide; export it with +y up")
    if width > length:
        raise FogtownError(
            f"{asset.file.name} is wider ({width:.3g} m) than it is long ({length:.3g} m); "
            f"set forward: {'+x or -x' if 'z' in asset.forward else '+z or -z'}, whichever it faces"
        )
    is_heavy = asset.label == "car" and max_length < length < _SIZES["bus"][2]
    geometry.validate_extent(
        f"a {asset.label}", 0, min_length, typical_length, max_length, "set class: truck or bus, or " * bool(is_heavy)
    )
    geometry.validate_extent(f"a {asset.label}", 1, 0.9, 0.8 * max_width, max_width)


def _detect_wheels(parts: list[Mesh]) -> list[list[Mesh]]:
    """Return the parts of each wheel: the tyre, then all parts concentric with it. This excludes brake callipers."""
    boxes = np.array([compute_bounds([part]) for part in parts])
    centres, sizes = boxes.mean(axis=1), boxes[:, 1] - boxes[:, 0]
    unassigned, wheels = np.ones(len(parts), bool), []
    for index in np.argsort(-sizes[:, 2], kind="stable"):
        radius, centre = sizes[index, 2] / 2, centres[index]
        if not (
            unassigned[index] and _WHEEL_RADII_M[0] < radius < _WHEEL_RADII_M[1] and boxes[index, 0, 2] < 0.15 * radius
        ):
            continue
        max_radius = np.linalg.norm((parts[index].positions - centre)[:, ::2], axis=1).max()
        if abs(sizes[index, 0] / 2 - radius) < 0.1 * radius and max_radius < 1.12 * radius:
            concentric = np.linalg.norm((centres - centre)[:, ::2], axis=1) < 0.12 * radius
            within = np.abs(centres[:, 1] - centre[1]) + sizes[:, 1] / 2 < sizes[index, 1] / 2 + 0.08
            members = np.flatnonzero(unassigned & concentric & within & (sizes[:, ::2].max(axis=1) < 2.25 * radius))
            unassigned[members] = False
            wheels.append([parts[index], *(parts[member] for member in members if member != index)])
    return wheels


def _build_rotor(wheel: list[Mesh], hub: np.ndarray, hub_xs: np.ndarray) -> Rotor:
    x, y, z = hub.tolist()
    low, high = compute_bounds(wheel[:1])
    # A node that contains a whole axle can spin but not steer.
    steers = bool(x > hub_xs.max() - 0.2 * np.ptp(hub_xs) and high[1] - low[1] < high[2] - low[2])
    rotor_from_body = create_transform(heading=np.pi * (y < 0)) @ create_transform(-x, -y, -z)
    return Rotor(transform_mesh(merge_meshes(wheel), rotor_from_body), (x, y, z), z, steers)


def _add_lamp_emission(body_mesh: Mesh, length: float) -> Mesh:
    """Make materials at either end that are emissive or named as lamps emit at night, like the built-in lamps."""
    is_lamp = np.array(
        [any(material.emission_nits) or bool(_LAMP_NAME.search(material.name)) for material in body_mesh.materials]
    )
    x = body_mesh.positions[body_mesh.triangles[:, 0], 0] / length
    materials, ids = list(body_mesh.materials), body_mesh.material_ids.copy()
    for at_end, nits in ((x > 0.3, (400.0, 380.0, 340.0)), (x < -0.3, (30.0, 0.5, 0.2))):
        for index in np.unique(ids[at_end & is_lamp[body_mesh.material_ids]]).tolist():
            ids[at_end & (body_mesh.material_ids == index)] = len(materials)
            materials.append(replace(materials[index], emission_nits=nits, lamp=Lamp.DARK))
    return replace(body_mesh, materials=tuple(materials), material_ids=ids)


def _build_lights(length: float, width: float, height: float) -> tuple[Light, ...]:
    builder, z = MeshBuilder(), min(0.45 * height, 0.9)
    for y in (0.3 * width, -0.3 * width):
        lamps.add_low_beam(builder, (length / 2 + 0.02, y, z))
        lamps.add_tail_light(builder, (-length / 2 - 0.02, y, z))
    return builder.build().lights
