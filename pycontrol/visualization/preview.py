"""A contact sheet with one row per sampled frame, and columns for its clear, weather and depth images."""

import math
from itertools import islice

import cv2
import numpy as np

from dataset_spec.frame import Frame
from dataset_spec.reader import Dataset
from pycontrol.util.parallel import map_parallel

_MAX_CONDITIONS = 5
_TILE_WIDTH, _MAX_TILE_HEIGHT = 400, 400
DEPTH_RANGE_M = (2.0, 500.0)
_GAP = 4


def select_evenly_spaced(dataset: Dataset, count: int) -> list[int]:
    """Return at most `count` frame indices, from the first to the last."""
    return sorted(set(np.linspace(0, len(dataset) - 1, count).round().astype(int).tolist()))


def render_contact_sheet(dataset: Dataset, frame_count: int = 6) -> bytes:
    """Return the bytes of a JPEG file."""
    camera = dataset.recipe.camera
    scale = min(_TILE_WIDTH / camera.width, _MAX_TILE_HEIGHT / camera.height)
    size = max(1, round(camera.width * scale)), max(1, round(camera.height * scale))

    def render_row(index: int) -> np.ndarray:
        return np.hstack(
            [_render_tile(image, caption, size) for caption, image in _list_captioned_images(dataset[index])]
        )

    rows = list(map_parallel(render_row, select_evenly_spaced(dataset, frame_count)))
    width = max(row.shape[1] for row in rows)
    sheet = np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]), (0, 0))) for row in rows])
    return cv2.imencode(".jpg", sheet[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 90))[1].tobytes()


def _list_captioned_images(frame: Frame) -> list[tuple[str, np.ndarray]]:
    conditions = islice(frame.weather.items(), _MAX_CONDITIONS)
    return [
        (f"{frame.sequence} {frame.index}", frame.rgb),
        *((f"{name}, {fog.visibility_m:,.0f} m", fog.image) for name, fog in conditions),
        ("depth", colourize_depth(frame.depth)),
    ]


def colourize_depth(depth: np.ndarray) -> np.ndarray:
    """Near is red, far is blue, and sky is black."""
    near, far = DEPTH_RANGE_M
    colour_indices = np.log(np.float32(far) / depth.clip(near, far)) * np.float32(255 / math.log(far / near))
    colours = cv2.applyColorMap((colour_indices + np.float32(0.5)).astype(np.uint8), cv2.COLORMAP_TURBO)
    return cv2.copyTo(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), np.isfinite(depth).view(np.uint8))


def _render_tile(image: np.ndarray, caption: str, size: tuple[int, int]) -> np.ndarray:
    tile = np.pad(cv2.resize(image, size, interpolation=cv2.INTER_AREA), ((20, _GAP), (_GAP, _GAP), (0, 0)))
    return cv2.putText(tile, caption, (_GAP, 14), cv2.FONT_HERSHEY_SIMPLEX, 0.45, (255, 255, 255), 1, cv2.LINE_AA)
