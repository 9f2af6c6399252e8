"""Commands that write and check datasets."""

import re
import time
from pathlib import Path
from typing import Annotated

import typer

from dataset_spec.errors import FogtownError
from pycontrol.cli.options import (
    Connect,
    DatasetArgument,
    DeviceName,
    EngineName,
    Overrides,
    PlayerPath,
    RecipeArgument,
    Workers,
)


def generate_dataset(
    recipe: RecipeArgument,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The dataset's directory.")],
    overrides: Overrides = None,
    workers: Workers = None,
    engine: Annotated[EngineName, typer.Option(help="The renderer.")] = EngineName.BUILTIN,
    device: Annotated[
        DeviceName, typer.Option(help="Where the built-in engine runs. auto takes a usable GPU.")
    ] = DeviceName.CPU,
    player: PlayerPath = None,
    connect: Connect = None,
    shard: Annotated[str, typer.Option(metavar="I/N", help="Make part I of N, counting from 0 or from 1.")] = "1/1",
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Render on this Dask cluster, which must see the directory.")
    ] = None,
) -> None:
    """Make, resume or extend a dataset."""
    started = time.monotonic()
    from dataset_spec.loading import load_recipe

    shard_index, shard_count = _parse_shard(shard)
    loaded_recipe = load_recipe(recipe, overrides or ())
    from pycontrol.cli.reporting import open_progress_bar, print_summary
    from pycontrol.engines import create_engine_factory
    from pycontrol.pipeline import generate as pipeline
    from pycontrol.pipeline.plan import Shard

    with open_progress_bar() as bar:
        summary = pipeline.generate_dataset(
            loaded_recipe,
            output,
            workers=workers,
            engine_factory=create_engine_factory(engine.value, player, connect, device.value),
            shard=Shard(shard_index, shard_count),
            scheduler=scheduler,
            progress=bar,
        )
    print_summary(summary, output, started)


def update_weather(dataset: DatasetArgument, overrides: Overrides = None, workers: Workers = None) -> None:
    """Add or change conditions without rendering again.

    For example: --set weather.dense.visibility_m=50. Without --set it finishes an interrupted change.
    """
    started = time.monotonic()
    from pycontrol.cli.reporting import open_progress_bar, print_summary
    from pycontrol.pipeline.generate import change_weather

    with open_progress_bar() as bar:
        summary = change_weather(dataset, overrides or (), workers=workers, progress=bar)
    print_summary(summary, dataset, started)


def verify_directory(directory: Annotated[Path, typer.Argument(metavar="DIR", help="A dataset or a release.")]) -> None:
    """Check every file of a dataset or a release.

    Lists what is missing, altered, unfinished or extra, and exits with 0 only when nothing is.
    """
    from dataset_spec.frame_files import REGENERATE_HINT
    from dataset_spec.reader import open_dataset
    from pycontrol.cli.reporting import format_frame_count, open_progress_bar
    from pycontrol.pipeline.verify import verify_dataset
    from pycontrol.release import checksums

    with open_progress_bar() as bar:
        if checksums.is_release(directory):
            found_problems, summary = (
                checksums.verify_release(directory, bar),
                f"every file matches {checksums.CHECKSUMS_FILE}",
            )
            remedy = "Copy it again; or, if it is unfinished, run the same `fogtown release` command again"
        else:
            dataset = open_dataset(directory)
            found_problems, summary = verify_dataset(dataset, bar), format_frame_count(len(dataset))
            remedy = f"Delete what is altered, move away what is extra, and {REGENERATE_HINT}"
        is_intact = True
        for problem in found_problems:
            bar.print_line(problem)
            is_intact = False
    if not is_intact:
        print(f"{directory} failed verification. {remedy}.")
        raise typer.Exit(1)
    print(f"{directory} is intact: {summary}.")


def _parse_shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text)
    shard_index, shard_count = map(int, match.groups()) if match else (0, 0)
    if not shard_count or shard_index > shard_count:
        raise FogtownError(f"--shard {text}: write I/N with I at most N, as in --shard 2/8")
    return shard_index, shard_count
