"""A real place against the built-in downtown: the first frame, the time per frame, and how building scales with area.

python benchmarks/real_places.py EXTRACT.osm [first | frames | area]

The extract must be plain XML with bounds. `area` lays nine copies of it side by side.
"""

import itertools
import os
import resource
import subprocess
import sys
import tempfile
import time
from copy import deepcopy
from pathlib import Path
from xml.etree import ElementTree

from dataset_spec.places import OsmCity
from pycontrol import Simulation
from pycontrol.world.importers.osm.build import build_osm_city

FRAMES = 10


def time_first_frame(extract: str) -> None:
    """Through the command line, with kernels compiled and a seed that no cache holds."""
    with Simulation(camera={"width": 64, "height": 36}, seed=1) as warm_up:
        warm_up.capture()
    settings = (
        f"seed={int(time.time())}",
        "sequences.0.frames=1",
        f"sequences.0.city={{osm: {Path(extract).resolve()}}}",
    )
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.executable, "-m", "pycontrol", "generate", "demo", "-o", f"{directory}/out"]
        start = time.perf_counter()
        subprocess.run([*command, *(f"--set={setting}" for setting in settings)], check=True, capture_output=True)
        print(f"first frame, city not cached: {time.perf_counter() - start:.1f} s")


def time_frames(extract: str) -> None:
    for city in ({"osm": extract}, "downtown"):
        with Simulation(city, seed=1, fps=0.2) as simulation:
            simulation.step(5 * FRAMES)
            simulation.capture()
            start = time.process_time()
            for _ in range(FRAMES):
                simulation.step(-5)
                simulation.capture()
            print(f"{city}: {(time.process_time() - start) / FRAMES:.2f} s of CPU a frame")


def tile_extract(extract: str, path: Path) -> None:
    """Write a 3x3 tiling of `extract` to `path`. Nodes outside the extract's bounds are dropped."""
    source, root = ElementTree.parse(extract).getroot(), ElementTree.Element("osm", version="0.6")
    bounds = source.find("bounds").attrib
    spans = {axis: (float(bounds[f"min{axis}"]), float(bounds[f"max{axis}"])) for axis in ("lat", "lon")}
    tiled_bounds = {
        f"{end}{axis}": str(2 * span[i] - span[1 - i])
        for axis, span in spans.items()
        for i, end in enumerate(("min", "max"))
    }
    ElementTree.SubElement(root, "bounds", tiled_bounds)
    for copy_index, steps in enumerate(itertools.product((-1, 0, 1), repeat=2)):
        for item in deepcopy(source).iterfind("*[@id]"):
            if item.tag == "node":
                if not all(low <= float(item.get(axis)) <= high for axis, (low, high) in spans.items()):
                    continue
                for (axis, (low, high)), step in zip(spans.items(), steps, strict=True):
                    item.set(axis, f"{float(item.get(axis)) + step * (high - low):.7f}")
            for element, key in itertools.product(item.iter(), ("id", "ref")):
                if key in element.attrib:
                    element.set(key, f"{element.get(key)}{copy_index}")
            root.append(item)
    ElementTree.ElementTree(root).write(path, "utf-8")


def time_build(extract: str) -> None:
    start = sum(os.times()[:4])
    city = build_osm_city(OsmCity(osm=extract), 1)
    seconds, megabytes = sum(os.times()[:4]) - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{len(city.network.streets) // 2} roads: {seconds:.1f} s of CPU, at most {megabytes:.0f} MB")


def time_area_scaling(extract: str) -> None:
    with tempfile.TemporaryDirectory() as directory:
        tile_extract(extract, large := Path(directory) / "nine.osm")
        for path in (extract, large):
            subprocess.run([sys.executable, __file__, path, "build"], check=True)


if __name__ == "__main__":
    # A child inherits its parent's peak memory, so `area` goes first.
    for name in sys.argv[2:] or ("area", "first", "frames"):
        {"first": time_first_frame, "frames": time_frames, "area": time_area_scaling, "build": time_build}[name](
            sys.argv[1]
        )
