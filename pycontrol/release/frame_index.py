"""`frames.csv`: one row per image, mapping its release path to its frame and weather condition."""

import csv
import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dataset_spec.attributes import compute_fov_deg, get_bdd_attributes, get_city_name, get_region_name
from pycontrol.release.selection import ImageVariant, Sample, Selection
from pycontrol.release.sinks import FileEntry
from pycontrol.release.workspace import Workspace

INDEX_FILE = "frames.csv"
COLUMNS = {
    "image": str,
    "split": str,
    "sequence": str,
    "frame": int,
    "time_s": float,
    "city": str,
    "seed": int,
    "hour": float,
    "surface": str,
    "condition": str,
    "visibility_m": float,
    "rain_mm_h": float,
    "snow_mm_h": float,
    "airlight_red": float,
    "airlight_green": float,
    "airlight_blue": float,
    "weather": str,
    "timeofday": str,
    "scene": str,
    "region": str,
    "season": str,
    "fov_deg": float,
    "effects": str,
}


def get_frame_metadata(selection: Selection, sample: Sample) -> dict[str, Any]:
    effects = selection.recipe.get_effects(sample.sequence)
    return {
        "sequence": sample.sequence.name,
        "frame": sample.frame.index,
        "time_s": sample.frame.time_s,
        "city": get_city_name(sample.sequence),
        "seed": selection.recipe.get_city_seed(sample.sequence),
        "hour": sample.sequence.hour,
        "surface": sample.sequence.surface,
        "region": get_region_name(sample.sequence),
        "season": sample.sequence.season,
        "fov_deg": round(compute_fov_deg(selection.recipe.get_camera(sample.sequence)), 4),
        "effects": effects.preset or ("custom" if effects.enabled else "none"),
    }


def get_image_attributes(sample: Sample, variant: ImageVariant) -> dict[str, str]:
    medium = None if variant.condition is None else sample.frame.weather[variant.condition].medium
    return get_bdd_attributes(sample.sequence, medium)


def format_rows(selection: Selection, sample: Sample, image_paths: Mapping[str, str]) -> str:
    text, frame_metadata, conditions = io.StringIO(), get_frame_metadata(selection, sample), sample.frame.weather
    writer = csv.DictWriter(text, list(COLUMNS), lineterminator="\n")
    for variant in sample.variants:
        row = {"image": image_paths[variant.name], "split": sample.split, "condition": variant.name, **frame_metadata}
        if variant.condition is not None:
            condition = conditions[variant.condition]
            row["visibility_m"] = condition.visibility_m
            row["rain_mm_h"], row["snow_mm_h"] = condition.settings.rain_mm_h, condition.settings.snow_mm_h
            row["airlight_red"], row["airlight_green"], row["airlight_blue"] = map(str, condition.airlight)
        writer.writerow(row | get_image_attributes(sample, variant))
    return text.getvalue()


def write_index(workspace: Workspace) -> Path:
    path = workspace.directory / INDEX_FILE
    with path.open("wb") as file:
        file.write(",".join(COLUMNS).encode() + b"\n")
        file.writelines(FileEntry(INDEX_FILE, workspace.flush_log(INDEX_FILE)).iter_blocks())
    return path
