"""Weather presets: the condition keys that each sets, and its default sky and hour."""

from typing import Any, Literal, NamedTuple

PresetName = Literal[
    "foggy_cityscapes_light",
    "foggy_cityscapes_medium",
    "foggy_cityscapes_dense",
    "frida_uniform",
    "frida_uneven",
    "frida_cloudy",
    "frida_cloudy_uneven",
    "ground_fog",
    "fog_banks",
    "sunlit_mist",
    "haze",
    "smog",
    "dust",
    "drizzle",
    "rain",
    "downpour",
    "snow",
    "blizzard",
    "dusk_fog",
    "night_fog",
    "night_rain",
    "night_snow",
]


class Preset(NamedTuple):
    keys: dict[str, Any]
    sky: str | None = None
    hour: float | None = None


_FRIDA = {"visibility_m": 80, "space": "encoded"}
_HETEROGENEOUS, _CLOUDY = {"patchiness": 0.6, "bank_size_m": 20}, {"airlight_variation": 0.5}
_NIGHT_HOUR = 22.0

PRESETS: dict[PresetName, Preset] = {
    # Named there by their extinction: 0.005, 0.01 and 0.02 per metre.
    "foggy_cityscapes_light": Preset({"visibility_m": 599.146, "space": "encoded"}),
    "foggy_cityscapes_medium": Preset({"visibility_m": 299.573, "space": "encoded"}),
    "foggy_cityscapes_dense": Preset({"visibility_m": 149.787, "space": "encoded"}),
    "frida_uniform": Preset(_FRIDA),
    "frida_uneven": Preset(_FRIDA | _HETEROGENEOUS),
    "frida_cloudy": Preset(_FRIDA | _CLOUDY),
    "frida_cloudy_uneven": Preset(_FRIDA | _HETEROGENEOUS | _CLOUDY),
    "ground_fog": Preset({"visibility_m": 90, "layer_height_m": 2.5, "patchiness": 0.7, "bank_size_m": 15}, "hazy"),
    "fog_banks": Preset(
        {"visibility_m": 160, "layer_height_m": 40, "patchiness": 1, "airlight_variation": 0.2}, "overcast"
    ),
    "sunlit_mist": Preset({"visibility_m": 300, "layer_height_m": 60, "patchiness": 0.4, "sun_glow": 1}, "hazy", 7.0),
    "haze": Preset(
        {"visibility_m": 1200, "layer_height_m": 300, "wavelength_exponent": 1.3, "sun_glow": 0.5, "asymmetry": 0.7},
        "hazy",
    ),
    "smog": Preset(
        {"visibility_m": 400, "wavelength_exponent": 1, "tint": (1, 0.89, 0.72), "sun_glow": 0.6, "asymmetry": 0.7},
        "hazy",
    ),
    "dust": Preset(
        {"visibility_m": 150, "tint": (0.88, 0.63, 0.38), "patchiness": 0.5, "wind_m_s": (9, 3)}
        | {"airlight_variation": 0.25},
        "overcast",
    ),
    "drizzle": Preset({"rain_mm_h": 1, "visibility_m": 900}),
    "rain": Preset({"rain_mm_h": 15, "airlight_variation": 0.2}),
    "downpour": Preset({"rain_mm_h": 80, "airlight_variation": 0.3, "wind_m_s": (4, 2), "windscreen_drops": 0.3}),
    "snow": Preset({"snow_mm_h": 2, "exposure_s": 0.003}),
    "blizzard": Preset(
        {"snow_mm_h": 6, "visibility_m": 130, "patchiness": 0.7, "wind_m_s": (9, 4), "exposure_s": 0.003}
    ),
    "dusk_fog": Preset({"visibility_m": 200, "patchiness": 0.4}, "overcast", 18.9),
    "night_fog": Preset({"visibility_m": 150}, "overcast", _NIGHT_HOUR),
    "night_rain": Preset({"rain_mm_h": 25, "streak_gain": 4}, "overcast", _NIGHT_HOUR),
    "night_snow": Preset({"snow_mm_h": 2, "asymmetry": 0.6, "exposure_s": 0.005}, "overcast", _NIGHT_HOUR),
}
