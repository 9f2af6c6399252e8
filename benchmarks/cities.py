"""Time building each city and reading it back from the cache, each in a fresh process, and count what is in it.

python benchmarks/cities.py [SEED]...
"""

import os
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

STYLES = ("downtown", "residential", "waterfront")
REGIONS = ("japan", "europe", "usa")


def time_city_load(style: str, seed: int, region: str) -> None:
    from pycontrol.world.city import load_city

    start = time.process_time()
    city = load_city(style, seed, region)
    seconds = time.process_time() - start
    triangles = sum(len(instance.mesh.triangles) for instance in city.instances)
    print(seconds, triangles, sum(len(instance.mesh.lights) for instance in city.instances))


def measure_in_subprocess(style: str, seed: int, region: str, cache: str) -> list[float]:
    command = [sys.executable, __file__, "--load", style, str(seed), region]
    completed = subprocess.run(command, env=os.environ | {"FOGTOWN_CACHE": cache}, stdout=subprocess.PIPE, check=True)
    return [float(field) for field in completed.stdout.split()]


def main(seeds: list[int]) -> None:
    print("| City | Region | Seed | Build and save, CPU s | From the cache, CPU s | Triangles | Lights | File, MB |")
    print("|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as cache:
        # The first city also compiles the kernels that vehicles need, which happens once for an installation.
        measure_in_subprocess("waterfront", 0, "japan", cache)
        for style, region in product(STYLES, REGIONS):
            for seed in seeds:
                (build_s, triangles, lights), (read_s, *_) = (
                    measure_in_subprocess(style, seed, region, cache),
                    measure_in_subprocess(style, seed, region, cache),
                )
                size = max(Path(cache).rglob("*.city"), key=os.path.getmtime).stat().st_size
                cells = f"{build_s:.1f} | {read_s:.2f} | {triangles / 1e6:.1f}M | {lights:.0f} | {size / 1e6:.0f}"
                print(f"| `{style}` | `{region}` | {seed} | {cells} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--load"]:
        time_city_load(sys.argv[2], int(sys.argv[3]), sys.argv[4])
    else:
        main([int(seed) for seed in sys.argv[1:]] or [101])
