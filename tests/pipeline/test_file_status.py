import pytest

from dataset_spec.conditions import WeatherSpec
from dataset_spec.manifest import FileRecord
from pycontrol.pipeline.file_status import find_file_fault

WEATHER = WeatherSpec(visibility_m=50)
RECORD = FileRecord.from_content(b"abc", WEATHER)


@pytest.mark.parametrize(
    ("content", "record", "weather", "expected"),
    [
        (b"abc", RECORD, WEATHER, None),
        (None, RECORD, WEATHER, "missing"),
        (b"abc", None, WEATHER, "unfinished"),
        (b"abc", RECORD, WeatherSpec(visibility_m=60), "unfinished"),
        (b"ab", RECORD, WEATHER, "altered"),
        (b"abd", RECORD, WEATHER, "altered"),
    ],
)
def test_each_fault_is_identified(tmp_path, content, record, weather, expected):
    if content:
        (tmp_path / "file").write_bytes(content)
    assert find_file_fault(tmp_path / "file", record, weather) == expected


def test_only_a_file_newer_than_its_record_is_hashed(tmp_path):
    (path := tmp_path / "file").write_bytes(b"abd")
    mtime_ns = path.stat().st_mtime_ns
    assert find_file_fault(path, RECORD, WEATHER, mtime_ns) is None
    assert find_file_fault(path, RECORD, WEATHER, mtime_ns - 1) == "altered"
