"""The on-disk kernel cache. A missing, corrupt or unwritable entry only causes recompilation.

Numba's own cache runs corrupt machine code, fails on a full disk, and falls back to the source directory when its own
is read-only. Here each compiled kernel is one file with a checksum, so there is no index for processes to race on.
"""

import hashlib
import pickle
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps

from dataset_spec.errors import FogtownError
from pycontrol.util.cache import get_cache_directory, hash_source_files
from pycontrol.util.files import write_atomically
from pycontrol.util.fingerprints import get_library_versions

_CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(NullCache):
    """The compiled forms of one kernel. A Numba dispatcher calls `load_overload` and `save_overload`."""

    def __init__(self, name: str, source_directories: Sequence[Path]) -> None:
        source_hash = hash_source_files(*source_directories, Path(__file__).parent)
        self._directory = get_cache_directory() / "kernels" / source_hash
        self._name = name

    def read_entry(self, key: str) -> bytes | None:
        try:
            content = self._get_path(key).read_bytes()
        except OSError:
            return None
        checksum, compiled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
        return compiled if checksum == hashlib.sha256(compiled).digest() else None

    def write_entry(self, key: str, compiled: bytes) -> None:
        # Concurrent writers of one kernel can corrupt its file; `read_entry` then rejects the checksum.
        with suppress(FogtownError):
            write_atomically(self._get_path(key), hashlib.sha256(compiled).digest() + compiled)

    def load_overload(self, sig: Any, target_context: Any) -> CompileResult | None:
        if (compiled := self.read_entry(_format_key(sig, target_context.codegen()))) is None:
            return None
        # Numba would refresh the whole context here, which imports half a second of what only compiling needs.
        rtsys.initialize(target_context)
        return CompileResult._rebuild(target_context, *pickle.loads(compiled))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:
            raise TypeError(f"{self._name} embeds a process-local address; pass its large arrays as arguments")
        self.write_entry(_format_key(sig, cres.codegen), dumps(cres._reduce()))

    def _get_path(self, key: str) -> Path:
        versions = get_library_versions(["embreex", "llvmlite", "numba", "numpy"])
        digest = hashlib.sha256(f"{key} {versions}".encode()).hexdigest()
        return self._directory / f"{self._name}-{digest[:24]}.kernel"


def _format_key(argument_types: Any, codegen: Any) -> str:
    """The machines of a cluster may share a cache, and differ in their CPU."""
    return f"{argument_types} {codegen.magic_tuple()} {sys.implementation.cache_tag}"
