"""Colour visualizations of ground truth. Every scale is fixed, so that a sequence does not flicker."""

from collections.abc import Callable, Collection

import cv2
import numpy as np

from dataset_spec.classes import COLOURS, PALETTE
from dataset_spec.frame import Condition, Frame
from pycontrol.visualization.preview import colourize_depth

# The flow magnitude at full saturation, as a fraction of the image width.
_FLOW_SATURATION_FRACTION = 0.05
_DRIVABLE_PALETTE = np.array([(0, 0, 0), (40, 110, 255), (40, 220, 90)], np.uint8)


def _convert_hsv_to_rgb(hue: np.ndarray, saturation: np.ndarray, value: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(np.dstack([180 * hue, 255 * saturation, 255 * value]).astype(np.uint8), cv2.COLOR_HSV2RGB)


def _colorize_instances(frame: Frame) -> np.ndarray:
    ids = np.arange(int(frame.instance.max()) + 1)
    # Steps of the golden ratio keep neighbouring ids far apart in hue.
    return _convert_hsv_to_rgb(ids * 0.618034 % 1, np.full(len(ids), 0.85), ids > 0)[0].take(frame.instance, axis=0)


def _colorize_flow(frame: Frame) -> np.ndarray:
    """Hue is direction and saturation is magnitude. Pixels that are occluded in the next frame are darker."""
    speed, angle = cv2.cartToPolar(frame.flow[..., 0], frame.flow[..., 1])
    saturation = np.sqrt(np.minimum(speed / np.float32(_FLOW_SATURATION_FRACTION * speed.shape[1]), 1))
    return _convert_hsv_to_rgb(
        angle / np.float32(2 * np.pi), saturation, np.where(frame.flow_valid, np.float32(1), np.float32(0.55))
    )


def _draw_boxes(frame: Frame) -> np.ndarray:
    image = frame.rgb.copy()
    for record in frame.objects:
        if box := record.box_2d:
            light_colour = [(255 + channel) // 2 for channel in COLOURS[record.label]]
            cv2.rectangle(image, box[:2], (box[2] - 1, box[3] - 1), light_colour, 1 + image.shape[1] // 1000)
    return image


# Keyed by the required output.
LABEL_VISUALIZERS: dict[str, Callable[[Frame], np.ndarray]] = {
    "depth": lambda frame: colourize_depth(frame.depth),
    "sky": lambda frame: _convert_grey_to_rgb(frame.sky * np.uint8(255)),
    "semantic": lambda frame: PALETTE.take(frame.semantic, axis=0),
    "instance": _colorize_instances,
    "objects": _draw_boxes,
    "flow": _colorize_flow,
    "drivable": lambda frame: _DRIVABLE_PALETTE.take(frame.drivable, axis=0),
    "normals": lambda frame: (frame.normals * np.array((127, -127, -127), np.float32) + 128).astype(np.uint8),
    "stereo": lambda frame: frame.right.rgb,
}
CONDITION_VISUALIZERS: dict[str, Callable[[Condition], np.ndarray]] = {
    "weather": lambda condition: condition.image,
    "transmission": lambda condition: _convert_grey_to_rgb(
        (255 * condition.transmission + np.float32(0.5)).astype(np.uint8)
    ),
    "particles": lambda condition: _convert_grey_to_rgb(condition.particle_mask),
}


def list_image_names(outputs: Collection[str], conditions: Collection[str]) -> list[str]:
    condition_images = [f"{kind}/{name}" for kind in CONDITION_VISUALIZERS for name in conditions]
    return ["rgb", *condition_images, *(name for name in LABEL_VISUALIZERS if name in outputs)]


def render_image(frame: Frame, name: str) -> np.ndarray:
    """Return a uint8 (H, W, 3) image. `name` is one of `list_image_names`."""
    kind, _, condition = name.partition("/")
    if condition:
        return CONDITION_VISUALIZERS[kind](frame.weather[condition])
    return frame.rgb if name == "rgb" else LABEL_VISUALIZERS[name](frame)


def _convert_grey_to_rgb(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)
