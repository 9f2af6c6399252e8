"""Wheel and lamp state derived from a vehicle's track."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pycontrol.scene.model import Lamp
from pycontrol.world.actors.geometry import Y, Z, rigid_transform, rotation_matrix
from pycontrol.world.actors.vehicles.model import Rotor
from pycontrol.world.tracks import Tracks

_OFFSETS_S = np.array([-0.4, 0.0, 0.4, 1.2, 1.95])[:, None]
_BRAKING_M_S2, _STOPPED_M_S = 0.6, 0.2
_TURN_CURVATURE = 1 / 30  # tighter than any bend in a street
_BLINK_PERIOD_S = 0.7
_MAX_STEERING_ANGLE = 0.6


class Motion(NamedTuple):
    distance: np.ndarray
    speed: np.ndarray
    curvature: np.ndarray  # positive to the left
    lamps: np.ndarray


def compute_motion(tracks: Tracks, time_s: float, actors: np.ndarray) -> Motion:
    samples = tracks.sample_at(time_s + _OFFSETS_S, actors)
    heading, distance = samples[..., 3].astype(float), samples[..., 4].astype(float)
    speed_before, speed_after = np.diff(distance[:3], axis=0) / np.diff(_OFFSETS_S[:3], axis=0)
    speed = (speed_before + speed_after) / 2

    def compute_curvature(first: int, last: int) -> np.ndarray:
        # Regularised, so that the curvature tends to 0 as the vehicle stops.
        arc_length = distance[last] - distance[first]
        return (heading[last] - heading[first]) * arc_length / (arc_length**2 + 0.01)

    curvatures = np.stack([compute_curvature(0, 2), compute_curvature(2, 3), compute_curvature(3, 4)])
    peak_curvature = curvatures[np.abs(curvatures).argmax(axis=0), np.arange(len(actors))]
    signalling = (np.abs(peak_curvature) > _TURN_CURVATURE) & ((time_s / _BLINK_PERIOD_S + 0.37 * actors) % 1 < 0.55)
    braking = ((speed_before - speed_after) / _OFFSETS_S[2] > _BRAKING_M_S2) | (np.abs(speed) < _STOPPED_M_S)
    lamps = braking * int(Lamp.BRAKE) + signalling * np.where(peak_curvature > 0, int(Lamp.LEFT), int(Lamp.RIGHT))
    return Motion(distance[1], speed, curvatures[0], lamps.astype(np.uint8))


class RotorAnimator:
    """The wheels and cranks of many vehicles, posed together."""

    def __init__(self, rotors_with_wheelbase: Sequence[tuple[Rotor, float]]) -> None:
        """Each item is a rotor and the wheelbase of its vehicle."""
        rotors = [rotor for rotor, _ in rotors_with_wheelbase]
        self._hubs = np.reshape([rotor.hub for rotor in rotors], (-1, 3))
        self._steering = np.array([rotor.steers * wheelbase for rotor, wheelbase in rotors_with_wheelbase])
        # Right wheels are left wheels yawed by 180 degrees, so their spin about the local axis is negated.
        on_right = np.array([rotor.on_right for rotor in rotors], bool)
        self._yaw = np.pi * on_right
        self._spin = np.where(on_right, -1, 1) / np.array([rotor.metres_per_radian for rotor in rotors])

    def compute_body_from_rotor(self, distance: np.ndarray | float, curvature: np.ndarray | float) -> np.ndarray:
        steer = np.clip(np.arctan(self._steering * curvature), -_MAX_STEERING_ANGLE, _MAX_STEERING_ANGLE)
        return rigid_transform(
            rotation_matrix(Z, self._yaw + steer) @ rotation_matrix(Y, self._spin * distance), self._hubs
        )
