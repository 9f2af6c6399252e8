"""An engine that delegates rendering to a player process."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Protocol, runtime_checkable

import numpy as np

from pycontrol.engines.unity.player import Player
from pycontrol.engines.unity.protocol import Message, MessageKind
from pycontrol.engines.unity.replies import CaptureReader, read_depth
from pycontrol.engines.unity.requests import PLANES, create_frame_message, generate_scene_messages
from pycontrol.scene.capture import Capture
from pycontrol.scene.lights import SceneLights
from pycontrol.scene.model import FrameState, Scene


@runtime_checkable
class NamedScene(Protocol):
    """A scene that is built into the player, which loads it by name instead of receiving its geometry."""

    @property
    def name(self) -> str: ...


class PlayerEngine:
    def __init__(self, player: Player, scene: Scene, quality: str) -> None:
        def create_scene_messages() -> Iterable[Message]:
            if isinstance(scene, NamedScene):
                return [
                    Message(MessageKind.OPEN, {"scene": scene.name, "quality": quality, "slots": len(scene.instances)})
                ]
            return generate_scene_messages(scene, quality)

        self._player, self._scene_source, self._sends_only_camera = (
            player,
            create_scene_messages,
            isinstance(scene, NamedScene),
        )
        self._lights, self._reader = SceneLights(scene), CaptureReader(scene)
        player.load_scene(create_scene_messages)

    def capture_frame(self, state: FrameState) -> Capture:
        request = self._create_frame_request(state, PLANES)
        return self._player.capture_frame(
            self._scene_source, request, lambda reply: self._reader.read_capture(reply, state.camera)
        )

    def capture_depth(self, state: FrameState) -> np.ndarray:
        request = self._create_frame_request(state, ("depth",))
        return self._player.capture_frame(self._scene_source, request, lambda reply: read_depth(reply, state.camera))

    def close(self) -> None:
        """Leave the player running, so that the next scene can reuse it."""

    def _create_frame_request(self, state: FrameState, planes: tuple[str, ...]) -> Message:
        if self._sends_only_camera:
            return create_frame_message(
                replace(state, world_from_mesh=state.world_from_mesh[:0], lamps=state.lamps[:0]), planes
            )
        return create_frame_message(state, planes, self._lights.get_active_lights(state))
