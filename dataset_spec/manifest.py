"""`dataset.json` and the chunk records: a dataset's expected content, and the files written so far."""

import hashlib
import json
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict
from pydantic_core import from_json

from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.layout import IDENTITY, MANIFEST
from dataset_spec.loading import validate_model
from dataset_spec.medium import ViewContext
from dataset_spec.model import read_bytes_limited
from dataset_spec.recipe import Recipe, SequenceSpec

FORMAT_VERSION = 2
_READABLE_VERSIONS = (1, 2)
_MAX_JSON_BYTES = 64 * 2**20
_VIEW_CONTEXT_ARRAYS = (
    "world_from_camera",
    "airlight",
    "sun_direction",
    "sun_irradiance",
    "velocity",
    "angular_velocity",
)

_Vector3 = tuple[float, float, float]
_Vector4 = tuple[float, float, float, float]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Manifest(_Record):
    format_version: int = FORMAT_VERSION
    fogtown_version: str
    renderer: str = "builtin"
    recipe: Recipe

    def to_bytes(self) -> bytes:
        """The result has the current format, whichever one was read."""
        return _dump_with_checksum(self.model_dump(mode="json") | {"format_version": FORMAT_VERSION}, indent=2)


class IdentityRecord(_Record):
    """The software that rendered a sequence. Frames are added only under equal `components`."""

    fogtown_version: str
    components: dict[str, str]

    def to_bytes(self) -> bytes:
        return _dump_with_checksum(self.model_dump(mode="json"), indent=2)


class FileRecord(_Record):
    size: int
    sha256: str
    weather: WeatherSpec | None = None  # the settings that a weather image was made with

    @classmethod
    def from_content(cls, content: bytes, weather: WeatherSpec | None = None) -> Self:
        return cls(size=len(content), sha256=hashlib.sha256(content).hexdigest(), weather=weather)

    def read_verified(self, path: Path) -> bytes | None:
        """Return the file's content, or None if its size or checksum differs from this record."""
        with path.open("rb") as file:
            content = file.read(self.size + 1)
        return content if self == self.from_content(content, self.weather) else None


class FrameRecord(_Record):
    time_s: float
    seed: int | None = None  # of fog banks, particles, drawn visibility and sensor noise; absent in format 1
    intrinsics: tuple[_Vector3, _Vector3, _Vector3]
    world_from_camera: tuple[_Vector4, _Vector4, _Vector4, _Vector4]
    airlight: _Vector3  # the default, for conditions that set no airlight
    sun_direction: _Vector3
    sun_irradiance: _Vector3
    velocity: _Vector3  # of the camera, in the world's axes
    angular_velocity: _Vector3
    files: dict[str, FileRecord]  # by part

    @classmethod
    def from_view_context(cls, view_context: ViewContext, intrinsics: np.ndarray, files: dict[str, FileRecord]) -> Self:
        arrays = {name: getattr(view_context, name).tolist() for name in _VIEW_CONTEXT_ARRAYS}
        return cls(
            time_s=view_context.time_s, seed=view_context.seed, intrinsics=intrinsics.tolist(), files=files, **arrays
        )

    def get_seed(self, recipe: Recipe, sequence: SequenceSpec) -> int:
        """Format 1 records no seed, and used a sequence's own `seed` unchanged."""
        if self.seed is not None:
            return self.seed
        return recipe.get_traffic_seed(sequence) if sequence.seed is None else sequence.seed

    def to_view_context(self, seed: int, baseline_m: float = 0.0) -> ViewContext:
        """Return the context of the camera that is `baseline_m` to the right of the main one."""
        arrays: dict[str, Any] = {name: np.array(getattr(self, name)) for name in _VIEW_CONTEXT_ARRAYS}
        main_context = ViewContext(time_s=self.time_s, seed=seed, **arrays)
        return main_context.translate_right(baseline_m) if baseline_m else main_context

    def replace_files(self, files: dict[str, FileRecord]) -> Self:
        return self.model_copy(update={"files": dict(sorted(files.items()))})


class ChunkRecord(_Record):
    frames: dict[int, FrameRecord] = {}

    def to_bytes(self) -> bytes:
        sorted_record = ChunkRecord(frames=dict(sorted(self.frames.items())))
        return _dump_with_checksum(sorted_record.model_dump(mode="json", exclude_none=True))


def read_manifest(root: Path) -> Manifest:
    path = root / MANIFEST
    if not path.is_file():
        raise FogtownError(f"{root} is not a fogtown dataset: it has no {MANIFEST}")
    data = _parse_json(read_bytes_limited(path, _MAX_JSON_BYTES), path)
    if (version := data.get("format_version")) not in _READABLE_VERSIONS:
        raise FogtownError(
            f"{path}: format_version is {version}, but this fogtown reads 1 to {FORMAT_VERSION}; "
            "use the version that wrote it"
        )
    data = _verify_checksum(data, path)
    if version == 1:
        _set_format1_season(data)
    return validate_model(Manifest, data, str(path), directory=None)


def _set_format1_season(data: dict[str, Any]) -> None:
    """Format 1 has no `season`, and rendered summer on every surface. Validation reports malformed `data`."""
    match data:
        case {"recipe": {"sequences": list(entries)}}:
            for entry in entries:
                if isinstance(entry, dict):
                    entry.setdefault("season", "summer")


def read_identity(sequence_directory: Path) -> IdentityRecord | None:
    """Return None for a sequence of format 1, or one that has not been started."""
    if not (path := sequence_directory / IDENTITY).exists():
        return None
    data = _parse_json(read_bytes_limited(path, _MAX_JSON_BYTES), path)
    return validate_model(IdentityRecord, _verify_checksum(data, path), str(path))


def read_chunk(path: Path) -> ChunkRecord:
    """A chunk that has not been started has no file and no frames."""
    if not path.exists():
        return ChunkRecord()
    return _parse_chunk(read_bytes_limited(path, _MAX_JSON_BYTES), path)


def read_raw_chunk(path: Path) -> dict[str, Any]:
    """Read a record as unvalidated JSON, which is several times as fast. It must be byte for byte as written."""
    content = read_bytes_limited(path, _MAX_JSON_BYTES)
    body, _, checksum_suffix = content.rpartition(b', "sha256": "')
    if checksum_suffix != hashlib.sha256(body + b"}").hexdigest().encode() + b'"}\n':
        raise FogtownError(f"{path} does not match its checksum")
    return from_json(content, cache_strings="keys")


@lru_cache(maxsize=16)
def _parse_chunk(content: bytes, path: Path) -> ChunkRecord:
    """Neighbouring frames share a chunk. The cache key includes `content`, so an entry cannot be stale."""
    return validate_model(ChunkRecord, _verify_checksum(_parse_json(content, path), path), str(path))


def _parse_json(content: bytes, path: Path) -> dict[str, Any]:
    try:
        data = json.loads(content)
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise FogtownError(f"{path} is damaged, or fogtown did not write it")
    return data


def _dump_with_checksum(data: dict[str, Any], indent: int | None = None) -> bytes:
    """Serialize `data` with an embedded checksum, since no other file records one for it."""
    return json.dumps(data | {"sha256": _compute_checksum(data)}, indent=indent, ensure_ascii=False).encode() + b"\n"


def _verify_checksum(data: dict[str, Any], path: Path) -> dict[str, Any]:
    if data.pop("sha256", None) != _compute_checksum(data):
        raise FogtownError(f"{path} was altered after fogtown wrote it; undo the change")
    return data


def _compute_checksum(data: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(data, ensure_ascii=False).encode(errors="surrogatepass")).hexdigest()
