"""The default transport: TCP on the loopback interface."""

import re
import socket
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from select import select

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity.authentication import (
    TOKEN_PATTERN,
    TOKEN_VARIABLE,
    read_environment_token,
    request_token,
    send_token,
)
from pycontrol.engines.unity.protocol import LinkError

LOOPBACK = "127.0.0.1"
POLL_INTERVAL_S = 0.05
_MAX_CONCURRENT_HANDSHAKES = 64
_HANDSHAKE_GRACE_S = 5.0

LivenessCheck = Callable[[], None]  # raises `LinkError` if the player has exited


def format_address(port: int, token: str | None = None) -> str:
    """The argument of --connect. It has no character that a shell interprets."""
    return f"{LOOPBACK}:{port}" + (f"/token={token}" if token else "")


def parse_address(address: str) -> tuple[int, str]:
    """Return the port and the token, which defaults to the environment's. Error messages omit the token."""
    endpoint, separator, suffix = address.strip().partition("/")
    option = "--connect " + re.split("[?#]|token", endpoint)[0]
    match = re.fullmatch(r"(.+):(\d{1,5})", endpoint, re.ASCII)
    if not match or not 0 < int(match[2]) < 2**16 or (separator and not re.fullmatch(f"token={TOKEN_PATTERN}", suffix)):
        raise FogtownError(
            f"{option}: write the address that the player printed, as in {format_address(5710, 'TOKEN')}"
        )
    if match[1].lower() not in ("localhost", LOOPBACK):
        raise FogtownError(
            f"{option}: players listen only on {LOOPBACK}; reach one on another machine through `ssh -L`"
        )
    if not (token := suffix.removeprefix("token=") or read_environment_token()):
        raise FogtownError(
            f"{option} has no token; write the whole address that the player printed, or set {TOKEN_VARIABLE}"
        )
    return int(match[2]), token


def wait_until(
    poll: Callable[[float], object], check_alive: LivenessCheck, timeout_s: float, failure_message: str
) -> None:
    """`poll(seconds)` blocks for at most that long, and returns a true value once the condition holds."""
    deadline = time.monotonic() + timeout_s
    while not poll(POLL_INTERVAL_S):
        check_alive()
        if time.monotonic() > deadline:
            raise create_timeout_error(failure_message, timeout_s)


def create_timeout_error(failure_message: str, timeout_s: float | None) -> LinkError:
    return LinkError(f"{failure_message} for {timeout_s:g} s (FOGTOWN_PLAYER_TIMEOUT_S sets that limit)")


class TcpLink:
    def __init__(self, connection: socket.socket, timeout_s: float | None) -> None:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(timeout_s)
        self._socket = connection

    def send(self, data: bytes | memoryview) -> None:
        with self._translate_errors():
            self._socket.sendall(data)

    def receive_into(self, buffer: memoryview) -> None:
        with self._translate_errors():
            while buffer:
                if not (byte_count := self._socket.recv_into(buffer)):
                    raise ConnectionResetError
                buffer = buffer[byte_count:]

    def set_timeout(self, timeout_s: float | None) -> None:
        self._socket.settimeout(timeout_s)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._socket.close()

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError:
            raise create_timeout_error("did not answer", self._socket.gettimeout()) from None
        except OSError:
            raise LinkError("closed the connection") from None


def connect_to_player(port: int, token: str, timeout_s: float) -> TcpLink:
    try:
        link = TcpLink(socket.create_connection((LOOPBACK, port), timeout_s), timeout_s)
    except OSError:
        raise LinkError("is not listening; start it, press Play in the Editor, or run `fogtown serve`") from None
    try:
        send_token(link, token)
    except BaseException:
        link.close()
        raise
    return link


def launch_and_accept(launch: Callable[[list[str]], LivenessCheck], token: str, timeout_s: float) -> TcpLink:
    """The launched player connects to an ephemeral port. This avoids port races, and it quits with the controller.

    Connections are authenticated concurrently, so one without `token` neither replaces nor delays the player's.
    """
    handshakes: dict[TcpLink, Future[None]] = {}
    player_link = None

    def poll(seconds: float) -> bool:
        nonlocal player_link
        if select([listener], [], [], seconds)[0]:
            link = TcpLink(listener.accept()[0], timeout_s)
            handshakes[link] = pool.submit(request_token, link, token)
        for link, handshake in handshakes.items():
            if handshake.done() and handshake.exception():
                link.close()
            elif handshake.done():
                player_link = link
        return player_link is not None

    with socket.create_server((LOOPBACK, 0)) as listener, ThreadPoolExecutor(_MAX_CONCURRENT_HANDSHAKES) as pool:
        check_alive = launch(["--fogtown-controller", str(listener.getsockname()[1])])
        try:
            wait_until(poll, check_alive, timeout_s, "did not connect")
        except LinkError as error:
            # The last connection is most likely the player's, so its failure is the more specific cause.
            finished_handshakes = wait(list(handshakes.values())[-1:], _HANDSHAKE_GRACE_S).done
            raise next((handshake.exception() for handshake in finished_handshakes), None) or error from None
        finally:
            for link in handshakes.keys() - {player_link}:
                link.close()
    assert player_link is not None
    return player_link
