"""Where the time of a default frame goes: each pass on its device, and the work around them on the CPU.

python -m benchmarks.frame_time [--seed N] [--device cpu|cuda] [CITY...]
"""

import argparse
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

from dataset_spec.loading import load_recipe
from pycontrol.engines import BuiltinEngineFactory
from pycontrol.engines.builtin.engine import BuiltinEngine
from pycontrol.engines.builtin.render_context import RenderContext
from pycontrol.jit.cuda import CudaStream
from pycontrol.jit.devices import CpuDevice
from pycontrol.pipeline import chunk, frame_builder
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.world.world import World

FRAMES = 24
HOST_STEPS = {
    "actors' transforms and bones": (World, "get_state_at"),
    "scene update": (RenderContext, "update_geometry"),
    "whole capture": (BuiltinEngine, "capture_frame"),
    "three fogs": (frame_builder, "develop_weather_arrays"),
    "whole frame, encoded": (frame_builder.FrameBuilder, "render_frame"),
    "writing": (chunk.Chunk, "save_frame"),
}


def wrap_with_timer(function: Callable[..., Any], name: str, seconds: Counter[str]) -> Callable[..., Any]:
    def call(*arguments: Any, **keywords: Any) -> Any:
        start = time.thread_time()
        result = function(*arguments, **keywords)
        seconds[name] += time.thread_time() - start
        return result

    return call


def wrap_launch(stream_class: type, seconds: Counter[str]) -> Callable[..., None]:
    launch, clock = stream_class.launch, time.thread_time if stream_class is CpuDevice else time.perf_counter

    def launch_and_wait(stream: Any, kernel: Any, *arguments: Any) -> None:
        stream.synchronize()
        start = clock()
        launch(stream, kernel, *arguments)
        stream.synchronize()
        seconds[kernel.name] += clock() - start

    return launch_and_wait


def measure_city(city: str, seed: int, device: str) -> None:
    settings = [f"seed={seed}", f"sequences=[{{city: {city}, frames: {FRAMES}, fps: 1}}]"]
    host_seconds, kernel_seconds = Counter[str](), Counter[str]()
    with ExitStack() as stack, tempfile.TemporaryDirectory() as directory:

        def generate(name: str, *overrides: str) -> None:
            recipe, factory = load_recipe("demo", [*settings, *overrides]), BuiltinEngineFactory(device)
            generate_dataset(recipe, Path(directory) / name, workers=1, engine_factory=factory)

        generate("warm-up", "sequences.0.frames=1")
        for name, (owner, attribute) in HOST_STEPS.items():
            stack.enter_context(
                patch.object(owner, attribute, wrap_with_timer(getattr(owner, attribute), name, host_seconds))
            )
        for stream_class in CpuDevice, CudaStream:
            stack.enter_context(patch.object(stream_class, "launch", wrap_launch(stream_class, kernel_seconds)))
        generate("dataset")
    print(f"{city}, seed {seed}, milliseconds a frame")
    for title, seconds in (f"Kernels on {device}", kernel_seconds), ("CPU time, nested steps included", host_seconds):
        print(f"  {title}")
        for name, total in seconds.items():
            print(f"    {name:40}{1000 * total / FRAMES:8.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cities", nargs="*", default=["downtown", "residential", "waterfront"])
    parser.add_argument("--seed", type=int, default=4001)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    arguments = parser.parse_args()
    for city in arguments.cities:
        measure_city(city, arguments.seed, arguments.device)


if __name__ == "__main__":
    main()
