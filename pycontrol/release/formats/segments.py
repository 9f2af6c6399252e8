"""Cityscapes' segment ids, used by its instance images and by COCO's panoptic images."""

import numpy as np

from dataset_spec.classes import Label
from dataset_spec.frame import Frame
from dataset_spec.labelling import LabellingRule

_IDS_PER_CLASS = 1000


def compute_segment_ids(semantic: np.ndarray, instance: np.ndarray) -> np.ndarray:
    """uint16: class * 1000 + k on the kth object of a class, and the class elsewhere.

    Objects after the first 1000 of a class keep the class id, which denotes a crowd region.
    """
    pixels = np.flatnonzero(instance)
    objects, first_indices, inverse = np.unique(instance.ravel()[pixels], return_index=True, return_inverse=True)
    classes, instance_numbers = (
        semantic.ravel()[pixels[first_indices]].astype(np.uint16),
        np.zeros(len(objects), np.uint16),
    )
    for label in np.unique(classes):
        instance_numbers[classes == label] = np.arange(np.count_nonzero(classes == label))
    ids = semantic.astype(np.uint16)
    ids.ravel()[pixels] = np.where(
        instance_numbers < _IDS_PER_CLASS, classes * _IDS_PER_CLASS + instance_numbers, classes
    )[inverse]
    return ids


def compute_labelled_segment_ids(frame: Frame, condition: str | None, rule: LabellingRule) -> np.ndarray:
    """Segment ids in which ignored objects are crowd regions and obscured pixels are unlabelled.

    An object keeps its id in every condition. Without the `instance` output, the result holds only class ids.
    """
    obscured = rule.find_obscured_pixels(frame, condition)
    ids = frame.semantic.astype(np.uint16)
    if "instance" in frame.recipe.outputs:
        segment_ids = compute_segment_ids(frame.semantic, frame.instance)
        obscured_counts = np.bincount(segment_ids[obscured], minlength=2**16)
        id_table = np.arange(2**16, dtype=np.uint16)
        for segment, (starts, ends) in find_column_runs(segment_ids).items():
            pixel_count = int((ends - starts).sum())
            _, _, width, height = compute_box_from_runs(starts, ends, len(ids))
            # An object's contrast is the median over its pixels.
            if not rule.accepts_size(width, height, pixel_count) or 2 * obscured_counts[segment] > pixel_count:
                id_table[segment] = get_segment_class(segment)
        ids = id_table.take(segment_ids)
    ids[obscured] = Label.UNLABELED
    return ids


def convert_segments_to_classes(segment_ids: np.ndarray) -> np.ndarray:
    return np.where(segment_ids < _IDS_PER_CLASS, segment_ids, segment_ids // _IDS_PER_CLASS).astype(np.uint8)


def get_segment_class(segment: int) -> int:
    return segment // _IDS_PER_CLASS or segment


def find_column_runs(image: np.ndarray) -> dict[int, tuple[np.ndarray, np.ndarray]]:
    """For each value, the start and end offsets of its runs in column-major order."""
    flat = image.T.ravel()
    starts = np.concatenate([[0], np.flatnonzero(flat[1:] != flat[:-1]) + 1])
    ends, order = np.append(starts[1:], flat.size), np.argsort(flat[starts], kind="stable")
    values, first_indices = np.unique(flat[starts][order], return_index=True)
    return {
        int(value): (starts[run_indices], ends[run_indices])
        for value, run_indices in zip(values, np.split(order, first_indices[1:]), strict=True)
    }


def compute_box_from_runs(starts: np.ndarray, ends: np.ndarray, height: int) -> list[int]:
    """Return the bounding box as (x, y, width, height)."""
    (left, top), (right, bottom) = np.divmod(starts, height), np.divmod(ends - 1, height)
    # A run that wraps into the next column includes both the bottom row and the top row.
    y0, y1 = (0, height - 1) if (left != right).any() else (int(top.min()), int(bottom.max()))
    return [int(left[0]), y0, int(right[-1] - left[0]) + 1, y1 - y0 + 1]
