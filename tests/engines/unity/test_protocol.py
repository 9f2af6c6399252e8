"""Framing, and how each side handles invalid messages."""

import io
import re
import struct
from contextlib import closing
from dataclasses import MISSING, fields, is_dataclass, replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity import conformance_scene, protocol, tcp
from pycontrol.engines.unity.protocol import HEADER, MAGIC, VERSION, LinkError, Message, MessageKind
from pycontrol.engines.unity.requests import PLANES, TEXTURE_FIELDS, create_frame_message, generate_scene_messages
from pycontrol.engines.unity.server import Session
from pycontrol.scene import model as contract
from pycontrol.scene.model import Light
from tests.engines.unity.shaderlab import ROOT


class InMemoryLink:
    def __init__(self, data):
        self._file = io.BytesIO(data)

    def receive_into(self, buffer):
        if self._file.readinto(buffer) < len(buffer):
            raise LinkError("closed the connection")


def encode_to_bytes(message):
    return b"".join(protocol.encode_message(message))


def prepend_header(body, kind=MessageKind.HELLO):
    return HEADER.pack(MAGIC, VERSION, kind, len(body)) + body


def open_link(address):
    return closing(tcp.connect_to_player(*tcp.parse_address(address), 30))


def send_request(link, message):
    protocol.send(link, message)
    return protocol.receive(link)


def test_documented_example_matches_the_encoding():
    example = re.search(r"```text\n(46 4f.*?)```", (ROOT / "docs/protocol.md").read_text(), re.DOTALL)[1]
    documented = bytes.fromhex("".join(line.split("  ")[0] for line in example.splitlines()))
    assert encode_to_bytes(Message(MessageKind.BEGIN, {"quality": "draft"})) == documented


@given(
    arrays.arrays(
        st.sampled_from(["u1", "u2", "i4", "f4", "f8"]), arrays.array_shapes(min_dims=0, max_dims=4, min_side=0)
    ),
    st.text(),
)
def test_arrays_round_trip_bit_exactly(array, text):
    received = protocol.receive(
        InMemoryLink(encode_to_bytes(Message(MessageKind.CAPTURE, {"a": array.T, "t": text})))
    ).fields
    assert (received["a"].dtype, received["a"].shape, received["a"].tobytes()) == (
        array.dtype,
        array.T.shape,
        array.T.tobytes(),
    )
    assert received["t"] == text


MALFORMED_MESSAGES = {
    "does not use": b"GET / HTTP/1",
    f"version {VERSION + 1} of the protocol, not {VERSION}": HEADER.pack(MAGIC, VERSION + 1, 1, 0),
    "over the limit": HEADER.pack(MAGIC, VERSION, 1, 2**32 - 1),
    "unknown kind": prepend_header(b"", kind=99),
    "unknown type": prepend_header(b"\x00\x09\x00"),
    "too many dimensions": prepend_header(b"\x00\x01\x05"),
    "past the end": prepend_header(b"\x01\x04\x02a" + struct.pack("<II", 2**31, 2**31)),
    "runs past": prepend_header(b"\x01\x04\x03a" + struct.pack("<III", 0, 2**32 - 1, 2**32 - 1)),
    "twice": prepend_header(b"\x01\x01\x00a\x07" * 2),
    "fields": prepend_header(b"".join(b"\x03\x01\x00%03d\x07" % index for index in range(257))),
}


@pytest.mark.parametrize("expected_message", MALFORMED_MESSAGES)
def test_controller_rejects_malformed_framing(expected_message):
    with pytest.raises(LinkError, match=expected_message):
        protocol.receive(InMemoryLink(MALFORMED_MESSAGES[expected_message]))


def test_controller_rejects_oversized_outgoing_messages(monkeypatch):
    monkeypatch.setattr(protocol, "MAX_BODY_BYTES", 100)
    with pytest.raises(FogtownError, match="over the link's limit"):
        encode_to_bytes(Message(MessageKind.TEXTURE, {"texels": np.zeros(101, np.uint8)}))


def test_player_rejects_malformed_framing_and_serves_the_next_controller(player_address):
    for expected_message, data in MALFORMED_MESSAGES.items():
        with open_link(player_address) as link:
            link.send(data)
            assert expected_message in protocol.receive(link).get_text("message")
            with pytest.raises(LinkError, match="closed"):
                protocol.receive(link)
    with open_link(player_address) as link:
        for byte in encode_to_bytes(Message(MessageKind.HELLO, {})):
            link.send(bytes([byte]))
        assert protocol.receive(link).kind == MessageKind.HELLO


def create_conformance_messages():
    scene = conformance_scene.build_scene()
    return [
        *generate_scene_messages(scene, "draft"),
        create_frame_message(conformance_scene.build_frame_states(scene)[1], PLANES),
    ]


INVALID_FIELDS = [
    (MessageKind.TEXTURE, "texels", lambda texels: texels[:3]),
    (MessageKind.MATERIAL, "color_map", lambda _: 5),
    (MessageKind.MATERIAL, "roughness", lambda _: np.nan),
    (MessageKind.MATERIAL, "sparkle", lambda _: 1.0),
    (MessageKind.MESH, "triangles", lambda triangles: triangles + 2),
    (MessageKind.MESH, "triangles", lambda triangles: triangles - 1),
    (MessageKind.MESH, "triangles", lambda triangles: triangles * 1.0),
    (MessageKind.MESH, "normals", lambda normals: normals[:-1]),
    (MessageKind.MESH, "material_ids", lambda ids: ids + 1),
    (MessageKind.MESH, "materials", lambda _: [0, 99]),
    (MessageKind.MESH, "positions", lambda _: "text"),
    (MessageKind.MESH, "tangents", lambda _: 1.0),
    (MessageKind.SCENE, "instances.mesh", lambda meshes: meshes - 1),
    (MessageKind.SCENE, "daylight.sky", lambda sky: sky[:1]),
    (MessageKind.SCENE, "daylight.moon", lambda _: 1.0),
    (MessageKind.FRAME, "camera.width", lambda _: 10**6),
    (MessageKind.FRAME, "camera.intrinsics", lambda intrinsics: -intrinsics),
    (MessageKind.FRAME, "camera.world_from_camera", lambda pose: 2 * pose),
    (MessageKind.FRAME, "lamps", lambda lamps: lamps[1:]),
    (MessageKind.FRAME, "bones.keys", lambda _: [0]),
    (MessageKind.FRAME, "bones.rows", lambda rows: rows[:1]),
    (MessageKind.FRAME, "wants", lambda _: "depth smell"),
]


def test_player_rejects_invalid_fields_and_keeps_the_connection(player_address):
    remaining_cases = list(INVALID_FIELDS)
    with open_link(player_address) as link:
        assert "out of order" in send_request(link, create_conformance_messages()[-1]).get_text("message")
        for message in create_conformance_messages():
            for invalid_case in [candidate for candidate in remaining_cases if candidate[0] == message.kind]:
                _, name, corrupt = remaining_cases.pop(remaining_cases.index(invalid_case))
                reply = send_request(
                    link, Message(message.kind, message.fields | {name: corrupt(message.fields.get(name))})
                )
                assert reply.kind == MessageKind.ERROR, name
                assert "Exception" not in reply.get_text("message")
            reply = send_request(link, message)
            assert reply.kind != MessageKind.ERROR, reply
    assert not remaining_cases
    assert reply.fields["depth"][conformance_scene.CARDS["40 m"].get_pixel()] == pytest.approx(40, rel=1e-4)


@pytest.mark.parametrize("name", ["uvs", "positions"])
def test_server_rejects_values_that_would_overflow_in_kernels(name):
    session, messages = Session(1), create_conformance_messages()
    mesh = next(candidate for candidate in messages if candidate.kind == MessageKind.MESH)
    session.handle_message(messages[0])
    reply = session.handle_message(
        Message(MessageKind.MESH, mesh.fields | {name: mesh.fields[name] * np.float32(1e18)})
    )
    assert f"'{name}' holds numbers" in reply.get_text("message")


def test_randomly_corrupted_message_gets_a_reply(player_address):
    rng, messages = np.random.default_rng(0), create_conformance_messages()
    encoded_messages = [
        next(encode_to_bytes(candidate) for candidate in messages if candidate.kind == kind)
        for kind in (MessageKind.MATERIAL, MessageKind.MESH)
    ]
    for attempt in range(60):
        corrupted = bytearray(encoded_messages[attempt % 2])
        corrupted[rng.integers(HEADER.size, len(corrupted))] = rng.integers(256)
        with open_link(player_address) as link:
            for message in messages[:3]:
                send_request(link, message)
            link.send(corrupted)
            assert protocol.receive(link).kind in (MessageKind.DONE, MessageKind.ERROR)


def create_non_default_value(default):
    """A value of the same type that differs from `default`, so that an ignored field is detected."""
    if isinstance(default, tuple):
        return tuple(0.25 + 0.125 * index for index in range(len(default)))
    return (
        not default if isinstance(default, bool) else type(default)(default + (0.125 if type(default) is float else 1))
    )


def build_scene_with_every_field_set():
    def replace_defaults(record, **overrides):
        defaults = {field.name: field.default for field in fields(record) if field.default is not MISSING}
        return replace(
            record,
            **{name: create_non_default_value(value) for name, value in defaults.items() if name not in overrides},
            **overrides,
        )

    maps = {name: np.full((2, 4, 3), index, np.uint8) for index, name in enumerate(TEXTURE_FIELDS)}
    material, scene = replace_defaults(contract.Material("all"), **maps), conformance_scene.build_scene()
    instance, light = (
        scene.instances[conformance_scene.SLOTS["bending"]],
        replace_defaults(Light((1, 2, 3), (0, 0, -1), (4, 5, 6), 0.1, 0.2)),
    )
    mesh = replace_defaults(
        replace(instance.mesh, materials=(material, material)), skin=instance.mesh.skin, lights=(light, light)
    )
    scene = replace_defaults(
        replace(
            scene,
            instances=(replace_defaults(replace(instance, mesh=mesh)),),
            daylight=replace_defaults(scene.daylight),
        )
    )
    state = contract.FrameState.at_rest(scene, conformance_scene.CAMERA)
    return scene, replace_defaults(
        replace(state, lamps=state.lamps + 65, bones={0: np.array([np.eye(4)] * 2, np.float32)})
    )


def assert_records_equal(sent, received, visited_types):
    if is_dataclass(sent):
        visited_types.add(type(sent))
        for field in fields(sent):
            assert_records_equal(getattr(sent, field.name), getattr(received, field.name), visited_types)
    elif isinstance(sent, tuple | dict):
        for key in sent if isinstance(sent, dict) else range(len(sent)):
            assert_records_equal(sent[key], received[key], visited_types)
    else:
        assert sent is not None
        np.testing.assert_array_equal(received, sent, strict=isinstance(sent, np.ndarray))


def test_every_scene_field_round_trips_through_the_protocol():
    (scene, state), session, visited_types = build_scene_with_every_field_set(), Session(1), set()
    for message in generate_scene_messages(scene, "draft"):
        assert session.handle_message(protocol.receive(InMemoryLink(encode_to_bytes(message)))) == Message(
            MessageKind.DONE, {}
        )
    assert_records_equal(scene, session.scene, visited_types)
    assert_records_equal(
        state,
        session.read_frame_state(protocol.receive(InMemoryLink(encode_to_bytes(create_frame_message(state, PLANES))))),
        visited_types,
    )
    assert visited_types == {kind for kind in vars(contract).values() if is_dataclass(kind)}


def test_unity_player_accepts_every_scene_field(listening_player_address):
    """The player rejects any field that it does not read. docs/protocol.md describes how to add one."""
    scene, state = build_scene_with_every_field_set()
    with open_link(listening_player_address) as link:
        for message in [*generate_scene_messages(scene, "draft"), create_frame_message(state, PLANES)]:
            assert (reply := send_request(link, message)).kind != MessageKind.ERROR, reply.get_text("message")
