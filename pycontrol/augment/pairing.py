"""Match the files of two directories: each image with its depth file or its camera file."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from dataset_spec.errors import FogtownError
from pycontrol.util.paths import list_files

# The modality names that distinguish one frame's files in common datasets.
_MODALITY_PATTERN = re.compile(
    r"(?<![a-z0-9])(leftimg8bit|disparity|camera|calib|rgb|image|img|colou?r|groundtruth|velodyne_raw|depth)(?![a-z0-9])"
)


def find_matching_files(
    images: Sequence[Path], image_directory: Path, directory: Path, suffixes: Sequence[str]
) -> list[Path]:
    """For each image, the one file under `directory` with the same path, ignoring suffix and words like `rgb`."""
    paths_by_key = defaultdict(list)
    for path in list_files(directory, suffixes):
        paths_by_key[_compute_pairing_key(path.relative_to(directory))].append(path)
    matches = []
    for image in images:
        candidates = [
            path for path in paths_by_key[_compute_pairing_key(image.relative_to(image_directory))] if path != image
        ]
        if not candidates:
            raise FogtownError(f"{directory} has no file for {image}; name it like the image, in the same subdirectory")
        if len(candidates) > 1:
            raise FogtownError(f"both {candidates[0]} and {candidates[1]} could belong to {image}; keep one")
        matches.append(candidates[0])
    return matches


def _compute_pairing_key(relative_path: Path) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _MODALITY_PATTERN.sub("", relative_path.with_suffix("").as_posix().casefold())))
