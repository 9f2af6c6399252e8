"""Semantic and instance images."""

import numpy as np

from dataset_spec.classes import Label
from pycontrol.jit import kernel
from pycontrol.scene.capture import Capture
from pycontrol.scene.model import Scene


class Segmentation:
    """Lookup tables by instance index. The sky's index, -1, selects the last entry of each."""

    def __init__(self, scene: Scene) -> None:
        meshes = dict.fromkeys(instance.mesh for instance in scene.instances)
        label_offsets = np.cumsum([0] + [len(mesh.labels) for mesh in meshes])
        offset_by_mesh = dict(zip(meshes, label_offsets, strict=False))
        self._labels = np.concatenate([*(mesh.labels for mesh in meshes), np.array([Label.SKY], np.uint8)])
        # The sky's triangle is -1 too.
        self._label_offsets = np.array(
            [*(offset_by_mesh[instance.mesh] for instance in scene.instances), len(self._labels)]
        )
        self._object_ids = np.array([*(instance.object_id for instance in scene.instances), 0], np.uint16)

    def compute_semantic_image(self, capture: Capture) -> np.ndarray:
        image = np.empty(capture.slot.shape, np.uint8)
        _look_up_labels(
            capture.slot.ravel(), capture.triangle.ravel(), self._label_offsets, self._labels, image.ravel()
        )
        return image

    def compute_instance_image(self, capture: Capture) -> np.ndarray:
        return self._object_ids.take(capture.slot)


@kernel
def _look_up_labels(
    instance_indices: np.ndarray, triangles: np.ndarray, label_offsets: np.ndarray, labels: np.ndarray, out: np.ndarray
) -> None:
    for pixel in range(len(out)):
        out[pixel] = labels[label_offsets[instance_indices[pixel]] + triangles[pixel]]
