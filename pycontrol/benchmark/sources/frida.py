"""FRIDA and FRIDA2 (Tarel et al.): LIma-000001.png is clear, U080-000001.png and the like are foggy."""

import io
import re
import warnings
from functools import cache, partial
from pathlib import Path

import numpy as np

from dataset_spec.errors import FogtownError
from dataset_spec.model import read_bytes_limited
from pycontrol.benchmark.sources.cases import Case, GroundTruth, Sample, Source, read_image, require_same_size
from pycontrol.util.image_files import IMAGE_SUFFIXES
from pycontrol.util.paths import list_files

_NAME_PATTERN = re.compile(r"(lima|dmap|[uklm]\d{3})-(\d+)")
_FOG_TYPES = "uklm"  # homogeneous, heterogeneous extinction, heterogeneous airlight, and both
_MIN_SKY_DISTANCE_M = 499  # the sky is at 1000 m in FRIDA and at 500 m in FRIDA2
_MAX_DEPTH_BYTES = 2**28


def open_frida_source(directory: Path) -> Source | None:
    scenes: dict[str, dict[str, Path]] = {}
    for path in list_files(directory, (*IMAGE_SUFFIXES, ".fdd")):
        if match := _NAME_PATTERN.fullmatch(path.stem.lower()):
            scene = (path.parent.relative_to(directory) / match[2]).as_posix()
            scenes.setdefault(scene, {})[match[1]] = path
    if not any("lima" in files for files in scenes.values()):
        return None
    cases = [_list_cases(directory, scene, files) for scene, files in sorted(scenes.items())]
    depth_map_count = sum("dmap" in files for files in scenes.values())
    mask = (
        f"outside the sky in the {depth_map_count} scenes that have a depth map"
        if depth_map_count
        else "over every pixel"
    )
    return Source(
        "FRIDA's layout", mask, [index for index, scene_cases in enumerate(cases) if scene_cases], cases.__getitem__
    )


def _list_cases(directory: Path, scene: str, files: dict[str, Path]) -> list[Case]:
    clear, depth, cases = files.get("lima"), files.get("dmap"), []
    for fog_type in sorted(
        files.keys() - {"lima", "dmap"}, key=lambda fog_type: (_FOG_TYPES.index(fog_type[0]), fog_type)
    ):
        hazy = files[fog_type]
        if clear is None:
            raise FogtownError(f"{hazy} has no clear image; LIma-{Path(scene).name}.png should be beside it")
        names = (hazy.relative_to(directory).with_suffix("").as_posix(),)
        input_paths = (hazy, clear, depth) if depth else (hazy, clear)
        cases.append(Case(scene, scene, fog_type.upper(), names, input_paths, partial(_load_sample, *input_paths)))
    return cases


def _load_sample(hazy: Path, clear: Path, depth: Path | None = None) -> Sample:
    load_image = cache(partial(read_image, hazy))

    def load_ground_truth() -> GroundTruth:
        distance = require_same_size(_read_depth(depth), load_image(), depth) if depth else None
        evaluation_mask = np.ones(load_image().shape[:2], bool)
        if distance is not None:
            evaluation_mask = distance < max(distance.max() - 1, _MIN_SKY_DISTANCE_M)
        return GroundTruth(
            require_same_size(read_image(clear), load_image(), clear),
            evaluation_mask,
            distance,
            airlight=np.ones(3, np.float32),
        )

    return Sample(load_image, cache(load_ground_truth))


def _read_depth(path: Path) -> np.ndarray:
    """Read a text matrix of millimetres and return metres."""
    text = io.TextIOWrapper(io.BytesIO(read_bytes_limited(path, _MAX_DEPTH_BYTES)), "utf-8-sig", errors="replace")
    try:
        # An empty file only warns here; the size check rejects it later.
        with warnings.catch_warnings(action="ignore"):
            return np.loadtxt(text, np.float32, comments=("%", "#"), ndmin=2) / 1000
    except ValueError as error:
        raise FogtownError(f"{path} is not rows of millimetres separated by spaces: {error}") from None
