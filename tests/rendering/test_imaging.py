import numpy as np
import pytest

from dataset_spec.errors import FogtownError
from dataset_spec.medium import ViewContext
from dataset_spec.recipe import Recipe
from pycontrol.pipeline.generate import change_weather, generate_dataset
from pycontrol.rendering.imaging import create_camera_model
from tests.oracles.synthetic_scenes import Street, make_renderer


def develop_grey_card(trajectory, index, airlight=0.8):
    recipe = Recipe(effects={"preset": "dashcam"}, sequences=[{"trajectory": trajectory}])
    intrinsics = np.array([[64.0, 0, 32], [0, 64, 18], [0, 0, 1]])
    context = ViewContext(np.eye(4), np.full(3, airlight))
    camera_model = create_camera_model(recipe, recipe.sequences[0], index, intrinsics, context)
    return camera_model.develop_image(np.full((36, 64, 3), 0.2, np.float32)).mean()


def test_a_video_keeps_its_camera_and_each_still_draws_its_own():
    video, stills = ([develop_grey_card(kind, index) for index in range(20)] for kind in ("drive", "stills"))
    assert np.abs(np.diff(video)).max() < 3
    assert np.abs(np.diff(stills)).mean() > 15


def test_a_night_frame_is_exposed_darker():
    assert develop_grey_card("drive", 0, airlight=0.03) < 0.6 * develop_grey_card("drive", 0)


def test_a_preset_changes_no_ground_truth():
    plain, developed = (
        make_renderer(Street(), ["semantic"], quality="draft", effects=effects).render_shot(0)
        for effects in ({}, {"preset": "cctv"})
    )
    assert np.array_equal(plain.depth, developed.depth) and np.array_equal(plain.semantic, developed.semantic)
    assert not np.array_equal(plain.rgb, developed.rgb)


def test_weather_added_later_passes_through_the_same_camera(tiny_recipe, directory_contents, tmp_path):
    settings = ["outputs=[stereo]", "effects.preset=dashcam", "effects.bloom=0", "sequences.0.frames=2"]
    change = "weather.dense.visibility_m=30"
    generate_dataset(tiny_recipe(*settings, change), tmp_path / "at once")
    generate_dataset(tiny_recipe(*settings), tmp_path / "later")
    assert change_weather(tmp_path / "later", [change]).rendered == 0
    assert directory_contents(tmp_path / "later") == directory_contents(tmp_path / "at once")


def test_a_night_preset_is_refused_on_a_day_shot_only():
    day, night = (
        make_renderer(Street(), [], quality="draft", sequences=[{"hour": hour}]).render_shot(0) for hour in (12, 22)
    )
    with pytest.raises(FogtownError, match="night_fog, but the hour is 12"):
        day.fog(preset="night_fog")
    assert night.fog(preset="night_fog").visibility_m == 150
