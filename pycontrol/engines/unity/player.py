"""The controller's client for one player: connection, requests, and restarts after a failure."""

import logging
import math
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity import tcp
from pycontrol.engines.unity.authentication import request_token
from pycontrol.engines.unity.process import PlayerProcess, read_log_tail, resolve_executable
from pycontrol.engines.unity.protocol import Link, LinkError, Message, MessageKind, receive, send
from pycontrol.util.tokens import generate_token

_log = logging.getLogger("fogtown")
_DEFAULT_TIMEOUT_S = 300.0
_MAX_CONSECUTIVE_RESTARTS = 2

SceneSource = Callable[[], Iterable[Message]]  # returns the messages that load a scene into a player


@dataclass(frozen=True)
class Capabilities:
    """The capabilities that a player reports in its HELLO message."""

    renderer: str
    device: str
    qualities: list[str]
    max_frame_side: int
    scenes: list[str]
    log_path: str

    @classmethod
    def from_hello(cls, hello: Message) -> "Capabilities":
        return cls(
            hello.get_text("renderer"),
            hello.get_text("device"),
            hello.get_text("qualities").split(),
            int(hello.get_array("largest_side", np.int32, ())),
            hello.get_text("scenes").splitlines(),
            hello.get_text("log"),
        )


class Player:
    """Thread-safe: a lock serializes requests."""

    def __init__(self, engine_name: str, executable: Path | None, address: str | None) -> None:
        """The player is launched from `executable` if that is given; otherwise the client connects to `address`."""
        if engine_name == "mlagents" and not find_spec("mlagents_envs"):
            raise FogtownError(
                "--engine mlagents needs an extra; in fogtown's source directory, run: pip install '.[mlagents]'"
            )
        self._engine_name, self._timeout_s = engine_name, _read_timeout_s()
        self._executable = None if executable is None else resolve_executable(executable, "--player")
        self._port, self._token = (0, generate_token()) if address is None else tcp.parse_address(address)
        self.name = f"the player {executable}" if executable else f"the player at {tcp.format_address(self._port)}"
        self.has_passed_conformance = False
        self._lock = threading.Lock()
        self._link: Link | None = None
        self._process: PlayerProcess | None = None
        self._capabilities: Capabilities | None = None
        self._loaded_scene_source: SceneSource | None = None
        self._failure_message: str | None = None

    @property
    def capabilities(self) -> Capabilities:
        if self._capabilities is None:
            self._run_with_restarts(lambda: None)
        assert self._capabilities is not None
        return self._capabilities

    def load_scene(self, scene_source: SceneSource) -> None:
        self._run_with_restarts(lambda: self._send_scene(scene_source))

    def capture_frame[Result](
        self, scene_source: SceneSource, request: Message, read_reply: Callable[[Message], Result]
    ) -> Result:
        """`read_reply` raises `LinkError` if the captured frame is invalid."""

        def operation() -> Result:
            self._send_scene(scene_source)
            return read_reply(self._send_request(request, MessageKind.CAPTURE))

        return self._run_with_restarts(operation)

    def close(self) -> str:
        """Stop the player; requests pending in other threads fail. Returns the log's tail, for error messages."""
        self._failure_message = f"{self.name} has been closed"
        return self._stop_player()

    def _stop_player(self) -> str:
        link, process, self._link, self._process, self._loaded_scene_source = (
            self._link,
            self._process,
            None,
            None,
            None,
        )
        if link:
            link.close()
        if process:
            return process.stop()
        with suppress(OSError):
            if self._capabilities and (path := Path(self._capabilities.log_path)).is_file():
                with path.open("rb") as log_file:
                    return f"Its log ends:\n{read_log_tail(log_file)}"
        return ""

    def _run_with_restarts[Result](self, operation: Callable[[], Result]) -> Result:
        with self._lock:
            restart_count = 0
            # Requests that were blocked on the lock when the player failed permanently must not retry.
            while self._failure_message is None:
                try:
                    if self._link is None:
                        self._connect_player()
                    return operation()
                except LinkError as error:
                    exit_report = self._stop_player()
                    if (
                        self._executable
                        and not self._failure_message
                        and self._capabilities
                        and restart_count < _MAX_CONSECUTIVE_RESTARTS
                    ):
                        restart_count += 1
                        _log.warning("%s %s, and is launched again. %s", self.name, error, exit_report)
                    else:
                        restart_note = f", after {restart_count} restarts" if restart_count else ""
                        self._failure_message = f"{self.name} {error}{restart_note}. {exit_report}".strip()
                except KeyboardInterrupt:
                    self._stop_player()  # a message may have been partially read
                    raise
            failure_message = self._failure_message
        raise FogtownError(failure_message)

    def _connect_player(self) -> None:
        if self._engine_name == "mlagents":
            from pycontrol.engines.unity.mlagents import SideChannelLink

            if not self._executable:
                _log.warning("waiting for an ML-Agents player on port %d; press Play in the Editor", self._port)
            self._link = SideChannelLink(
                self._port, self._launch_process if self._executable else None, self._timeout_s
            )
            request_token(self._link, self._token)
        elif self._executable:
            self._link = tcp.launch_and_accept(self._launch_process, self._token, self._timeout_s)
        else:
            self._link = tcp.connect_to_player(self._port, self._token, self._timeout_s)
        self._capabilities = Capabilities.from_hello(
            self._send_request(Message(MessageKind.HELLO, {}), MessageKind.HELLO)
        )

    def _launch_process(self, arguments: list[str]) -> tcp.LivenessCheck:
        assert self._executable is not None
        self._process = PlayerProcess(self._executable, arguments, self._token)
        return self._process.check_alive

    def _send_scene(self, scene_source: SceneSource) -> None:
        if self._loaded_scene_source is not scene_source:
            self._loaded_scene_source = None
            for message in scene_source():
                self._send_request(message, MessageKind.DONE)
            self._loaded_scene_source = scene_source

    def _send_request(self, message: Message, expected_kind: MessageKind) -> Message:
        assert self._link is not None
        send(self._link, message)
        reply = receive(self._link)
        if reply.kind == MessageKind.ERROR:
            raise FogtownError(f"{self.name} refused: {reply.get_text('message')}")
        if reply.kind != expected_kind:
            raise LinkError(f"answered {message.kind.name} with {reply.kind.name}")
        return reply


def _read_timeout_s() -> float:
    text = os.environ.get("FOGTOWN_PLAYER_TIMEOUT_S") or str(_DEFAULT_TIMEOUT_S)
    with suppress(ValueError):
        if math.isfinite(float(text)) and float(text) > 0:
            return min(float(text), 1e6)
    raise FogtownError(f"FOGTOWN_PLAYER_TIMEOUT_S is {text!r}; set it to a number of seconds above zero")
