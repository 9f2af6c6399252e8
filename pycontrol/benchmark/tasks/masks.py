"""Read single-channel predictions."""

from pathlib import Path

import numpy as np
from PIL import Image

from dataset_spec.errors import FogtownError
from dataset_spec.labelling import DEFAULT_RULE
from pycontrol.benchmark.tasks.task import read_npy
from pycontrol.util.image_files import read_rgb_image

MASK_SUFFIXES = (".png", ".tif", ".tiff", ".pgm", ".npy")
OBSCURED_PIXELS_PROTOCOL = f"{DEFAULT_RULE.describe_obscured('Surfaces')} are not scored."


def read_mask(path: Path) -> np.ndarray:
    """For a palette image, return the palette indices, where segmentation tools store the class ids."""
    if path.suffix.lower() == ".npy":
        return read_npy(path)
    pixels = read_rgb_image(path)
    if (pixels == pixels[..., :1]).all():
        return pixels[..., 0]
    with Image.open(path) as image:
        if image.mode != "P":
            raise FogtownError(f"{path} is in colour; save it as a single-channel greyscale or palette image")
        return np.asarray(image)
