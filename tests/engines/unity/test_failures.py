"""Players that crash, hang or send invalid data."""

import os
import re
import signal
import socket
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from pycontrol.engines import PlayerEngineFactory, open_engine
from pycontrol.engines.unity import conformance_scene, process, tcp
from pycontrol.engines.unity.protocol import LinkError, Message, MessageKind

SCENE = conformance_scene.build_scene()
STATE = conformance_scene.build_frame_states(SCENE)[1]
TOKEN = "0123456789abcdef"
# The start of every mock player script.
SCRIPT_PRELUDE = """
import os, socket, struct, sys, time
print("the player's final log line", flush=True)
def connect():
    link = socket.create_connection(("127.0.0.1", int(sys.argv[sys.argv.index("--fogtown-controller") + 1])))
    link.recv(12)
    return link
def authenticate():
    link, token = connect(), os.environ["FOGTOWN_PLAYER_TOKEN"].encode()
    body = bytes([5, 0, 1]) + b"token" + struct.pack("<I", len(token)) + token
    link.send(b"FOGT" + struct.pack("<HHI", 2, 12, len(body)) + body)
    link.recv(12)
    return link
"""


@pytest.fixture(autouse=True)
def _short_shutdown_timeout_and_display(monkeypatch):
    monkeypatch.setattr(process, "_SHUTDOWN_TIMEOUT_S", 0.3)
    monkeypatch.setenv("DISPLAY", ":99")


def write_script(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return path


def write_mock_player(directory, body):
    return write_script(directory / "player", f"#!{sys.executable} -S\n{SCRIPT_PRELUDE}{body}\n")


def capture_error_message(engine_factory):
    with closing(engine_factory), pytest.raises(FogtownError) as exception_info:
        open_engine(engine_factory, SCENE, "draft").capture_frame(STATE)
    return str(exception_info.value)


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().split()[2] != "Z"


@pytest.mark.parametrize(
    ("body", "expected_message"),
    [
        ("os._exit(3)", "quit. Its exit status was 3"),
        ("connect(); os._exit(4)", "closed the connection. Its exit status was 4"),
        ("time.sleep(60)", "did not connect for 1.5 s"),
        ("link = connect(); time.sleep(60)", "did not answer for 1.5 s"),
        ("connect().send(b'FOGT' + struct.pack('<HHI', 1, 2, 0))", "uses version 1 of the protocol, not 2"),
        ("connect().send(b'FOGT' + struct.pack('<HHI', 2, 1, 2**31))", "over the limit"),
        ("connect().send(b'FOGT' + struct.pack('<HHI', 2, 1, 0))", "did not send a token"),
        ("os.environ['FOGTOWN_PLAYER_TOKEN'] = 'a' * 48; authenticate()", "sent a wrong token"),
        ("authenticate().send(b'FOGT' + struct.pack('<HHI', 2, 1, 0))", "without the text 'renderer'"),
        ("authenticate().send(b'FOGT' + struct.pack('<HHI', 2, 3, 0))", "answered HELLO with DONE"),
    ],
)
def test_failure_message_includes_the_cause_and_log_tail(tmp_path, monkeypatch, body, expected_message):
    monkeypatch.setenv("FOGTOWN_PLAYER_TIMEOUT_S", "1.5" if "sleep" in body else "60")
    message = capture_error_message(
        PlayerEngineFactory("unity", write_mock_player(tmp_path, f"print(os.getpid(), flush=True); {body}"))
    )
    assert expected_message in message
    assert "the player's final log line" in message
    assert not is_running(int(message.split()[-1]))


def test_launched_player_is_restarted_after_a_crash_or_timeout(create_stand_in, tmp_path, monkeypatch, caplog):
    pid_file = tmp_path / "pids"
    player = write_script(
        tmp_path / "player", f'#!/bin/sh\necho $$ >> {pid_file}\necho hello\nexec {create_stand_in()} "$@"\n'
    )
    with closing(PlayerEngineFactory("unity", player)) as engine_factory:
        engine = open_engine(engine_factory, SCENE, "draft")
        expected_depth = engine.capture_depth(STATE)
        os.kill(int(pid_file.read_text().split()[-1]), signal.SIGKILL)
        np.testing.assert_array_equal(engine.capture_depth(STATE), expected_depth)
        assert "is launched again. Its exit status was -9.\nIts log ends:\n    hello" in caplog.text
        os.kill(int(pid_file.read_text().split()[-1]), signal.SIGSTOP)
        engine_factory.remote._link.set_timeout(0.2)
        np.testing.assert_array_equal(engine.capture_depth(STATE), expected_depth)
        assert "did not answer for 0.2 s" in caplog.text
    assert [is_running(int(pid)) for pid in pid_file.read_text().split()] == [False] * 3


def test_blank_frames_end_the_run_after_two_restarts(create_stand_in):
    message = capture_error_message(PlayerEngineFactory("unity", create_stand_in(quirks="blank")))
    assert "blank" in message
    assert "after 2 restarts" in message


def test_missing_graphics_device_is_reported(create_stand_in):
    assert "no graphics device" in capture_error_message(
        PlayerEngineFactory("unity", create_stand_in(quirks="no-device"))
    )


@pytest.mark.parametrize(
    ("name", "corrupt", "expected_message"),
    [
        ("radiance", np.zeros_like, "blank frame: its colours"),
        ("radiance", lambda radiance: radiance * np.nan, "not numbers"),
        ("depth", np.zeros_like, "blank frame: its depth"),
        ("depth", lambda depth: depth[1:], "'depth' is not float32 (64, 96)"),
        ("sky", np.zeros_like, "disagree"),
        ("slot", lambda slot: np.where(slot < 0, slot, 10**6), "does not have"),
        ("triangle", lambda triangle: triangle - 1, "does not have"),
        ("triangle", lambda triangle: triangle + 1, "does not have"),
        ("edges.pixels", lambda _: np.int32([10**6]), "outside the frame"),
    ],
)
def test_invalid_frame_from_a_running_player_is_rejected_with_its_log(
    start_server, tmp_path, name, corrupt, expected_message
):
    log = tmp_path / "Editor.log"
    log.write_text("old line\n" * 5000 + "the GPU is lost\n")

    def modify_reply(request, reply):
        changes = {"log": str(log)} if reply.kind == MessageKind.HELLO else {}
        return Message(
            reply.kind, reply.fields | changes | ({name: corrupt(reply.fields[name])} if name in reply.fields else {})
        )

    message = capture_error_message(PlayerEngineFactory("unity", connect=start_server(modify_reply)))
    assert expected_message in message
    assert message.endswith("the GPU is lost")
    assert len(message) < 1000


def test_single_inconsistent_pixel_becomes_sky(start_server):
    pixel = conformance_scene.CARDS["grey"].get_pixel()

    def modify_reply(request, reply):
        if reply.kind == MessageKind.CAPTURE:
            reply.fields["sky"][pixel] = True
        return reply

    with closing(PlayerEngineFactory("unity", connect=start_server(modify_reply))) as engine_factory:
        capture = open_engine(engine_factory, SCENE, "draft").capture_frame(STATE)
    assert (capture.depth[pixel], capture.slot[pixel], capture.triangle[pixel]) == (np.inf, -1, -1)


def test_disconnect_of_a_running_player_fails_immediately(start_server):
    def modify_reply(request, reply):
        if request.kind == MessageKind.FRAME:
            raise LinkError("disconnect")
        return reply

    assert "closed the connection" in capture_error_message(
        PlayerEngineFactory("unity", connect=start_server(modify_reply))
    )


def test_connection_to_a_closed_port_is_reported():
    with socket.socket() as bound_socket:
        bound_socket.bind((tcp.LOOPBACK, 0))
        assert "is not listening" in capture_error_message(
            PlayerEngineFactory("unity", connect=f"localhost:{bound_socket.getsockname()[1]}/token={TOKEN}")
        )


@pytest.mark.parametrize("address", ["5710", "localhost", "localhost:0", "localhost:70000", "render-box:5710"])
def test_only_loopback_addresses_parse(address):
    with pytest.raises(FogtownError, match=f"--connect {address}"):
        tcp.parse_address(f"{address}/token={TOKEN}")


def test_without_a_display_xvfb_is_used_or_recommended(tmp_path, monkeypatch):
    monkeypatch.delenv("DISPLAY")
    monkeypatch.setenv("PATH", str(tmp_path))
    player = write_mock_player(tmp_path, "os._exit(1)")
    assert "install xvfb" in capture_error_message(PlayerEngineFactory("unity", player))
    write_script(tmp_path / "xvfb-run", '#!/bin/sh\necho "xvfb-run $*"\n')
    assert re.search(
        f"xvfb-run --auto.* {player} -batchmode -logFile -", capture_error_message(PlayerEngineFactory("unity", player))
    )


def test_launched_player_quits_when_the_controller_disconnects(create_stand_in):
    processes = []

    def launch(arguments):
        processes.append(process.PlayerProcess(create_stand_in(), arguments, TOKEN))
        return processes[0].check_alive

    tcp.launch_and_accept(launch, TOKEN, 60).close()
    with pytest.raises(LinkError, match="quit"):
        tcp.wait_until(time.sleep, processes[0].check_alive, 60, "did not exit")
    assert "status" not in processes[0].stop()
