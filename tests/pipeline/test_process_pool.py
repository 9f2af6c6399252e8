import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import generate, process_pool
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.util.progress import Progress

WORKER_COMMAND = (sys.executable, "-m", "tests.pipeline.street_process")
PARENT_PROGRAM = f"""
import sys
from pathlib import Path
from dataset_spec.recipe import Recipe
from pycontrol.pipeline import generate, process_pool
process_pool.WORKER_COMMAND, generate.choose_process_count = {WORKER_COMMAND!r}, lambda *_: 2
generate.generate_dataset(Recipe(sequences=[dict(name="hangs", frames=1)]), Path(sys.argv[1]), workers=2)
"""


@pytest.fixture(autouse=True)
def _two_processes(_synthetic_street, monkeypatch):
    monkeypatch.setattr(process_pool, "WORKER_COMMAND", WORKER_COMMAND)
    monkeypatch.setattr(generate, "choose_process_count", lambda _, workers, __: min(workers, 2))


def make_recipe(*names):
    sequences = [{"name": name, "frames": 17 if name == "long" else 1} for name in names]
    return Recipe(quality="draft", camera={"width": 32, "height": 16}, sequences=sequences)


def test_processes_write_the_same_bytes_and_forward_progress_and_warnings(directory_contents, tmp_path, caplog):
    class CountingProgress(Progress):
        frame_count = 0

        def add_completed(self, frames):
            self.frame_count += frames

    recipe, progress = make_recipe("long", "b", "c", "d"), CountingProgress()
    generate_dataset(recipe, tmp_path / "threads", workers=1)
    assert generate_dataset(recipe, tmp_path / "processes", workers=3, progress=progress).rendered == 20
    assert directory_contents(tmp_path / "processes") == directory_contents(tmp_path / "threads")
    names, process_ids = zip(*(message.split() for message in caplog.messages), strict=True)
    assert (progress.frame_count, sorted(names), len(set(process_ids))) == (20, ["b", "c", "d", "long"], 2)


@pytest.mark.parametrize(("name", "message"), [("fails", "no circuit"), ("dies", "a worker process died")])
def test_a_failure_in_one_process_is_raised_after_the_other_finishes(tmp_path, name, message):
    with pytest.raises(FogtownError, match=message):
        generate_dataset(make_recipe(name, "b"), tmp_path, workers=2)
    assert (tmp_path / "b/chunks/000000.json").exists()


def test_a_busy_process_does_not_outlive_a_killed_run(tmp_path):
    command = [sys.executable, "-c", PARENT_PROGRAM, tmp_path]
    with subprocess.Popen(command, cwd=Path(__file__).parents[2], stderr=subprocess.PIPE, text=True) as parent:
        assert parent.stderr.readline().startswith("hangs ")
        parent.kill()
        # The children share this pipe, so it ends only when all of them have exited.
        assert parent.communicate(timeout=120)[1] == ""
    with FileLock(tmp_path / "hangs/chunks/.000000.lock", timeout=60):
        assert not (tmp_path / "hangs/rgb").exists()
