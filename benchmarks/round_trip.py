"""Export a city's first frame as glTF, have Khronos' validator check it, load it back as a city, and compare.

python -m benchmarks.round_trip [--city downtown] [--seed 0]    (needs the dev extra, and Node.js)
"""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np

from dataset_spec.recipe import Recipe
from pycontrol import Simulation
from pycontrol.export.gltf import encode_glb
from pycontrol.world.world import build_world
from tests.oracles.khronos import find_gltf_errors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--city", default="downtown")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    settings = {"seed": options.seed, "quality": "draft", "outputs": ["semantic", "instance"], "weather": {}}
    recipe = Recipe.model_validate(settings | {"sequences": [{"city": options.city, "frames": 1}]})
    with Simulation(options.city, **settings) as simulation:
        before = simulation.capture()
    with tempfile.TemporaryDirectory() as directory:
        world, path = build_world(recipe, recipe.sequences[0]), Path(directory) / "scene.glb"
        path.write_bytes(encode_glb(world.scene, world.get_frame_state(0)))
        print(f"{path.stat().st_size / 1e6:.0f} MB; {len(find_gltf_errors(path))} errors from the validator")
        start_s, eye = time.process_time(), before.world_from_camera[:3, 3].tolist()
        static_trajectory = {"keyframes": [{"time_s": 0, "position": eye, "yaw_deg": 0}]}
        with Simulation({"gltf": path}, trajectory=static_trajectory, **settings) as simulation:
            after = simulation.capture(before.world_from_camera)
        print(f"{time.process_time() - start_s:.1f} s of CPU from the file to its first frame")
    print(f"same depth, to one part in 10,000: {np.isclose(after.depth, before.depth, 1e-4, 0).mean():.4%} of pixels")
    for name in ("semantic", "instance"):
        print(f"same {name}: {(getattr(after, name) == getattr(before, name)).mean():.4%} of pixels")


if __name__ == "__main__":
    main()
