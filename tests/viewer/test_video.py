import cv2
import numpy as np
import pytest
from PIL import Image, ImageSequence

from dataset_spec import open_dataset
from dataset_spec.classes import PALETTE


def test_mp4_has_every_frame_at_sequence_frame_rate(fogtown, labelled_dataset, tmp_path):
    import av

    assert (
        fogtown("view", labelled_dataset, "-o", tmp_path / "a.mp4", "--sequence", "main", "--show", "semantic")[0] == 0
    )
    capture = cv2.VideoCapture(str(tmp_path / "a.mp4"))
    assert (capture.get(cv2.CAP_PROP_FRAME_COUNT), capture.get(cv2.CAP_PROP_FPS)) == (18, 50)
    with av.open(tmp_path / "a.mp4") as container:
        assert container.streams.video[0].cctx.codec.name == "h264"
        images = [video_frame.to_ndarray(format="rgb24") for video_frame in container.decode(video=0)]
    for image, frame in zip(images, open_dataset(labelled_dataset)[2:20], strict=True):
        # Saturated colours reveal a wrong colour matrix.
        error = cv2.absdiff(image[:91, :161], PALETTE[frame.semantic])
        assert np.median(error[frame.semantic == 7], axis=0).max() <= 3 and error.mean() < 4


def test_gif_shows_clear_and_weather_images_side_by_side(fogtown, labelled_dataset, tmp_path):
    assert fogtown("view", labelled_dataset, "-o", tmp_path / "a.gif", "--sequence", "港")[0] == 0
    gif_frames = ImageSequence.all_frames(Image.open(tmp_path / "a.gif"))
    for gif_frame, frame in zip(gif_frames, open_dataset(labelled_dataset)[20:], strict=True):
        expected = np.hstack([frame.rgb, frame.weather["Wall"].image])
        assert cv2.absdiff(np.asarray(gif_frame.convert("RGB")), expected).mean() < 3
        assert gif_frame.info["duration"] == 100
    assert fogtown("view", labelled_dataset, "-o", tmp_path / "a.gif")[0] == 2


@pytest.mark.parametrize("name", ["a.gif", "a.mp4"])
def test_single_frame_video_tiles_panels_in_grid(fogtown, labelled_dataset, tmp_path, name):
    options = "--frames", "1:2", "--width", "50", "--show", "rgb,low,transmission/low,objects,flow"
    assert fogtown("view", labelled_dataset, "-o", tmp_path / name, *options)[0] == 0
    assert cv2.VideoCapture(str(tmp_path / name)).read()[1].shape == (2 * 28, 3 * 50, 3)
