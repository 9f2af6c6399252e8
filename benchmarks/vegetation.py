"""CPU time to generate one city's plant meshes, and to capture a 640x360 frame of an avenue with and without them.

python -m benchmarks.vegetation
"""

import time
from typing import get_args

import numpy as np

from dataset_spec.scenery import SeasonName
from pycontrol.engines import open_engine
from pycontrol.scene.model import Camera, FrameState, Instance, Material, Scene
from pycontrol.scene.transforms import create_transform, look_at
from pycontrol.world.city.site import Site
from pycontrol.world.city.vegetation import plants
from pycontrol.world.daylight import compute_daylight
from pycontrol.world.modelling.builder import Paint

_CAMERA = Camera(640, 360, np.array([[450, 0, 320], [0, 450, 180], [0, 0, 1.0]]), look_at((0, -1, 1.5), (20, -1, 1.5)))


def measure_generation(season: SeasonName) -> str:
    """Place enough plants of each kind to build every mesh that a city can have."""
    site, start_time = Site("residential", 2, "europe", season), time.process_time()
    for index in range(600):
        frame, distant = create_transform(y=70 * index), index % 5 == 0
        plants.add_street_tree(site, frame, 1 + index % 7, distant)
        plants.add_park_tree(site, frame, distant)
        plants.add_garden_tree(site, frame, 1 + index % 4, distant)
        plants.add_shrub(site, frame, 1.0)
        plants.add_hedge(site, frame, 1.0, 0.7 + index % 7 / 5)
    elapsed_s, meshes = time.process_time() - start_time, {instance.mesh for instance in site.instances}
    return f"{len(meshes)} meshes of {sum(len(mesh.triangles) for mesh in meshes):,} triangles in {elapsed_s:.2f} s"


def measure_avenue(season: SeasonName, tree_count: int) -> str:
    site, paint = Site("residential", 2, "europe", season), Paint(Material("plain", (0.2, 0.2, 0.2)))
    site.mesh.add_box((-300, 300), (-300, 300), (-1, 0), paint)
    for y in (9, 19), (-19, -9):
        site.mesh.add_box((-10, 200), y, (0, 13), paint)
    for index in range(tree_count):
        plants.add_street_tree(site, create_transform(6 + 6 * index, 5.5 * (-1) ** index, heading=np.pi * index), 3.5)
    scene = Scene((*site.instances, Instance(site.mesh.build())), compute_daylight(14, "hazy", 1))
    engine, state = open_engine("builtin", scene), FrameState.at_rest(scene, _CAMERA)
    slots, start_time = engine.capture_frame(state).slot, time.process_time()
    engine.capture_frame(state)
    return f"{np.mean((slots >= 0) & (slots < tree_count)):.0%} trees, {time.process_time() - start_time:.2f} s"


def main() -> None:
    print(f"no trees: {measure_avenue('summer', 0)}")
    for season in get_args(SeasonName):
        print(f"{season}: {measure_avenue(season, 32)}; {measure_generation(season)}")


if __name__ == "__main__":
    main()
