"""`fogtown unity check`: each injected fault fails exactly one check."""

from contextlib import closing

import numpy as np
import pytest

from dataset_spec import srgb
from pycontrol.engines import PlayerEngineFactory
from pycontrol.engines.unity import conformance_scene
from pycontrol.engines.unity.conformance import run_conformance_checks
from pycontrol.engines.unity.protocol import Message, MessageKind
from pycontrol.engines.unity.server import Session

IMAGE_FIELDS = ("radiance", "depth", "sky", "slot", "triangle")


def inject_reply_fault(names, corrupt):
    def modify_reply(request, reply):
        corrupted_fields = {
            name: np.asarray(corrupt(value), value.dtype) for name, value in reply.fields.items() if name in names
        }
        return Message(reply.kind, reply.fields | corrupted_fields)

    return lambda serve, monkeypatch: serve(modify_reply)


def inject_request_fault(kind, name, corrupt):
    """Simulate a player that decodes the request field `name` incorrectly."""

    def inject_fault(serve, monkeypatch):
        def answer(session, message, answer=Session.handle_message):
            if message.kind == kind and name in message.fields:
                message.fields[name] = corrupt(message.fields[name])
            return answer(session, message)

        monkeypatch.setattr(Session, "handle_message", answer)
        return serve()

    return inject_fault


def inject_principal_point_shift(x, y):
    return inject_request_fault(
        MessageKind.FRAME, "camera.intrinsics", lambda matrix: matrix + np.array([(0, 0, x), (0, 0, y), (0, 0, 0)])
    )


FAULTS = [
    ("frames", "colour came back blank", inject_reply_fault({"radiance"}, np.zeros_like)),
    ("row order", "upside down: depth, colour, sky mask, ids;", inject_reply_fault(IMAGE_FIELDS, np.flipud)),
    ("row order", "upside down: colour;", inject_reply_fault({"radiance"}, np.flipud)),
    ("row order", "upside down: sky mask;", inject_reply_fault({"sky"}, np.flipud)),
    ("handedness", "mirrored", inject_reply_fault(IMAGE_FIELDS, np.fliplr)),
    (
        "handedness",
        "mirrored",
        inject_request_fault(MessageKind.FRAME, "camera.world_from_camera", lambda pose: pose * (-1, 1, 1, 1)),
    ),
    ("principal point", "0.5 pixels right and 0.5 down", inject_principal_point_shift(0.5, 0.5)),
    (
        "principal point",
        "6.5 pixels right and 4 down",
        inject_principal_point_shift(47.5 - conformance_scene.CX, 31.5 - conformance_scene.CY),
    ),
    (
        "principal point",
        "focal lengths",
        inject_request_fault(MessageKind.FRAME, "camera.intrinsics", lambda intrinsics: intrinsics * (1, 1.15, 1)),
    ),
    ("depth scale", "0.0005 times", inject_reply_fault({"depth"}, lambda depth: depth / 2000)),
    ("depth scale", "1.002 times", inject_reply_fault({"depth"}, lambda depth: depth * 1.002)),
    (
        "depth scale",
        "length of the ray",
        inject_reply_fault(
            {"depth"}, lambda z: z * np.linalg.norm(conformance_scene.compute_ray_directions(), axis=-1)
        ),
    ),
    ("depth scale", "card at 2000 m reads 2004", inject_reply_fault({"depth"}, lambda z: z * (1 + z * 1e-6))),
    ("depth scale", "not infinite", inject_reply_fault({"depth"}, lambda depth: np.minimum(depth, 5000))),
    ("sky mask", "inverted", inject_reply_fault({"sky"}, np.logical_not)),
    ("sky mask", "wrong at", inject_reply_fault({"sky"}, lambda sky: sky | (np.arange(conformance_scene.WIDTH) > 74))),
    ("ids", "wrong instance", inject_reply_fault({"slot"}, lambda slot: np.where(slot < 0, slot, slot + 1))),
    ("ids", "wrong triangle", inject_reply_fault({"triangle"}, lambda triangle: np.minimum(triangle, 0))),
    ("colour space", "are sRGB", inject_reply_fault({"radiance"}, lambda color: srgb.srgb_from_linear(color) / 255)),
    (
        "colour space",
        "once more",
        inject_reply_fault({"radiance"}, lambda color: srgb.linear_from_srgb(np.uint8(color.clip(0, 1) * 255 + 0.5))),
    ),
    ("colour space", "channels", inject_reply_fault({"radiance"}, lambda color: color[..., ::-1])),
    ("colour space", "clipped", inject_reply_fault({"radiance"}, lambda color: color.clip(0, 1))),
    (
        "textures",
        "upside down",
        inject_request_fault(MessageKind.TEXTURE, "texels", lambda texels: texels[::-1].copy()),
    ),
    ("daylight", "is rotated", inject_request_fault(MessageKind.SCENE, "daylight.sky", lambda sky: sky[::-1].copy())),
    (
        "daylight",
        "the sun gives 0.3",
        inject_request_fault(MessageKind.SCENE, "daylight.sun_irradiance", lambda sun: sun / np.pi),
    ),
    ("edges", "edge layer", inject_reply_fault({"edges.near_depth"}, lambda depth: depth * 2)),
    ("motion", "bones", inject_request_fault(MessageKind.FRAME, "bones.rows", lambda rows: rows[[0, 0]])),
    ("motion", "lamp", inject_request_fault(MessageKind.FRAME, "lamps", np.zeros_like)),
]


def collect_failures(engine_factory):
    with closing(engine_factory):
        return {
            result.name: result.failure for result in run_conformance_checks(engine_factory.remote) if result.failure
        }


@pytest.mark.parametrize(("check", "diagnosis", "inject_fault"), FAULTS, ids=[fault[1] for fault in FAULTS])
def test_injected_fault_fails_only_its_check(start_server, monkeypatch, check, diagnosis, inject_fault):
    failures = collect_failures(PlayerEngineFactory("unity", connect=inject_fault(start_server, monkeypatch)))
    assert list(failures) == [check]
    assert diagnosis in failures[check]


@pytest.mark.parametrize(
    ("quirk", "check", "diagnosis"),
    [
        ("no-shadows", "daylight", "no shadow"),
        ("raw-textures", "textures", "not decoded"),
        ("blank", "frames", "blank"),
    ],
)
def test_graphics_device_fault_is_detected(launch_player, quirk, check, diagnosis):
    failures = collect_failures(launch_player(quirks=quirk))
    assert list(failures) == [check]
    assert diagnosis in failures[check]


def test_check_command_lists_checks_and_fails_if_any_fails(start_server, fogtown, monkeypatch):
    status, output = fogtown("unity", "check", "--connect", start_server())
    assert (status, output.count(" ok\n")) == (0, 12)
    status, output = fogtown(
        "unity", "check", "--connect", inject_reply_fault(IMAGE_FIELDS, np.flipud)(start_server, monkeypatch)
    )
    assert (status, output.count("FAILED"), output.count("not judged")) == (1, 1, 10)
