"""People on bicycles and scooters, and in seats."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from dataset_spec.classes import Label
from pycontrol.scene.model import Mesh
from pycontrol.scene.skinning import skin_mesh
from pycontrol.scene.transforms import normalize
from pycontrol.world.actors.geometry import Y, extract_submesh, rotation_matrix, stack_xyz
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import Appearance, choose_option, generate_appearance
from pycontrol.world.actors.people.body import build_person_mesh
from pycontrol.world.actors.style import ActorStyle
from pycontrol.world.modelling.texturing import smoothstep

Point = tuple[float, float, float]

STEERING_WHEEL_FROM_HEAD: Point = (0.5, 0.0, -0.32)
_OCCUPANT_CELL_SIZE_M = 0.045  # finer detail is not visible through the windows
_SEATED_HIPS = np.array([0.07, 0.0, -0.69])  # from the middle of the head
_PELVIS_LEAN_FRACTION = 0.7
_HELMET_PROBABILITIES = {"japan": 0.15, "europe": 0.35, "usa": 0.55}  # for a cyclist who leans by 0.4 radians
_HIGH_VISIBILITY_PROBABILITY = 0.15


class Saddle(NamedTuple):
    """A rider's attachment points on a vehicle. Symmetric pairs are given by the left point."""

    hips: Point
    wrist: Point
    foot: Point  # the crank's centre, or the footrest
    lean: float
    crank_m: float = 0.0
    metres_per_crank_radian: float = 1.0


def compute_shoulder_offset(lean: float) -> np.ndarray:
    """From the hips to the middle of the shoulders, for a rider whose chest leans forward by `lean` radians."""
    angles = lean * np.array([_PELVIS_LEAN_FRACTION, 1])
    lengths = np.diff([rig.HIP_Z, rig.WAIST_Z, rig.SHOULDER_Z])
    return lengths @ stack_xyz(np.sin(angles), 0, np.cos(angles))


def generate_rider_appearance(index: int, style: ActorStyle, saddle: Saddle) -> Appearance:
    """A person whose stature fits `saddle`, dressed for a scooter, or for a bicycle if `saddle` has a crank."""
    appearance = _remove_loose_items(generate_appearance(index, style._replace(is_raining=False)))
    rng = np.random.default_rng([style.city_seed, 5, index])
    if not saddle.crank_m:
        return replace(appearance, height_m=rng.uniform(1.6, 1.74), hat="helmet")
    pedal_distance = math.dist(saddle.hips[::2], saddle.foot[::2]) + saddle.crank_m
    min_height_m = rig.HEIGHT_M * pedal_distance / (0.98 * rig.LEG_M + rig.ANKLE_Z)
    appearance = replace(appearance, height_m=max(min_height_m, 1.6) + rng.uniform(0, 0.05))
    if rng.random() < _HELMET_PROBABILITIES[style.region] + 0.5 * (saddle.lean - 0.4):
        helmet_color = choose_option(rng, appearance.hat_color, (0.7, 0.7, 0.7))
        appearance = replace(appearance, hat="cycle helmet", hat_color=helmet_color)
    if style.region != "japan" and rng.random() < _HIGH_VISIBILITY_PROBABILITY:
        appearance = replace(appearance, top="hoodie", pattern="high visibility", neckwear=None)
    return replace(appearance, bag="backpack") if rng.random() < 0.1 else appearance


def _remove_loose_items(appearance: Appearance) -> Appearance:
    """Replace long garments, hand bags and umbrellas, which would intersect a vehicle."""
    return replace(
        appearance,
        top="jacket" if appearance.top == "coat" else appearance.top,
        bottom=appearance.bottom if appearance.bottom in ("jeans", "shorts") else "trousers",
        bag="backpack" if appearance.bag == "backpack" else "none",
        umbrella_color=None,
        arms=("holding", "holding"),
    )


@lru_cache(32)
def build_seated_mesh(appearance: Appearance, label: Label, is_driver: bool) -> Mesh:
    """Build a static mesh with its origin at the head. It is cropped at the waist, as windows show nothing lower."""
    person = replace(_remove_loose_items(appearance), height_m=rig.HEIGHT_M, bag="none", hat="none")
    mirror_factors, identity = stack_xyz(1, rig.SIDES, 1)[None], np.eye(3)[None]
    wrists = np.add(STEERING_WHEEL_FROM_HEAD, (-0.08, 0.17, 0.02)) if is_driver else np.array([0.3, 0.12, -0.52])
    feet = np.broadcast_to(identity, (1, 2, 3, 3))
    ankles = mirror_factors * (0.7, 0.1, -1.0)
    posture = rig.Posture(
        _SEATED_HIPS[None], identity, rotation_matrix(Y, [-0.14]), identity, ankles, feet, wrists * mirror_factors
    )
    mesh = build_person_mesh(person)
    positions, normals = skin_mesh(mesh, rig.solve_pose(posture, np.ones(1))[0])
    static_mesh = replace(
        mesh,
        positions=positions,
        normals=normalize(normals),
        labels=np.full_like(mesh.labels, label),
        skin=None,
        thin_segments=mesh.thin_segments[:0],
    )
    return _decimate_mesh(
        extract_submesh(static_mesh, positions[mesh.triangles, 2].min(axis=1) > -0.5), _OCCUPANT_CELL_SIZE_M
    )


def _decimate_mesh(mesh: Mesh, cell_m: float) -> Mesh:
    """Decimate by vertex clustering: merge the vertices of each material within each grid cell of size `cell_m`."""
    materials = np.zeros(len(mesh.positions), np.int64)
    materials[mesh.triangles] = mesh.material_ids[:, None]
    cells = np.floor(mesh.positions / cell_m).astype(np.int64) @ (1 << 8, 1 << 20, 1 << 32) + materials
    _, first_vertices, cell_indices = np.unique(cells, return_index=True, return_inverse=True)
    corners = first_vertices[cell_indices][mesh.triangles]
    return extract_submesh(replace(mesh, triangles=corners), (corners != np.roll(corners, 1, axis=1)).all(axis=1))


class RiderAnimator:
    def __init__(self, riders: Sequence[tuple[Saddle, float]]) -> None:
        """`riders` holds (saddle, rider scale) pairs."""
        saddles, self._scales = [saddle for saddle, _ in riders], np.array([scale for _, scale in riders])
        rows = np.reshape([(*hips, *wrist, *foot, *rest) for hips, wrist, foot, *rest in saddles], (-1, 12))
        mirror_factors = stack_xyz(1, rig.SIDES, 1)
        self._hips, self._wrists, self._feet = (
            rows[:, :3],
            rows[:, None, 3:6] * mirror_factors,
            rows[:, None, 6:9] * mirror_factors,
        )
        self._lean, self._crank_m, self._gearing = rows[:, 9:].T

    def compute_bones(self, distance: np.ndarray, speed: np.ndarray) -> np.ndarray:
        scales = self._scales[:, None, None]
        crank = (distance / self._gearing)[:, None]
        pedals = (
            self._feet + stack_xyz(np.cos(crank), 0, -np.sin(crank)) * (self._crank_m[:, None] * rig.SIDES)[..., None]
        )
        ankles = pedals / scales + np.array([-0.07, 0, rig.ANKLE_Z + 0.03])
        # At a stop the left foot moves to the ground, and a cyclist moves forward off the saddle to reach it.
        stop_weight = smoothstep(0.8, 0.1, speed)[:, None]
        hips = self._hips / scales[:, 0]
        hips += stop_weight * stack_xyz(0.5 * self._crank_m, 0.03, np.minimum(0.83 - hips[:, 2], 0))
        ankles[:, 0] += stop_weight * (stack_xyz(hips[:, 0] + 0.08, 0.29, rig.ANKLE_Z) - ankles[:, 0])
        feet = rotation_matrix(Y, 0.2 * (1 - stop_weight * np.array([1, 0])))
        pelvis, chest, head = (
            rotation_matrix(Y, self._lean * fraction) for fraction in (_PELVIS_LEAN_FRACTION, 1, 0.25)
        )
        return rig.solve_pose(rig.Posture(hips, pelvis, chest, head, ankles, feet, self._wrists / scales), self._scales)
