"""Serializes a city for import into the Unity Editor, as the protocol messages that a player would receive."""

from dataclasses import replace

from pycontrol.engines.unity.protocol import encode_message
from pycontrol.engines.unity.requests import create_frame_message, generate_scene_messages
from pycontrol.scene.lights import SceneLights
from pycontrol.scene.model import FrameState, Scene


def serialize_city(scene: Scene, state: FrameState) -> bytes:
    """Serialize the static instances of `scene`, with the lamp states of `state`."""
    static_slots = [slot for slot, instance in enumerate(scene.instances) if not instance.moves]
    scene = replace(scene, instances=tuple(scene.instances[slot] for slot in static_slots))
    state = replace(
        state, world_from_mesh=state.world_from_mesh[static_slots], lamps=state.lamps[static_slots], bones={}
    )
    messages = [
        *generate_scene_messages(scene, "standard"),
        create_frame_message(state, (), SceneLights(scene).get_active_lights(state)),
    ]
    return b"".join(chunk for message in messages for chunk in encode_message(message))
