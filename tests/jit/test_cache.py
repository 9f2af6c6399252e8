import importlib.util
import sys

import numpy as np
import pytest

from pycontrol.util.cache import hash_source_files

KERNEL = """
from pycontrol.jit import kernel

@kernel
def scaled(values):
    return ANSWER * values[0]
"""


@pytest.fixture
def run_kernel(tmp_path, monkeypatch):
    """Load a kernel as a new process would. Returns its result, and whether it was a cache hit."""
    (source := tmp_path / "source").mkdir()
    (source / "main.py").write_text(KERNEL)
    monkeypatch.setenv("FOGTOWN_CACHE", str(tmp_path / "cache"))

    def run_kernel(answer, dtype=np.int64):
        (source / "constants.py").write_text(f"ANSWER = {answer}")
        hash_source_files.cache_clear()
        spec = importlib.util.spec_from_file_location("main", source / "main.py")
        module = importlib.util.module_from_spec(spec)
        module.ANSWER = answer
        monkeypatch.setitem(sys.modules, "main", module)
        spec.loader.exec_module(module)
        return module.scaled(np.array([2], dtype)), bool(module.scaled.stats.cache_hits)

    return run_kernel


def test_kernel_is_cached_until_sibling_source_or_argument_type_changes(run_kernel):
    assert [run_kernel(1), run_kernel(1), run_kernel(22), run_kernel(22, np.float32), run_kernel(22)] == [
        (2, False),
        (2, True),
        (44, False),
        (44, False),
        (44, True),
    ]


def test_corrupt_cache_entry_is_recompiled_and_replaced(run_kernel, tmp_path):
    run_kernel(3)
    (path,) = (tmp_path / "cache").rglob("*.kernel")
    original = path.read_bytes()
    for corrupt in b"", original[:-1], original[:900] + bytes([original[900] ^ 1]) + original[901:]:
        path.write_bytes(corrupt)
        assert [run_kernel(3), run_kernel(3)] == [(6, False), (6, True)]


def test_unwritable_cache_falls_back_to_compilation(run_kernel, tmp_path):
    (tmp_path / "cache").write_text("in the way")
    assert [run_kernel(1), run_kernel(22)] == [(2, False), (44, False)]
    assert not list(tmp_path.rglob("*.nb?"))
