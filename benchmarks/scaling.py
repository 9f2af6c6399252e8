"""Time every command and public function on a small input and on a large one, and print Markdown tables.

    python benchmarks/scaling.py [start | pixels | frames | actors]...    (needs the dev extra)

Commands are timed whole, with Python's start. Kernels are compiled and the city is cached beforehand.
"""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dataset_spec import open_dataset
from dataset_spec.frame import Frame
from pycontrol import Simulation, add_fog, fill_depth
from pycontrol.benchmark import benchmark
from pycontrol.dehaze import METHODS, dehaze, dehaze_bands
from pycontrol.release.formats import FORMATS

FOGTOWN = sys.executable, "-m", "pycontrol"
LABELS = ["semantic", "instance", "objects", "flow", "drivable"]
SMALL_CAMERA = {"width": 320, "height": 240}
USUAL_ACTORS = 880
Jobs = Iterator[tuple[str, Callable[[], object]]]


def run_fogtown(line: str) -> None:
    completed = subprocess.run([*FOGTOWN, *shlex.split(line)], capture_output=True, text=True)
    if completed.returncode:
        sys.exit(f"fogtown {line}:\n{completed.stdout}{completed.stderr}")


def make_command_job(title: str, line: str) -> tuple[str, Callable[[], object]]:
    return f"`fogtown {title}`", partial(run_fogtown, line)


@contextmanager
def start_server(line: str) -> Iterator[str]:
    """The first line that it prints, which has its address."""
    with subprocess.Popen([*FOGTOWN, *shlex.split(line)], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.terminate()


def wait_until_listening(line: str) -> None:
    with start_server(line) as first_line:
        assert "127.0.0.1" in first_line


def write_recipe(frame_count: int, camera: dict[str, int] = SMALL_CAMERA, **sequence: Any) -> None:
    recipe = {"camera": camera, "outputs": LABELS, "sequences": [{"name": "s", "frames": frame_count, **sequence}]}
    Path("recipe.yaml").write_text(json.dumps(recipe | {"weather": {"high": {"visibility_m": 150}}}))


def read_all_outputs(frame: Frame) -> list[object]:
    fog = frame.weather["high"]
    return [frame.rgb, frame.depth, frame.sky, fog.image, fog.transmission, *(getattr(frame, name) for name in LABELS)]


def list_dataset_jobs() -> Jobs:
    yield make_command_job("generate", "generate recipe.yaml -o data")
    yield "`fogtown generate`, with nothing left to do", partial(run_fogtown, "generate recipe.yaml -o data")
    yield make_command_job("verify", "verify data")
    for name in FORMATS:
        yield make_command_job(f"release --format {name}", f"release data -o {name} --format {name}")
    yield "`fogtown view`, until it listens", partial(wait_until_listening, "view data --no-browser")
    yield make_command_job("view -o FILE.mp4", "view data -o video.mp4")
    yield make_command_job("view -o FILE.gif", "view data -o video.gif")
    yield make_command_job("fog", "fog data/s/rgb data/s/depth -o fogged --visibility 150")
    yield make_command_job("dehaze", "dehaze data/s/weather/high -o dehazed")
    yield make_command_job("benchmark --methods he09", "benchmark data -o scores --methods he09")
    yield make_command_job("benchmark --task flow", "benchmark data -o flow --task flow")
    yield (
        "`open_dataset`, and reading every output",
        lambda: [len(read_all_outputs(frame)) for frame in open_dataset("data")],
    )
    boxes = [{"label": "car", "box": [left, 100, left + 30, 140], "score": 0.5} for left in range(0, 200, 10)]
    predictors = {
        "dehazing": lambda image: image,
        "flow": lambda image, _: np.zeros((*image.shape[:2], 2), np.float32),
        "drivable": lambda image: image[..., 0],
        "semantic": lambda image: image[..., 0] // 8,
        "detection": lambda _: boxes,
    }
    for task, predictor in predictors.items():
        yield f'`benchmark(task="{task}")`', partial(benchmark, "data", f"own-{task}", {"own": predictor}, task=task)
    yield make_command_job("weather", "weather data --set weather.dense.visibility_m=50")


def list_startup_jobs() -> Jobs:
    for line in "--help", "init", "schema", "dehaze --list":
        yield make_command_job(line, line)
    for name in (
        "from dataset_spec import open_dataset",
        "from pycontrol import add_fog",
        "from pycontrol import Simulation",
    ):
        yield f"`{name}`", partial(subprocess.run, [sys.executable, "-c", name], check=True)
    yield "`fogtown serve`, until it listens", partial(wait_until_listening, "serve --port 0")
    with start_server("serve --port 0") as first_line:
        yield make_command_job("unity check", f"unity check --connect {first_line.split()[-1]}")


def list_resolution_jobs(size: tuple[int, int]) -> Jobs:
    camera = {"width": size[0], "height": size[1]}
    write_recipe(2, camera)
    yield from list_dataset_jobs()
    with Simulation(camera=camera, outputs=LABELS, weather={}) as simulation:
        simulation.capture()
        simulation.step()
        shots = []
        yield "`Simulation.capture`", lambda: shots.append(simulation.capture())
    shot = shots[0]
    for preset in "haze", "fog_banks", "rain", "snow":
        yield (
            f'`Shot.fog(preset="{preset}")`',
            partial(lambda kind: shot.fog(preset=kind, allow_dry=True).image, preset),
        )
    lidar = np.zeros_like(shot.depth)
    lidar[size[1] // 3 :: 4, ::3] = shot.depth[size[1] // 3 :: 4, ::3]
    yield "`add_fog`", partial(add_fog, shot.rgb, shot.depth, 150)
    yield "`fill_depth`", partial(fill_depth, shot.rgb, lidar)
    hazy = shot.fog(visibility_m=150).image
    for name in (name for name, method in METHODS.items() if not method.variant):
        yield f'`dehaze(image, "{name}")`', partial(dehaze, hazy, name)
    yield "`dehaze_bands`", partial(dehaze_bands, hazy, [610, 550, 465])


def list_frame_count_jobs(count: int) -> Jobs:
    write_recipe(count)
    yield from list_dataset_jobs()
    yield make_command_job("export-poses", "export-poses recipe.yaml -o poses.txt")
    yield make_command_job("map", "map recipe.yaml -o map.png")


def list_actor_count_jobs(count: int) -> Jobs:
    traffic = dict.fromkeys(("vehicles", "pedestrians"), count / USUAL_ACTORS)
    write_recipe(1, traffic=traffic)
    yield make_command_job("generate", "generate recipe.yaml -o data")
    yield make_command_job("export-scene", "export-scene recipe.yaml -o scene.glb")
    yield make_command_job("export-poses", "export-poses recipe.yaml -o poses.txt")
    yield make_command_job("map", "map recipe.yaml -o map.png")
    with Simulation.from_recipe("recipe.yaml") as simulation:
        yield "`Simulation.capture`, the first", simulation.capture
        yield "`Simulation.step` and `capture`", lambda: (simulation.step(), simulation.capture())
        eye = simulation.world_from_camera[:3, 3]
        positions = eye[:2] + np.random.default_rng(0).uniform(-40, 40, (count // 5, 2))
        yield (
            "`Simulation.place`, for a fifth as many",
            lambda: [simulation.place("pedestrian", position) for position in positions],
        )
        yield "`Simulation.set_camera`", partial(simulation.set_camera, eye, yaw_deg=0)
        yield "`Simulation.capture`, after those", simulation.capture


def warm_up() -> None:
    """Compile the kernels, cache the city, and have this process load what it will call."""
    time_jobs(
        job for job in list_resolution_jobs((160, 120)) if "fogtown" not in job[0] or job[0] == "`fogtown generate`"
    )


def time_jobs(jobs: Jobs) -> dict[str, float]:
    seconds = {}
    with tempfile.TemporaryDirectory() as directory, chdir(directory):
        for title, job in jobs:
            started = time.perf_counter()
            job()
            seconds[title] = time.perf_counter() - started
    return seconds


def print_table(columns: dict[str, Jobs]) -> None:
    rows = defaultdict(list)
    for jobs in columns.values():
        for title, seconds in time_jobs(jobs).items():
            rows[title].append(seconds)
    titles = [*(f"{name}, s" for name in columns), *["Ratio"] * (len(columns) - 1)]
    print(f"\n| | {' | '.join(titles)} |\n|---|{'---|' * len(titles)}")
    for title, times in rows.items():
        cells = [f"{duration_s:.2g}" if duration_s < 0.1 else f"{duration_s:.2f}" for duration_s in times]
        print(
            f"| {title} | {' | '.join(cells + [f'{duration_s / times[0]:.1f}' for duration_s in times[1:]])} |",
            flush=True,
        )


def main() -> None:
    tables = {
        "start": {"Time": list_startup_jobs()},
        "pixels": {"320x240": list_resolution_jobs((320, 240)), "3840x2160": list_resolution_jobs((3840, 2160))},
        "frames": {"10 frames": list_frame_count_jobs(10), "100 frames": list_frame_count_jobs(100)},
        "actors": {"10 actors": list_actor_count_jobs(10), "1,000 actors": list_actor_count_jobs(1000)},
    }
    warm_up()
    for name in sys.argv[1:] or tables:
        print_table(tables[name])


if __name__ == "__main__":
    main()
