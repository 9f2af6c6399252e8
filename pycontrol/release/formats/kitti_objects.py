"""Objects as the lines of a KITTI label file."""

import math

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.frame import Frame
from dataset_spec.labelling import DEFAULT_RULE, LabellingRule
from dataset_spec.objects import ObjectRecord

_TYPES = {Label.CAR: "Car", Label.TRUCK: "Truck", Label.PERSON: "Pedestrian"}
_MIN_FULLY_VISIBLE_FRACTION, _MIN_PARTLY_VISIBLE_FRACTION = 0.9, 0.5


def format_labels(frame: Frame, condition: str | None = None, rule: LabellingRule = DEFAULT_RULE) -> str:
    by_id, lines = {record.instance: record for record in frame.objects}, []
    for record in frame.objects:
        # A rider's instance id is the vehicle's plus 1, and KITTI labels both with one box.
        vehicle, rider = by_id.get(record.instance - 1), by_id.get(record.instance + 1)
        if record.label == Label.RIDER and vehicle is not None:
            continue
        parts = [record, rider] if rider is not None and rider.label == Label.RIDER else [record]
        if any(part.box_2d for part in parts):
            is_ignored = not any(rule.accepts_object(part, condition) for part in parts)
            lines.append(_format_label(parts, np.linalg.inv(frame.world_from_camera), is_ignored))
    # Loaders expect the DontCare regions after the objects.
    return "".join(sorted(lines, key=lambda line: line.startswith("DontCare")))


def _format_label(parts: list[ObjectRecord], camera_from_world: np.ndarray, is_ignored: bool) -> str:
    primary, boxes = parts[0], np.array([part.box_2d_full for part in parts])
    box = [*boxes[:, :2].min(axis=0), *boxes[:, 2:].max(axis=0)]
    if is_ignored:
        return f"DontCare -1 -1 -10 {_format_numbers(*box)} -1 -1 -1 -1000 -1000 -1000 -10\n"
    object_type = "Cyclist" if primary.label == Label.BICYCLE and len(parts) == 2 else _TYPES.get(primary.label, "Misc")
    corners = np.vstack([part.box_3d.corners for part in parts]) - primary.box_3d.centre
    local_corners = corners @ primary.box_3d.rotation
    low, high = local_corners.min(axis=0), local_corners.max(axis=0)
    camera_from_box = camera_from_world @ primary.box_3d.world_from_box
    x, y, z, _ = camera_from_box @ (*(low + high)[:2] / 2, low[2], 1)
    length, width, height = high - low
    rotation_y = math.atan2(-camera_from_box[2, 0], camera_from_box[0, 0])
    alpha = math.remainder(rotation_y - math.atan2(x, z), math.tau)
    visible_fraction = sum(part.visible_fraction for part in parts) / len(parts)
    occlusion = (
        0
        if visible_fraction >= _MIN_FULLY_VISIBLE_FRACTION
        else 1
        if visible_fraction >= _MIN_PARTLY_VISIBLE_FRACTION
        else 2
    )
    truncation = max(part.truncation for part in parts)
    return (
        f"{object_type} {truncation:.2f} {occlusion} "
        f"{_format_numbers(alpha, *box, height, width, length, x, y, z, rotation_y)}\n"
    )


def _format_numbers(*values: float) -> str:
    return " ".join(f"{value:.2f}" for value in values)
