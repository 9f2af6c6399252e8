import numpy as np
import pytest
from PIL import Image

from dataset_spec.errors import FogtownError
from pycontrol import add_fog

DEPTH = np.full((60, 80), 40, np.float32)


def create_image(level, top_level=None, has_lamp=False):
    image = np.full((60, 80, 3), level, np.uint8)
    image[:15] = top_level or level
    image[20:32, 30:44] = 255 if has_lamp else level
    return image


@pytest.mark.parametrize("preset", ["night_fog", "night_rain", "night_snow", "dusk_fog"])
@pytest.mark.parametrize("image", [create_image(170), create_image(40, top_level=220)], ids=["bright", "backlit"])
def test_dark_presets_reject_daylight(preset, image):
    with pytest.raises(FogtownError, match=r"shows daylight.*fogtown generate"):
        add_fog(image, DEPTH, preset=preset)


def test_underexposed_daylight_is_not_night():
    with pytest.raises(FogtownError, match="visibility_m=150"):
        add_fog(create_image(90), DEPTH, preset="night_fog")


@pytest.mark.parametrize(("level", "has_lamp"), [(20, False), (20, True), (90, True)])
def test_night_photograph_stays_dark(level, has_lamp):
    image = create_image(level, has_lamp=has_lamp)
    foggy = add_fog(image, DEPTH, preset="night_fog")
    assert np.median(foggy) == pytest.approx(level, abs=8)
    assert not has_lamp or foggy.max() < 200


def test_command_writes_nothing_for_daylight(fogtown, tmp_path):
    Image.fromarray(create_image(170)).save(tmp_path / "day.png")
    np.save(tmp_path / "depth.npy", DEPTH)
    arguments = tmp_path / "day.png", tmp_path / "depth.npy", "-o", tmp_path / "out.png"
    status, output = fogtown("fog", *arguments, "--set", "preset=night_fog")
    assert (status, "taken at night" in output, (tmp_path / "out.png").exists()) == (2, True, False)
