"""File and directory processing for `fogtown fog`."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from dataset_spec.errors import FogtownError
from pycontrol.augment import add_fog
from pycontrol.augment.cameras import CAMERA_SUFFIXES, read_calibration
from pycontrol.augment.depth_formats import DEPTH_SUFFIXES, read_depth
from pycontrol.augment.pairing import find_matching_files
from pycontrol.util.files import write_atomically
from pycontrol.util.image_files import IMAGE_SUFFIXES, encode_image, read_raster
from pycontrol.util.paths import list_files

_BATCH_SIZE = 256


class Job(NamedTuple):
    image: Path
    depth: Path
    camera: Path | None
    output: Path


def plan_jobs(image: Path, depth: Path, camera: Path | None, output: Path, force: bool) -> list[Job]:
    """Run every check that needs no image data, before anything is written."""
    for path in (image, depth, camera):
        if path and not path.exists():
            raise FogtownError(f"{path} does not exist")
    if image.is_dir() != depth.is_dir():
        raise FogtownError(f"only one of {image} and {depth} is a directory; give two files or two directories")
    if image.is_dir():
        jobs = _plan_directory_jobs(image, depth, camera, output)
    else:
        jobs = [Job(image, depth, camera, output / image.name if output.is_dir() else output)]
    inputs = {path.resolve() for job in jobs for path in (job.image, job.depth)}
    for path in (job.output for job in jobs):
        if path.suffix.lower() not in IMAGE_SUFFIXES:
            raise FogtownError(f"-o {path}: the name must end in one of {', '.join(IMAGE_SUFFIXES)}")
        if path.resolve() in inputs:
            raise FogtownError(f"{path} is an input and would be overwritten; choose another output path")
        if path.exists() and not (force and path.is_file()):
            raise FogtownError(f"{path} exists already; choose another name, or add --force to replace it")
    return jobs


def _plan_directory_jobs(image: Path, depth: Path, camera: Path | None, output: Path) -> list[Job]:
    if any(output.resolve().is_relative_to(directory.resolve()) for directory in (image, depth)):
        raise FogtownError(f"-o {output} is inside an input directory; choose another output directory")
    images = list_files(image, IMAGE_SUFFIXES)
    if depth.resolve().is_relative_to(image.resolve()):
        raise FogtownError(f"the depth directory {depth} is inside the image directory {image}; separate them")
    if not images:
        raise FogtownError(f"{image} contains no images ending in one of {', '.join(IMAGE_SUFFIXES)}")
    depths = find_matching_files(images, image, depth, DEPTH_SUFFIXES)
    cameras: Sequence[Path | None] = [camera] * len(images)
    if camera and camera.is_dir():
        cameras = find_matching_files(images, image, camera, CAMERA_SUFFIXES)
    outputs = (output / path.relative_to(image) for path in images)
    return [Job(*paths) for paths in zip(images, depths, cameras, outputs, strict=True)]


def run_jobs(jobs: Sequence[Job], options: dict[str, Any], seed: int, workers: int) -> Iterator[None]:
    """Yields once for each finished image. `options` are those of `add_fog`, and each image takes the next seed."""
    with ThreadPoolExecutor(workers) as pool:
        for batch_start in range(0, len(jobs), _BATCH_SIZE):
            yield from pool.map(
                partial(_add_fog_to_file, options),
                jobs[batch_start : batch_start + _BATCH_SIZE],
                count(seed + batch_start),
            )


def _add_fog_to_file(options: dict[str, Any], job: Job, seed: int) -> None:
    photo, depth = read_raster(job.image), read_depth(job.depth)
    image, values = photo.upright, depth.upright
    if values.shape[:2] != image.shape[:2] and values.shape[:2] == photo.stored.shape[:2]:
        # The depth matches only the stored orientation, so apply the image's EXIF orientation to it too.
        values = photo._replace(stored=values).upright
    calibration = read_calibration(job.camera) if job.camera else None
    try:
        foggy = add_fog(image, values, intrinsics=calibration, seed=seed, **options)
    except FogtownError as error:
        raise FogtownError(f"{job.image} with {job.depth}: {error}") from None
    write_atomically(job.output, encode_image(foggy, job.output.suffix))
