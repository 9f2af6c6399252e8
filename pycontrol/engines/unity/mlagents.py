"""The ML-Agents transport: the protocol's byte stream, in chunks, over a side channel of `mlagents-envs`."""

import atexit
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from threading import Lock, Thread
from time import monotonic
from typing import Any

import grpc
from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import add_UnityToExternalProtoServicer_to_server
from mlagents_envs.environment import UnityEnvironment
from mlagents_envs.exception import UnityException
from mlagents_envs.rpc_communicator import RpcCommunicator, UnityToExternalServicerImplementation
from mlagents_envs.side_channel.raw_bytes_channel import RawBytesChannel

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity.protocol import MAX_BODY_BYTES, LinkError
from pycontrol.engines.unity.tcp import LOOPBACK, LivenessCheck, create_timeout_error, wait_until

CHANNEL_ID = uuid.UUID("6f0c7a52-3b1d-4e8a-9c44-f09704b1a7e5")
# Unity's gRPC client accepts messages of at most 4 MiB, and that limit is not configurable.
_MAX_CHUNK_BYTES = 3 * 2**20


class _DaemonExecutor(Executor):
    """Runs calls on daemon threads. The player's last RPC always blocks, and would keep a thread pool from exiting."""

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Future[Any]:
        future: Future[Any] = Future()
        Thread(target=lambda: future.set_result(function(*arguments, **options)), daemon=True).start()
        return future


class _SinglePeerServicer(UnityToExternalServicerImplementation):
    """Serves only the first connection. Unity's gRPC client cannot send credentials, so the token follows in band."""

    def __init__(self) -> None:
        super().__init__()
        self._peer: str | None = None
        self._peer_lock = Lock()

    def Exchange(self, request: Any, context: grpc.ServicerContext) -> Any:
        with self._peer_lock:
            self._peer = self._peer or context.peer()
        if context.peer() != self._peer:
            context.abort(grpc.StatusCode.PERMISSION_DENIED, "another player is connected")
        return super().Exchange(request, context)


class _Communicator(RpcCommunicator):
    """The base class binds every interface, limits messages to 4 MiB, and is slow to detect that a player exited."""

    check_alive: LivenessCheck = staticmethod(lambda: None)
    port: int

    def create_server(self) -> None:
        options = (("grpc.so_reuseport", 0), ("grpc.max_receive_message_length", MAX_BODY_BYTES + 2**20))
        self.server = grpc.server(_DaemonExecutor(), options=options)
        self.unity_to_external = _SinglePeerServicer()
        add_UnityToExternalProtoServicer_to_server(self.unity_to_external, self.server)
        try:
            self.port = self.server.add_insecure_port(f"{LOOPBACK}:{self.port}")
        except RuntimeError:
            raise FogtownError(f"port {self.port} is in use; with --engine mlagents, fogtown listens on it") from None
        self.server.start()
        self.is_open = True

    def poll_for_timeout(self, poll_callback: object = None) -> None:
        wait_until(self.unity_to_external.parent_conn.poll, self.check_alive, self.timeout_wait, "did not answer")


class _Environment(UnityEnvironment):
    def __init__(self, communicator: _Communicator, channel: RawBytesChannel) -> None:
        self._injected_communicator = communicator
        try:
            super().__init__(base_port=communicator.port, side_channels=[channel])
        finally:
            atexit.unregister(self._close)

    def _get_communicator(self, *_: object) -> _Communicator:
        return self._injected_communicator


class SideChannelLink:
    """Bytes are transferred only on an environment step; `receive_into` steps until the reply arrives."""

    def __init__(self, port: int, launch: Callable[[list[str]], LivenessCheck] | None, timeout_s: float) -> None:
        self._communicator, self._timeout_s = _Communicator(0, port, timeout_s), timeout_s
        self._channel = RawBytesChannel(CHANNEL_ID)
        self._outgoing, self._incoming = bytearray(), deque[memoryview]()
        try:
            if launch:
                self._communicator.check_alive = launch(["--mlagents-port", str(self._communicator.port)])
            with _translate_errors():
                self._environment = _Environment(self._communicator, self._channel)
        except BaseException:
            self.close()
            raise

    def send(self, data: bytes | memoryview) -> None:
        self._outgoing += data

    def receive_into(self, buffer: memoryview) -> None:
        while buffer:
            deadline = monotonic() + self._timeout_s
            while not self._incoming:
                if monotonic() > deadline:
                    raise create_timeout_error("did not answer", self._timeout_s)
                self._step_environment()
            chunk = self._incoming.popleft()
            byte_count = min(len(chunk), len(buffer))
            buffer[:byte_count] = chunk[:byte_count]
            buffer = buffer[byte_count:]
            if byte_count < len(chunk):
                self._incoming.appendleft(chunk[byte_count:])

    def close(self) -> None:
        with suppress(OSError):
            self._communicator.close()

    def _step_environment(self) -> None:
        if self._outgoing:
            self._channel.send_raw_data(self._outgoing[:_MAX_CHUNK_BYTES])
            del self._outgoing[:_MAX_CHUNK_BYTES]
        with _translate_errors():
            self._environment.step()
        self._incoming.extend(map(memoryview, self._channel.get_and_clear_received_messages()))


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except (UnityException, OSError, EOFError) as error:
        raise LinkError(f"aborted the ML-Agents session ({error})") from None
