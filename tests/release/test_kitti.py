from types import SimpleNamespace

import cv2
import numpy as np
import pykitti
import pytest
from evo.tools.file_interface import read_kitti_poses_file
from PIL import Image
from pykitti.utils import read_calib_file
from scipy.spatial.transform import Rotation

from dataset_spec.classes import Label
from dataset_spec.image_ids import compute_image_id
from dataset_spec.objects import Box3D, ObjectRecord
from pycontrol.release.formats.kitti_objects import format_labels
from pycontrol.release.packaging import create_release
from pycontrol.release.settings import ReleaseOptions
from pycontrol.scene.transforms import look_at
from tests.oracles import raycast

SEQUENCE_NUMBER, FRAME_NUMBER = compute_image_id("main", 0), compute_image_id("main", 3)


def read_png(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def test_pykitti_and_evo_read_the_odometry(get_release, frames):
    root = get_release("kitti") / "odometry"
    drive, main = pykitti.odometry(str(root), str(SEQUENCE_NUMBER)), [frames["main", index] for index in range(18)]
    poses = [np.linalg.inv(main[0].world_from_camera) @ frame.world_from_camera for frame in main]
    np.testing.assert_allclose(drive.poses, poses, atol=1e-8)
    assert [time.total_seconds() for time in drive.timestamps] == [frame.time_s for frame in main]
    np.testing.assert_allclose(drive.calib.K_cam2, main[0].intrinsics)
    assert drive.calib.b_rgb == pytest.approx(0.3) and drive.calib.P_rect_30[0, 3] < 0
    np.testing.assert_array_equal(drive.get_rgb(17), (main[17].rgb, main[17].right.rgb))
    path = read_kitti_poses_file(root / f"poses/{SEQUENCE_NUMBER}.txt")
    assert path.check()[0] and path.path_length == pytest.approx(4 * 17 / 50)


def test_every_benchmark_has_the_frames_images(get_release, frames, iter_index_rows):
    root, frame = get_release("kitti"), frames["main", 3]
    for row, _, image in iter_index_rows(root):
        np.testing.assert_array_equal(Image.open(root / row["image"]), image)
    for pattern, source in {
        f"object/training/image_2{{}}/{FRAME_NUMBER}.png": frame,
        f"object/training/image_3{{}}/{FRAME_NUMBER}.png": frame.right,
        f"road/training/image_2{{}}/um_{FRAME_NUMBER}.png": frame,
        "depth/training/main/image_02{}/data/0000000003.png": frame,
        f"flow/training/image_2{{}}/{FRAME_NUMBER}_10.png": frame,
        f"flow/training/image_2{{}}/{FRAME_NUMBER}_11.png": frames["main", 4],
    }.items():
        np.testing.assert_array_equal(Image.open(root / pattern.format("")), source.rgb)
        np.testing.assert_array_equal(Image.open(root / pattern.format("_high")), source.weather["high"].image)
    # No pair spans two sequences.
    assert [len(list(root.glob(f"flow/{split}/flow_occ/*"))) for split in ("training", "validation")] == [17, 1]


def test_opencv_reads_depth_flow_and_road(get_release, frames):
    root, frame = get_release("kitti"), frames["main", 3]
    depth = read_png(root / "depth/training/main/proj_depth/groundtruth/image_02/0000000003.png")
    np.testing.assert_allclose(depth / 256, np.where(frame.sky, 0, frame.depth), atol=0.501 / 256)
    for directory, expected in (("flow_occ", True), ("flow_noc", frame.flow_valid)):
        valid, v, u = cv2.split(read_png(root / f"flow/training/{directory}/{FRAME_NUMBER}_10.png"))
        np.testing.assert_array_equal(valid, expected)
        flow = (np.dstack([u, v]) - 32768.0) / 64
        np.testing.assert_allclose(flow[valid > 0], frame.flow[valid > 0], atol=0.501 / 64)
    assert not frame.flow_valid.all()
    for kind, expected in (("road", frame.drivable > 0), ("lane", frame.drivable == 2)):
        blue, _, red = cv2.split(read_png(root / f"road/training/gt_image_2/um_{kind}_{FRAME_NUMBER}.png"))
        assert red.all() and expected.any() and np.array_equal(blue > 0, expected)
    road_from_camera = read_calib_file(root / f"road/training/calib/um_{FRAME_NUMBER}.txt")["Tr_cam_to_road"].reshape(
        3, 4
    )
    points = raycast.make_pixel_rays(frame.intrinsics, 161, 91)[expected] * frame.depth[expected, None]
    assert np.abs(raycast.transform_points(road_from_camera, points)[:, 1]).max() < 1e-3


def test_values_outside_16_bit_range_are_marked_invalid(generate_streets, tmp_path, monkeypatch):
    generate_streets(tmp_path / "dataset", outputs=["flow"], sequences=[{"frames": 2}], weather={})
    monkeypatch.setattr("dataset_spec.frame.View.depth", np.array([[255.99, 256.0, 300, np.inf]], np.float32))
    monkeypatch.setattr("dataset_spec.frame.Frame.flow", np.array([[(-511, 1), (512, 1), (1, -600), (0, 0)]], "f4"))
    monkeypatch.setattr("dataset_spec.frame.Frame.flow_valid", np.zeros((1, 4), bool))
    create_release(tmp_path / "dataset", tmp_path / "kitti", ReleaseOptions("kitti", outputs=("flow",)))
    assert read_png(next(tmp_path.glob("kitti/depth/**/groundtruth/*/*.png"))).tolist() == [[65533, 0, 0, 0]]
    assert read_png(next(tmp_path.glob("kitti/flow/training/flow_occ/*")))[0, :, 0].tolist() == [1, 0, 0, 0]


def test_label_and_calibration_reconstruct_3d_box(get_release, frames):
    root, frame = get_release("kitti") / "object/training", frames["main", 3]
    lines = [line.split(" ") for line in (root / f"label_2/{FRAME_NUMBER}.txt").read_text().splitlines()]
    assert [(line[0], len(line)) for line in lines] == [("Car", 15), ("Pedestrian", 15)]
    car, (*_, alpha), box = frame.objects[0], map(float, lines[0][1:4]), list(map(float, lines[0][4:8]))
    height, width, length, x, y, z, rotation_y = map(float, lines[0][8:])
    assert tuple(box) == car.box_2d_full
    assert abs(alpha) <= np.pi and np.cos(alpha - rotation_y + np.arctan2(x, z)) > np.cos(0.011)
    # As KITTI's development kit builds it: length along x, and the origin on the bottom face.
    local_corners = [(a * length, -c * height, b * width) for a in (-0.5, 0.5) for b in (-0.5, 0.5) for c in (0, 1)]
    corners = Rotation.from_euler("y", rotation_y).apply(local_corners) + np.array([x, y, z])
    # The format has no pitch, and this camera looks 1.4 degrees down.
    np.testing.assert_allclose(
        raycast.transform_points(frame.world_from_camera, corners), car.box_3d.corners, atol=0.06
    )
    np.testing.assert_allclose(
        read_calib_file(root / f"calib/{FRAME_NUMBER}.txt")["P2"].reshape(3, 4)[:, :3], frame.intrinsics
    )


def test_a_rider_and_a_bicycle_are_one_cyclist():
    def create_record(instance, label, box, z, size):
        return ObjectRecord(
            **{"instance": instance, "label": label, "box_2d": box, "box_2d_full": box, "visible_pixels": 50},
            **{"visible_fraction": 0.7, "truncation": 0, "velocity": (0, 0, 0), "distance_m": 10},
            box_3d=Box3D(centre=(10, 0, z), size=size, rotation=np.eye(3).tolist()),
        )

    objects = [
        create_record(3, Label.CAR, (0, 0, 9, 6), 0.7, (4, 2, 1.4)),
        create_record(4, Label.BICYCLE, (10, 30, 20, 60), 0.5, (1.8, 0.5, 1)),
        create_record(5, Label.RIDER, (8, 10, 22, 50), 1.0, (0.8, 0.6, 1.4)),
        create_record(6, Label.BICYCLE, (40, 30, 50, 60), 0.5, (1.8, 0.5, 1)),
    ]
    lines = format_labels(SimpleNamespace(objects=objects, world_from_camera=look_at((0, 0, 1.5), (1, 0, 1.5)))).split(
        "\n"
    )
    assert (
        lines[0].replace("-0.00", "0.00")
        == "Cyclist 0.00 1 -1.57 8.00 10.00 22.00 60.00 1.70 0.60 1.80 0.00 1.50 10.00 -1.57"
    )
    assert [line.partition(" ")[0] for line in lines[1:]] == ["Misc", "DontCare", ""]
