"""The command that adds weather to users' own images."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from dataset_spec.errors import FogtownError
from pycontrol.cli.options import Force, Workers, split_commas


class DepthFormat(StrEnum):
    KITTI = "kitti"
    CITYSCAPES = "cityscapes"
    VKITTI = "vkitti"
    CARLA = "carla"
    MM = "mm"
    METRES = "metres"


def fog_images(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="An image, or a directory of them.")],
    depth: Annotated[Path, typer.Argument(metavar="DEPTH", help="Its depth, or a directory with matching names.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The file or directory to write.")],
    visibility: Annotated[float | None, typer.Option(metavar="M", help="Metres at which 5% contrast is left.")] = None,
    depth_format: Annotated[
        DepthFormat | None, typer.Option(case_sensitive=False, help="Needed unless the depth is floats in metres.")
    ] = None,
    fov_deg: Annotated[float | None, typer.Option(metavar="D", help="The horizontal field of view.")] = None,
    camera: Annotated[Path | None, typer.Option(metavar="FILE", help="A calibration file, or a directory.")] = None,
    airlight: Annotated[
        str | None, typer.Option(metavar="A", help="Linear light in 0..1, grey or R,G,B. Default: estimated.")
    ] = None,
    overrides: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="Any key of a condition, such as preset=rain. Repeatable."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, max=2**31, help="Seeds fog banks, rain and snow.")] = 0,
    workers: Workers = None,
    force: Force = False,
) -> None:
    """Add fog, or other weather, to your own images from their depth."""
    from dataset_spec.conditions import WeatherSpec
    from dataset_spec.loading import validate_model
    from dataset_spec.overrides import apply_override

    settings: dict[str, Any] = {} if visibility is None else {"visibility_m": visibility}
    if airlight is not None:
        settings["airlight"] = split_commas(airlight.strip("[]")) if "," in airlight else airlight
    for override in overrides or ():
        settings = apply_override(settings, override)
    if visibility is None and not overrides:
        raise FogtownError("give a visibility, as in --visibility 150, or a preset, as in --set preset=smog")
    validate_model(WeatherSpec, settings, "")

    from tqdm import tqdm

    from pycontrol.augment.files import plan_jobs, run_jobs
    from pycontrol.util.parallel import count_usable_cpus

    jobs = plan_jobs(image, depth, camera, output, force)
    options = settings | {"depth_format": depth_format and depth_format.value, "fov_deg": fov_deg}
    for _ in tqdm(
        run_jobs(jobs, options, seed, workers or count_usable_cpus()),
        total=len(jobs),
        unit="image",
        delay=2,
        disable=None,
    ):
        pass
    print(f"Wrote {jobs[0].output}." if len(jobs) == 1 else f"Wrote {len(jobs):,} images to {output}.")
