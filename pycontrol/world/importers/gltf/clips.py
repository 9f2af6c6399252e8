"""Characters driven by the animation clips of their glTF file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import CubicHermiteSpline

from dataset_spec.errors import FogtownError
from pycontrol.scene.model import Mesh, Skin
from pycontrol.scene.skinning import skin_mesh
from pycontrol.world.actors.people.gait import JUMP_PERIOD_S, compute_jump_offsets
from pycontrol.world.importers.gltf import schema
from pycontrol.world.importers.gltf.asset_geometry import AssetGeometry
from pycontrol.world.importers.gltf.document import Document
from pycontrol.world.importers.gltf.meshes import bake_pose
from pycontrol.world.modelling.texturing import smoothstep
from pycontrol.world.tracks import Tracks

_FRAMES_PER_S, _MIN_FRAMES, _MAX_FRAMES = 60, 48, 600
_CONTACT_M = 0.004
_MIN_STRIDE_M = 0.3
_SPEED_WINDOW_S = 0.4


@dataclass(frozen=True, eq=False)
class Clip:
    """Sampled poses without root motion, in contact with the ground."""

    bones: np.ndarray  # float32 (frames, bones, 4, 4)
    knots: np.ndarray  # (frames,), increasing from 0: seconds, or for a walk the distance in metres

    def sample_bones(self, knots: np.ndarray) -> np.ndarray:
        frames = np.interp(knots % self.knots[-1], self.knots, np.arange(len(self.knots)))
        before = np.minimum(frames.astype(int), len(self.knots) - 2)
        return _blend_bones(self.bones[before], self.bones[before + 1], frames - before)


@dataclass(frozen=True, eq=False)
class ClipCharacter:
    mesh: Mesh
    walk: Clip
    stand: Clip
    jump: Clip

    def create_animator(self, tracks: Tracks, actors: np.ndarray, rngs: Sequence[np.random.Generator]) -> ClipAnimator:
        return ClipAnimator(self, tracks, actors, np.array([rng.uniform(0, 100) for rng in rngs]))


@dataclass(frozen=True, eq=False)
class ClipAnimator:
    """Samples the walk clip by distance travelled, so a planted foot does not slide at any speed."""

    character: ClipCharacter
    tracks: Tracks
    actors: np.ndarray
    offsets: np.ndarray

    def compute_bones(self, time_s: float) -> np.ndarray:
        clips, times = self.character, time_s + _SPEED_WINDOW_S * np.array([[-0.5], [0], [0.5]])
        before, now, after = self.tracks.sample_at(times, self.actors)[..., 4]
        walk_weight = smoothstep(0.02, 0.35, np.abs(after - before) / _SPEED_WINDOW_S)
        bones = _blend_bones(
            clips.stand.sample_bones(time_s + self.offsets), clips.walk.sample_bones(now + self.offsets), walk_weight
        )
        crouch, flight = compute_jump_offsets(self.tracks, self.actors, time_s)
        if (jumping := crouch + flight > 0).any():
            phase = np.array([time_s / JUMP_PERIOD_S % 1])
            jump_weight = smoothstep(0.5, 0.3, np.abs(phase - 0.5)) * jumping
            bones = _blend_bones(bones, clips.jump.sample_bones(phase * clips.jump.knots[-1]), jump_weight)
            bones[..., 2, 3] += flight[:, None]
        return bones


def build_clip_character(
    geometry: AssetGeometry, mesh: Mesh, animations: Sequence[schema.Animation | None]
) -> ClipCharacter:
    """`mesh` is skinned to the file's nodes. `animations` is (walk, stand, jump); the last two may be None."""
    assert mesh.skin
    nodes, joints = np.unique(mesh.skin.joints, return_inverse=True)
    mesh = replace(mesh, skin=Skin(joints.reshape(mesh.skin.joints.shape).astype(np.int32), mesh.skin.weights))
    walk, stand, jump_clip = (
        _remove_root_motion(mesh, *_sample_animation(geometry, animation, nodes)) if animation else None
        for animation in animations
    )
    assert walk and animations[0]
    soles = _compute_sole_positions(mesh, walk)
    displacements = _compute_ground_displacements(soles)
    if displacements.sum() < _MIN_STRIDE_M:
        raise FogtownError(
            f"{geometry.asset.file.name}: its feet do not walk forwards in the clip {animations[0].name!r}; "
            "set forward to the axis that it faces along, or name its walk as clips: {walk: NAME}"
        )
    walk = Clip(
        walk.bones,
        np.append(0, np.cumsum(np.maximum(displacements, 0.2 * np.median(displacements[displacements > 0])))),
    )
    if stand is None:
        feet_together_frame = np.argmin(np.ptp(soles[..., 0], axis=1) + np.ptp(soles[..., 2], axis=1))
        stand = Clip(walk.bones[[feet_together_frame] * 2], np.arange(2.0))
    # Engines use the rest pose for people out of view, and a T-pose would be visible in reflections.
    rest_from_stand = np.linalg.pinv(stand.bones[0])
    clips = (Clip(clip.bones @ rest_from_stand, clip.knots) for clip in (walk, stand, jump_clip or stand))
    return ClipCharacter(bake_pose(mesh, stand.bones[0]), *clips)


def _sample_animation(
    geometry: AssetGeometry, animation: schema.Animation, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bone matrices of `nodes` and their sample times."""
    document, tree = geometry.model.document, geometry.model.tree
    keys = {index: _read_key_times(document, index) for index in {sampler.input for sampler in animation.samplers}}
    start = min(key_times[0] for key_times in keys.values())
    duration_s = max(max(key_times[-1] for key_times in keys.values()) - start, 1e-3)
    times = np.linspace(0, duration_s, round(np.clip(duration_s * _FRAMES_PER_S, _MIN_FRAMES, _MAX_FRAMES)) + 1)
    poses = {path: np.tile(values, (len(times), 1, 1)) for path, values in tree.poses.items()}
    for channel in animation.channels:
        if (node := channel.target.node) is not None and channel.target.path in poses:
            document.get_item(tree.nodes, node, "node")
            sampler, pose = (
                document.get_item(animation.samplers, channel.sampler, "sampler"),
                poses[channel.target.path],
            )
            pose[:, node] = _interpolate_keyframes(
                document, sampler, keys[sampler.input], start + times, pose.shape[-1]
            )
    rest = geometry.body_from_gltf @ tree.gltf_from_node[nodes]
    return geometry.body_from_gltf @ tree.compute_transforms(**poses)[:, nodes] @ np.linalg.pinv(rest), times


def _read_key_times(document: Document, accessor: int) -> np.ndarray:
    times = document.read_floats(accessor, 1)[:, 0].astype(float)
    if not len(times) or (np.diff(times) <= 0).any():
        raise document.make_format_error("an animation's keyframe times are not strictly increasing")
    return times


def _interpolate_keyframes(
    document: Document, sampler: schema.AnimationSampler, keys: np.ndarray, times: np.ndarray, width: int
) -> np.ndarray:
    values, is_cubic = document.read_floats(sampler.output, width), sampler.interpolation == "CUBICSPLINE"
    if len(values) != len(keys) * (3 if is_cubic else 1):
        raise document.make_format_error("an animation's keyframe count does not match its value count")
    if len(keys) == 1:
        return values[len(values) // 2]
    times = times.clip(keys[0], keys[-1])
    before = np.searchsorted(keys, times, "right") - 1
    if sampler.interpolation == "STEP":
        return values[before]
    before = np.minimum(before, len(keys) - 2)
    span = np.diff(keys)[before, None]
    fraction = (times - keys[before])[:, None] / span
    if is_cubic:
        in_tangents, points, out_tangents = values[0::3], values[1::3], values[2::3]
        ends, slopes = (
            [points[before], points[before + 1]],
            [out_tangents[before] * span, in_tangents[before + 1] * span],
        )
        return np.polynomial.polynomial.polyval(fraction, CubicHermiteSpline([0, 1], ends, slopes).c[::-1, 0], False)
    first, second = values[before], values[before + 1]
    if width == 3:
        return first + fraction * (second - first)
    # Slerp along the shortest arc. The quaternions are normalised later.
    cosine = (first * second).sum(axis=1, keepdims=True)
    angle = np.maximum(np.arccos(np.minimum(np.abs(cosine), 1)), 1e-4)
    return first * np.sin((1 - fraction) * angle) + np.copysign(1, cosine) * second * np.sin(fraction * angle)


def _remove_root_motion(mesh: Mesh, bones: np.ndarray, times: np.ndarray) -> Clip:
    """Remove the clip's horizontal travel and its height above the ground, since tracks supply both."""
    bones = bones.astype(np.float32)
    points = (skin_mesh(mesh, pose)[0] for pose in bones)
    x, y, lowest = np.array(
        [(*vertices[:, :2].mean(axis=0, dtype=float), vertices[:, 2].min()) for vertices in points]
    ).T
    for axis, centroid in enumerate((x, y)):
        travel = np.linspace(centroid[0], centroid[-1], len(times))
        bones[..., axis, 3] -= (travel + (centroid - travel).mean())[:, None]
    bones[..., 2, 3] -= lowest[:, None]
    return Clip(bones, times)


def _compute_sole_positions(mesh: Mesh, clip: Clip) -> np.ndarray:
    """Return the (frames, vertices, 3) positions of the vertices that are near the ground in the rest pose."""
    is_sole = mesh.positions[:, 2] < 0.03 * mesh.positions[:, 2].max()
    return np.array([skin_mesh(mesh, pose)[0][is_sole] for pose in clip.bones])


def _compute_ground_displacements(soles: np.ndarray) -> np.ndarray:
    """Return, per frame interval, the backward displacement of the vertices in contact with the ground."""
    heights, backwards = np.maximum(soles[1:, :, 2], soles[:-1, :, 2]), -np.diff(soles[..., 0], axis=0)
    in_contact = heights < heights.min(axis=1, keepdims=True) + _CONTACT_M
    return np.where(in_contact, backwards, -np.inf).max(axis=1)


def _blend_bones(first: np.ndarray, second: np.ndarray, fraction: np.ndarray) -> np.ndarray:
    return first + (second - first) * fraction.astype(np.float32)[:, None, None, None]
