"""These tests generate many datasets, so they use the synthetic street. tests/cli stops and resumes a real city."""

import pytest

from pycontrol.pipeline import generate, session
from pycontrol.util.progress import Progress
from tests.oracles.synthetic_scenes import build_street_world


@pytest.fixture(autouse=True)
def _synthetic_street(monkeypatch):
    monkeypatch.setattr(session, "build_world", build_street_world)
    monkeypatch.setattr(generate, "choose_process_count", lambda *_: 1)


@pytest.fixture(scope="session")
def finished_dataset(tiny_recipe, generate_streets, tmp_path_factory):
    return generate_streets(tmp_path_factory.mktemp("finished"), **dict(tiny_recipe()))


@pytest.fixture
def no_rendering(monkeypatch):
    monkeypatch.setattr(session, "build_world", lambda *_: pytest.fail("a world was built"))


@pytest.fixture
def after_frames():
    """A `Progress` class that calls `action` once `frames` frames are on disk."""

    class CallbackProgress(Progress):
        def __init__(self, frames, action):
            self.remaining_frames, self.action = frames, action

        def add_completed(self, frames):
            self.remaining_frames -= frames
            if frames and not self.remaining_frames:
                self.action()

    return CallbackProgress
