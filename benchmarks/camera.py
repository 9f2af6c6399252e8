"""Compare the camera presets' image statistics with real photographs', and measure their CPU time.

python benchmarks/camera.py PHOTOGRAPH_DIRECTORY
"""

import sys
import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import get_args

import cv2
import numpy as np

from dataset_spec.effects import CameraPresetName, EffectsSpec
from pycontrol import Simulation
from pycontrol.rendering.imaging import develop_clear_image
from pycontrol.rendering.shot import Shot

SKIES_AND_HOURS = ("clear", 11), ("clear", 17.3), ("cloudy", 14), ("cloudy", 9), ("overcast", 12), ("hazy", 8)
CAMERA_COUNT = 15
COLUMNS = "Luma, 5%", "Luma, 50%", "Luma, 95%", "Clipped, %", "Saturation, %", "Sharpness", "Noise"


def compute_statistics(image: np.ndarray) -> list[float]:
    luma = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY).astype(np.float32)
    # Immerkær's operator, with the median in place of the mean so that edges do not count.
    residual = cv2.filter2D(luma, -1, np.outer([1, -2, 1], [1, -2, 1]) / 6)
    return [
        *np.percentile(luma, [5, 50, 95]),
        100 * (luma >= 250).mean(),
        cv2.cvtColor(image, cv2.COLOR_RGB2HSV)[..., 1].mean() / 2.55,
        np.abs(cv2.Laplacian(luma, -1)).mean(),
        np.median(np.abs(residual)) / 0.6745,
    ]


def print_row(name: str, images: Iterable[np.ndarray]) -> None:
    low, high = np.percentile([compute_statistics(image) for image in images], [10, 90], axis=0)
    print(f"| {name} |", " | ".join(f"{a:.1f} to {b:.1f}" for a, b in zip(low, high, strict=True)), "|")


def render_shots(effects: dict[str, str]) -> list[Shot]:
    shots = []
    for index, (sky, hour) in enumerate(SKIES_AND_HOURS):
        settings = {"name": f"view{index}", "camera": {"width": 640, "height": 360}, "sky": sky, "hour": hour}
        with Simulation("downtown", effects=effects, **settings) as simulation:
            shots.append(simulation.capture())
    return shots


def main() -> None:
    cv2.setNumThreads(1)
    print("| |", " | ".join(COLUMNS), "|")
    print_row("Real", (cv2.imread(str(path), cv2.IMREAD_COLOR_RGB) for path in Path(sys.argv[1]).glob("*.jpg")))
    print_row("No effects", (shot.rgb for shot in render_shots({})))
    shots = render_shots({"preset": "dashcam"})
    develop_clear_image(shots[0].view, shots[0].sensor)  # compiles the kernels
    for preset in get_args(CameraPresetName):
        effects, start_s = EffectsSpec(preset=preset), time.process_time()
        images = [
            develop_clear_image(shot.view, replace(shot.sensor, effects=effects, camera_seed=(seed,)))
            for seed, shot in enumerate(shots * CAMERA_COUNT)
            if shot.sensor
        ]
        print_row(f"`{preset}`, {1e3 * (time.process_time() - start_s) / len(images):.0f} ms", images)


if __name__ == "__main__":
    main()
