"""The command as a process of its own: installed from a wheel, and stopped by signals."""

import os
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from filelock import FileLock

from dataset_spec.loading import BUILT_IN_RECIPES
from pycontrol.pipeline.generate import generate_dataset

PROJECT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def wheel_environment(tmp_path_factory):
    """Environment variables with no display, and with the extracted wheel on `PYTHONPATH`."""
    directory = tmp_path_factory.mktemp("wheel")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory], cwd=PROJECT, check=True
    )
    with zipfile.ZipFile(next(directory.glob("*.whl"))) as wheel:
        assert {f"dataset_spec/recipes/{name}.yaml" for name in BUILT_IN_RECIPES} <= set(wheel.namelist())
        wheel.extractall(directory)
    return {name: value for name, value in os.environ.items() if name != "DISPLAY"} | {"PYTHONPATH": str(directory)}


def test_help_imports_no_heavy_library(wheel_environment, tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "pycontrol", "--help"]
    result = subprocess.run(command, cwd=tmp_path, env=wheel_environment, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "generate" in result.stdout
    assert imported & {"typer", "numpy", "pydantic", "numba", "cv2", "rich"} == {"typer"}


def test_killed_and_interrupted_runs_resume_to_the_same_bytes(
    tiny_command, tiny_recipe, finished_dataset, directory_contents, tmp_path
):
    command = tiny_command(tmp_path)

    def signal_run(signal_number, trigger_file):
        with subprocess.Popen(command, cwd=PROJECT, stderr=subprocess.PIPE, text=True) as run:
            while not (tmp_path / trigger_file).exists():
                assert run.poll() is None, run.stderr.read()
                time.sleep(0.001)
            run.send_signal(signal_number)
            stderr = run.stderr.read()
        images = {
            name: content for name, content in directory_contents(tmp_path).items() if name.endswith((".png", ".tiff"))
        }
        assert images.items() < directory_contents(finished_dataset).items()
        return run.returncode, stderr

    generate_dataset(tiny_recipe("sequences.0.frames=1"), tmp_path)
    # While this lock is held no run can finish, however late its signal comes.
    with FileLock(tmp_path / "morning/chunks/.000016.lock"):
        assert signal_run(signal.SIGKILL, "morning/depth/000002.tiff")[0] == -signal.SIGKILL
        (tmp_path / "morning/depth/000000.tiff").unlink()
        status, stderr = signal_run(signal.SIGINT, "morning/depth/000000.tiff")
    assert (status, "Run the same command again" in stderr, "Traceback" in stderr) == (130, True, False)
    generate_dataset(tiny_recipe(), tmp_path)
    assert directory_contents(tmp_path) == directory_contents(finished_dataset)
