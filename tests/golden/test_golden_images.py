"""Small renders against stored images, so that no change alters the pictures unnoticed.

After an intended change, run this file with UPDATE_GOLDEN_IMAGES=1 and inspect the new images.
"""

import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pycontrol import Simulation

IMAGE_DIRECTORY = Path(__file__).with_name("images")
# Another CPU rounds differently, which moves a few samples across an edge. Errors are in 8-bit codes.
MAX_MEAN_ERROR, OUTLIER_ERROR, MAX_OUTLIER_FRACTION = 0.5, 16, 0.002
DIFFERENCE_GAIN = 8
SETTINGS = {"seed": 7, "camera": {"width": 256, "height": 144}, "traffic": {"vehicles": 0.3, "pedestrians": 0.1}}


def render_city(city, **settings):
    with Simulation(city, **SETTINGS | settings) as simulation:
        return simulation.capture()


def render_bus_windows():
    with Simulation(**SETTINGS | {"traffic": {"vehicles": 0, "pedestrians": 0}}) as simulation:
        eye, forward = simulation.world_from_camera[:3, 3], simulation.world_from_camera[:3, 2]
        simulation.set_camera(eye, look_at=eye + forward)
        heading_deg = np.degrees(np.arctan2(forward[1], forward[0])) + 120
        simulation.place("bus", (eye + 8 * forward)[:2], heading_deg=heading_deg)
        return simulation.capture()


RENDERERS = {
    "downtown": lambda: render_city("downtown").rgb,
    "residential": lambda: render_city("residential").rgb,
    "waterfront": lambda: render_city("waterfront").rgb,
    "night": lambda: render_city("downtown", hour=22).fog(120).image,
    "rain": lambda: render_city("downtown", sky="overcast", surface="wet").fog(preset="downpour").image,
    "glass": lambda: render_bus_windows().rgb,
}


@pytest.mark.parametrize("name", RENDERERS)
def test_render_matches_its_golden_image(name, tmp_path):
    actual, golden_path = RENDERERS[name](), IMAGE_DIRECTORY / f"{name}.png"
    if os.environ.get("UPDATE_GOLDEN_IMAGES"):
        Image.fromarray(actual).save(golden_path, optimize=True)
    expected = np.asarray(Image.open(golden_path))
    error = np.abs(actual.astype(int) - expected)
    mean_error, outlier_fraction = error.mean(), (error.max(axis=2) > OUTLIER_ERROR).mean()
    if mean_error > MAX_MEAN_ERROR or outlier_fraction > MAX_OUTLIER_FRACTION:
        difference = np.minimum(DIFFERENCE_GAIN * error, 255).astype(np.uint8)
        Image.fromarray(np.hstack([expected, actual, difference])).save(difference_path := tmp_path / f"{name}.png")
        pytest.fail(
            f"mean error {mean_error:.2f} codes, {outlier_fraction:.2%} outliers; "
            f"{difference_path} shows the expected image, the actual image and their difference"
        )
