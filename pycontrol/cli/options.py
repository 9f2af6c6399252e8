"""Arguments and options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from dataset_spec.errors import FogtownError

MAX_WORKERS = 1024


class DeviceName(StrEnum):
    AUTO = "auto"
    CPU = "cpu"
    CUDA = "cuda"


class EngineName(StrEnum):
    BUILTIN = "builtin"
    UNITY = "unity"
    MLAGENTS = "mlagents"


RecipeArgument = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A YAML file, or a built-in name: demo, paper, train.")
]
DatasetArgument = Annotated[Path, typer.Argument(metavar="DIR", help="The dataset's directory.")]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a dotted key to a YAML value. May be repeated."),
]
Workers = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=MAX_WORKERS, help="Frames made at once. Default: what CPUs and memory allow."),
]
PlayerPath = Annotated[Path | None, typer.Option("--player", metavar="PATH", help="A Unity player to launch.")]
Connect = Annotated[
    str | None, typer.Option("--connect", metavar="ADDRESS", help="The address that a running player printed.")
]
OutputFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]
SequenceName = Annotated[str | None, typer.Option(metavar="NAME", help="Which sequence. Default: the first.")]


def require_writable(path: Path, force: bool, suffixes: tuple[str, ...] = ()) -> None:
    if suffixes and path.suffix.lower() not in suffixes:
        raise FogtownError(f"-o {path}: the name must end in {' or '.join(suffixes)}")
    if path.exists() and not path.is_file():
        raise FogtownError(f"-o {path}: that is not a regular file; name the file to write")
    if path.exists() and not force:
        raise FogtownError(f"{path} exists already; choose another name, or add --force to replace it")


def split_commas(text: str) -> tuple[str, ...]:
    return tuple(item for item in map(str.strip, text.split(",")) if item)
