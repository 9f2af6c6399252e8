"""Walking, standing and jumping as pure functions of time.

Each person has a fixed cadence. A foot's k-th foothold lies beside the track position at the middle of that stance
phase, so a planted foot cannot slide and no state is kept between frames.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pycontrol.world.actors.geometry import X, Y, Z, rotate_points, rotation_matrix, stack_xyz
from pycontrol.world.actors.people import skeleton as rig
from pycontrol.world.actors.people.appearance import Appearance, ArmPose
from pycontrol.world.modelling.texturing import smoothstep
from pycontrol.world.tracks import Tracks

JUMP_HEIGHT_M = 0.32
JUMP_PERIOD_S = 1.0
_STRIDE_M = 1.35  # two steps at normal walking speed
_HALF_STANCE = 0.3  # of a cycle, when walking
_HALF_STANCE_M = 0.42  # limits the travel over a planted foot, so a fast walk becomes a run
_SPEED_WINDOW_S = 0.3
# Per arm pose: the left wrist's rest position (x, y, z) and its swing amplitude.
_ARM_POSES: dict[ArmPose, tuple[float, float, float, float]] = {
    "free": (0.03, 0.218, 0.864, 1.0),
    "carrying": (0.0, 0.245, 0.862, 0.35),
    "holding": (0.175, 0.13, 1.07, 0.04),
    "pocket": (0.078, 0.128, 0.955, 0.03),
    "umbrella": (0.17, 0.11, 1.15, 0.0),
    "phone": (0.215, 0.085, 1.15, 0.0),
}


class Gait(NamedTuple):
    """One person's gait parameters, or arrays of them."""

    scale: float
    cycle_s: float  # of two steps
    phase: float
    toe_out: float
    stagger_m: float  # forward offset of the left foot when standing
    stoop: float
    on_phone: float
    wrists: np.ndarray  # (2, 3): rest positions, relative to the hips
    swings: np.ndarray  # (2,)
    # Sole dimensions, relative to the ankle.
    ankle_z: float = rig.ANKLE_Z
    heel_x: float = rig.HEEL_X
    toe_x: float = rig.TOE_X

    @classmethod
    def sample_random(
        cls,
        rng: np.random.Generator,
        scale: float,
        arms: tuple[ArmPose, ArmPose] = ("free", "free"),
        arm_spread: float = 0.0,
    ) -> Gait:
        x, y, z, swing_amplitude = np.transpose([_ARM_POSES[arm] for arm in arms])
        return cls(
            scale=scale,
            cycle_s=rng.uniform(0.96, 1.06) * scale**0.8,
            phase=rng.random(),
            toe_out=rng.uniform(0.06, 0.2),
            stagger_m=rng.choice([-1, 1]) * rng.uniform(0.02, 0.09),
            stoop=rng.uniform(-0.01, 0.05),
            on_phone="phone" in arms,
            wrists=stack_xyz(x, rig.SIDES * (y + arm_spread), z - rig.HIP_Z),
            swings=swing_amplitude * rng.uniform(0.6, 1.05) * rng.uniform(0.85, 1.15, 2),
        )

    @classmethod
    def from_appearance(cls, appearance: Appearance, rng: np.random.Generator) -> Gait:
        gait = cls.sample_random(
            rng,
            appearance.scale,
            appearance.arms,
            0.15 * (appearance.girth - 1) + 0.1 * (appearance.shoulder_width - 1) - 0.012 * appearance.female,
        )
        return gait._replace(
            toe_out=gait.toe_out - 0.07 * appearance.female, stoop=gait.stoop + 0.06 * (appearance.face == 2)
        )


class WalkAnimator:
    def __init__(self, tracks: Tracks, actors: np.ndarray, gaits: Sequence[Gait]) -> None:
        self._tracks, self._actors = tracks, actors
        self._gait = {name: np.array([getattr(gait, name) for gait in gaits], float) for name in Gait._fields}

    def compute_bones(self, time_s: float) -> np.ndarray:
        gait, scale = self._gait, self._gait["scale"]
        cycles = time_s / gait["cycle_s"] + gait["phase"]
        ankles, feet, swing, stride = self._compute_feet(time_s, cycles)
        intensity = np.minimum(stride.mean(axis=1) / _STRIDE_M, 1.2)
        idle = np.maximum(1 - 3 * intensity, 0)
        crouch, flight = compute_jump_offsets(self._tracks, self._actors, time_s)
        ankles[..., Z] += (flight / scale)[:, None]

        # The left foot is in mid-stance at whole cycles, and farthest back a quarter cycle later.
        left_stance, right_lead = np.cos(2 * np.pi * cycles) * intensity, np.sin(2 * np.pi * cycles) * intensity
        # When idle, the weight shifts to the rear leg, whose hip rises, and the body sways slowly.
        drift = np.sin(0.45 * time_s / gait["cycle_s"] + 40 * gait["phase"])
        weight_shift = idle * (0.3 * drift - np.sign(gait["stagger_m"]))
        bob = 0.012 * intensity**2 * (np.cos(4 * np.pi * cycles) - 1)
        hips = stack_xyz(-0.4 * crouch, 0.018 * left_stance + 0.032 * weight_shift, gait["ankle_z"] + rig.LEG_M - 0.001)
        hips[:, Z] += bob - crouch + flight / scale
        pelvis_roll = 0.028 * (left_stance - right_lead) + 0.045 * weight_shift
        pelvis = rotation_matrix(Z, 0.1 * right_lead + 0.08 * weight_shift) @ rotation_matrix(X, pelvis_roll)
        # Lower the hips until every planted or nearly planted foot is within leg length.
        hip_joints = pelvis[:, None, :, Y] * (rig.SIDES * rig.HIP_Y)[:, None]
        horizontal_offsets = (hips[:, None] + hip_joints - ankles)[..., :2]
        max_vertical_reach = (
            np.sqrt(np.maximum((0.999 * rig.LEG_M) ** 2 - (horizontal_offsets**2).sum(axis=-1), 0.25))
            - hip_joints[..., Z]
        )
        swing_allowance = 0.25 * stride * np.sin(np.pi * swing)
        hips[:, Z] = np.minimum(hips[:, Z], (ankles[..., Z] + max_vertical_reach + swing_allowance).min(axis=1))

        lean = gait["stoop"] + 0.03 * intensity + 2.2 * crouch
        chest = (
            rotation_matrix(Z, -0.09 * right_lead) @ rotation_matrix(Y, lean) @ rotation_matrix(X, -0.45 * pelvis_roll)
        )
        head_yaw = np.sin(0.7 * time_s + 90 * gait["phase"]) ** 3 * (0.25 + 0.4 * idle) * (1 - gait["on_phone"])
        head = rotation_matrix(Z, head_yaw) @ rotation_matrix(Y, 0.03 + gait["stoop"] + 0.36 * gait["on_phone"])
        # Arms lag the legs slightly. On the forward swing they bend and move inwards.
        arm_swing = (right_lead - 0.25 * left_stance)[:, None] * rig.SIDES + (4 * flight - 5 * crouch)[:, None]
        arm_swing *= gait["swings"]
        forward = np.maximum(arm_swing, 0) ** 2
        wrist_offsets = stack_xyz(0.18 * arm_swing, -0.03 * rig.SIDES * forward, 0.018 * arm_swing**2 + 0.055 * forward)
        waist = np.array([0, 0, rig.WAIST_Z - rig.HIP_Z])
        wrists = (hips + rotate_points(pelvis, waist))[:, None] + rotate_points(
            chest[:, None], gait["wrists"] + wrist_offsets - waist
        )
        return rig.solve_pose(rig.Posture(hips, pelvis, chest, head, ankles, feet, wrists), scale)

    def _compute_feet(self, time_s: float, cycles: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return, per foot: the ankle position, the foot rotation, the swing progress and the stride length."""
        gait = {name: values[:, None] for name, values in self._gait.items()}
        cycle_phase = (cycles[:, None] + np.array([0, 0.5])) % 1
        # A leading axis of length 2 holds the previous foothold and the next.
        contact_s = time_s + np.stack([-cycle_phase, 1 - cycle_phase]) * gait["cycle_s"]
        before, after = (
            self._tracks.sample_at(contact_s + s * _SPEED_WINDOW_S, self._actors[:, None]) for s in (-0.5, 0.5)
        )
        current_state = self._tracks.sample_at(time_s, self._actors)[:, None]
        stride_length = np.abs(after[..., 4] - before[..., 4]) / _SPEED_WINDOW_S * gait["cycle_s"] / gait["scale"]
        half_stance = np.minimum(_HALF_STANCE, _HALF_STANCE_M / np.maximum(stride_length, 1e-6))
        speed_fraction = np.minimum(stride_length / _STRIDE_M, 1)

        centres = (before + after) / 2 - current_state
        heading = centres[..., 3]
        forward_offset = -0.085 * speed_fraction + (1 - speed_fraction) * gait["stagger_m"] * rig.SIDES
        footholds = _rotate_about_z(centres[..., :3], -current_state[..., 3]) / gait["scale"][..., None]
        footholds += _rotate_about_z(stack_xyz(forward_offset, rig.SIDES * (0.1 - 0.04 * speed_fraction), 0), heading)
        yaw = heading + rig.SIDES * gait["toe_out"]
        stride = np.linalg.norm(footholds[1] - footholds[0], axis=-1)
        roll = np.minimum(stride / _STRIDE_M, 1)

        # The foot pivots about the toe at toe-off and about the heel at heel strike. Both pivots are stationary.
        toe_off = 0.85 * np.clip((cycle_phase / half_stance[0] - 0.2) / 0.8, 0, 1) ** 2
        heel_strike = -0.3 * np.clip(((1 - cycle_phase) / half_stance[1] - 0.55) / 0.45, 0, 1)
        pitch = roll * np.stack([toe_off, heel_strike])
        pivot, ankle_z = np.stack([gait["toe_x"], gait["heel_x"]]), gait["ankle_z"]
        cos, sin = np.cos(pitch), np.sin(pitch)
        contact_ankles = footholds + _rotate_about_z(
            stack_xyz(pivot * (1 - cos) + ankle_z * sin, 0, ankle_z * cos + pivot * sin), yaw
        )

        swing = np.clip((cycle_phase - half_stance[0]) / (1 - half_stance.sum(axis=0)), 0, 1)
        blend = smoothstep(0, 1, swing**0.85)
        ankles = contact_ankles[0] + (contact_ankles[1] - contact_ankles[0]) * blend[..., None]
        ankles[..., Z] += 0.045 * np.minimum(stride / _STRIDE_M, 2.5) * np.sin(np.pi * swing**0.6) * (1 - 0.6 * swing)
        feet = rotation_matrix(Z, yaw[0] + (yaw[1] - yaw[0]) * blend) @ rotation_matrix(
            Y, pitch[0] + (pitch[1] - pitch[0]) * blend
        )
        return ankles, feet, swing, stride


def compute_jump_offsets(tracks: Tracks, actors: np.ndarray, time_s: float) -> tuple[np.ndarray, np.ndarray]:
    """Return crouch depth and flight height. A jump spans each period whose midpoint has `tracks.jumping` set."""
    period_index, phase = divmod(time_s / JUMP_PERIOD_S, 1)
    jumping = tracks.jumping[round(((period_index + 0.5) * JUMP_PERIOD_S - tracks.start_s) / tracks.step_s), actors]
    airborne = 1 - (4 * phase - 2) ** 2  # 0.5 s of flight, which under gravity peaks at about 0.3 m
    crouch = 0.13 * np.sin(4 * np.pi * phase) ** 2 if airborne < 0 else 0.0
    return jumping * crouch, jumping * JUMP_HEIGHT_M * max(airborne, 0)


def _rotate_about_z(points: np.ndarray, angles: np.ndarray) -> np.ndarray:
    cos, sin = np.cos(angles), np.sin(angles)
    x, y = points[..., X], points[..., Y]
    return stack_xyz(cos * x - sin * y, sin * x + cos * y, points[..., Z])
