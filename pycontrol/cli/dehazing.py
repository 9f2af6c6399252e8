"""Commands that dehaze images and benchmark methods."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dataset_spec.errors import FogtownError
from pycontrol.cli.options import Force, Workers, split_commas


def _list_methods(requested: bool) -> None:
    if requested:
        from pycontrol.dehaze import METHODS

        for name, method in METHODS.items():
            print(f"{name:18}{method.summary}")
        raise typer.Exit


def dehaze_images(
    image: Annotated[Path, typer.Argument(metavar="IMAGE", help="An image, a directory of images, or a dataset.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The image or directory to write.")],
    method: Annotated[str, typer.Option(metavar="NAME", help="One of those that --list shows.")] = "adaptive",
    airlight: Annotated[
        str | None, typer.Option(metavar="R,G,B", help="The haze's colour or grey level, 0 to 1. Default: estimated.")
    ] = None,
    transmission: Annotated[
        bool, typer.Option("--transmission", help="Also write NAME.transmission.png, in 16 bits.")
    ] = False,
    workers: Workers = None,
    force: Force = False,
    _list: Annotated[
        bool, typer.Option("--list", callback=_list_methods, is_eager=True, help="List the methods.")
    ] = False,
) -> None:
    """Remove the haze from an image or a directory of images."""
    from pycontrol.dehaze.api import validate_airlight
    from pycontrol.dehaze.files import FileDehazer
    from pycontrol.dehaze.registry import parse_method_name

    dehazer = FileDehazer(parse_method_name(method), validate_airlight(_parse_airlight(airlight)), transmission, force)
    if not image.is_dir():
        target = output / f"{image.stem}.png" if output.is_dir() else output
        used_airlight = dehazer.dehaze_file(image, target)
        print(
            f"Wrote {target}."
            + ("" if used_airlight is None else f" Airlight: {','.join(f'{c:.3f}' for c in used_airlight)}")
        )
        return
    from pycontrol.cli.reporting import open_progress_bar

    with open_progress_bar() as bar:
        written_count, problems = dehazer.dehaze_directory(image, output, workers, bar)
    print(f"Wrote {written_count:,} of {written_count + len(problems):,} images to {output}.")
    if problems:
        raise FogtownError("\n".join(["these images were skipped:", *problems]))


def benchmark_methods(
    dataset: Annotated[
        Path, typer.Argument(metavar="DIR", help="A fogtown dataset, FRIDA, or a directory with hazy/ and clear/.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="OUT", help="The directory for the reports.")],
    methods: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...",
            help="Built-in names, and your own as [NAME=]FILE.py:FUNCTION, [NAME=]MODULE:FUNCTION or [NAME=]DIR. "
            "Default: the task's built-in methods.",
        ),
    ] = None,
    task: Annotated[
        str, typer.Option(metavar="NAME", help="dehazing, flow, drivable, semantic or detection.")
    ] = "dehazing",
    frames: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Score N evenly spaced frames. Default: all.")
    ] = None,
    sequences: Annotated[list[str] | None, typer.Option(metavar="A,B,...", help="Score only these sequences.")] = None,
    conditions: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Score only these conditions.")
    ] = None,
    airlight: Annotated[
        str | None,
        typer.Option(metavar="true|R,G,B", help="Give built-in dehazing methods the true airlight, or this one."),
    ] = None,
    with_sky: Annotated[
        bool, typer.Option("--with-sky", help="Dehazing: ignore masks, and score every pixel.")
    ] = False,
    train_ids: Annotated[
        bool, typer.Option("--train-ids", help="Semantic: predictions hold Cityscapes' train ids.")
    ] = False,
    workers: Workers = None,
) -> None:
    """Score dehazing methods, or predictions for other tasks, in each weather."""
    from pycontrol.benchmark import benchmark as run_benchmark
    from pycontrol.benchmark.reports import REPORT_FILE, format_terminal_table
    from pycontrol.cli.reporting import open_progress_bar

    # As with `python -m`, a module in the working directory can be named.
    sys.path.append(str(Path.cwd()))
    with open_progress_bar() as bar:
        results = run_benchmark(
            dataset,
            output,
            _split_items(methods),
            task=task,
            frames=frames,
            sequences=_split_items(sequences),
            conditions=_split_items(conditions),
            airlight=True if airlight and airlight.lower() == "true" else _parse_airlight(airlight),
            with_sky=with_sky,
            train_ids=train_ids,
            workers=workers,
            progress=bar,
        )
    print(f"{format_terminal_table(results)}\nReport: {output / REPORT_FILE}")


def _split_items(options: list[str] | None) -> list[str] | None:
    return list(split_commas(",".join(options))) if options else None


def _parse_airlight(airlight: str | None) -> list[float] | None:
    try:
        return None if airlight is None else [float(number) for number in airlight.split(",")]
    except ValueError:
        raise FogtownError(
            f"--airlight {airlight}: give a grey level or R,G,B from 0 to 1, as in 0.8,0.8,0.85"
        ) from None
