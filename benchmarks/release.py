"""Time a native release against tar and sha256sum, and the reader against decoding the same files.

    python -m benchmarks.release DIR [--frames 30 500] [--rounds 3]

DIR is a finished dataset. Its first sequence is copied over and over to make one of each size, beside it. Those and
their releases are removed.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks.tiling import tile_dataset
from dataset_spec import open_dataset
from dataset_spec.layout import MANIFEST, format_weather_part
from dataset_spec.manifest import Manifest
from dataset_spec.recipe import Recipe

_OPEN = "import sys, dataset_spec; assert dataset_spec.open_dataset(sys.argv[1])[99_999].index == 99"


def read_clocks() -> np.ndarray:
    """Wall seconds, and the CPU seconds of this process and its children."""
    return np.array([time.perf_counter(), sum(os.times()[:4])])


def measure_medians(
    jobs: dict[str, Callable[[Path], object]], rounds: int, parent_directory: Path
) -> dict[str, np.ndarray]:
    """The jobs alternate, so that a change in the machine's load affects all of them."""
    times: dict[str, list[np.ndarray]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            with tempfile.TemporaryDirectory(dir=parent_directory) as scratch:
                started = read_clocks()
                job(Path(scratch))
                times[name].append(read_clocks() - started)
    return {name: np.median(samples, axis=0) for name, samples in times.items()}


def print_ratios(seconds: dict[str, np.ndarray]) -> None:
    peer_wall, peer_cpu = next(iter(seconds.values()))
    for name, (wall, cpu) in seconds.items():
        print(f"{name:>28}: wall {wall:5.2f} s, {wall / peer_wall:.2f}x; CPU {cpu:5.2f} s, {cpu / peer_cpu:.2f}x")


def run_command(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, capture_output=True)


def make_packaging_jobs(root: Path) -> dict[str, Callable[[Path], object]]:
    def run_peer(scratch: Path) -> None:
        run_command("tar", "-cf", scratch / "all.tar", "-C", root, ".")
        run_command("sha256sum", scratch / "all.tar")

    release = sys.executable, "-m", "pycontrol", "release", root, "-o"
    return {
        "tar, then sha256sum": run_peer,
        "fogtown release": lambda scratch: run_command(*release, scratch),
        "fogtown release --archive": lambda scratch: run_command(*release, scratch, "--archive"),
    }


def make_reading_jobs(root: Path, frames: int) -> dict[str, Callable[[Path], object]]:
    selected_frames = open_dataset(root)[:frames]
    parts = ("rgb", "depth", "sky")
    paths = [
        frame.files.get_path(part)
        for frame in selected_frames
        for part in (*parts, *map(format_weather_part, frame.weather))
    ]

    def run_peer(_: Path) -> None:
        for path in paths:
            cv2.imread(str(path), cv2.IMREAD_UNCHANGED)

    def run_reader(_: Path) -> None:
        dataset = open_dataset(root)
        for frame in map(dataset.__getitem__, range(len(selected_frames))):
            assert [frame.rgb, frame.depth, frame.sky, *(condition.image for condition in frame.weather.values())]

    return {"cv2.imread": run_peer, "open_dataset": run_reader}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--frames", type=int, nargs="+", default=[30, 500])
    options = parser.parse_args()
    root = options.dataset.resolve()
    for frames in options.frames:
        with tempfile.TemporaryDirectory(dir=root.parent) as directory:
            tile_dataset(root, Path(directory), 1, frames, shutil.copy)
            size = sum(path.stat().st_size for path in Path(directory).rglob("*") if path.is_file())
            print(f"{frames} frames, {size / 1e6:,.0f} MB, median of {options.rounds} rounds")
            print_ratios(measure_medians(make_packaging_jobs(Path(directory)), options.rounds, root.parent))
    print_ratios(measure_medians(make_reading_jobs(root, 32), options.rounds, root.parent))
    with tempfile.TemporaryDirectory() as large:
        # Opening reads nothing but the manifest.
        manifest = Manifest(fogtown_version="0", recipe=Recipe.model_validate({"sequences": [{"frames": 100}] * 1000}))
        Path(large, MANIFEST).write_bytes(manifest.to_bytes())
        wall, cpu = measure_medians(
            {"": lambda _: run_command(sys.executable, "-c", _OPEN, large)}, options.rounds, root.parent
        )[""]
    print(f"Starting Python and opening 100,000 frames in 1,000 sequences: wall {wall:.2f} s; CPU {cpu:.2f} s")


if __name__ == "__main__":
    main()
