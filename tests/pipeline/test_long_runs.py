import gc
import os
import threading
import weakref
from pathlib import Path

import pytest

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import memory, session
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.util.progress import Progress
from tests.oracles.synthetic_scenes import build_street_world

STATM = Path("/proc/self/statm")


@pytest.mark.skipif(not STATM.exists(), reason="reads Linux's /proc/self/statm")
def test_memory_and_open_files_stay_constant_over_hundreds_of_scenes(tmp_path):
    resident_bytes, open_file_counts = [], []

    class ResourceMonitor(Progress):
        def add_completed(self, frames):
            if frames:
                resident_bytes.append(int(STATM.read_text().split()[1]) * os.sysconf("SC_PAGESIZE"))
                open_file_counts.append(len(list(Path("/proc/self/fd").iterdir())))

    camera = {"width": 96, "height": 64}
    recipe = Recipe(quality="draft", camera=camera, outputs=["flow"], sequences=[{"frames": 1}] * 200)
    generate_dataset(recipe, tmp_path, workers=2, progress=ResourceMonitor())
    # One frame's arrays, kept by mistake, would come to 50 MB over these scenes.
    assert resident_bytes[-1] - resident_bytes[50] < 15e6
    assert open_file_counts[-1] <= open_file_counts[50]


@pytest.mark.parametrize(("workers", "max_live_worlds"), [(2, 1), (3, 2)])
def test_a_world_is_freed_without_garbage_collection_and_only_the_next_is_prefetched(
    tmp_path, monkeypatch, request, workers, max_live_worlds
):
    live_worlds, counts, threads = weakref.WeakSet(), [], set()

    def build_test_world(recipe, sequence):
        live_worlds.add(world := build_street_world(recipe, sequence))
        counts.append(len(live_worlds))
        threads.add(threading.current_thread())
        return world

    monkeypatch.setattr(session, "build_world", build_test_world)
    monkeypatch.setattr(memory, "get_usable_memory", lambda _: 10**10)
    request.addfinalizer(gc.enable)
    gc.disable()
    recipe = Recipe(
        quality="draft", camera={"width": 32, "height": 16}, outputs=["flow"], sequences=[{"frames": 3}] * 5
    )
    generate_dataset(recipe, tmp_path, workers=workers)
    assert (len(counts), max(counts), len(threads), len(live_worlds)) == (5, max_live_worlds, max_live_worlds, 0)


def test_an_error_in_the_next_sequence_waits_until_this_one_is_written(tiny_recipe, tmp_path, monkeypatch):
    def build_test_world(recipe, sequence):
        if sequence.name == "later":
            raise FogtownError("no circuit")
        return build_street_world(recipe, sequence)

    monkeypatch.setattr(session, "build_world", build_test_world)
    with pytest.raises(FogtownError, match="no circuit"):
        generate_dataset(tiny_recipe("sequences.1={name: later}"), tmp_path, workers=3)
    assert len(list(tmp_path.glob("morning/rgb/*.png"))) == 20
