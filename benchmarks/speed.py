"""The whole default job against Mitsuba and Open Image Denoise, with the quality and memory that go with it.

    python -m benchmarks.speed [CITY...] [--device cpu|cuda] [--frames N] [--fps N] [--parts PART...] [--blender PYTHON]

Mitsuba's LLVM variant needs LLVM 19 or newer; point DRJIT_LIBLLVM_PATH at it. `--blender` names a Python that has
`bpy`, and adds Cycles as a second peer.
"""

import argparse
import multiprocessing
import subprocess
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from benchmarks.peer_scene import flatten_scene, make_panorama
from dataset_spec.loading import load_recipe
from dataset_spec.recipe import Recipe
from dataset_spec.srgb import srgb_from_linear
from pycontrol.engines import BuiltinEngineFactory
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.scene.capture import Engine
from pycontrol.scene.model import Camera, FrameState, Scene
from pycontrol.util.parallel import count_usable_cpus
from pycontrol.util.progress import Progress
from pycontrol.world.world import build_world

PARTS = ("scaling", "mitsuba", "flicker", "psnr")
# The first seventh of the frames is not timed.
WARM_UP_DIVISOR, COMPARED_TIMES_S = 7, (8, 16, 24)
# `reference` takes minutes a frame, so it renders only every so many rows.
REFERENCE_ROW_STEP = 48
# The true image of a camera whose principal point moves by whole pixels only slides, so any other change is flicker.
SHIFT_PX, FLICKER_BLOCK = (11, 7), 8


class Job(NamedTuple):
    first_frame_s: float  # from the start of the process
    frame_s: float
    frame_mb: float
    peak_gb: float


class Stopwatch(Progress):
    def __init__(self) -> None:
        self.finish_times: list[float] = []

    def add_completed(self, frames: int) -> None:
        self.finish_times += [time.time()] * frames


def time_job(recipe: Recipe, workers: int, device: str, started: float) -> Job:
    stopwatch, factory, frame_count = Stopwatch(), BuiltinEngineFactory(device), recipe.total_frames
    with tempfile.TemporaryDirectory() as directory:
        root = Path(directory) / "dataset"
        summary = generate_dataset(recipe, root, workers=workers, engine_factory=factory, progress=stopwatch)
    times = stopwatch.finish_times[frame_count // WARM_UP_DIVISOR - 1 :]
    return Job(
        stopwatch.finish_times[0] - started,
        (times[-1] - times[0]) / (len(times) - 1),
        summary.written_bytes / frame_count / 1e6,
        get_peak_gigabytes(),
    )


def get_peak_gigabytes() -> float:
    """`getrusage` would count the parent's memory from before this program replaced it."""
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e9


def time_job_in_subprocess(recipe: Recipe, workers: int, device: str) -> Job:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(time_job, recipe, workers, device, time.time()).result()


def time_mitsuba(our_scene: Scene, states: list[FrameState], device: str) -> float:
    """Each camera's best of three, averaged."""
    # Imported here, so that the processes that time our job do not load it.
    from benchmarks import mitsuba_peer

    mitsuba_peer.mi.set_variant("cuda_ad_rgb" if device == "cuda" else "llvm_ad_rgb")
    scene = mitsuba_peer.load_fastest_scene(our_scene, states[1])
    renders = [partial(mitsuba_peer.render_denoised, scene, state.camera, seed) for seed, state in enumerate(states)]
    return float(np.mean([min(timeit.repeat(render, number=1, repeat=3)) for render in renders]))


def time_cycles(python: Path, scene: Scene, states: list[FrameState]) -> float:
    light, camera = scene.daylight, states[0].camera
    with tempfile.TemporaryDirectory() as directory:
        np.savez(
            path := Path(directory) / "scene.npz",
            **flatten_scene(scene, states[1])._asdict(),
            panorama=make_panorama(light),
            sun_direction=light.sun_direction,
            sun_irradiance=light.sun_irradiance,
            size=(camera.width, camera.height),
            intrinsics=camera.intrinsics,
            poses=[state.camera.world_from_camera for state in states],
        )
        stdout = subprocess.check_output([python, Path(__file__).with_name("cycles_peer.py"), path], text=True)
    return float(stdout.rpartition("seconds:")[2].split()[0])


def compute_squared_error(standard: Engine, reference: Engine, state: FrameState) -> float:
    def render_reference_row(row: int) -> np.ndarray:
        return reference.capture_frame(
            replace(state, camera=replace(shift_camera(state.camera, 0, row), height=1))
        ).radiance

    rows = range(REFERENCE_ROW_STEP // 2, state.camera.height, REFERENCE_ROW_STEP)
    with ThreadPoolExecutor(count_usable_cpus()) as pool:
        expected = srgb_from_linear(np.concatenate(list(pool.map(render_reference_row, rows))))
    return np.mean((srgb_from_linear(standard.capture_frame(state).radiance[rows]) - expected.astype(float)) ** 2)


def shift_camera(camera: Camera, right: int, down: int) -> Camera:
    return replace(camera, intrinsics=camera.intrinsics - np.array([[0, 0, right], [0, 0, down], [0, 0, 0]]))


def measure_flicker(engine: Engine, state: FrameState) -> tuple[float, float]:
    """How much the scene changes as it slides across the sampling patterns: RMS codes, of pixels and of blocks."""
    right, down = SHIFT_PX
    cameras = state.camera, shift_camera(state.camera, right, down)
    before, after = (
        srgb_from_linear(engine.capture_frame(replace(state, camera=camera)).radiance) for camera in cameras
    )
    change = before[down:, right:].astype(float) - after[:-down, :-right]
    return np.sqrt(np.mean(change**2)), np.sqrt(np.mean(cv2.blur(change, (FLICKER_BLOCK,) * 2) ** 2))


def report_speed(recipe: Recipe, options: argparse.Namespace) -> float:
    """Returns the seconds a frame."""
    worker_count = count_usable_cpus()
    single_worker = time_job_in_subprocess(recipe, 1, options.device) if "scaling" in options.parts else None
    job = time_job_in_subprocess(recipe, worker_count, options.device)
    print(f"  fogtown {job.frame_s:.4f} s a frame with {worker_count} workers; {job.frame_mb:.1f} MB a frame")
    print(f"  first frame after {job.first_frame_s:.1f} s; peak memory {job.peak_gb:.2f} GB", flush=True)
    if single_worker:
        print(f"  {single_worker.frame_s / job.frame_s:.2f}x one worker, whose peak is {single_worker.peak_gb:.2f} GB")
    return job.frame_s


def report_quality(scene: Scene, states: list[FrameState], options: argparse.Namespace) -> None:
    factory = BuiltinEngineFactory(options.device)
    standard = factory.open_engine(scene, "standard", count_usable_cpus())
    if "flicker" in options.parts:
        pixels, blocks = measure_flicker(standard, states[1])
        print(f"  flicker {pixels:.1f} codes in pixels, and {blocks:.1f} in blocks", flush=True)
    if "psnr" in options.parts:
        reference = factory.open_engine(scene, "reference", 1)
        errors = [compute_squared_error(standard, reference, state) for state in states]
        overall, *frame_psnrs = (f"{10 * np.log10(255**2 / error):.1f}" for error in (np.mean(errors), *errors))
        print(f"  standard against reference: {overall} dB ({', '.join(frame_psnrs)})", flush=True)


def measure_city(city: str, options: argparse.Namespace) -> None:
    sequence = f"sequences=[{{city: {city}, frames: {options.frames}, fps: {options.fps}}}]"
    recipe = load_recipe("demo", [f"seed={options.seed}", sequence])
    print(f"{city}, seed {options.seed}, on {options.device}")
    seconds = report_speed(recipe, options)
    world = build_world(recipe, recipe.sequences[0])
    states = [world.get_state_at(time_s) for time_s in COMPARED_TIMES_S]
    print(f"  {sum(len(instance.mesh.triangles) for instance in world.scene.instances) / 1e6:.1f}M triangles")
    if "mitsuba" in options.parts:
        peer = time_mitsuba(world.scene, states, options.device)
        print(f"  Mitsuba and denoiser {peer:.3f} s: {peer / seconds:.1f}x", flush=True)
    if options.blender:
        cycles = time_cycles(options.blender, world.scene, states)
        print(f"  Cycles {cycles:.3f} s: {cycles / seconds:.1f}x")
    if {"flicker", "psnr"} & set(options.parts):
        report_quality(world.scene, states, options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cities", nargs="*", default=["downtown", "residential", "waterfront"])
    parser.add_argument("--seed", type=int, default=4001)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--frames", type=int, default=28)
    parser.add_argument("--fps", type=float, default=1)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="what to measure besides the job")
    parser.add_argument("--blender", type=Path)
    options = parser.parse_args()
    if options.frames / options.fps < COMPARED_TIMES_S[-1]:
        parser.error(f"--frames and --fps must cover {COMPARED_TIMES_S[-1]} s")
    for city in options.cities:
        measure_city(city, options)


if __name__ == "__main__":
    main()
