"""Settings and fixtures for the whole suite."""

import os
import shutil
import sys

import pytest
from hypothesis import HealthCheck, settings

from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe
from dataset_spec.recipe import Recipe

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        from pycontrol.jit.cuda import list_gpus

        try:
            list_gpus()
        except FogtownError as error:
            pytest.skip(str(error))


@pytest.fixture(scope="session")
def tiny_overrides():
    """Overrides that make `demo` quick. Its 20 frames fill one chunk and start another."""
    sequence = {"frames": 20, "fps": 10, "traffic": "{vehicles: 0.2, pedestrians: 0.05}"}
    return ["quality=draft", "camera={width: 67, height: 37}", *(f"sequences.0.{k}={v}" for k, v in sequence.items())]


@pytest.fixture(scope="session")
def tiny_recipe(tiny_overrides):
    return lambda *overrides: load_recipe("demo", [*tiny_overrides, *overrides])


@pytest.fixture(scope="session")
def tiny_command(tiny_overrides):
    """The command line that makes the tiny dataset in a process of its own."""
    program, settings = [sys.executable, "-m", "pycontrol"], [f"--set={override}" for override in tiny_overrides]
    return lambda root, *options: [*program, "generate", "demo", "-o", root, *settings, *options]


@pytest.fixture(scope="session")
def finished_dataset(tiny_recipe, tmp_path_factory):
    """The tiny dataset, from one uninterrupted run of one worker. Tests only read it."""
    from pycontrol.pipeline.generate import generate_dataset

    root = tmp_path_factory.mktemp("finished")
    generate_dataset(tiny_recipe(), root, workers=1)
    return root


@pytest.fixture
def dataset(finished_dataset, tmp_path):
    """A copy of the tiny dataset that a test may change."""
    return shutil.copytree(finished_dataset, tmp_path / "dataset")


@pytest.fixture(scope="session")
def generate_streets():
    """Makes a dataset of the hand-made street, whatever cities its recipe names."""
    from pycontrol.pipeline import session
    from pycontrol.pipeline.generate import generate_dataset
    from tests.oracles.synthetic_scenes import build_street_world

    def generate_street_dataset(root, **settings):
        recipe = Recipe(**{"quality": "draft", "camera": {"width": 161, "height": 91, "cx": 75.5}} | settings)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(session, "build_world", build_street_world)
            generate_dataset(recipe, root, workers=1)
        return root

    return generate_street_dataset


@pytest.fixture(scope="session")
def labelled_dataset(generate_streets, tmp_path_factory):
    """22 small frames with every output, a sequence for each split, and unusual names. Tests only read it."""
    sequence_weather = {"high": {"visibility_m": 150}, "Wall": {"visibility_m": 8, "airlight": [0.6, 0.5, 0.4]}}
    return generate_streets(
        tmp_path_factory.mktemp("labelled"),
        outputs=["semantic", "instance", "objects", "flow", "drivable", "normals", "stereo"],
        weather={"low": {"visibility_m": 600}, "high": {"visibility_m": 150}},
        sequences=[
            {"name": "side_street", "seed": 2, "frames": 2, "city": "residential", "hour": 18.5, "sky": "cloudy"},
            {"name": "main", "seed": 1, "frames": 18, "fps": 50},
            {"name": "港", "seed": 3, "frames": 2, "city": "waterfront", "weather": sequence_weather},
        ],
    )


@pytest.fixture(scope="session")
def require_dependency():
    """Skip a test if a large dependency is missing. In CI, which installs them all, fail instead."""

    def check_installed(is_installed, name):
        if not is_installed:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
        return is_installed

    return check_installed


@pytest.fixture(scope="session")
def directory_contents():
    """Every file under a directory, hidden ones included, as bytes by relative path."""
    return lambda root: {
        path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()
    }


@pytest.fixture
def fogtown(monkeypatch, capsys):
    """Run the command in this process. Gives its exit status and everything that it printed."""
    from pycontrol.cli import main

    def run_command(*arguments):
        monkeypatch.setattr(sys, "argv", ["fogtown", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            main()
        return exit_info.value.code or 0, "".join(capsys.readouterr())

    return run_command
