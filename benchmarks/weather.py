"""Time every kind of weather on one core, against the usual NumPy formula and albumentations' RandomFog.

pip install albumentations; python benchmarks/weather.py
"""

import os
import time
from functools import partial

os.environ |= {"OPENBLAS_NUM_THREADS": "1", "NO_ALBUMENTATIONS_UPDATE": "1"}

import albumentations
import cv2
import numpy as np

from dataset_spec.optics import compute_extinction
from pycontrol import Simulation, add_fog, fill_depth

SIZES = [(1280, 720), (3840, 2160)]
PRESETS = [
    "ground_fog",
    "fog_banks",
    "sunlit_mist",
    "haze",
    "frida_cloudy_uneven",
    "rain",
    "downpour",
    "snow",
    "blizzard",
]


def measure_ms(job, seconds=0.6):
    """The median of at least three runs, after one that compiles."""
    job()
    times = []
    while len(times) < 3 or sum(times) < seconds:
        started = time.process_time()
        job()
        times.append(time.process_time() - started)
    return 1000 * np.median(times)


def add_fog_with_numpy(image, depth, visibility_m, dtype, airlight=0.8):
    """As training scripts have it: on sRGB values, with z for the ray's length. `image / 255` gives float64."""
    t = np.exp(-compute_extinction(visibility_m) * depth)[..., None]
    foggy = image / dtype(255) * t + airlight * (1 - t)
    return (np.clip(foggy, 0, 1) * 255).astype(np.uint8)


def make_simulation(width, height, **settings):
    return Simulation(seed=7, threads=1, camera={"width": width, "height": height}, **settings)


def make_weather_image(shot, **settings):
    return shot.fog(allow_dry=True, **settings).image


def time_daylight(width, height):
    with make_simulation(width, height) as simulation:
        shot = simulation.capture()
    image, depth = shot.rgb, shot.depth
    fogtown_ms = measure_ms(lambda: add_fog(image, depth, 150))
    print(f"{width}x{height}\n  add_fog: {fogtown_ms:.1f} ms")
    floats = image / np.float32(255)
    print(f"  add_fog on floats: {measure_ms(lambda: add_fog(floats, depth, 150)):.1f} ms")
    random_fog = albumentations.Compose([albumentations.RandomFog(p=1)], seed=0)
    peers = {
        "NumPy": partial(add_fog_with_numpy, image, depth, 150, float),
        "NumPy in float32": partial(add_fog_with_numpy, image, depth, 150, np.float32),
        "RandomFog": partial(random_fog, image=image),
    }
    for name, peer in peers.items():
        peer_ms = measure_ms(peer)
        print(f"  {name}: {peer_ms:.1f} ms, {peer_ms / fogtown_ms:.1f} times as long")
    for preset in PRESETS:
        print(f"  {preset}: {measure_ms(partial(make_weather_image, shot, preset=preset)):.0f} ms")


def time_night(width, height):
    frames = {}
    for hour in (10.5, 22):
        with make_simulation(width, height, hour=hour) as simulation:
            frames[hour] = measure_ms(lambda: make_weather_image(simulation.capture(), visibility_m=150))
            fog_ms = measure_ms(partial(make_weather_image, simulation.capture(), visibility_m=150))
        print(f"{width}x{height} at hour {hour}, rendered and fogged: {frames[hour]:.0f} ms; fog alone {fog_ms:.0f} ms")
    print(f"  night takes {frames[22] / frames[10.5]:.2f} times as long as day")


def time_holes(width=2048, height=1024):
    with make_simulation(width, height) as simulation:
        shot = simulation.capture()
    noise = np.random.default_rng(0).random(shot.depth.shape)
    smooth_noise = cv2.resize(noise[::16, ::16], (width, height), interpolation=cv2.INTER_CUBIC)
    rows = np.arange(height)[:, None]
    patterns = {
        "stereo": ~shot.sky & (smooth_noise < 0.85),
        "lidar": (shot.depth < 85) & (noise < 0.5) & (rows % 4 == 0) & (rows > 0.4 * height),
    }
    for name, measured in patterns.items():
        depth = np.where(measured, shot.depth, 0)
        true, filled = (
            np.exp(-compute_extinction(150) * depth_map) for depth_map in (shot.depth, fill_depth(shot.rgb, depth))
        )
        print(
            f"{width}x{height} with {name} holes ({1 - measured.mean():.0%}): "
            f"{measure_ms(partial(add_fog, shot.rgb, depth, 150)):.0f} ms, "
            f"mean error of transmission in the holes {np.abs(filled - true)[~measured].mean():.3f}"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for size in SIZES:
        time_daylight(*size)
    time_night(*SIZES[0])
    time_holes()
