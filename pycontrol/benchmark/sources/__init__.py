"""The kinds of dataset that can be scored."""

from collections.abc import Iterable
from pathlib import Path

from dataset_spec.errors import FogtownError
from dataset_spec.layout import MANIFEST
from pycontrol.benchmark.sources.cases import Source
from pycontrol.benchmark.sources.frida import open_frida_source
from pycontrol.benchmark.sources.generated import open_generated_source
from pycontrol.benchmark.sources.pairs import open_pairs_source


def open_source(directory: Path, label: str | None, sequences: Iterable[str] | None) -> Source:
    """`label` is the ground-truth output that the task requires of a fogtown dataset, or None."""
    if not directory.is_dir():
        raise FogtownError(f"{directory} is not a directory")
    if (directory / MANIFEST).is_file():
        return open_generated_source(directory, label, [sequences] if isinstance(sequences, str) else sequences)
    if label or sequences:
        raise FogtownError(f"{directory} has no {MANIFEST}, and only a fogtown dataset has {label or 'sequences'}")
    source = open_pairs_source(directory) or open_frida_source(directory)
    if source is None:
        raise FogtownError(
            f"{directory} has no {MANIFEST}, no directories named hazy and clear, and none of FRIDA's LIma-*.png; "
            "pass a directory with one of these layouts"
        )
    return source
