"""A cache of per-image scores in the output directory, from which an interrupted run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path

import dataset_spec
from dataset_spec.errors import FogtownError
from pycontrol.benchmark.tasks.task import ScoreRecord
from pycontrol.dehaze import weights
from pycontrol.util.cache import hash_source_files

CACHE_FILE = "scores.sqlite"


class ScoreCache:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        # A power failure may lose the latest scores, which costs less than an fsync per image.
        database.execute("PRAGMA synchronous = OFF")
        database.execute("CREATE TABLE IF NOT EXISTS records (key TEXT PRIMARY KEY, record TEXT)")

    def get_record(self, key: str) -> ScoreRecord | None:
        row = self._database.execute("SELECT record FROM records WHERE key = ?", (key,)).fetchone()
        return row and json.loads(row[0])

    def put_records(self, records: Mapping[str, ScoreRecord]) -> None:
        rows = [(key, json.dumps(record)) for key, record in records.items()]
        with self._database:
            self._database.executemany("REPLACE INTO records VALUES (?, ?)", rows)


def validate_output_directory(directory: Path) -> None:
    if directory.exists() and not directory.is_dir():
        raise FogtownError(f"{directory} is a file; choose a directory for the reports")
    existing_names = [path.name for path in directory.glob("[!.]*")]
    if existing_names and CACHE_FILE not in existing_names:
        raise FogtownError(
            f"{directory} holds other files, such as {min(existing_names)}; choose a new or an empty directory"
        )


@contextmanager
def open_score_cache(directory: Path) -> Iterator[ScoreCache]:
    directory.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(directory / CACHE_FILE, timeout=60)) as database:
            yield ScoreCache(database)
    except sqlite3.Error as error:
        raise FogtownError(f"cannot use {directory / CACHE_FILE}: {error}; fix the error, or change --output") from None


def compute_cache_key(*dependencies: object) -> str:
    """Hash `dependencies` together with the code and weights of the built-in methods and metrics."""
    return hashlib.sha256(repr((_compute_code_fingerprint(), dependencies)).encode()).hexdigest()


@cache
def _compute_code_fingerprint() -> str:
    package_directory, weight_bytes = (
        Path(__file__).parent,
        b"".join(map(Path.read_bytes, sorted(weights.WEIGHTS_DIRECTORY.glob("*.npz")))),
    )
    code = hash_source_files(package_directory, Path(dataset_spec.__file__).parent, weights.WEIGHTS_DIRECTORY.parent)
    return code + hashlib.sha256(weight_bytes).hexdigest()
