import json

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps

from pycontrol import FogtownError, add_fog
from pycontrol.augment.cameras import read_calibration

FX, BASELINE = 100.0, 0.5
CITYSCAPES_CAMERA = {"extrinsic": {"baseline": BASELINE}, "intrinsic": {"fx": FX, "fy": FX, "u0": 99.5, "v0": 59.5}}


def encode_carla_depth(depth):
    code = np.rint(np.minimum(depth, 1000).astype(float) / 1000 * (2**24 - 1)).astype("<u4")
    return code.view(np.uint8).reshape(*depth.shape, 4)[..., 2::-1]


DEPTH_ENCODERS = {
    "kitti": (".png", lambda depth: np.rint(np.nan_to_num(depth, posinf=0) * 256).astype(np.uint16)),
    "cityscapes": (".png", lambda depth: np.rint(FX * BASELINE / depth * 256 + 1).astype(np.uint16)),
    "vkitti": (".png", lambda depth: np.rint(np.minimum(depth * 100, 65535)).astype(np.uint16)),
    "carla": (".png", encode_carla_depth),
    "mm": (".png", lambda depth: np.rint(np.nan_to_num(depth, posinf=0) * 1000).astype(np.uint16)),
    "metres": (".pfm", lambda depth: depth),
    None: (".tiff", lambda depth: depth),
}


@pytest.fixture
def input_paths(street, tmp_path):
    Image.fromarray(street.image).save(tmp_path / "street.png")
    np.save(tmp_path / "street.npy", street.depth)
    return tmp_path / "street.png", tmp_path / "street.npy"


@pytest.mark.parametrize("name", DEPTH_ENCODERS)
def test_every_depth_format_gives_the_same_fog(fogtown, street, input_paths, tmp_path, name):
    suffix, encode_depth = DEPTH_ENCODERS[name]
    cv2.imwrite(depth := tmp_path / f"depth{suffix}", encode_depth(street.depth))
    (camera := tmp_path / "camera.json").write_text(json.dumps(CITYSCAPES_CAMERA))
    options = ["--visibility", 90, "--camera", camera, *(["--depth-format", name] if name else [])]
    assert fogtown("fog", input_paths[0], depth, "-o", tmp_path / "out.png", *options)[0] == 0
    error = np.abs(np.array(Image.open(tmp_path / "out.png"), int) - add_fog(*street, 90, fov_deg=90))
    assert np.mean(error > 1) < 0.002


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif"])
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exif_orientation_is_applied(fogtown, street, tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(street.image).save(photo := tmp_path / f"photo{suffix}", exif=exif)
    upright = np.array(ImageOps.exif_transpose(Image.open(photo)))
    np.save(tmp_path / "depth.npy", depth := np.linspace(2, 90, street.depth.size).reshape(upright.shape[:2]))
    assert fogtown("fog", photo, tmp_path / "depth.npy", "-o", tmp_path / "out.png", "--visibility", 90)[0] == 0
    assert np.abs(np.array(Image.open(tmp_path / "out.png"), int) - add_fog(upright, depth, 90)).mean() < 0.3


def test_depth_in_stored_orientation_is_rotated_with_image(fogtown, street, input_paths, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(street.image).save(input_paths[0], exif=exif)
    assert fogtown("fog", *input_paths, "-o", tmp_path / "out.png", "--visibility", 90)[0] == 0
    assert np.array_equal(Image.open(tmp_path / "out.png"), add_fog(*(np.rot90(array, -1) for array in street), 90))


def test_16_bit_depth_and_alpha_are_preserved(fogtown, street, input_paths, tmp_path):
    image_16_bit = np.dstack([street.image, street.image[..., 0]]).astype(np.uint16) * 255
    cv2.imwrite(input_paths[0], image_16_bit[..., [2, 1, 0, 3]])
    assert (
        fogtown("fog", *input_paths, "-o", tmp_path / "out.png", "--visibility", 90, "--airlight", "0.5,0.6,0.7")[0]
        == 0
    )
    actual = cv2.imread(tmp_path / "out.png", cv2.IMREAD_UNCHANGED)[..., [2, 1, 0, 3]]
    assert np.array_equal(actual, add_fog(image_16_bit, street.depth, 90, airlight=(0.5, 0.6, 0.7)))


def test_directories_are_paired_by_name_and_validated_before_writing(fogtown, street, tmp_path):
    images, depths, output_directory = (tmp_path / name for name in ("images", "depths", "out"))
    for directory in (images, depths):
        (directory / "ulm").mkdir(parents=True)
    for number in (1, 2):
        Image.fromarray(street.image).save(images / f"ulm/ulm_{number}_leftImg8bit.PNG")
    np.save(depths / "ulm/ulm_1_depth.npy", street.depth)
    status, output = fogtown("fog", images, depths, "-o", output_directory, "--visibility", 90)
    assert status == 2 and "ulm_2_leftImg8bit.PNG" in output and not output_directory.exists()
    np.save(depths / "ulm/ulm_2_depth.npy", street.depth * 2)
    assert fogtown("fog", images, depths, "-o", output_directory, "--visibility", 90)[0] == 0
    for number in (1, 2):
        actual = Image.open(output_directory / f"ulm/ulm_{number}_leftImg8bit.PNG")
        assert np.array_equal(actual, add_fog(street.image, street.depth * number, 90))


def test_overwrite_requires_force_and_never_replaces_input(fogtown, input_paths, tmp_path):
    (existing_path := tmp_path / "taken.png").write_text("mine")
    before = input_paths[0].read_bytes()
    assert (
        fogtown("fog", *input_paths, "-o", existing_path, "--visibility", 90)[0] == 2
        and existing_path.read_text() == "mine"
    )
    assert fogtown("fog", *input_paths, "-o", input_paths[0], "--visibility", 90, "--force")[0] == 2
    assert input_paths[0].read_bytes() == before
    assert (
        fogtown("fog", *input_paths, "-o", existing_path, "--visibility", 90, "--force")[0] == 0
        and Image.open(existing_path).width == 200
    )


@pytest.mark.parametrize(
    ("name", "write_depth", "options", "message"),
    [
        ("d.png", lambda path: cv2.imwrite(path, np.ones((120, 200), np.uint16)), [], "--depth-format"),
        ("d.png", lambda path: cv2.imwrite(path, np.ones((120, 200), np.uint8)), ["--depth-format", "kitti"], "16-bit"),
        ("d.png", lambda path: cv2.imwrite(path, np.zeros((120, 200), "u2")), ["--depth-format", "mm"], "no measured"),
        ("d.png", lambda path: cv2.imwrite(path, np.ones((120, 200), "u2")), ["--depth-format", "cityscapes"], "focal"),
        ("d.png", lambda path: path.write_bytes(b"\x89PNG\r\n"), [], "damaged"),
        ("d.npy", lambda path: np.save(path, np.array([{}])), [], "not a NumPy array of numbers"),
        ("d.npy", lambda path: np.save(path, np.ones((200, 120))), [], "its depth is 120x200"),
        ("d.npy", lambda path: None, [], "does not exist"),
    ],
)
def test_invalid_depth_is_reported_with_cause(fogtown, input_paths, tmp_path, name, write_depth, options, message):
    write_depth(tmp_path / name)
    status, output = fogtown(
        "fog", input_paths[0], tmp_path / name, "-o", tmp_path / "out.png", "--visibility", 90, *options
    )
    assert status == 2 and message in output and name in output and not (tmp_path / "out.png").exists()


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("calib.txt", "P0: 1 0 0 0 0 1 0 0 0 0 1 0\r\nP2: 7e2 0 600 44 0 710 180 0.2 0 0 1 0\r\n"),
        ("calib_cam_to_cam.txt", "calib_time: 09-Jan-2012 13:57\nP_rect_02: 700 0 600 44 0 710 180 0 0 0 1 0"),
        ("camera.json", '{"intrinsic": {"fx": 700, "fy": 710, "u0": 600, "v0": 180}}'),
        ("camera.yaml", "\ufefffx: 700\nfy: 710\ncx: 600\ncy: 180\n"),
    ],
)
def test_calibration_formats_are_parsed(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    assert read_calibration(tmp_path / name).matrix.tolist() == [[700, 0, 600], [0, 710, 180], [0, 0, 1]]


@pytest.mark.parametrize("text", ["", "fx: 700\ncx: 600\ncy:", "fx: 700", "P2: 1 2 3", "[1, 2]"])
def test_incomplete_calibration_is_rejected(tmp_path, text):
    (tmp_path / "camera.yaml").write_text(text)
    with pytest.raises(FogtownError, match="not a camera file"):
        read_calibration(tmp_path / "camera.yaml")


def test_calibration_syntax_error_reports_line(tmp_path):
    (tmp_path / "camera.json").write_text('{"fx": 700,\n"cx": 600,\n"cy": 180,}')
    with pytest.raises(FogtownError, match="line 3"):
        read_calibration(tmp_path / "camera.json")
