import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path


def test_the_example_feeds_every_frame_to_a_loader_with_workers(labelled_dataset, require_dependency):
    require_dependency(find_spec("torch"), "PyTorch")
    example = Path(__file__).parents[2] / "examples/pytorch_loader.py"
    lines = subprocess.check_output([sys.executable, example, labelled_dataset], text=True).splitlines()
    assert [line.partition(":")[0] for line in lines] == ["(8, 3, 91, 91)", "(8, 3, 91, 91)", "(6, 3, 91, 91)"]
    assert all(0 < float(line.split()[-1]) < 0.5 for line in lines)
