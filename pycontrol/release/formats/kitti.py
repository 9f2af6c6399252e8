"""KITTI's object, depth, flow, odometry and road benchmarks."""

from collections.abc import Iterator

import numpy as np

from dataset_spec.encodings import encode_png
from dataset_spec.frame import Frame
from dataset_spec.image_ids import compute_image_id
from dataset_spec.layout import LEFT, RIGHT, get_chunk_path, list_camera_sides, split_into_chunks
from dataset_spec.manifest import read_chunk
from dataset_spec.recipe import SequenceSpec
from pycontrol.release.formats.base import LABELLING_OPTIONS, Format, PackedSample
from pycontrol.release.formats.kitti_objects import format_labels
from pycontrol.release.selection import Sample
from pycontrol.release.sinks import FileEntry
from pycontrol.release.workspace import Workspace
from pycontrol.world.trajectories.pose_files import format_poses

_SPLIT_DIRECTORIES = {"train": "training", "val": "validation", "test": "testing"}
_CAMERA_NUMBERS = {LEFT: 2, RIGHT: 3}
# There is no lidar, so a virtual one is placed at the camera, with x forward, y left and z up.
_CAMERA_FROM_LIDAR = np.array([[0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0]])
_ROAD_COLOUR, _BACKGROUND_COLOUR = (255, 0, 255), (255, 0, 0)
# Indexed by the value of `drivable`. The last entry is black, which KITTI's evaluation ignores.
_ROAD_PALETTES = {
    "road": np.array([_BACKGROUND_COLOUR, _ROAD_COLOUR, _ROAD_COLOUR, (0, 0, 0)], np.uint8),
    "lane": np.array([_BACKGROUND_COLOUR, _BACKGROUND_COLOUR, _ROAD_COLOUR, (0, 0, 0)], np.uint8),
}


class Kitti(Format):
    """The layout is KITTI's, with `training`, `validation` and `testing` all labelled. Beside each directory of
    clear images or their labels, such as `image_2` or `label_2`, is one for each condition, such as `image_2_high`.
    A frame's number has 13 digits: a hash of its sequence's name, plus its index.

    - `object/`: `label_2` and `calib`, with each split's numbers in `ImageSets`. Boxes include hidden parts, and their
      ends are exclusive. Buses, scooters and parked bicycles are `Misc`, and ignored objects are `DontCare`.
    - `depth/`: 16-bit, 256 steps a metre. Sky and everything past 256 m is 0, for no value.
    - `flow/`: `flow_occ` and `flow_noc`, 16-bit RGB, for every frame that has a next one. Read them with OpenCV.
    - `odometry/`: each sequence has the number of its first frame, and poses relative to that frame.
      `frames.csv` names these images.
    - `road/`: `um_road` is all visible road, and `um_lane` the camera's own lane. Surfaces below the minimum
      contrast are black.
    """

    default_outputs = ("objects", "flow", "drivable")
    image_patterns = ("odometry/sequences/*/image_2*/*.png",)
    supported_options = LABELLING_OPTIONS
    uses_image_ids = True

    def pack_sample(self, sample: Sample) -> PackedSample:
        packed, frame, outputs = PackedSample(), sample.frame, self.recipe.outputs
        split, number = _SPLIT_DIRECTORIES[sample.split], sample.compute_image_id()
        originals: dict[tuple[Frame, str], FileEntry] = {}

        def add_images(pattern: str, source: Frame = frame) -> None:
            """Add one benchmark's copy of the images. Every copy after the first is a hard link."""
            for side in list_camera_sides(self.recipe):
                for image in sample.variants:
                    path = pattern.format(f"{_CAMERA_NUMBERS[side]}{image.directory_suffix}")
                    packed.image_paths.setdefault(image.name, path)
                    if original := originals.get((source, side + image.part)):
                        packed.entries.append(original._replace(path=path, link_target=original.path))
                    else:
                        packed.copy_file(path, source, side + image.part)
                        originals[source, side + image.part] = packed.entries[-1]

        add_images(f"odometry/sequences/{compute_image_id(frame.sequence, 0)}/image_{{}}/{frame.index:06d}.png")
        drive_directory = f"depth/{split}/{frame.sequence}"
        add_images(f"{drive_directory}/image_0{{}}/data/{frame.index:010d}.png")
        for side in list_camera_sides(self.recipe):
            depth_codes = np.rint(256 * (frame.right if side == RIGHT else frame).depth)
            path = f"{drive_directory}/proj_depth/groundtruth/image_0{_CAMERA_NUMBERS[side]}/{frame.index:010d}.png"
            packed.add_file(path, encode_png(np.where(depth_codes < 2**16, depth_codes, 0).astype(np.uint16)))
        rig = {"R0_rect": np.eye(3), "Tr_velo_to_cam": _CAMERA_FROM_LIDAR, "Tr_imu_to_velo": np.eye(3, 4)}
        if "objects" in outputs:
            add_images(f"object/{split}/image_{{}}/{number}.png")
            for variant in sample.variants:
                labels = format_labels(frame, variant.condition, self.labelling_rule)
                packed.add_file(f"object/{split}/label_2{variant.directory_suffix}/{number}.txt", labels.encode())
            packed.log_lines[f"numbers_{sample.split}"] = f"{number}\n"
            packed.add_file(f"object/{split}/calib/{number}.txt", self._encode_calibration(sample.sequence, rig))
        if "flow" in outputs and frame.index + 1 < sample.sequence.frames:
            add_images(f"flow/{split}/image_{{}}/{number}_10.png")
            add_images(f"flow/{split}/image_{{}}/{number}_11.png", self.selection.dataset[sample.dataset_index + 1])
            for directory, content in _encode_flow_pngs(frame):
                packed.add_file(f"flow/{split}/{directory}/{number}_10.png", content)
        if "drivable" in outputs:
            add_images(f"road/{split}/image_{{}}/um_{number}.png")
            packed.add_file(
                f"road/{split}/calib/um_{number}.txt",
                self._encode_calibration(sample.sequence, rig | _compute_road_transform(frame)),
            )
            for variant in sample.variants:
                obscured = self.labelling_rule.find_obscured_pixels(frame, variant.condition)
                palette_indices = np.where(obscured, np.int8(-1), frame.drivable)
                for kind, palette in _ROAD_PALETTES.items():
                    path = f"road/{split}/gt_image_2{variant.directory_suffix}/um_{kind}_{number}.png"
                    packed.add_file(path, encode_png(palette.take(palette_indices, axis=0)))
        return packed

    def build_global_files(self, workspace: Workspace) -> Iterator[FileEntry]:
        for split in self.selection.split_names if "objects" in self.recipe.outputs else ():
            yield FileEntry(f"object/ImageSets/{split}.txt", workspace.flush_log(f"numbers_{split}"))
        for sequence in self.recipe.sequences:
            number, directory = compute_image_id(sequence.name, 0), self.selection.root / sequence.name
            records = (
                read_chunk(get_chunk_path(directory, frame_range.start)).frames.values()
                for frame_range in split_into_chunks(sequence.frames)
            )
            poses = np.concatenate([[record.world_from_camera for record in chunk] for chunk in records])
            times = np.arange(sequence.frames) / sequence.fps
            yield FileEntry(f"odometry/poses/{number}.txt", format_poses(times, poses, "kitti").encode())
            yield FileEntry(
                f"odometry/sequences/{number}/times.txt", "".join(f"{time_s:.9e}\n" for time_s in times).encode()
            )
            yield FileEntry(
                f"odometry/sequences/{number}/calib.txt", self._encode_calibration(sequence, {"Tr": _CAMERA_FROM_LIDAR})
            )

    def _encode_calibration(self, sequence: SequenceSpec, extra_matrices: dict[str, np.ndarray]) -> bytes:
        """The greyscale cameras (P0, P1) coincide with the colour cameras (P2, P3)."""
        camera = self.recipe.get_camera(sequence)
        left, right = (camera.intrinsics @ np.column_stack([np.eye(3), (-x, 0, 0)]) for x in (0, camera.baseline_m))
        matrices = {"P0": left, "P1": right, "P2": left, "P3": right} | extra_matrices
        return "".join(
            f"{name}: {' '.join(f'{value + 0.0:.12e}' for value in matrix.ravel())}\n"
            for name, matrix in matrices.items()
        ).encode()


def _encode_flow_pngs(frame: Frame) -> Iterator[tuple[str, bytes]]:
    u, v = (np.rint(64 * frame.flow[..., axis]) + 2**15 for axis in (0, 1))
    in_range = (np.minimum(u, v) >= 0) & (np.maximum(u, v) < 2**16)
    # A point that passes behind the camera has no flow, which the dataset marks as both zero and invalid.
    projected = frame.flow_valid | (frame.flow[..., 0] != 0) | (frame.flow[..., 1] != 0)
    for directory, valid in (("flow_occ", in_range & projected), ("flow_noc", in_range & frame.flow_valid)):
        yield directory, encode_png(np.dstack([(channel * valid).astype(np.uint16) for channel in (u, v, valid)]))


def _compute_road_transform(frame: Frame) -> dict[str, np.ndarray]:
    """The road frame has the camera's axes without pitch or roll, and its origin on the road below the camera."""
    pose = frame.world_from_camera
    yaw = np.arctan2(pose[1, 2], pose[0, 2])
    road_from_world = np.array([[np.sin(yaw), -np.cos(yaw), 0], [0, 0, -1], [np.cos(yaw), np.sin(yaw), 0]])
    return {"Tr_cam_to_road": np.column_stack([road_from_world @ pose[:3, :3], (0, -pose[2, 3], 0)])}
