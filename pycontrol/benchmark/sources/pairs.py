"""Paired images in hazy/ and clear/, with optional sky/ or mask/. Each subdirectory of hazy/ is a condition."""

import re
from functools import cache, partial
from pathlib import Path

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.benchmark.sources.cases import Case, GroundTruth, Sample, Source, read_image, require_same_size
from pycontrol.util.image_files import IMAGE_SUFFIXES, read_rgb_image
from pycontrol.util.paths import list_files

_DIRECTORY_NAMES_BY_ROLE = {
    "hazy": ("hazy", "haze", "foggy", "fog", "input"),
    "clear": ("clear", "gt", "clean", "target"),
    "sky": ("sky",),
    "mask": ("mask", "masks"),
}
_ROLE_SUFFIX_PATTERN = re.compile(
    f"[-_ ]({'|'.join(alias for aliases in _DIRECTORY_NAMES_BY_ROLE.values() for alias in aliases)})$"
)
_LAST_TOKEN_PATTERN = re.compile(r"[-_ ][^-_ /]*$")


class _ImageIndex:
    """A directory's images, indexed for lookup by the name of a hazy image."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._by_name: dict[str, list[Path]] = {}
        for path in list_files(directory, IMAGE_SUFFIXES):
            name = _ROLE_SUFFIX_PATTERN.sub("", path.relative_to(directory).with_suffix("").as_posix().lower())
            self._by_name.setdefault(name, []).append(path)

    def find_match(self, name: Path, hazy: Path) -> Path:
        """Match the full name, then drop trailing tokens: 1400_0.8_0.2 matches 1400, and 01_hazy matches 01_GT."""
        parts = name.as_posix().lower().split("/")
        path_suffixes = ["/".join(parts[start:]) for start in range(len(parts))]
        while True:
            for matches in filter(None, map(self._by_name.get, path_suffixes)):
                if len(matches) > 1:
                    raise FogtownError(f"both {matches[0]} and {matches[1]} match {hazy}; remove one")
                return matches[0]
            shortened_suffixes = [_LAST_TOKEN_PATTERN.sub("", path_suffix) for path_suffix in path_suffixes]
            if shortened_suffixes == path_suffixes:
                raise FogtownError(f"{self._directory} has no image for {hazy}; it should be named {name.name}.png")
            path_suffixes = shortened_suffixes


def open_pairs_source(directory: Path) -> Source | None:
    roles = _find_role_directories(directory)
    if "hazy" not in roles or "clear" not in roles:
        return None
    hazy_directory = roles.pop("hazy")
    indexes = {role: _ImageIndex(path) for role, path in roles.items()}
    scenes: dict[str, list[Case]] = {}
    for hazy in list_files(hazy_directory, IMAGE_SUFFIXES):
        name = hazy.relative_to(hazy_directory).with_suffix("")
        files = {role: image_index.find_match(name, hazy) for role, image_index in indexes.items()}
        scene = files["clear"].relative_to(roles["clear"]).with_suffix("").as_posix()
        condition = name.parts[0] if len(name.parts) > 1 else "hazy"
        names = (name.as_posix(), f"{hazy_directory.name}/{name.as_posix()}")
        case = Case(scene, scene, condition, names, (hazy, *files.values()), partial(_load_sample, hazy, files))
        scenes.setdefault(scene, []).append(case)
    masks = [
        f"where {roles[role].name}/ is {value}"
        for role, value in (("sky", "dark"), ("mask", "bright"))
        if role in roles
    ]
    cases = list(scenes.values())
    return Source(
        "hazy and clear pairs", " and ".join(masks) or "over every pixel", range(len(cases)), cases.__getitem__
    )


def _find_role_directories(directory: Path) -> dict[str, Path]:
    roles = {}
    for role, aliases in _DIRECTORY_NAMES_BY_ROLE.items():
        matches = sorted(path for path in directory.iterdir() if path.name.lower() in aliases and path.is_dir())
        if len(matches) > 1:
            raise FogtownError(f"either {matches[0]} or {matches[1]} could hold the {role} images; rename one")
        if matches:
            roles[role] = matches[0]
    return roles


def _load_sample(hazy: Path, files: dict[str, Path]) -> Sample:
    load_image = cache(partial(read_image, hazy))

    def load_ground_truth() -> GroundTruth:
        evaluation_mask = np.ones(load_image().shape[:2], bool)
        for role in files.keys() - {"clear"}:
            levels = require_same_size(read_rgb_image(files[role]), load_image(), files[role]).max(axis=2)
            # A threshold of half the maximum handles 0/1 masks and JPEG artefacts.
            evaluation_mask &= (levels > levels.max() / 2) == (role == "mask")
        return GroundTruth(require_same_size(read_image(files["clear"]), load_image(), files["clear"]), evaluation_mask)

    return Sample(load_image, cache(load_ground_truth))
