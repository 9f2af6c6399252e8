import csv
import functools
import os
import tempfile

import pytest

from dataset_spec import open_dataset
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import Credits, ReleaseOptions

# The readers must neither contact a hub nor use cached files from an earlier run.
_CACHE = tempfile.TemporaryDirectory()
os.environ.update(CROISSANT_CACHE=_CACHE.name, HF_DATASETS_CACHE=_CACHE.name, HF_DATASETS_OFFLINE="1")


@pytest.fixture(scope="session")
def get_release(labelled_dataset, tmp_path_factory):
    """Returns the labelled dataset's release for a format and options. It is cached, so tests must not modify it."""
    credits = Credits("Test set", "CC-BY-4.0", "@misc{test}", "A laboratory", "https://example.org/test", "2026-01-31")

    @functools.cache
    def create_cached_release(format, **options):
        output = tmp_path_factory.mktemp(format)
        create_release(labelled_dataset, output, ReleaseOptions(format, **options), credits)
        return output

    return create_cached_release


@pytest.fixture(scope="session")
def frames(labelled_dataset):
    return {(frame.sequence, frame.index): frame for frame in open_dataset(labelled_dataset)}


@pytest.fixture(scope="session")
def iter_index_rows(frames):
    """Yields each row of a release's `frames.csv`, with its frame and its image from the dataset."""

    def iter_rows(root):
        with (root / "frames.csv").open(encoding="utf-8") as file:
            table = list(csv.DictReader(file))
        assert len(table) == 3 * len(frames)
        for row in table:
            frame = frames[row["sequence"], int(row["frame"])]
            yield row, frame, frame.rgb if row["condition"] == "clear" else frame.weather[row["condition"]].image

    return iter_rows
