import dataclasses
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import shapely

from pycontrol.scene.model import Instance, Lamp, Light, Material
from pycontrol.util.files import get_temporary_path
from pycontrol.world.city import City, Signal
from pycontrol.world.city.cache import MAX_CACHED_CITIES, get_or_build_city
from pycontrol.world.modelling.builder import MeshBuilder, Paint
from pycontrol.world.network.model import StreetNetwork


class CountingCityBuilder:
    """Builds a minimal city and counts its calls."""

    build_count = 0

    def __call__(self):
        self.build_count += 1
        time.sleep(0.01)
        builder, texture = MeshBuilder(), np.arange(48, dtype=np.uint8).reshape(4, 4, 3)[::-1]
        builder.add_box((0, 1), (0, 2), (0, 3), Paint(Material("止まれ", lamp=Lamp.DARK, color_map=texture)))
        builder.add_light(Light((0, 0, 4), (0, 0, -1), (9, 8, 7), 0.2, 1.0, Lamp.RED))
        mesh, square = builder.build(), shapely.box(0, 0, 1, 2)
        instances = Instance(mesh), Instance(mesh, np.diag([2.0, 2, 2, 1]), (0.1, 0.2, 0.3), 1)
        return City(StreetNetwork((), (), "<net/>"), instances, 1, (Signal(0, "j", 2),), (square,), (3.0,), square)


def to_comparable(value):
    if dataclasses.is_dataclass(value):
        return [type(value), *(to_comparable(getattr(value, field.name)) for field in dataclasses.fields(value))]
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    return tuple(map(to_comparable, value)) if isinstance(value, tuple) else value


@pytest.fixture
def cache_directory(tmp_path, monkeypatch):
    monkeypatch.setenv("FOGTOWN_CACHE", str(tmp_path))
    return tmp_path / "cities"


def test_cached_city_round_trips_and_preserves_mesh_sharing(cache_directory):
    build_city = CountingCityBuilder()
    built_city, loaded_city = get_or_build_city("a", build_city), get_or_build_city("a", build_city)
    assert build_city.build_count == 1
    assert to_comparable(loaded_city) == to_comparable(built_city)
    assert loaded_city.instances[0].mesh is loaded_city.instances[1].mesh


def test_corrupt_file_is_rebuilt_and_replaced(cache_directory):
    build_city = CountingCityBuilder()
    expected = to_comparable(get_or_build_city("a", build_city))
    (path,) = cache_directory.glob("*.city")
    valid_content = path.read_bytes()
    bit_flipped_contents = [
        valid_content[:offset] + bytes([valid_content[offset] ^ 1]) + valid_content[offset + 1 :]
        for offset in range(len(valid_content) - 1, 0, -199)
    ]
    corrupt_contents = [
        b"",
        bytes(4),
        valid_content[:-1],
        valid_content[: len(valid_content) // 2],
        valid_content + b"\0",
        *bit_flipped_contents,
    ]
    for content in corrupt_contents:
        path.write_bytes(content)
        assert to_comparable(get_or_build_city("a", build_city)) == expected
        assert path.read_bytes() == valid_content
    assert build_city.build_count == 1 + len(corrupt_contents)


def test_concurrent_callers_build_once(cache_directory):
    build_city = CountingCityBuilder()
    with ThreadPoolExecutor(4) as pool:
        cities = list(pool.map(get_or_build_city, "aaaa", [build_city] * 4))
    assert build_city.build_count == 1
    assert all(to_comparable(city) == to_comparable(cities[0]) for city in cities)


def test_unwritable_cache_still_returns_the_city(cache_directory):
    cache_directory.write_text("in the way")
    assert get_or_build_city("a", CountingCityBuilder()).object_count == 1
    assert cache_directory.read_text() == "in the way"


def test_least_recently_used_city_is_evicted_and_unrelated_files_are_kept(cache_directory):
    build_city = CountingCityBuilder()
    for key in range(MAX_CACHED_CITIES):
        get_or_build_city(str(key), build_city)
    for path in cache_directory.glob("*.city"):
        os.utime(path, (1, 1))
    (cache_directory / "notes.txt").write_text("mine")
    for key in "0", "new", "0":
        get_or_build_city(key, build_city)
    assert build_city.build_count == MAX_CACHED_CITIES + 1
    assert len(list(cache_directory.glob("*.city"))) == MAX_CACHED_CITIES
    assert (cache_directory / "notes.txt").exists()


def test_temporary_file_of_a_killed_process_is_deleted_by_the_next_write(cache_directory):
    get_or_build_city("a", CountingCityBuilder())
    (path,) = cache_directory.glob("*.city")
    path.unlink()
    orphan = get_temporary_path(path.with_name(f"{path.name[:2]}-other.city"))
    orphan.touch()
    get_or_build_city("a", CountingCityBuilder())
    assert not orphan.exists()
