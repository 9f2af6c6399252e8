"""`fogtown unity check`: a player renders the conformance scene, and each kind of error gets its own diagnosis."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from dataset_spec.srgb import LINEAR_FROM_CODE, srgb_from_linear
from pycontrol.engines.unity import conformance_scene
from pycontrol.engines.unity.conformance_scene import CAMERA, CARDS, CX, CY, HEIGHT, SLOTS, WIDTH
from pycontrol.engines.unity.player import Player
from pycontrol.engines.unity.protocol import Message
from pycontrol.engines.unity.replies import read_edges, read_images
from pycontrol.engines.unity.requests import PLANES, create_frame_message, generate_scene_messages
from pycontrol.scene.capture import EdgeLayer

DEPTH_TOLERANCE = 1e-3

_ROWS, _COLUMNS = np.mgrid[:HEIGHT, :WIDTH]
_EXPECTED_SLOTS = conformance_scene.compute_slot_map(_COLUMNS, _ROWS)
_EXPECTED_COVERAGE = _EXPECTED_SLOTS >= 0


class CheckResult(NamedTuple):
    name: str
    failure: str | None  # None when the check passed
    evaluated: bool = True  # False when a prerequisite check failed


class _Frame(NamedTuple):
    radiance: np.ndarray
    depth: np.ndarray
    sky: np.ndarray
    slot: np.ndarray
    triangle: np.ndarray
    edges: EdgeLayer

    def compute_coverage_masks(self) -> dict[str, np.ndarray]:
        """For each plane, the mask of the pixels that a card covers."""
        colored = np.abs(self.radiance[..., 2] - np.median(self.radiance[..., 2])) > 0.02
        return {"depth": np.isfinite(self.depth), "colour": colored, "sky mask": ~self.sky, "ids": self.slot >= 0}


class _Frames(NamedTuple):
    rest: _Frame
    animated: _Frame


def run_conformance_checks(player: Player) -> list[CheckResult]:
    scene = conformance_scene.build_scene()

    def create_scene_messages() -> Iterator[Message]:
        return generate_scene_messages(scene, "standard")

    def read_frame(reply: Message) -> _Frame:
        return _Frame(*read_images(reply, CAMERA), read_edges(reply, CAMERA))

    frames = _Frames(
        *(
            player.capture_frame(create_scene_messages, create_frame_message(state, PLANES), read_frame)
            for state in conformance_scene.build_frame_states(scene)
        )
    )
    results: list[CheckResult] = []
    with np.errstate(all="ignore"):
        for name, (check, prerequisites) in _CHECKS.items():
            evaluated = not any(result.failure for result in results if result.name in prerequisites)
            results.append(CheckResult(name, check(frames) if evaluated else None, evaluated))
    return results


def _check_not_blank(frames: _Frames) -> str | None:
    frame = frames.rest
    blank_planes = ["colour"] if not np.ptp(frame.radiance, axis=(0, 1)).max() > 0 else []
    blank_planes += ["depth"] if not np.ptp(np.nan_to_num(frame.depth, posinf=0)) > 0 else []
    return (
        f"{' and '.join(blank_planes)} came back blank; check that the player has a GPU and a display"
        if blank_planes
        else None
    )


def _find_planes_matching(frame: _Frame, *incorrect_masks: np.ndarray) -> str:
    """The names of the planes whose coverage is closer to one of `incorrect_masks` than to the expected mask."""
    names = []
    for name, coverage_mask in frame.compute_coverage_masks().items():
        error = min(np.mean(coverage_mask != incorrect_mask) for incorrect_mask in incorrect_masks)
        names += [name] if error < 0.5 * np.mean(coverage_mask != _EXPECTED_COVERAGE) else []
    return ", ".join(names)


def _check_row_order(frames: _Frames) -> str | None:
    names = _find_planes_matching(
        frames.rest, _EXPECTED_COVERAGE[::-1], conformance_scene.compute_slot_map(_COLUMNS, 2 * CY - _ROWS) >= 0
    )
    return f"upside down: {names}; rows must be ordered top to bottom" if names else None


def _check_handedness(frames: _Frames) -> str | None:
    names = _find_planes_matching(
        frames.rest, _EXPECTED_COVERAGE[:, ::-1], conformance_scene.compute_slot_map(2 * CX - _COLUMNS, _ROWS) >= 0
    )
    return f"mirrored left to right: {names}; Unity's axes are the world's with y and z swapped" if names else None


def _check_principal_point(frames: _Frames) -> str | None:
    coverage_mask = frames.rest.compute_coverage_masks()["depth"]
    if np.array_equal(coverage_mask, _EXPECTED_COVERAGE) or np.array_equal(frames.rest.slot, _EXPECTED_SLOTS):
        return None
    shifts = np.arange(-12, 12.5, 0.5)
    errors = {
        (x, y): np.mean(coverage_mask != (conformance_scene.compute_slot_map(_COLUMNS - x, _ROWS - y) >= 0))
        for x, y in product(shifts, shifts)
    }
    x, y = min(errors, key=lambda shift: errors[shift])
    if errors[x, y] > 0.03 or x == y == 0:
        return "the cards are missing or misplaced, and no shift explains it; check the focal lengths and the pose"
    return f"the image is shifted by about {x:g} pixels right and {y:g} down; integer coordinates are pixel centres"


def _check_depth_scale(frames: _Frames) -> str | None:
    depth = frames.rest.depth
    if not np.isposinf(depth[~_EXPECTED_COVERAGE]).all():
        return "depth is not infinite on the sky"
    ratios = (
        depth[_EXPECTED_COVERAGE]
        / np.array([card.depth for card in CARDS.values()])[_EXPECTED_SLOTS[_EXPECTED_COVERAGE]]
    )
    if np.abs(ratios - 1).max() <= DEPTH_TOLERANCE:
        return None
    if np.allclose(
        ratios, np.linalg.norm(conformance_scene.compute_ray_directions(), axis=-1)[_EXPECTED_COVERAGE], rtol=0.01
    ):
        return "depth is the length of the ray, and must be z along the optical axis"
    if np.allclose(ratios, np.median(ratios), rtol=DEPTH_TOLERANCE, atol=0):
        return f"depth is {np.median(ratios):.4g} times the distance in metres; Linear01Depth is z over the far plane"
    errors = {name: np.abs(depth[card.pixels] / card.depth - 1).max() for name, card in CARDS.items()}
    worst_card = CARDS[max(errors, key=lambda name: np.nan_to_num(errors[name], nan=np.inf))]
    measured_depth = depth[worst_card.pixels].flat[np.argmax(np.abs(depth[worst_card.pixels] - worst_card.depth))]
    return (
        f"a card at {worst_card.depth:g} m reads {measured_depth:.6g} m, an error over 0.1%; "
        "check the clip planes and reversed Z"
    )


def _check_sky_mask(frames: _Frames) -> str | None:
    if np.array_equal(frames.rest.sky, _EXPECTED_COVERAGE):
        return "the mask is inverted; it must be set on the sky"
    mismatch_count = np.count_nonzero(frames.rest.sky == _EXPECTED_COVERAGE)
    return (
        f"the mask is wrong at {mismatch_count} pixels; it must be set exactly where nothing is drawn"
        if mismatch_count
        else None
    )


def _check_ids(frames: _Frames) -> str | None:
    if mismatch_count := np.count_nonzero(frames.rest.slot != _EXPECTED_SLOTS):
        return f"{mismatch_count} pixels have the wrong instance; slots are zero-based, and the sky is -1"
    corner_triangles = [
        [frames.rest.triangle[card.get_pixel(*corner)] for corner in ((1, 0), (0, 1))] for card in CARDS.values()
    ]
    if corner_triangles != [[0, 1]] * len(CARDS) or (frames.rest.triangle[~_EXPECTED_COVERAGE] != -1).any():
        return "pixels have the wrong triangle; triangles must keep the indices they were sent with, and the sky is -1"
    return None


def _sample_card_color(frame: _Frame, card: str, x_fraction: float = 0.5, y_fraction: float = 0.5) -> np.ndarray:
    return frame.radiance[CARDS[card].get_pixel(x_fraction, y_fraction)]


def _is_close(actual: np.ndarray, expected: object) -> bool:
    return np.allclose(actual, np.asarray(expected), rtol=0.03, atol=0.003)


def _check_color_space(frames: _Frames) -> str | None:
    grey, color, bright = (_sample_card_color(frames.rest, card) for card in ("grey", "color", "bright"))
    if _is_close(grey, srgb_from_linear(np.array(conformance_scene.GREY_RADIANCE)) / 255):
        return "colours are sRGB, and must be linear; use the Linear colour space and float targets"
    if _is_close(grey, LINEAR_FROM_CODE[round(255 * conformance_scene.GREY_RADIANCE)]):
        return "linear colours were decoded from sRGB once more"
    if not _is_close(grey, conformance_scene.GREY_RADIANCE):
        return f"a grey of {conformance_scene.GREY_RADIANCE} reads {grey.mean():.3g}; check the exposure"
    if not _is_close(color, conformance_scene.COLOR_RADIANCE):
        return "the channels are in the wrong order; they must be red, green, blue"
    if not _is_close(bright, conformance_scene.HDR_RADIANCE):
        return (
            f"a lamp of {conformance_scene.HDR_RADIANCE:g} reads {bright.mean():.3g}; "
            "radiance above 1 must not be clipped"
        )
    return None


def _check_textures(frames: _Frames) -> str | None:
    actual = np.array([[_sample_card_color(frames.rest, "map", x, y) for x in (0.25, 0.75)] for y in (0.25, 0.75)])
    expected = LINEAR_FROM_CODE[conformance_scene.QUADRANT_COLORS]
    if _is_close(actual, conformance_scene.QUADRANT_COLORS / 255):
        return "colour maps are not decoded from sRGB"
    if _is_close(actual, expected[::-1]):
        return "textures are upside down; v must increase down the image"
    return None if _is_close(actual, expected) else "a texture's colours are wrong"


def _check_daylight(frames: _Frames) -> str | None:
    sky, above_horizon = conformance_scene.compute_sky_radiance()
    unoccluded = above_horizon & np.all(
        [conformance_scene.compute_slot_map(_COLUMNS + x, _ROWS + y) < 0 for x, y in product((-1, 0, 1), repeat=2)],
        axis=0,
    )
    if not _is_close(frames.rest.radiance[unoccluded], sky[unoccluded]):
        return "the sky has the wrong colours, or is rotated"
    lit, shaded = (_sample_card_color(frames.rest, "sunlit", x_fraction)[2] for x_fraction in (0.2, 0.8))
    if shaded > 0.8 * conformance_scene.SUNLIT_RADIANCE:
        return "the sun casts no shadow"
    if not 0.9 < (lit - shaded) / conformance_scene.SUNLIT_RADIANCE < 1.15:
        return f"the sun gives {(lit - shaded) / conformance_scene.SUNLIT_RADIANCE:.2f} times the expected radiance"
    ambient_ratio = shaded / (conformance_scene.ALBEDO * conformance_scene.SKY_BLUE_RADIANCE)
    return (
        None if 0.3 < ambient_ratio < 1.2 else f"a card in shadow receives {ambient_ratio:.2f} times the sky's radiance"
    )


def _check_edges(frames: _Frames) -> str | None:
    edges, card = frames.rest.edges, CARDS["40 m"]
    is_probe_pixel = edges.pixels == card.get_pixel()[0] * WIDTH + card.left
    coverage, near, far = (
        values[is_probe_pixel] for values in (edges.near_coverage, edges.near_depth, edges.far_depth)
    )
    if is_probe_pixel.any() and 0.3 < coverage[0] < 0.9 and _is_close(near, card.depth) and np.isinf(far[0]):
        return None
    return "a pixel that is part card and part sky is missing from the edge layer, or has the wrong depths"


def _check_motion(frames: _Frames) -> str | None:
    for name, failure in (
        ("moving", "an instance did not follow its transform"),
        ("bending", "a skin ignored its bones"),
    ):
        expected_coverage = np.roll(SLOTS[name] == _EXPECTED_SLOTS, conformance_scene.SHIFT_PX, axis=0)
        if (
            np.isinf(frames.animated.depth[expected_coverage]).any()
            or np.isfinite(frames.animated.depth[CARDS[name].pixels]).any()
        ):
            return failure
    radiance_off, radiance_on = (_sample_card_color(frame, "lamp")[0] for frame in frames)
    return None if radiance_off < 0.01 < radiance_on else "a lamp did not switch"


_LAYOUT_CHECKS = ("frames", "row order", "handedness", "principal point")
# By name: the check function, and the earlier checks that must pass for its result to be meaningful.
_CHECKS: dict[str, tuple[Callable[[_Frames], str | None], tuple[str, ...]]] = {
    "frames": (_check_not_blank, ()),
    "row order": (_check_row_order, _LAYOUT_CHECKS),
    "handedness": (_check_handedness, _LAYOUT_CHECKS),
    "principal point": (_check_principal_point, _LAYOUT_CHECKS),
    "depth scale": (_check_depth_scale, _LAYOUT_CHECKS),
    "sky mask": (_check_sky_mask, _LAYOUT_CHECKS),
    "ids": (_check_ids, _LAYOUT_CHECKS),
    "colour space": (_check_color_space, _LAYOUT_CHECKS),
    "textures": (_check_textures, (*_LAYOUT_CHECKS, "colour space")),
    "daylight": (_check_daylight, (*_LAYOUT_CHECKS, "colour space")),
    "edges": (_check_edges, _LAYOUT_CHECKS),
    "motion": (_check_motion, (*_LAYOUT_CHECKS, "depth scale")),
}
