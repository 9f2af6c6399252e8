from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from dataset_spec import open_dataset
from dataset_spec.conditions import WeatherSpec
from dataset_spec.errors import FogtownError
from dataset_spec.loading import load_recipe
from dataset_spec.manifest import FileRecord
from dataset_spec.weather_presets import PRESETS, PresetName
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.weather_overrides import apply_weather_overrides
from tests.oracles.synthetic_scenes import Street, make_camera, make_renderer
from tests.oracles.weather import make_medium

ROOT = Path(__file__).parents[2]
CONDITIONS = [
    "weather.banks={preset: fog_banks, wavelength_exponent: 1, sun_glow: 1}",
    "weather.storm={preset: downpour, snow_mm_h: 1, allow_dry: true}",
    "weather.closing={layer_height_m: 9, visibility_over_time: [{time_s: 0, visibility_m: 400}, "
    "{time_s: 0.2, visibility_m: 100}]}",
]


def resolve_scene_settings(*overrides):
    sequence = load_recipe("paper", ["sequences=[{}]", *overrides]).sequences[0]
    return sequence.sky, sequence.hour, sequence.surface


def test_every_preset_loads_round_trips_and_is_documented():
    assert tuple(PRESETS) == get_args(PresetName)
    manual = (ROOT / "docs/weather.md").read_text()
    for name in PRESETS:
        record = FileRecord.from_content(b"", WeatherSpec(preset=name, visibility_range_m=(9, 99), layer_height_m=None))
        assert FileRecord(**record.model_dump(mode="json", exclude_none=True)) == record
        assert f"`{name}`" in manual


def test_foggy_cityscapes_levels_have_their_published_extinction():
    levels = [make_medium(make_camera(), preset=f"foggy_cityscapes_{level}") for level in ("light", "medium", "dense")]
    assert [medium.extinction for medium in levels] == pytest.approx([0.005, 0.01, 0.02], rel=1e-5)


def test_weather_sets_default_sky_hour_and_surface():
    assert resolve_scene_settings() == ("hazy", 10.5, "dry")
    assert resolve_scene_settings("weather.x.rain_mm_h=5") == ("overcast", 10.5, "wet")
    assert resolve_scene_settings("weather.x.preset=night_snow") == ("overcast", 22, "snow")
    assert resolve_scene_settings("weather.x.preset=night_snow", "sequences.0={hour: 4, surface: wet}") == (
        "overcast",
        4,
        "wet",
    )
    assert resolve_scene_settings("weather.x={rain_mm_h: 5, allow_dry: true}") == resolve_scene_settings()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["weather.x.snow_mm_h=1", "sequences.0.surface=dry"], "snow of 'x' would fall on a dry street"),
        (["weather.x.preset=night_fog", "weather.y.preset=sunlit_mist"], "hours 7 and 22"),
        (["weather.x.preset=smogg"], "did you mean 'smog'"),
        (["weather.high.visibility_range_m=[9, 99]"], "both set the visibility"),
        (["weather.x.visibility_range_m=[99, 9]"], "shorter distance first"),
        (["weather.x.visibility_over_time=[{time_s: 2, visibility_m: 9}, {time_s: 1, visibility_m: 9}]"], "later"),
    ],
)
def test_conflicting_settings_are_rejected(overrides, message):
    with pytest.raises(FogtownError, match=message):
        resolve_scene_settings(*overrides)


def test_changing_preset_drops_old_defaults_and_keeps_explicit_keys():
    recipe = load_recipe("demo", ["weather.x={preset: dust, bank_size_m: 7}"])
    assert apply_weather_overrides(recipe, ["weather.x.preset=haze"], "").weather["x"] == WeatherSpec(
        preset="haze", bank_size_m=7
    )


def test_adding_rain_to_dry_dataset_requires_allow_dry(fogtown, dataset, directory_contents):
    before = directory_contents(dataset)
    status, output = fogtown("weather", dataset, "--set", "weather.wet.rain_mm_h=9")
    assert status == 2 and "allow_dry: true" in output and directory_contents(dataset) == before


def test_updating_condition_removes_stale_transmission_and_particle_files(fogtown, dataset, directory_contents):
    before = directory_contents(dataset)
    stormy, plain = "weather.high={patchiness: 1, rain_mm_h: 1, allow_dry: true}", "weather.high={visibility_m: 150}"
    assert fogtown("weather", dataset, "--set", stormy)[0] == 0 and (dataset / "morning/particles/high").is_dir()
    assert fogtown("weather", dataset, "--set", plain)[0] == 0
    assert directory_contents(dataset) == before and not (dataset / "morning/particles").exists()


def test_night_weather_added_later_is_byte_identical(fogtown, tiny_recipe, directory_contents, tmp_path):
    night = ["sequences.0.hour=22", "sequences.0.frames=2", "outputs=[stereo]"]
    generate_dataset(tiny_recipe(*night, *CONDITIONS), at_once := tmp_path / "at_once", workers=1)
    generate_dataset(tiny_recipe(*night), later := tmp_path / "later", workers=1)
    assert fogtown("weather", later, *(word for condition in CONDITIONS for word in ("--set", condition)))[0] == 0
    assert directory_contents(later) == directory_contents(at_once) and fogtown("verify", later)[0] == 0
    stored = {path.relative_to(later).as_posix() for kind in "tp" for path in later.glob(f"morning/{kind}*/*")}
    assert stored == {"morning/transmission/banks", "morning/particles/storm"}

    frame = open_dataset(later)[1]
    assert len(frame.files.load_part("layers")["lights"]) and frame.weather["closing"].visibility_m == pytest.approx(
        200
    )
    assert frame.right.weather["banks"].transmission.shape == (37, 67, 3)
    assert frame.weather["storm"].particle_mask.any() and not frame.weather["banks"].particle_mask.any()


def test_shot_reports_camera_motion_and_object_contrast():
    weather = {"banks": {"preset": "ground_fog", "visibility_m": 20}, "haze": {"preset": "haze", "visibility_m": 30}}
    street = Street()
    shot = make_renderer(street, ["objects", "instance", "stereo"], quality="draft", weather=weather).render_shot(0)
    assert shot.view_context.velocity == pytest.approx([4, 0, 0])
    assert shot.view_context.angular_velocity == pytest.approx([0, 0, 12 / 20], abs=0.01)
    assert shot.right.view_context.velocity == pytest.approx([4 + 0.6 * 0.3, 0, 0], abs=0.01)
    for record in shot.objects:
        for name, fog in shot.weather.items():
            green = np.atleast_3d(fog.transmission)[shot.instance == record.instance]
            if record.instance == street.HIDDEN_CAR:
                assert 0 < record.contrast[name] < 0.2
            else:
                assert record.contrast[name] == pytest.approx(np.median(green[:, green.shape[1] // 2]), abs=0.005)
    with pytest.raises(FogtownError, match="dry street"):
        shot.fog(rain_mm_h=5)
