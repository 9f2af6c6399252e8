"""Patterns that several materials share."""

import cv2
import numpy as np

from pycontrol.world.modelling.builder import UvRect


def generate_brick_pattern(
    rng: np.random.Generator, size: int, columns: int, rows: int, joint_px: float, stagger: float = 0.0
) -> tuple[np.ndarray, np.ndarray]:
    """Bricks or tiles. Returns, per texel, the joint coverage and a standard normal sample for its brick."""
    texel_centres = (np.arange(size, dtype=np.float32) + 0.5) / size
    row = (texel_centres * rows).astype(int)
    along = texel_centres * columns + np.array([[0], [stagger]], np.float32)  # in even rows, and in odd ones
    vertical_joints = np.clip(joint_px / 2 + 0.5 - (0.5 - abs(along % 1 - 0.5)) * size / columns, 0, 1)
    horizontal_joints = np.clip(joint_px / 2 + 0.5 - (0.5 - abs(texel_centres * rows % 1 - 0.5)) * size / rows, 0, 1)
    shades = rng.standard_normal((rows, columns), np.float32)
    shades_by_row = np.take_along_axis(shades, (along.astype(int) % columns)[np.arange(rows) % 2], axis=1)
    return np.maximum(vertical_joints[row % 2], horizontal_joints[:, None]), shades_by_row[row]


def generate_cracks(
    rng: np.random.Generator, size: int, crack_count: int, length_px: int, vertical_fraction: float = 0.0
) -> np.ndarray:
    """Thin branching random walks. `vertical_fraction` of them run down the image."""
    canvas = np.zeros((size, size), np.uint8)
    for _ in range(crack_count):
        start, heading = (
            rng.uniform(0, size, 2),
            np.pi / 2 if rng.random() < vertical_fraction else rng.uniform(0, 2 * np.pi),
        )
        step_count, strength = int(length_px * rng.uniform(0.1, 0.5)) + 3, int(rng.uniform(90, 255))
        for _ in range(rng.integers(1, 4)):
            angles = heading + rng.normal(0, 0.6, step_count) + np.cumsum(rng.normal(0, 0.035, step_count))
            points = start + 2 * np.cumsum(np.column_stack([np.cos(angles), np.sin(angles)]), axis=0)
            wrapped_lines = [points - tile * size for tile in np.unique(points // size, axis=0)]
            cv2.polylines(
                canvas, [(line * 16).astype(np.int32) for line in wrapped_lines], False, strength, 1, cv2.LINE_AA, 4
            )
            start, heading, step_count = (
                points[rng.integers(step_count)],
                heading + rng.normal(0, 1),
                step_count // 3 + 2,
            )
    return canvas.astype(np.float32) / 255


def pack_atlas(cells: list[np.ndarray], columns: int) -> np.ndarray:
    return np.vstack([np.hstack(cells[start : start + columns]) for start in range(0, len(cells), columns)])


def get_atlas_cell_uv(index: int, columns: int, rows: int, margin: float = 0.02) -> UvRect:
    """`margin`, a fraction of the cell, prevents texture filtering from bleeding in neighbouring cells."""
    row, column = divmod(index, columns)
    return (
        (column + margin) / columns,
        (row + margin) / rows,
        (column + 1 - margin) / columns,
        (row + 1 - margin) / rows,
    )
