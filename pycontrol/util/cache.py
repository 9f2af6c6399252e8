"""The directory and the keys of the cache of compiled kernels and built cities."""

import hashlib
import os
from functools import cache
from pathlib import Path

import platformdirs


def get_cache_directory() -> Path:
    return Path(os.environ.get("FOGTOWN_CACHE") or platformdirs.user_cache_dir("fogtown"))


@cache
def hash_source_files(*directories: Path) -> str:
    """Hash all Python source under `directories`, so that an edit or an upgrade invalidates cache entries."""
    digest = hashlib.sha256()
    for directory in directories:
        for path in sorted(directory.rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
