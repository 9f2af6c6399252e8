"""Frames a second across the link, from the C# player's process to checked arrays in Python.

The player runs on the tests' stand-in for Unity, which renders once and then repeats that frame. So the time is that
of flipping the rows, packing, sending, receiving and validating, with no GPU and no read-back.

python -m benchmarks.link [--frames 100] [--rounds 5]
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np

from pycontrol.engines import PlayerEngineFactory
from pycontrol.engines.unity import conformance_scene
from pycontrol.engines.unity.protocol import Message
from pycontrol.engines.unity.replies import CaptureReader, read_depth
from pycontrol.engines.unity.requests import PLANES, create_frame_message, generate_scene_messages
from pycontrol.scene.model import FrameState
from tests.engines.unity import toolchain

WIDTH, HEIGHT = 1280, 720


def measure_link(engine: str, player: Path, frames: int, rounds: int) -> None:
    scene, zoom = (
        conformance_scene.build_scene(),
        np.diag([WIDTH / conformance_scene.WIDTH, HEIGHT / conformance_scene.HEIGHT, 1]),
    )
    camera = replace(
        conformance_scene.CAMERA, width=WIDTH, height=HEIGHT, intrinsics=zoom @ conformance_scene.CAMERA.intrinsics
    )
    state, reader, messages = (
        FrameState.at_rest(scene, camera),
        CaptureReader(scene),
        [*generate_scene_messages(scene, "draft")],
    )
    cases: dict[str, tuple[tuple[str, ...], Callable[[Message], object]]] = {
        "whole capture": (PLANES, lambda reply: reader.read_capture(reply, camera)),
        "RGB, depth, mask": (("radiance", "depth", "sky"), lambda reply: read_depth(reply, camera)),
    }
    setup = messages.copy
    with closing(PlayerEngineFactory(engine, player)) as factory:
        for name, (planes, read) in cases.items():
            request, rates = create_frame_message(state, planes), []
            reply = factory.remote.capture_frame(setup, request, lambda reply: reply)
            assert np.isclose(reply.fields["depth"].min(), 0.5) and reply.fields["radiance"].max() > 1
            for _ in range(rounds):
                started = time.perf_counter()
                for _ in range(frames):
                    factory.remote.capture_frame(setup, request, read)
                rates.append(frames / (time.perf_counter() - started))
            megabytes = sum(array.nbytes for array in reply.fields.values()) / 1e6
            spread = f"{min(rates):.0f} to {max(rates):.0f}"
            print(f"{engine:<9} {name:<17} {megabytes:5.1f} MB  {statistics.median(rates):4.0f} frames/s ({spread})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if missing := toolchain.find_missing_tools():
        sys.exit(f"This needs {', '.join(missing)}; .ci/run installs them.")
    print(f"{WIDTH}x{HEIGHT}, median of {options.rounds} rounds")
    with tempfile.TemporaryDirectory() as directory:
        player = toolchain.write_launcher(Path(directory), quirks="frozen")
        measure_link("unity", player, options.frames, options.rounds)
        measure_link("mlagents", player, max(options.frames // 10, 1), options.rounds)


if __name__ == "__main__":
    main()
