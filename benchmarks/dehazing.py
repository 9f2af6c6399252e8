"""The dehazing methods against their PyPI peers, and every method's time at 1280x720. All run on one thread.

pip install --no-deps adrishyam image-dehazer    # image-dehazer would bring a second OpenCV
python benchmarks/dehazing.py DATASET [--frames 3]

The images are a fogtown dataset's, resized. Only the work on arrays is timed, so adrishyam's plots and files are not.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import argparse
import statistics
import time
from collections.abc import Callable
from functools import partial
from importlib import import_module

import cv2
import image_dehazer
import numpy as np

from dataset_spec import open_dataset
from pycontrol.dehaze import METHODS, dehaze

Dehazer = Callable[[np.ndarray], np.ndarray]
Sample = tuple[np.ndarray, np.ndarray, np.ndarray]  # hazy, clear, ground


def run_adrishyam(image: np.ndarray) -> np.ndarray:
    """Its public steps, with its defaults."""
    module, values = import_module("adrishyam.dehaze"), image.astype(np.float32) / 255
    dark = module.get_dark_channel(values)
    airlight = module.estimate_atmospheric_light(values, dark)
    transmission = module.guided_filter_simple(values[:, :, 0], module.estimate_transmission(values, airlight, dark))
    return (module.dehaze(values, transmission, airlight) * 255).astype(np.uint8)


def run_image_dehazer(image: np.ndarray) -> np.ndarray:
    return image_dehazer.remove_haze(image, showHazeTransmissionMap=False)[0]


def run_fogtown(method: str, image: np.ndarray) -> np.ndarray:
    return dehaze(image, method).image


def load_samples(directory: str, frame_count: int, size: tuple[int, int]) -> list[Sample]:
    """Evenly spaced frames, cycling through the conditions."""
    dataset, samples = open_dataset(directory), []
    for sample_index, frame_index in enumerate(np.linspace(0, len(dataset) - 1, frame_count).round().astype(int)):
        frame = dataset[frame_index]
        conditions = list(frame.weather.values())
        images = conditions[sample_index % len(conditions)].image, frame.rgb, frame.sky * np.uint8(255)
        hazy, clear, sky = (cv2.resize(image, size, interpolation=cv2.INTER_AREA) for image in images)
        samples.append((hazy, clear, sky == 0))
    return samples


def measure_method(method: Dehazer, images: list[Sample]) -> tuple[float, float]:
    """The median milliseconds and the mean MAD."""
    method(images[0][0][:64, :64].copy())
    times, errors = [], []
    for hazy, clear, ground in images:
        started = time.perf_counter()
        result = method(hazy)
        times.append(1000 * (time.perf_counter() - started))
        errors.append(cv2.absdiff(result, clear)[ground].mean() / 255)
    return statistics.median(times), statistics.mean(errors)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("dataset")
    parser.add_argument("--frames", type=int, default=3)
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    vars(np).setdefault("alltrue", np.all)  # image-dehazer calls it, and NumPy 2 dropped it
    for size in ((640, 480), (1920, 1080)):
        images = load_samples(arguments.dataset, arguments.frames, size)
        for method, name, peer in (
            ("he09", "adrishyam", run_adrishyam),
            ("meng13", "image-dehazer", run_image_dehazer),
        ):
            (our_ms, our_mad), (peer_ms, peer_mad) = (
                measure_method(partial(run_fogtown, method), images),
                measure_method(peer, images),
            )
            print(
                f"{size[0]}x{size[1]}: {method} {our_ms:.1f} ms, MAD {our_mad:.4f}; "
                f"{name} {peer_ms:.1f} ms, MAD {peer_mad:.4f}; {peer_ms / our_ms:.1f} times as fast"
            )
    images = load_samples(arguments.dataset, arguments.frames, (1280, 720))
    for method in METHODS:
        print(f"1280x720: {method} {measure_method(partial(run_fogtown, method), images)[0]:.0f} ms")


if __name__ == "__main__":
    main()
