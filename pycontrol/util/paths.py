"""Directory listing, and the protection of input files."""

from collections.abc import Collection, Iterable
from pathlib import Path

from dataset_spec.errors import FogtownError


def require_not_input(output: Path, input_paths: Iterable[Path]) -> None:
    """Reject an `output` that is one of `input_paths` under any name. No option overrides this."""
    if output.exists() and any(path.exists() and output.samefile(path) for path in input_paths):
        raise FogtownError(f"{output} is an input of this command, and would be overwritten; choose another output")


def list_files(directory: Path, suffixes: Collection[str]) -> list[Path]:
    """Sorted files below `directory` whose lower-case suffix is in `suffixes`, excluding hidden paths."""
    paths = (path for path in directory.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    return sorted(path for path in paths if not any(part.startswith(".") for part in path.relative_to(directory).parts))
