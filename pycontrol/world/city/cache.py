"""The disk cache of cities. A missing, corrupt or unwritable cache causes a rebuild, never an error."""

import gc
import hashlib
from collections.abc import Callable, Hashable
from contextlib import ExitStack, suppress
from functools import cache, wraps
from pathlib import Path

from filelock import FileLock

from dataset_spec.errors import FogtownError
from pycontrol.util.cache import get_cache_directory
from pycontrol.util.files import get_temporary_path, open_atomically
from pycontrol.util.fingerprints import get_environment_identity, hash_code
from pycontrol.world.city.model import City
from pycontrol.world.city.store import read_city, save_city

MAX_CACHED_CITIES = 8  # each takes a few hundred megabytes
_LOCK_PREFIX_LENGTH = 2


def cache_latest_city(load: Callable[..., City]) -> Callable[..., City]:
    """Like `lru_cache(1)`, but releases the previous city before loading the next, which lowers peak memory."""
    latest: dict[tuple[Hashable, ...], City] = {}

    @wraps(load)
    def load_cached(*key: Hashable) -> City:
        if (city := latest.get(key)) is None:
            latest.clear()
            city = latest[key] = load(*key)
        return city

    return load_cached


def get_or_build_city(key: str, build: Callable[[], City]) -> City:
    """Load or build a city. `key` identifies its inputs other than the code. Concurrent callers build it once."""
    digest = hashlib.sha256(f"{key} {_compute_generator_fingerprint()}".encode()).hexdigest()[:24]
    path = get_cache_directory() / "cities" / f"{digest}.city"
    if city := _read_entry(path):
        return city
    # 256 lock files are shared by all cities, so that none has to be deleted.
    lock = FileLock(path.with_name(f"{digest[:_LOCK_PREFIX_LENGTH]}.lock"))
    with ExitStack() as exit_stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            exit_stack.enter_context(lock)
        if city := _read_entry(path):
            return city
        # A build allocates millions of small objects that live until it ends, so garbage collection is deferred.
        if gc.isenabled():
            gc.disable()
            exit_stack.callback(gc.collect)
            exit_stack.callback(gc.enable)
        city = build()
        if lock.is_locked:
            with suppress(OSError, FogtownError):
                _write_entry(city, path)
        return city


@cache
def _compute_generator_fingerprint() -> str:
    code_hash = hash_code("dataset_spec", "pycontrol/jit", "pycontrol/scene", "pycontrol/world")
    return f"{code_hash} {get_environment_identity()}"


def _read_entry(path: Path) -> City | None:
    try:
        city = read_city(path)
    except OSError, ValueError:
        return None
    with suppress(OSError):
        path.touch()
    return city


def _write_entry(city: City, path: Path) -> None:
    """Write `city` and evict the least recently used entries. The caller holds the lock for `path`."""
    # Temporary files under the same lock can only be left by killed processes.
    for orphan in path.parent.glob(get_temporary_path(path.with_name(f"{path.name[:_LOCK_PREFIX_LENGTH]}*.city")).name):
        orphan.unlink()
    with open_atomically(path) as file:
        save_city(city, file)
    for evicted_path in sorted(path.parent.glob("*.city"), key=lambda entry_path: -entry_path.stat().st_mtime_ns)[
        MAX_CACHED_CITIES:
    ]:
        evicted_path.unlink()
