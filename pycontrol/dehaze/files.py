"""Dehaze an image file or a directory of images."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dataset_spec.errors import FogtownError
from dataset_spec.layout import MANIFEST
from pycontrol.dehaze.api import dehaze
from pycontrol.dehaze.parallel import map_without_opencv_threads
from pycontrol.util.files import write_atomically
from pycontrol.util.image_files import IMAGE_SUFFIXES, encode_image, read_raster
from pycontrol.util.paths import list_files
from pycontrol.util.progress import Progress


class UnreadableImageError(FogtownError):
    """An input image cannot be read. The other images in its directory are still processed."""


def get_transmission_path(image: Path) -> Path:
    return image.with_suffix(".transmission.png")


@dataclass(frozen=True)
class FileDehazer:
    method: str
    airlight: np.ndarray | None = None
    with_transmission: bool = False
    force: bool = False

    def dehaze_file(self, source: Path, target: Path) -> np.ndarray | None:
        """Dehaze `source` into `target` and return the airlight. Preserves greyscale, alpha and 16-bit depth."""
        if target.suffix.lower() not in IMAGE_SUFFIXES:
            raise FogtownError(f"-o {target}: the name must end in one of {', '.join(IMAGE_SUFFIXES)}")
        try:
            pixels = np.atleast_3d(read_raster(source).upright)
        except FogtownError as error:
            raise UnreadableImageError(error) from None
        if pixels.dtype not in (np.uint8, np.uint16):
            raise UnreadableImageError(f"{source} has {pixels.dtype} values; save it with 8 or 16 bits per channel")
        colour_channel_count = 3 if pixels.shape[2] >= 3 else 1
        result = dehaze(pixels[..., :colour_channel_count], self.method, airlight=self.airlight)
        image = (
            result.image
            if pixels.shape[2] == colour_channel_count
            else np.dstack([result.image, pixels[..., colour_channel_count:]])
        )
        contents = {target: encode_image(image[..., 0] if image.shape[2] == 1 else image, target.suffix)}
        if self.with_transmission:
            if result.transmission is None:
                raise FogtownError(f"{self.method} estimates no transmission; leave out --transmission")
            codes = np.rint(65535 * result.transmission).astype(np.uint16)
            contents[get_transmission_path(target)] = encode_image(codes, ".png")
        for path, content in contents.items():
            self._check_output_path(path, content, source)
        for path, content in contents.items():
            write_atomically(path, content)
        return result.airlight

    def dehaze_directory(
        self, source: Path, target: Path, workers: int | None, progress: Progress
    ) -> tuple[int, list[str]]:
        """Mirror `source` as PNG files in `target`. Returns the number written and an error message per failure."""
        pairs = _plan_output_paths(source, target)

        def try_dehaze_file(pair: tuple[Path, Path]) -> str | None:
            try:
                self.dehaze_file(*pair)
            except UnreadableImageError as error:
                return str(error)
            return None

        errors = []
        progress.set_total(len(pairs), "images")
        for error_message in map_without_opencv_threads(try_dehaze_file, pairs, workers):
            errors += [error_message] if error_message else []
            progress.add_completed(1)
        return len(pairs) - len(errors), errors

    def _check_output_path(self, path: Path, content: bytes, source: Path) -> None:
        """An existing file with identical `content` is accepted, so an interrupted command can be rerun."""
        if not path.exists():
            return
        if not path.is_file() or path.samefile(source):
            raise FogtownError(f"{path} is the input or is not a file; choose another name")
        if not self.force and path.read_bytes() != content:
            raise FogtownError(f"{path} exists already; choose another name, or add --force to replace it")


def _plan_output_paths(source: Path, target: Path) -> list[tuple[Path, Path]]:
    if target.exists() and not target.is_dir():
        raise FogtownError(f"-o {target} is a file, but an input directory needs an output directory")
    resolved_source = source.resolve()
    if resolved_source.is_relative_to(target.resolve()):
        raise FogtownError(f"-o {target}: results could replace the images in {source}; choose another directory")
    relative_paths = [path.relative_to(source) for path in list_files(source, IMAGE_SUFFIXES)]
    resolved_target = target.resolve()
    relative_paths = [name for name in relative_paths if not (resolved_source / name).is_relative_to(resolved_target)]
    if (source / MANIFEST).is_file():
        relative_paths = [name for name in relative_paths if name.parts[-3:-2] == ("weather",)]
    if not relative_paths:
        raise FogtownError(f"{source} contains no hazy images ending in {', '.join(IMAGE_SUFFIXES)}")
    # a.jpg and a.png become a.jpg.png and a.png.png.
    stem_counts = Counter(str(name.with_suffix("")).lower() for name in relative_paths)
    colliding_names = {name for name in relative_paths if stem_counts[str(name.with_suffix("")).lower()] > 1}
    return [
        (source / name, target / f"{name if name in colliding_names else name.with_suffix('')}.png")
        for name in relative_paths
    ]
