"""What semantic, instance, objects and flow add to a frame's time, through the whole pipeline, files written.

python benchmarks/labels.py [--frames 32] [--rounds 3] [--workers N] [--city downtown]
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from dataset_spec.recipe import Recipe
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.util.progress import Progress

LABELS = ("semantic", "instance", "objects", "flow")


class Stopwatch(Progress):
    """Runs from when the city and the engine are ready until the last frame is on disk."""

    def __init__(self) -> None:
        self.start_times: tuple[float, float] | None = None
        self.wall_s = self.cpu_s = 0.0

    def set_status(self, activity: str) -> None:
        if activity.endswith("rendering") and self.start_times is None:
            self.start_times = time.perf_counter(), time.process_time()

    def add_completed(self, frames: int) -> None:
        if self.start_times:
            self.wall_s, self.cpu_s = (
                time.perf_counter() - self.start_times[0],
                time.process_time() - self.start_times[1],
            )


def measure_frame_ms(outputs: tuple[str, ...], frames: int, city: str, workers: int | None) -> tuple[float, float]:
    """Wall and CPU time."""
    sequence = {"city": city, "frames": frames}
    recipe, stopwatch = Recipe.model_validate({"outputs": outputs, "sequences": [sequence]}), Stopwatch()
    with tempfile.TemporaryDirectory() as directory:
        generate_dataset(recipe, Path(directory), workers=workers, progress=stopwatch)
    return 1000 * stopwatch.wall_s / frames, 1000 * stopwatch.cpu_s / frames


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--frames", type=int, default=32)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--city", default="downtown")
    options = parser.parse_args()
    # This run compiles the kernels and builds the city.
    measure_frame_ms(LABELS, 1, options.city, options.workers)
    # The two jobs alternate, so that a change in the machine's load affects both.
    rounds = [
        [measure_frame_ms(outputs, options.frames, options.city, options.workers) for outputs in ((), LABELS)]
        for _ in range(options.rounds)
    ]
    print(f"1280x720, {options.city}, {options.frames} frames, median of {options.rounds} rounds")
    for clock, name in enumerate(("wall", "CPU")):
        plain, labelled = (statistics.median(round_times[job][clock] for round_times in rounds) for job in (0, 1))
        print(f"{name:>4}: {plain:.0f} ms a frame, {labelled:.0f} ms with labels: {labelled / plain - 1:+.0%}")


if __name__ == "__main__":
    main()
