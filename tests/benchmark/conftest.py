import numpy as np
import pytest
from PIL import Image


@pytest.fixture(scope="session")
def save_image():
    def write_image(path, pixels):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(np.asarray(pixels, np.uint8)).save(path)

    return write_image


@pytest.fixture
def pairs_directory(tmp_path, save_image):
    """Four scenes. In `thin` scene k is 10·(k + 1) codes too bright, and in `thick` twice that."""
    rng = np.random.default_rng(0)
    for scene in range(4):
        clear = rng.integers(0, 160, (20, 30, 3))
        save_image(tmp_path / f"pairs/clear/{scene}.png", clear)
        for level, condition in enumerate(("thin", "thick"), 1):
            save_image(tmp_path / f"pairs/hazy/{condition}/{scene}.png", clear + 10 * level * (scene + 1))
    return tmp_path / "pairs"


@pytest.fixture
def run_benchmark(tmp_path, monkeypatch):
    """The benchmark without its reports, whose plots take most of the time."""
    from pycontrol.benchmark import run

    monkeypatch.setattr(run, "write_reports", lambda results, directory: None)
    return lambda dataset, methods, **options: run.benchmark(dataset, tmp_path / "out", methods, **options)
