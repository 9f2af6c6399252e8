"""Each function feeds one mutated input to a reader, and checks what it accepts. A rejection is a `FogtownError`."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import yaml

from dataset_spec.errors import FogtownError
from dataset_spec.loading import BUILT_IN_RECIPES, MAX_RECIPE_BYTES, load_recipe, validate_model
from dataset_spec.manifest import Manifest, read_manifest
from dataset_spec.model import MAX_INPUT_FILE_BYTES
from dataset_spec.recipe import SequenceSpec
from pycontrol.engines import open_engine
from pycontrol.engines.unity import conformance_scene, protocol
from pycontrol.engines.unity.player import Capabilities
from pycontrol.engines.unity.protocol import LinkError, Message, MessageKind
from pycontrol.engines.unity.replies import CaptureReader, create_capture_message
from pycontrol.engines.unity.requests import PLANES, TEXTURE_FIELDS, create_frame_message, generate_scene_messages
from pycontrol.engines.unity.server import Session
from pycontrol.scene.model import Light
from pycontrol.world.trajectories.recorded import load_recorded_path
from tests.fuzzing.mutations import SPECIAL_TOKENS, mutate_array, mutate_bytes, mutate_text, mutate_tree

RECIPE = """
seed: 7
camera: {preset: kitti, width: 640, fx: 500}
effects: {noise: 0.1}
outputs: [flow, stereo]
weather:
  low: &fog {visibility_over_time: [{time_s: 0, visibility_m: 600}], airlight: [1, 1, 0.5]}
  wet: {<<: *fog, preset: rain}
sequences:
  - {name: town, frames: 9, draw: {count: 3, city: [downtown], hour: [7, 9], weather: [snow, {conditions: {a: {}}}]}}
  - {city: {unity: Main}, trajectory: {keyframes: [{time_s: 0, position: [0, 0, 2], look_at: [1, 0, 2]}]}}
  - {city: {osm: recipe.yaml}, trajectory: {file: recipe.yaml, mount: {yaw_deg: 3}}, traffic: {vehicles: 0}}
  - name: b
    trajectory: {follow: me}
    actors: [{kind: pedestrian, name: me, path: [{time_s: 0, position: [0, 0]}, {time_s: 2, position: [1, 0]}]}]
"""
POSE_FILES = (
    "# timestamp tx ty tz qx qy qz qw\n0 1 2 3 0 0 0 1\n0.5 1 2.5 3 0 0 0.6 0.8\n1 1 3 3 0 0 0 1\n",
    "1 0 0 0 0 1 0 0 0 0 1 0\n1 0 0 0.1 0 1 0 0 0 0 1 2e-1\n",
    'My drive\ntime_ms,x [cm],y,z,yaw_deg,note\n0,150,-2,3,90,"a, b"\n500,150,4,3,90,c\n',
    "t;x;y;z\n0;1,5;2;3\n1;2,5;2;3\n2;3;4;3\n",
)


def fuzz_recipe(rng, directory, max_bytes=MAX_RECIPE_BYTES):
    """An accepted recipe must round-trip through a dataset's manifest."""
    text, overrides = rng.choice((RECIPE, RECIPE, BUILT_IN_RECIPES["demo"].read_text())), []
    match rng.randrange(5):
        case 0:
            content = mutate_bytes(rng, text.encode())
        case 1 | 2:
            content = yaml.safe_dump(mutate_tree(rng, yaml.safe_load(text))).encode()
        case 3:
            content = mutate_text(rng, text, max_bytes).encode()
        case _:
            override = rng.choice(("sequences.0.draw.weather.1.hour=3", "weather.low={tint: 1}", "sequences.*.fps=2"))
            content, overrides = text.encode(), [mutate_text(rng, override, min(max_bytes, 2**17))]
    (directory / "recipe.yaml").write_bytes(content)
    loaded = load_recipe(directory / "recipe.yaml", overrides)
    (directory / "dataset.json").write_bytes(written := Manifest(fogtown_version="0", recipe=loaded).to_bytes())
    try:
        assert read_manifest(directory).to_bytes() == written
    except FogtownError as error:
        raise AssertionError(f"its own manifest is refused: {error}") from error


def fuzz_pose_file(rng, directory, max_bytes=MAX_INPUT_FILE_BYTES):
    """An accepted file must give finite, rigid poses."""
    text = rng.choice(POSE_FILES)
    content = mutate_bytes(rng, text.encode()) if rng.random() < 0.2 else mutate_text(rng, text, max_bytes).encode()
    (directory / "poses.txt").write_bytes(content)
    keys = {"frames": 1, "trajectory": {"file": "poses.txt", "origin": "world"}}
    path, end_s = load_recorded_path(validate_model(SequenceSpec, keys, "recipe", directory), None, 1.5)
    poses = path(np.linspace(0, end_s, 7))
    assert np.isfinite(poses).all()
    assert np.allclose(np.linalg.det(poses), 1)


class MemoryStream(io.BytesIO):
    def receive_into(self, buffer):
        if self.readinto(buffer) < len(buffer):
            raise LinkError("closed the connection")


def _transmit_message(rng, message, mutate):
    """Encode `message`, mutate it if `mutate` is set, and decode it as the peer would."""
    fields = dict(message.fields)
    if mutate and fields and rng.random() < 0.8:
        name, other = rng.choice(list(fields)), rng.choice(list(fields))
        if rng.random() < 0.1:
            fields[rng.choice((f"{name}.x", other, "".join(filter(str.isascii, rng.choice(SPECIAL_TOKENS)))))] = (
                fields.pop(name)
            )
        else:
            fields[name] = mutate_array(rng, fields[name])
        mutate = False
    content = b"".join(protocol.encode_message(Message(message.kind, fields)))
    return protocol.receive(MemoryStream(mutate_bytes(rng, content) if mutate else content))


@cache
def _record_exchange():
    """A night scene with every kind of map, a skin, a wire and a lamp, and one small frame of it."""
    scene = conformance_scene.build_scene()
    first, maps = scene.instances[0], dict.fromkeys(TEXTURE_FIELDS, np.full((4, 4, 3), 200, np.uint8))
    mesh = replace(
        first.mesh,
        materials=tuple(replace(material, **maps) for material in first.mesh.materials),
        lights=(Light((0, 0, 4), (0, 0, -1), (9, 8, 7), 0.2, 1.0),),
        thin_segments=np.array([[-1, 0, 5, 1, 0, 5, 0.01]], np.float32),
    )
    instances = (replace(first, mesh=mesh), *scene.instances[1:])
    scene = replace(scene, instances=instances, daylight=replace(scene.daylight, dark=True))
    state = conformance_scene.build_frame_states(scene)[1]
    intrinsics = np.diag([0.25, 0.25, 1]) @ state.camera.intrinsics
    camera = replace(
        state.camera, width=state.camera.width // 4, height=state.camera.height // 4, intrinsics=intrinsics
    )
    state = replace(state, camera=camera, lamps=state.lamps | 64)
    reply = create_capture_message(open_engine("builtin", scene).capture_frame(state), PLANES)
    return scene, camera, [*generate_scene_messages(scene, "standard"), create_frame_message(state, PLANES)], reply


def fuzz_requests(rng, directory=None, max_bytes=None):
    """A controller's side of the protocol, into `fogtown serve`."""
    messages, session = _record_exchange()[2], Session(1)
    kind = rng.choice(sorted({message.kind for message in messages}))
    target = next(message for message in messages if message.kind == kind)
    target = rng.choice((target, rng.choice([message for message in messages if message.kind == kind])))
    for message in messages:
        reply = session.handle_message(_transmit_message(rng, message, message is target))
        if reply.kind == MessageKind.ERROR:
            raise FogtownError(reply.get_text("message"))


def fuzz_replies(rng, directory=None, max_bytes=None):
    """A player's side, into the controller. What it accepts must be safe for kernels to index with."""
    scene, camera, _, reply = _record_exchange()
    if rng.random() < 0.2:
        Capabilities.from_hello(_transmit_message(rng, Session(1).handle_message(Message(MessageKind.HELLO, {})), True))
        return
    capture = CaptureReader(scene).read_capture(_transmit_message(rng, reply, True), camera)
    counts, hit = np.array([len(instance.mesh.triangles) for instance in scene.instances]), capture.slot >= 0
    assert ((capture.triangle[hit] >= 0) & (capture.triangle[hit] < counts[capture.slot[hit]])).all()
    assert np.isfinite(capture.radiance).all() and (capture.depth > 0).all()
    assert ((capture.edges.pixels >= 0) & (capture.edges.pixels < capture.depth.size)).all()


READERS = {"recipe": fuzz_recipe, "pose_file": fuzz_pose_file, "requests": fuzz_requests, "replies": fuzz_replies}
