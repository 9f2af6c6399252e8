"""The side-channel transport: the C# link, over real gRPC, to the real mlagents-envs."""

import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from pycontrol.engines import PlayerEngineFactory, open_engine
from pycontrol.engines.unity import conformance_scene, tcp
from pycontrol.scene.model import FrameState, Instance, Scene
from tests.oracles.synthetic_scenes import UNIFORM_DAYLIGHT, make_box_mesh, make_camera, make_emissive_material

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:mlagents_envs")


@pytest.fixture(autouse=True)
def _mlagents_extra(require_dependency):
    require_dependency(find_spec("mlagents_envs"), "the extra fogtown[mlagents]")


def find_listening_addresses(port):
    rows = [line.split() for table in ("tcp", "tcp6") for line in Path("/proc/net", table).read_text().splitlines()]
    return {row[1].split(":")[0] for row in rows if row[1].endswith(f":{port:04X}") and row[3] == "0A"}


def test_messages_over_four_mebibytes_are_bit_exact_in_both_directions(launch_player):
    noise = np.random.default_rng(0).integers(0, 256, (1024, 2048, 3), np.uint8)
    scene = Scene(
        (Instance(make_box_mesh((7, 9), (-3, 2), (-1, 1), material=make_emissive_material(1.0, color_map=noise))),),
        UNIFORM_DAYLIGHT,
    )
    state, engine_factory = (
        FrameState.at_rest(scene, make_camera((0, 4, 3), (8, 0, 0), 640, 360, focal=400)),
        launch_player("mlagents"),
    )
    mlagents_capture, tcp_capture = (
        open_engine(factory, scene, "draft").capture_frame(state)
        for factory in (engine_factory, launch_player("unity"))
    )
    assert len(np.unique(mlagents_capture.depth)) > 1000
    for name in ("radiance", "depth", "slot", "triangle"):
        assert getattr(mlagents_capture, name).tobytes() == getattr(tcp_capture, name).tobytes()
    assert (
        sum(
            image.nbytes
            for image in (
                mlagents_capture.radiance,
                mlagents_capture.depth,
                mlagents_capture.slot,
                mlagents_capture.triangle,
            )
        )
        > 4 * 2**20
    )
    addresses = find_listening_addresses(engine_factory.remote._link._communicator.port)
    assert addresses in ({"0100007F"}, {"0000000000000000FFFF00000100007F"})


def test_crashed_player_is_restarted(launch_player, caplog):
    scene, engine_factory = conformance_scene.build_scene(), launch_player("mlagents")
    engine, state = open_engine(engine_factory, scene, "draft"), conformance_scene.build_frame_states(scene)[0]
    expected_depth = engine.capture_depth(state)
    os.killpg(engine_factory.remote._process._process.pid, signal.SIGKILL)
    np.testing.assert_array_equal(engine.capture_depth(state), expected_depth)
    assert "is launched again" in caplog.text


def test_running_player_connects_to_the_controller(create_stand_in, fogtown, monkeypatch):
    monkeypatch.setenv("FOGTOWN_PLAYER_TOKEN", "0123456789abcdef")
    with socket.create_server((tcp.LOOPBACK, 0)) as listener:
        port = listener.getsockname()[1]
        assert "is in use" in fogtown("unity", "check", "--engine", "mlagents", "--connect", f"localhost:{port}")[1]
    with (
        closing(PlayerEngineFactory("mlagents", connect=f"localhost:{port}")) as engine_factory,
        ThreadPoolExecutor(1) as pool,
    ):
        capabilities_future = pool.submit(lambda: engine_factory.remote.capabilities)
        tcp.wait_until(lambda _: find_listening_addresses(port), lambda: None, 30, "did not listen")
        player = subprocess.Popen([create_stand_in(), "--mlagents-port", str(port)])
        assert capabilities_future.result().renderer == "unity"
    assert player.wait(30) == 0


def test_running_player_with_another_token_is_rejected(create_stand_in):
    with socket.create_server((tcp.LOOPBACK, 0)) as listener:
        port = listener.getsockname()[1]
    with (
        closing(PlayerEngineFactory("mlagents", connect=tcp.format_address(port, "0123456789abcdef"))) as factory,
        ThreadPoolExecutor(1) as pool,
    ):
        capabilities_future = pool.submit(lambda: factory.remote.capabilities)
        tcp.wait_until(lambda _: find_listening_addresses(port), lambda: None, 30, "did not listen")
        with subprocess.Popen([create_stand_in(), "--mlagents-port", str(port)]):
            assert "sent a wrong token" in str(capabilities_future.exception())


def test_second_grpc_client_is_rejected_and_the_session_continues(launch_player):
    scene, factory = conformance_scene.build_scene(), launch_player("mlagents")
    engine, state = open_engine(factory, scene, "draft"), conformance_scene.build_frame_states(scene)[0]
    expected_depth, link = engine.capture_depth(state), factory.remote._link
    command = [sys.executable, Path(__file__).with_name("grpc_relay.py"), str(link._communicator.port)]
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60)
    assert (result.stdout, "another player is connected" in result.stderr) == ("", True)
    np.testing.assert_array_equal(engine.capture_depth(state), expected_depth)
    assert factory.remote._link is link


def test_player_built_without_ml_agents_is_reported(launch_player):
    with pytest.raises(FogtownError, match="fogtown unity build --mlagents"):
        open_engine(launch_player("mlagents", quirks="no-mlagents"), conformance_scene.build_scene())
