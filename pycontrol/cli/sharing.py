"""Commands that show a dataset, and that package it for others."""

import logging
import time
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from dataset_spec.errors import FogtownError
from pycontrol.cli.options import DatasetArgument, Force, SequenceName, Workers, require_writable, split_commas
from pycontrol.release.formats import FORMATS

_DEFAULT_ARCHIVE = "2GB"


def _make_option(metavar: str, text: str, *names: str, **limits: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, **limits)


def release_dataset(
    dataset: DatasetArgument,
    output: Annotated[Path, _make_option("OUT", "The release's directory.", "--output", "-o")],
    format_name: Annotated[str, _make_option("NAME", f"One of: {', '.join(FORMATS)}.", "--format")] = "native",
    conditions: Annotated[str | None, _make_option("A,B", "The conditions to keep, or none. Default: all.")] = None,
    outputs: Annotated[
        str | None, _make_option("A,B", "The outputs to keep, with rgb, depth and sky. Default: all.")
    ] = None,
    split: Annotated[
        list[str] | None,
        _make_option("SEQUENCE=SPLIT", "Put a sequence's city in train, val or test. May be repeated."),
    ] = None,
    archive: Annotated[bool, typer.Option("--archive", help=f"Pack into tar files of {_DEFAULT_ARCHIVE}.")] = False,
    max_size: Annotated[
        str | None, _make_option("SIZE", "Pack into files of at most this size, such as 500MB.")
    ] = None,
    min_contrast: Annotated[
        float | None,
        _make_option("FRACTION", "Ignore what the weather leaves less contrast. Default: 0.05.", min=0, max=1),
    ] = None,
    min_pixels: Annotated[
        int | None,
        _make_option("N", "Ignore objects with fewer visible pixels. Default: 25, and boxes of 3x10 px.", min=0),
    ] = None,
    transmission: Annotated[
        bool, typer.Option("--transmission", help="webdataset, parquet: store it for uniform fog too.")
    ] = False,
    name: Annotated[str | None, _make_option("TEXT", "The dataset's title.", "--name")] = None,
    licence: Annotated[str | None, _make_option("ID|FILE", "Such as CC-BY-4.0.", "--license", "--licence")] = None,
    citation: Annotated[str | None, _make_option("TEXT|FILE", "How to cite it.")] = None,
    creator: Annotated[str | None, _make_option("TEXT", "Who made it.")] = None,
    url: Annotated[str | None, _make_option("URL", "Where it will be published.", "--url")] = None,
    date: Annotated[str | None, _make_option("YYYY-MM-DD", "When it will be published.")] = None,
    workers: Workers = None,
) -> None:
    """Package a dataset for publishing, with checksums and a card."""
    started = time.monotonic()
    from pycontrol.cli.reporting import format_frame_count, open_progress_bar
    from pycontrol.release import packaging
    from pycontrol.release.settings import Credits, ReleaseOptions, parse_size, read_text_argument
    from pycontrol.release.splits import SPLIT_RULE, SPLITS

    if min_contrast != min_contrast:
        raise FogtownError("--min-contrast: give a fraction from 0 to 1")
    contents = ReleaseOptions(
        format=format_name.lower(),
        conditions=None if conditions is None else () if conditions == "none" else split_commas(conditions),
        outputs=None if outputs is None else split_commas(outputs),
        splits=tuple(split or ()),
        archive_bytes=parse_size(max_size or _DEFAULT_ARCHIVE) if max_size or archive else None,
        min_contrast=min_contrast,
        min_pixels=min_pixels,
        transmission=transmission,
    )
    credits = Credits(
        name or Credits.name, read_text_argument(licence), read_text_argument(citation), creator, url, date
    )
    with open_progress_bar() as bar:
        if credits.license is None:
            logging.getLogger("fogtown").warning("no --license is set, and the card will say so")
        outcome = packaging.create_release(dataset, output, contents, credits, workers=workers, progress=bar)
    if outcome.packaged_count is None:
        print("Nothing was left to do.")
    else:
        print(f"Packaged {format_frame_count(outcome.packaged_count)} in {time.monotonic() - started:.1f} s.")
    print(
        f"{output} holds "
        f"{', '.join(f'{split}: {format_frame_count(n)}' for split, n in outcome.frames_by_split.items())}."
    )
    if absent := [split for split in SPLITS if split not in outcome.frames_by_split]:
        print(f"It has no {' or '.join(absent)} split: {SPLIT_RULE}. --split SEQUENCE=SPLIT moves a city.")
    for note in outcome.notes:
        print(note)
    print(f"Card: {output / 'README.md'}")


def view_dataset(
    dataset: DatasetArgument,
    port: Annotated[int, _make_option("N", "Default: any free port.", min=0, max=65535, show_default=False)] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
    output: Annotated[
        Path | None, _make_option("FILE", "Write an .mp4 or a .gif, and serve nothing.", "--output", "-o")
    ] = None,
    sequence: SequenceName = None,
    show: Annotated[
        str | None,
        _make_option("A,B", "The video's panels: rgb, conditions, depth, labels. Default: rgb, the last condition."),
    ] = None,
    frames: Annotated[str, _make_option("FIRST:END", "The video's frames. Default: all.", show_default=False)] = ":",
    width: Annotated[int | None, _make_option("PIXELS", "Of each panel of the video.", min=2, max=8192)] = None,
    force: Force = False,
) -> None:
    """Look through a dataset in a browser, or write a video of it."""
    from dataset_spec.reader import open_dataset

    opened_dataset = open_dataset(dataset)
    selected_sequence = opened_dataset.recipe.find_sequence(sequence, str(dataset))
    if output is not None:
        require_writable(output, force, (".mp4", ".gif"))
        from pycontrol.cli.reporting import open_progress_bar
        from pycontrol.viewer.video import write_video

        with open_progress_bar() as bar:
            write_video(opened_dataset, selected_sequence, output, split_commas(show or ""), frames, width, bar)
        print(f"Wrote {output}.")
        return
    if show or width or frames != ":":
        raise FogtownError("--show, --frames and --width describe a video; add -o FILE.mp4 or -o FILE.gif")
    from pycontrol.viewer.server import ViewerServer

    with ViewerServer(opened_dataset, port) as viewer, suppress(KeyboardInterrupt):
        address = viewer.get_url(selected_sequence.name)
        print(f"Showing {dataset} at {address}\nPress Ctrl-C to stop.", flush=True)
        if browser:
            viewer.open_in_browser(address)
        viewer.serve_forever()
