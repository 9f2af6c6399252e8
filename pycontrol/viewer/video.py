"""Export a sequence as an MP4 or a GIF, with the selected images side by side."""

import math
import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from PIL import Image

from dataset_spec.errors import FogtownError
from dataset_spec.frame import Frame
from dataset_spec.model import suggest_choice
from dataset_spec.reader import Dataset
from dataset_spec.recipe import SequenceSpec
from pycontrol.util.files import open_atomically
from pycontrol.util.parallel import map_parallel
from pycontrol.util.progress import Progress
from pycontrol.visualization.label_images import list_image_names, render_image

_GIF_WIDTH = 480
# Pillow holds a whole GIF in memory, at a byte for each pixel.
MAX_GIF_PIXELS = 500_000_000
MAX_VIDEO_SIDE = 16_384
# Browsers replace GIF frame delays below 20 ms with a much longer one.
_MAX_GIF_FPS = 50


def write_video(
    dataset: Dataset,
    sequence: SequenceSpec,
    path: Path,
    panels: Sequence[str],
    frames: str,
    width: int | None,
    progress: Progress,
) -> None:
    """`frames` is FIRST:END, as in a slice. The video plays in real time."""
    camera, is_gif = dataset.recipe.camera, path.suffix.lower() == ".gif"
    names, indices = _resolve_panel_names(dataset, sequence, panels), _parse_frame_range(frames, sequence)
    step = math.ceil(sequence.fps / _MAX_GIF_FPS) if is_gif else 1
    indices, fps = indices[::step], sequence.fps / step
    width = width or (min(_GIF_WIDTH, camera.width) if is_gif else camera.width)
    size = width, max(1, round(width * camera.height / camera.width))
    column_count = len(names) if len(names) <= 3 else math.ceil(math.sqrt(len(names)))
    row_count = math.ceil(len(names) / column_count)
    if max(column_count * size[0], row_count * size[1]) > MAX_VIDEO_SIDE:
        raise FogtownError(f"a video's side is limited to {MAX_VIDEO_SIDE:,} pixels; lower --width or --show less")
    if is_gif and len(indices) * row_count * column_count * math.prod(size) > MAX_GIF_PIXELS:
        raise FogtownError(f"a GIF is limited to {MAX_GIF_PIXELS:,} pixels in all; use --frames, --width or an .mp4")

    def compose_frame(index: int) -> Any:
        frame = Frame(dataset.root, dataset.recipe, sequence, index)
        tiles = [cv2.resize(render_image(frame, name), size, interpolation=cv2.INTER_AREA) for name in names]
        tiles += [np.zeros_like(tiles[0])] * (row_count * column_count - len(tiles))
        image = np.vstack([np.hstack(tiles[row * column_count : (row + 1) * column_count]) for row in range(row_count)])
        return _quantize_image(image) if is_gif else image

    def iter_images() -> Iterator[Any]:
        progress.set_total(len(indices))
        for image in map_parallel(compose_frame, indices):
            yield image
            progress.add_completed(1)

    with open_atomically(path) as file:
        if is_gif:
            # Delays are multiples of 10 ms. Rounding the timestamps instead of the delays avoids drift.
            delays = 10 * np.diff(np.rint(100 * np.arange(len(indices) + 1) / fps)).astype(int)
            first, *remaining_images = iter_images()
            first.save(
                file,
                "GIF",
                save_all=True,
                append_images=remaining_images,
                duration=delays.tolist() if remaining_images else 0,
                loop=0,
                optimize=False,
            )
        else:
            _write_mp4(file, iter_images(), fps)


def _resolve_panel_names(dataset: Dataset, sequence: SequenceSpec, panels: Sequence[str]) -> list[str]:
    conditions = list(dataset.recipe.get_weather(sequence))
    names_by_alias = {name: name for name in list_image_names(dataset.recipe.outputs, conditions)}
    names_by_alias = {name: f"weather/{name}" for name in conditions} | names_by_alias
    for name in (name for name in panels if name not in names_by_alias):
        choices = [alias for alias in names_by_alias if not alias.startswith("weather/")]
        raise FogtownError(f"--show: sequence '{sequence.name}' has no '{name}'; {suggest_choice(name, choices)}")
    return [names_by_alias[name] for name in panels] or ["rgb", *(f"weather/{name}" for name in conditions[-1:])]


def _parse_frame_range(text: str, sequence: SequenceSpec) -> range:
    match = re.fullmatch(r"(\d{0,9}):(\d{0,9})", text)
    if indices := match and range(int(match[1] or 0), min(int(match[2] or sequence.frames), sequence.frames)):
        return indices
    raise FogtownError(f"--frames {text}: write FIRST:END within the sequence's 0:{sequence.frames}")


def _quantize_image(image: np.ndarray) -> Image.Image:
    """Quantize to 256 colours, with dithering to avoid banding in fog."""
    rgb_image = Image.fromarray(image)
    return rgb_image.quantize(palette=rgb_image.reduce(3).quantize(256))


def _write_mp4(file: BinaryIO, images: Iterator[np.ndarray], fps: float) -> None:
    """Encode H.264 in 4:2:0, which browsers and presentation software play. OpenCV's wheels lack the encoder."""
    try:
        import av
    except ImportError:
        raise FogtownError("an .mp4 needs PyAV; run `pip install av`, or write a .gif") from None
    with av.open(file, "w", format="mp4") as container:
        options = {"crf": "18", "preset": "veryfast", "colorspace": "bt709", "color_primaries": "bt709"}
        stream: Any = container.add_stream("libx264", Fraction(fps).limit_denominator(1001), options)
        for index, image in enumerate(images):
            # 4:2:0 needs an even width and height.
            padded = np.pad(image, ((0, image.shape[0] % 2), (0, image.shape[1] % 2), (0, 0)), "edge")
            if not index:
                stream.cctx.height, stream.cctx.width, stream.cctx.pix_fmt = *padded.shape[:2], "yuv420p"
            frame = av.VideoFrame.from_ndarray(padded, "rgb24").reformat(format="yuv420p", dst_colorspace="ITU709")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
