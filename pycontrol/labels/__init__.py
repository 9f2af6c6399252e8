"""Ground truth beyond depth, from a capture's ids and the world's geometry. No engine computes any of it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import shapely

from dataset_spec.objects import ObjectRecord
from pycontrol.labels.drivable import compute_drivable_area
from pycontrol.labels.flow import compute_flow
from pycontrol.labels.normals import compute_normals
from pycontrol.labels.objects import ObjectAnnotator
from pycontrol.labels.segmentation import Segmentation
from pycontrol.labels.surfaces import PosedScene, VisibleSurfaces
from pycontrol.scene.capture import Capture
from pycontrol.scene.model import FrameState, Scene

LABEL_OUTPUTS = frozenset({"semantic", "instance", "objects", "flow", "drivable", "normals"})


class AdjacentFrame(NamedTuple):
    """The previous or next frame."""

    state: FrameState
    depth: np.ndarray


@dataclass(frozen=True, eq=False)
class LabelInputs:
    """A frame state and its capture, with the extra inputs that some outputs need."""

    state: FrameState
    capture: Capture
    adjacent_frames: tuple[AdjacentFrame, AdjacentFrame] | None = None  # for flow: the previous and the next
    velocities: np.ndarray | None = None  # for objects: (ids, 3)
    ego_lane: shapely.Geometry | None = None  # for drivable


class Labels(NamedTuple):
    images: dict[str, np.ndarray]
    objects: tuple[ObjectRecord, ...] | None


class Labeller:
    """Holds one scene's lookup tables. Thread-safe."""

    def __init__(self, scene: Scene, outputs: Collection[str]) -> None:
        self._scene, self._outputs = scene, LABEL_OUTPUTS.intersection(outputs)
        self._segmentation = Segmentation(scene)
        self._catalogue = ObjectAnnotator(scene) if "objects" in outputs else None

    def compute_labels(self, inputs: LabelInputs) -> Labels:
        requested, capture = self._outputs, inputs.capture
        images, objects = {}, None
        if "semantic" in requested:
            images["semantic"] = self._segmentation.compute_semantic_image(capture)
        if "instance" in requested:
            images["instance"] = self._segmentation.compute_instance_image(capture)
        if requested <= images.keys():
            return Labels(images, objects)
        surfaces = VisibleSurfaces(self._scene, inputs.state, capture)
        if self._catalogue:
            assert inputs.velocities is not None
            objects = self._catalogue.build_records(surfaces, inputs.velocities)
        if "flow" in requested:
            assert inputs.adjacent_frames is not None
            for name, (state, depth) in zip(("flow_backward", "flow"), inputs.adjacent_frames, strict=True):
                images[name], images[f"{name}_valid"] = compute_flow(surfaces, PosedScene(self._scene, state), depth)
        if "drivable" in requested:
            assert inputs.ego_lane is not None
            images["drivable"] = compute_drivable_area(
                surfaces, self._segmentation.compute_semantic_image(capture), inputs.ego_lane
            )
        if "normals" in requested:
            images["normals"] = compute_normals(surfaces)
        return Labels(images, objects)
