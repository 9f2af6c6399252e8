"""Render the README's pictures and the gallery page: `make gallery`."""

import tempfile
from itertools import groupby
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from dataset_spec import open_dataset
from dataset_spec.frame import Frame
from dataset_spec.loading import load_recipe
from pycontrol.pipeline.generate import generate_dataset

DOCS = Path(__file__).parent
CITIES, WEATHER = (DOCS.parent / "examples" / name for name in ("cities.yaml", "weather.yaml"))
REGION_TITLES = {"europe": "Europe", "usa": "United States", "japan": "Japan"}
HALF_SIZE = 640, 360


def generate_last_frames(recipe: Path | str, directory: Path, *overrides: str) -> list[Frame]:
    generate_dataset(load_recipe(str(recipe), overrides), directory)
    return list({frame.sequence: frame for frame in open_dataset(directory)}.values())


def save_image(name: str, image: np.ndarray, size: tuple[int, int] | None = None) -> str:
    resized = cv2.resize(image, size, interpolation=cv2.INTER_AREA) if size else image
    Image.fromarray(resized).save(DOCS / "images" / f"{name}.jpg", quality=84, optimize=True)
    return f"![{name.replace('_', ' ')}](images/{name}.jpg)"


def format_table(cells: list[str]) -> list[str]:
    pairs = [cells[start : start + 2] for start in range(0, len(cells), 2)]
    return ["| | |", "|---|---|", *(f"| {' | '.join(pair)} |" for pair in pairs), ""]


def save_readme_images(frame: Frame) -> None:
    proximity = 1 - np.log(frame.depth.clip(2, 1000) / 2) / np.log(500)
    depth = cv2.applyColorMap(np.uint8(255 * proximity), cv2.COLORMAP_TURBO)[..., ::-1]
    sky = cv2.cvtColor(np.uint8(255 * frame.sky), cv2.COLOR_GRAY2RGB)
    fogs = {name: weather.image for name, weather in frame.weather.items()}
    for name, image in {"clear": frame.rgb, **fogs, "depth": depth, "sky": sky}.items():
        save_image(f"demo_{name}", image, HALF_SIZE)


def format_city_sections(frames: list[Frame]) -> list[str]:
    lines = []
    for region, views in groupby(frames, lambda frame: frame.sequence.partition("_")[0]):
        first, *others = views
        lines += [f"## {REGION_TITLES[region]}", "", save_image(first.sequence, first.rgb), ""]
        lines += format_table([save_image(frame.sequence, frame.rgb, (960, 540)) for frame in others])
    return lines


def format_weather_section(frames: list[Frame]) -> list[str]:
    cells = [
        f"{save_image(f'{frame.sequence}_{name}', weather.image, HALF_SIZE)} `{frame.sequence}`: `{name}`"
        for frame in frames
        for name, weather in frame.weather.items()
    ]
    return ["## Weather", "", *format_table(cells)]


def main() -> None:
    (DOCS / "images").mkdir(exist_ok=True)
    lines = [
        "# Gallery",
        "",
        "`make gallery` renders this page from [cities.yaml](../examples/cities.yaml), with the camera effects on,",
        "and [weather.yaml](../examples/weather.yaml). Each picture is the last frame of a default drive.",
        "",
    ]
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        save_readme_images(*generate_last_frames("demo", directory / "demo", "sequences.0.frames=5"))
        lines += format_city_sections(generate_last_frames(CITIES, directory / "cities"))
        lines += format_weather_section(generate_last_frames(WEATHER, directory / "weather"))
    (DOCS / "gallery.md").write_text("\n".join(lines))


if __name__ == "__main__":
    main()
