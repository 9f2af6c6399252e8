"""Locate the 13 skeleton joints in a custom character. Bone names vary between rigs, so only geometry is used."""

from typing import NamedTuple

import numpy as np

from pycontrol.scene.model import Mesh, Skin
from pycontrol.scene.skinning.binding import select_top_influences
from pycontrol.scene.transforms import transform_points
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.importers.gltf.asset_geometry import AssetGeometry
from pycontrol.world.modelling.texturing import smoothstep

JOINT_COUNT = rig.FOREARM + 2
# As fractions of a person's height.
_ANKLE, _KNEE, _HIP, _WAIST, _SHOULDER, _NECK = 0.05, 0.28, 0.52, 0.62, 0.81, 0.86
_SHOULDER_OFFSET, _UPPER_ARM, _ARM = 0.1, 0.165, 0.42
_CAPSULE_RADII = np.array([0.085, 0.085, 0.05, 0.05, 0.05, 0.035, 0.035, 0.03, 0.03, 0.028, 0.028, 0.025, 0.025])


class Landmarks(NamedTuple):
    joints: np.ndarray  # (JOINT_COUNT, 3), in the order of the built-in skeleton
    skin: Skin  # bound to the built-in skeleton


def find_landmarks_from_rig(geometry: AssetGeometry, mesh: Mesh) -> Landmarks | None:
    """Return None unless the nodes that `mesh` is skinned to form two legs, two arms and a spine."""
    assert mesh.skin
    tree, height = geometry.model.tree, geometry.size[2]
    node_positions = transform_points(geometry.body_from_gltf, tree.gltf_from_node[:, :3, 3]) / height
    (_, y, z), dominant_nodes = mesh.positions.T / height, mesh.skin.joints[:, 0]

    def find_node_path(vertices: np.ndarray) -> list[int]:
        return tree.get_node_path(int(np.bincount(dominant_nodes[vertices], minlength=1).argmax()))

    def find_nearest_node(node_path: list[int], errors: np.ndarray) -> int:
        """Ties between coincident nodes go to the one nearest the root."""
        return node_path[int(np.abs(errors).round(4).argmin())]

    feet, spine = [find_node_path((z < _ANKLE) & (side * y > 0)) for side in rig.SIDES], find_node_path(z > 0.95)
    nodes = {
        bone: find_nearest_node(spine, node_positions[spine, 2] - target_z)
        for bone, target_z in ((rig.CHEST, _WAIST), (rig.HEAD, _NECK))
    }
    for limb, side in enumerate(rig.SIDES):
        if not (leg := [node for node in feet[limb] if node not in feet[1 - limb]]):
            return None
        for bone, target_z in ((rig.THIGH, _HIP), (rig.SHIN, _KNEE), (rig.FOOT, _ANKLE)):
            nodes[bone + limb] = find_nearest_node(leg, node_positions[leg, 2] - target_z)
        node_paths = [
            tree.get_node_path(node)
            for node in np.unique(dominant_nodes).tolist()
            if side * node_positions[node, 1] > 0.08
        ]
        if not (node_paths := [node_path for node_path in node_paths if leg[0] not in node_path]):
            return None
        longest_path = max(
            node_paths, key=lambda node_path: np.linalg.norm(np.diff(node_positions[node_path], axis=0), axis=1).sum()
        )
        if not (arm := [node for node in longest_path if node not in spine]):
            return None
        shoulder = find_nearest_node(
            arm, np.linalg.norm(node_positions[arm, 1:] - (side * _SHOULDER_OFFSET, _SHOULDER), axis=1)
        )
        arm = arm[arm.index(shoulder) :]
        elbow = find_nearest_node(
            arm, np.linalg.norm(node_positions[arm] - node_positions[shoulder], axis=1) - _UPPER_ARM
        )
        nodes[rig.UPPER_ARM + limb], nodes[rig.FOREARM + limb] = shoulder, elbow
    hips, ankles = (node_positions[[nodes[bone], nodes[bone + 1]], 2] for bone in (rig.THIGH, rig.FOOT))
    is_human = np.abs(node_positions[list(nodes.values())]).max() < 1 and (hips - ankles).min() > 0.2
    if len(set(nodes.values())) < JOINT_COUNT - 1 or not is_human:
        return None

    bone_by_node = np.full(len(node_positions), -1)
    bone_by_node[list(nodes.values())] = list(nodes)
    bones = np.maximum(bone_by_node, rig.PELVIS).astype(np.int32)
    for level in tree.levels[1:]:
        bones[level] = np.where(bone_by_node[level] < 0, bones[tree.parents[level]], bone_by_node[level])
    joints = node_positions[[nodes.get(bone, 0) for bone in range(JOINT_COUNT)]] * height
    joints[rig.PELVIS] = joints[rig.THIGH : rig.THIGH + 2].mean(axis=0)
    return Landmarks(joints, Skin(bones[mesh.skin.joints], mesh.skin.weights))


def estimate_landmarks_from_shape(mesh: Mesh) -> Landmarks:
    """Estimate joints for an unrigged mesh that stands upright, with its legs apart and its arms off the torso."""
    height = mesh.positions[:, 2].max()
    points = mesh.positions / height
    _, y, z = points.T

    def compute_section_centre(target_z: float, mask: np.ndarray) -> np.ndarray:
        candidates = points[mask] if mask.any() else points
        errors = np.abs(candidates[:, 2] - target_z)
        ring = candidates[errors < errors.min() + 0.025]
        return np.append((ring.min(axis=0) + ring.max(axis=0))[:2] / 2, target_z)

    starts, ends = np.empty((2, JOINT_COUNT, 3))
    starts[:3] = [compute_section_centre(target_z, np.abs(y) < 0.08) * (1, 0, 1) for target_z in (_HIP, _WAIST, _NECK)]
    ends[:3] = starts[1], starts[2] - (0, 0, 0.09), starts[2] + (0, 0, 0.1)
    for limb, side in enumerate(rig.SIDES):
        knee, ankle = (
            compute_section_centre(_KNEE, side * y > 0),
            compute_section_centre(0.09, side * y > 0) - (0, 0, 0.09 - _ANKLE),
        )
        hip, toe = starts[0] + (0, 0.05 * side, 0), ankle + np.array([0.08, 0, -0.04])
        shoulder = np.array([starts[2, 0], side * _SHOULDER_OFFSET, _SHOULDER])
        tip = points[np.where(z > 0.35, side * y, -1).argmax()]
        if side * tip[1] < 0.2:  # the arms point down, so the widest point need not be a hand
            tip = np.array([shoulder[0], tip[1] - 0.02 * side, _SHOULDER - _ARM])
        elbow = shoulder + _UPPER_ARM / _ARM * (tip - shoulder)
        starts[rig.THIGH + limb :: 2] = hip, knee, ankle, shoulder, elbow
        ends[rig.THIGH + limb :: 2] = knee, ankle, toe, elbow, tip

    distances = np.empty((len(points), JOINT_COUNT))
    for bone, (start, span) in enumerate(zip(starts, ends - starts, strict=True)):
        along = ((points - start) @ span / (span @ span + 1e-12)).clip(0, 1)
        distances[:, bone] = np.linalg.norm(points - start - along[:, None] * span, axis=1) - _CAPSULE_RADII[bone]
    weights = smoothstep(0.022, 0, distances - distances.min(axis=1, keepdims=True)) ** 2
    # Each foot is rigid, and a leg's bones have no weight on the other leg.
    weights[:, rig.THIGH : rig.UPPER_ARM] *= np.tile((y[:, None] * rig.SIDES >= 0) | (z[:, None] > 0.44), 3)
    weights[z < 0.7 * _ANKLE, : rig.FOOT] = 0
    weights[np.arange(len(points)), rig.FOOT + (y < 0)] += z < 0.7 * _ANKLE
    return Landmarks(
        starts * height, select_top_influences(np.broadcast_to(np.arange(JOINT_COUNT), weights.shape), weights)
    )
