"""Parquet, in the form that Hugging Face's `datasets` decodes."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dataset_spec.encodings import encode_npy
from dataset_spec.layout import get_part_encoding, get_part_kind
from pycontrol.release.formats.base import PackedSample, encode_json
from pycontrol.release.formats.rows import RowFormat, get_field_name
from pycontrol.release.selection import Sample
from pycontrol.release.sinks import ChecksumCallback, FileEntry, FileSink, HashingWriter, ShardSink
from pycontrol.release.workspace import Workspace

_IMAGE_TYPE = pa.struct([("bytes", pa.binary()), ("path", pa.string())])
_MATRIX_TYPE = pa.list_(pa.list_(pa.float64()))
_METADATA_COLUMNS = {
    "sequence": pa.string(),
    "frame": pa.int64(),
    "time_s": pa.float64(),
    "city": pa.string(),
    "seed": pa.int64(),
    "hour": pa.float64(),
    "surface": pa.string(),
    "region": pa.string(),
    "season": pa.string(),
    "fov_deg": pa.float64(),
    "effects": pa.string(),
    "intrinsics": _MATRIX_TYPE,
    "world_from_camera": _MATRIX_TYPE,
    "baseline_m": pa.float64(),
    "weather": pa.string(),
}
_METADATA_ENTRY = "json"
# An upper bound on a column's page headers and footer entry, per row.
_COLUMN_OVERHEAD_BYTES = 400
# The footer stays in memory until the file is closed, and grows with each row.
_MAX_ROWS_PER_FILE = 2000


class Parquet(RowFormat):
    """The files are Parquet, `data/<split>-000000.parquet` and up, with a row for each frame:
    `datasets.load_dataset(DIRECTORY)`.

    - `rgb` is the clear image, and `weather_<condition>` the same view in weather.
    - `depth` is a float32 image: metres along the optical axis, infinite on sky. Each label has a column of its name.
    - Flow, normals and transmission are `.npy` files, for `numpy.load(io.BytesIO(value))`. Where a condition has no
      column `transmission_<condition>`, its transmission is `0.05 ** (ray length / visibility_m)`.
    - `particles_<condition>` is the opacity of rain and snow.
    - `weather` is JSON with each condition's visibility and linear airlight. `objects` is JSON too.
      An object's `ignore` says, for the clear image and each condition, whether it is ignored there.
    """

    hub_pattern = "data/{split}-*.parquet"

    def create_sink(self, root: Path, workspace: Workspace) -> FileSink:
        # Sequences may differ in their conditions, but every file must have the same columns.
        columns = _METADATA_COLUMNS | ({"objects": pa.string()} if "objects" in self.recipe.outputs else {})
        for sequence in self.recipe.sequences:
            stored_columns = {
                part: _IMAGE_TYPE if _is_image(part) else pa.binary() for part in self.list_stored_parts(sequence)
            }
            parts = dict.fromkeys(self.list_transmission_parts(sequence), pa.binary()) | stored_columns
            columns |= {get_field_name(part): column_type for part, column_type in sorted(parts.items())}
        features = {name: {"_type": "Image"} for name, column_type in columns.items() if column_type == _IMAGE_TYPE}
        schema = pa.schema(columns, {"huggingface": json.dumps({"info": {"features": features}})})
        assert self.shard_bytes is not None
        return _ParquetShards(root, workspace.record_checksum, self.shard_bytes, workspace.shard_counts, schema)

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame = PackedSample(), sample.frame
        for part in self.list_stored_parts(sample.sequence):
            if _is_image(part):
                packed.copy_file(get_field_name(part), frame, part)
            else:
                packed.add_file(get_field_name(part), encode_npy(frame.files.load_part(part)))
        for part, transmission in self.iter_transmissions(sample):
            packed.add_file(get_field_name(part), encode_npy(transmission))
        packed.add_file(_METADATA_ENTRY, encode_json(self.build_metadata(sample)))
        packed.image_paths = {variant.name: get_field_name(variant.part) for variant in sample.variants}
        return packed


def _is_image(part: str) -> bool:
    """Whether Pillow decodes the file losslessly."""
    return get_part_encoding(part).suffix == ".png" or get_part_kind(part) == "depth"


class _ParquetShards(ShardSink):
    """Each frame is a row group, so that neither writer nor reader holds more than a frame."""

    pattern = "data/{group}-{number:06d}.parquet"

    def __init__(
        self, root: Path, record_checksum: ChecksumCallback, max_bytes: int, shard_counts: dict[str, int], schema: Any
    ) -> None:
        super().__init__(root, record_checksum, max_bytes, shard_counts)
        self._schema, self._row_count = schema, 0

    def needs_commit_before(self, entries: Sequence[FileEntry], group: str) -> bool:
        return self._row_count >= _MAX_ROWS_PER_FILE or super().needs_commit_before(entries, group)

    def _start_shard(self, file: HashingWriter) -> int:
        self._writer = pq.ParquetWriter(
            file, self._schema, compression="none", use_dictionary=False, write_statistics=["sequence", "frame"]
        )
        # An unclosed writer would write its footer on garbage collection, after the file is closed.
        self._stack.callback(self._writer.close)
        return 3 * self._schema.serialize().size

    def _estimate_bytes(self, entries: Sequence[FileEntry]) -> int:
        return sum(entry.size for entry in entries) + _COLUMN_OVERHEAD_BYTES * len(self._schema)

    def _write_entries(self, file: HashingWriter, entries: Sequence[FileEntry]) -> None:
        row: dict[str, Any] = {entry.path: entry.content for entry in entries}
        row |= json.loads(row.pop(_METADATA_ENTRY))
        row |= {name: json.dumps(row[name]) for name in ("weather", "objects") if name in row}
        row |= {name: {"bytes": row[name]} for name in row if self._schema.field(name).type == _IMAGE_TYPE}
        self._writer.write_table(pa.Table.from_pylist([row], self._schema))
        self._row_count += 1

    def _finish_shard(self, file: HashingWriter) -> None:
        self._writer.close()
        self._row_count = 0
