"""`fogtown serve`: serves the built-in engine over the player protocol."""

import socketserver
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_args

import numpy as np

from dataset_spec.errors import FogtownError
from dataset_spec.recipe import Quality
from pycontrol.engines import open_engine
from pycontrol.engines.unity import validation
from pycontrol.engines.unity.authentication import read_environment_token, require_token
from pycontrol.engines.unity.protocol import MAX_FRAME_SIDE, Fields, LinkError, Message, MessageKind, receive, send
from pycontrol.engines.unity.replies import create_capture_message
from pycontrol.engines.unity.requests import PLANES, TEXTURE_FIELDS
from pycontrol.engines.unity.serialization import get_by_index, restore_record
from pycontrol.engines.unity.tcp import LOOPBACK, TcpLink, format_address
from pycontrol.scene.capture import Engine
from pycontrol.scene.model import FrameState, Material, Mesh, Scene
from pycontrol.util.tokens import generate_token
from pycontrol.version import __version__

# Fields that belong to no dataclass. A rasteriser needs the first two; the built-in engine computes them itself.
_NON_RECORD_FIELDS = ("ambient", "shining", "wants")
_HANDSHAKE_TIMEOUT_S = 10.0


class Session:
    """The protocol state of one controller connection."""

    def __init__(self, thread_count: int) -> None:
        self._thread_count, self._quality = thread_count, ""
        self._textures: list[np.ndarray] = []
        self._shared_objects: dict[type, list[Any]] = {}
        self.scene: Scene | None = None
        self._engine: Engine | None = None

    def handle_message(self, message: Message) -> Message:
        try:
            return self._dispatch_message(message) or Message(MessageKind.DONE, {})
        except KeyError as missing_key:
            return _create_error_message(f"the {message.kind.name} message lacks {missing_key}")
        except (ValueError, TypeError, AttributeError, IndexError, OverflowError, MemoryError) as error:
            return _create_error_message(f"the {message.kind.name} message is invalid: {error}")

    def close(self) -> None:
        if self._engine:
            self._engine.close()
        self.scene = self._engine = None

    def read_frame_state(self, message: Message) -> FrameState:
        assert self.scene is not None
        return validation.validate_frame_state(self._restore_record(FrameState, message.fields), self.scene)

    def _dispatch_message(self, message: Message) -> Message | None:
        is_loading_scene = bool(self._quality) and self.scene is None
        match message.kind:
            case MessageKind.HELLO:
                description = {
                    "renderer": "builtin",
                    "device": f"fogtown {__version__} on the CPU",
                    "scenes": "",
                    "log": "",
                }
                return Message(
                    MessageKind.HELLO,
                    description | {"qualities": " ".join(get_args(Quality)), "largest_side": MAX_FRAME_SIDE},
                )
            case MessageKind.BEGIN:
                self.close()
                self._quality, self._textures, self._shared_objects = (
                    message.get_text("quality"),
                    [],
                    {Material: [], Mesh: []},
                )
            case MessageKind.TEXTURE if is_loading_scene:
                self._textures.append(validation.validate_texture(message.fields["texels"]))
            case MessageKind.MATERIAL if is_loading_scene:
                material = self._restore_record(Material, message.fields)
                texture_fields: Fields = {
                    name: get_by_index(self._textures, message.fields[name])
                    for name in TEXTURE_FIELDS
                    if name in message.fields
                }
                self._shared_objects[Material].append(replace(material, **texture_fields))
            case MessageKind.MESH if is_loading_scene:
                self._shared_objects[Mesh].append(validation.validate_mesh(self._restore_record(Mesh, message.fields)))
            case MessageKind.SCENE if is_loading_scene:
                scene = validation.validate_scene(self._restore_record(Scene, message.fields))
                self._engine, self.scene = open_engine("builtin", scene, self._quality, self._thread_count), scene
            case MessageKind.FRAME if self._engine:
                return self._capture_planes(
                    self._engine, self.read_frame_state(message), message.get_text("wants").split()
                )
            case _:
                raise ValueError("it is out of order, or only a Unity player supports it")
        return None

    def _capture_planes(self, engine: Engine, state: FrameState, planes: list[str]) -> Message:
        if not set(planes) <= set(PLANES):
            raise ValueError(f"'wants' is {planes}, but the supported planes are {PLANES}")
        if planes == ["depth"]:
            return Message(MessageKind.CAPTURE, {"depth": engine.capture_depth(state)})
        return create_capture_message(engine.capture_frame(state), planes)

    def _restore_record[Record](self, record_type: type[Record], fields: Fields) -> Record:
        validation.validate_magnitudes(fields)
        unread_fields = {name: value for name, value in fields.items() if name not in _NON_RECORD_FIELDS}
        record = restore_record(record_type, unread_fields, self._shared_objects)
        if unread_fields:
            raise ValueError(f"this version of fogtown does not support the field '{min(unread_fields)}'")
        return record


def _create_error_message(text: str) -> Message:
    return Message(MessageKind.ERROR, {"message": text})


class _RequestHandler(socketserver.BaseRequestHandler):
    server: "Server"

    def handle(self) -> None:
        link, session = TcpLink(self.request, _HANDSHAKE_TIMEOUT_S), self.server.create_session()
        try:
            require_token(link, self.server.token)
            send(link, Message(MessageKind.DONE, {}))
            link.set_timeout(None)
            while True:
                message = receive(link)
                try:
                    send(link, session.handle_message(message))
                except LinkError:
                    return
                except FogtownError as size_error:
                    send(link, _create_error_message(str(size_error)))
        except LinkError as error:
            # The message boundary is lost, so the connection is closed.
            with suppress(LinkError):
                send(link, _create_error_message(f"the controller {error}"))
        finally:
            session.close()


class Server(socketserver.ThreadingTCPServer):
    """Each connection must start with `token`, and has its own session and scene."""

    daemon_threads = allow_reuse_address = True

    def __init__(self, port: int, thread_count: int) -> None:
        self._threads_per_frame, self._environment_token = thread_count, read_environment_token()
        self.token = self._environment_token or generate_token()
        try:
            super().__init__((LOOPBACK, port), _RequestHandler)
        except OSError as error:
            raise FogtownError(f"--port {port}: {error.strerror}; choose another port, or 0 for any free one") from None

    @property
    def address(self) -> str:
        """The argument of --connect. It omits a token that the user set in the environment."""
        return format_address(self.server_address[1], None if self._environment_token else self.token)

    def create_session(self) -> Session:
        return Session(self._threads_per_frame)
