"""The dataset card: a Hugging Face README with its images, licence and citation."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import yaml

from dataset_spec.attributes import compute_fov_deg, get_attribution, get_city_name, get_region_name
from dataset_spec.layout import IDENTITY
from pycontrol.release.formats.base import Format
from pycontrol.release.selection import Selection
from pycontrol.release.settings import Credits
from pycontrol.release.splits import find_shared_seeds
from pycontrol.visualization.charts import format_number, render_charts_svg
from pycontrol.visualization.preview import render_contact_sheet
from pycontrol.visualization.statistics import compute_statistics, get_sample_size

SAMPLES_FILE, STATISTICS_FILE, LICENSE_FILE, CITATION_FILE = (
    "samples.jpg",
    "statistics.svg",
    "LICENSE.txt",
    "CITATION.txt",
)
_MAX_LISTED_ITEMS, _SAMPLE_ROWS = 12, 3


def build_card_files(selection: Selection, release_format: Format, credits: Credits) -> dict[str, bytes]:
    charts, attribution_text = compute_statistics(selection.dataset), get_attribution(selection.recipe.sequences)
    statistics_rows = [
        (f"{title}, {unit}", "; ".join(f"{name}: {format_number(value)}" for name, value in bars.items() if value))
        for title, unit, bars in charts
    ]
    front_matter = _build_front_matter(selection, release_format, credits)
    sections = [
        f"---\n{yaml.safe_dump(front_matter, sort_keys=False, allow_unicode=True)}---",
        f"# {_escape_markdown(credits.name)}",
        format_summary(selection),
        " · ".join(_escape_markdown(credit) for credit in (credits.creator, credits.date, credits.url) if credit),
        f"![Frames from across the dataset: clear, in each condition, and depth]({SAMPLES_FILE})",
        "## Splits",
        _describe_splits(selection),
        _format_table(("Split", "Frames", "Sequences", "Cities"), _iter_split_rows(selection)),
        *(
            ["## Conditions", _format_table(("Name", "Visibility", "Settings"), _iter_condition_rows(selection))]
            if selection.conditions
            else []
        ),
        *describe_mixed_conditions(selection),
        "## Files",
        release_format.describe_layout(),
        *([_EXTRACTION_TEXT] if release_format.is_archived else []),
        _COMMON_FILES_TEXT,
        "## Statistics",
        f"Classes, objects and depth come from {get_sample_size(len(selection.dataset))} evenly spaced frames.",
        f"![Bar charts of the table below]({STATISTICS_FILE})",
        _format_table(("Of", "Figures"), statistics_rows),
        "## Limits",
        _LIMITATIONS_TEXT,
        _describe_capture(selection),
        "## Making it again",
        _format_reproduction(selection),
        "## Licence",
        _format_license(credits.license),
        attribution_text,
        "## Citation",
        _format_code_block(credits.citation) if credits.citation else "No citation has been set.",
    ]
    texts: dict[str, Sequence[str | None]] = {
        "README.md": sections,
        LICENSE_FILE: [credits.license, attribution_text],
        CITATION_FILE: [credits.citation],
    }
    files = {name: ("\n\n".join(filter(None, text)) + "\n").encode() for name, text in texts.items() if any(text)}
    return files | {
        SAMPLES_FILE: render_contact_sheet(selection.dataset, _SAMPLE_ROWS),
        STATISTICS_FILE: render_charts_svg(charts),
    }


def format_summary(selection: Selection) -> str:
    recipe, condition_count = selection.recipe, len(selection.conditions)
    weather = (
        f", clear and in {condition_count} weather condition{'s' * (condition_count > 1)}" if condition_count else ""
    )
    return (
        f"{recipe.total_frames:,} synthetic road scene{'s' * (recipe.total_frames > 1)} at {recipe.camera.width}x"
        f"{recipe.camera.height}{weather}, rendered by fogtown {selection.manifest.fogtown_version}. "
        "The ground truth is computed from the scenes' geometry."
    )


def parse_spdx_id(text: str | None) -> str | None:
    """Return `text` if it has the syntax of an SPDX identifier, else None."""
    return text if text and re.fullmatch(r"[A-Za-z0-9.+-]{2,64}", text) else None


_EXTRACTION_TEXT = (
    "They are packed in tar archives, each complete in itself: `for f in *.tar; do tar -xf $f -C DIRECTORY; done`."
)
_COMMON_FILES_TEXT = (
    "`frames.csv` has a row for each image, with its split, frame, visibility and linear airlight. `croissant.json` "
    "is Croissant metadata. Check a copy with `sha256sum --check SHA256SUMS`, or with `fogtown verify .`, which also "
    "finds extra files."
)
_LIMITATIONS_TEXT = (
    "Every image is rendered, and shows no real person or vehicle. Frames of one sequence are alike. Results on this "
    "data may not carry over to photographs."
)


def _build_front_matter(selection: Selection, release_format: Format, credits: Credits) -> dict[str, Any]:
    license_id = (parse_spdx_id(credits.license) or ("other" if credits.license else "unknown")).lower()
    front_matter: dict[str, Any] = {"pretty_name": " ".join(credits.name.split()), "license": license_id}
    front_matter["tags"] = ["synthetic", "autonomous-driving", "fog", "depth"]
    if release_format.hub_pattern:
        files = [
            {"split": split, "path": release_format.hub_pattern.format(split=split)} for split in selection.split_names
        ]
        front_matter["configs"] = [{"config_name": "default", "data_files": files}]
    return front_matter


def _iter_split_rows(selection: Selection) -> Iterable[tuple[str, ...]]:
    recipe = selection.recipe
    for split in selection.split_names:
        sequences = [sequence for sequence in recipe.sequences if selection.splits[sequence.name] == split]
        cities = list(
            dict.fromkeys(f"{get_city_name(sequence)} {recipe.get_city_seed(sequence)}" for sequence in sequences)
        )
        yield (
            split,
            f"{sum(sequence.frames for sequence in sequences):,}",
            f"{len(sequences):,}",
            _join_truncated(cities, ", "),
        )


def _iter_condition_rows(selection: Selection) -> Iterable[tuple[str, ...]]:
    for name, summary in selection.condition_summaries.items():
        yield f"`{name}`", summary.format_visibility(), f"`{summary.format_variants()}`"


def describe_mixed_conditions(selection: Selection) -> list[str]:
    summaries = selection.condition_summaries
    titles = [summary.format_title(name) for name, summary in summaries.items() if summary.is_mixed]
    if not titles:
        return []
    return [
        f"These condition names stand for more than one visibility or setting: {_join_truncated(titles, ', ')}. "
        "`frames.csv` has each image's visibility."
    ]


def describe_shared_seeds(selection: Selection) -> list[str]:
    if not (seeds := find_shared_seeds(selection.recipe, selection.splits)):
        return []
    return [
        f"These city seeds are in more than one split: {_join_truncated(list(map(str, seeds)), ', ')}. Such splits "
        "share vehicles, people and textures, which inflates test scores."
    ]


def _describe_splits(selection: Selection) -> str:
    text = "Each city, which is a style and a seed or an imported file, is in one split only."
    # A sequence without an identity was rendered in format 1, even if new weather has since upgraded the manifest.
    if not all((selection.root / sequence.name / IDENTITY).is_file() for sequence in selection.recipe.sequences):
        return f"{text} Cities that were rendered in format 1, as here, share their vehicles, people and textures."
    return " ".join(
        [text, "The seed also determines the vehicles, people and textures.", *describe_shared_seeds(selection)]
    )


def _describe_capture(selection: Selection) -> str:
    """List the regions, seasons, fields of view and camera effects that the sequences cover."""
    recipe, sequences = selection.recipe, selection.recipe.sequences
    regions = sorted({get_region_name(sequence) or "as imported" for sequence in sequences})
    seasons = sorted({sequence.season for sequence in sequences})
    fovs_deg = [compute_fov_deg(recipe.get_camera(sequence)) for sequence in sequences]
    fov_range = " to ".join(dict.fromkeys(f"{fov_deg:.1f}" for fov_deg in (min(fovs_deg), max(fovs_deg))))
    effects_count = sum(recipe.get_effects(sequence).enabled for sequence in sequences)
    return (
        f"Regions, which set the driving side: {', '.join(regions)}. Seasons: {', '.join(seasons)}. Horizontal field "
        f"of view: {fov_range} degrees. Sequences with camera effects: {effects_count:,} of {len(sequences):,}."
    )


def _format_reproduction(selection: Selection) -> str:
    text = (
        f"With fogtown {selection.manifest.fogtown_version}, `fogtown generate recipe.yaml -o dataset` makes the same "
        "frames, byte for byte on the same kind of CPU. `release.json` has the options for `fogtown release`."
    )
    if selection.manifest.renderer != "builtin":
        text += f" These frames need another `--engine`: {_escape_markdown(selection.manifest.renderer)}."
    if '"sha256":' in selection.recipe.model_dump_json():
        text += (
            " The recipe names its input files only by their SHA-256: get them from the authors, and give their paths."
        )
    return text


def _format_license(text: str | None) -> str:
    if text is None:
        return "No licence has been set, so ask the authors before you use or share this data."
    return f"See [{LICENSE_FILE}]({LICENSE_FILE})." if "\n" in text else _escape_markdown(text)


def _join_truncated(items: list[str], separator: str) -> str:
    return separator.join(items[:_MAX_LISTED_ITEMS]) + (
        f" and {len(items) - _MAX_LISTED_ITEMS:,} more" if len(items) > _MAX_LISTED_ITEMS else ""
    )


def _format_table(header: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ("---",) * len(header), *rows))


def _escape_markdown(text: str) -> str:
    """Collapse `text` to one line and escape Markdown and HTML metacharacters."""
    return re.sub(r"([\\`*_\[\]<>#|&!~$])", r"\\\1", " ".join(text.split()))


def _format_code_block(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text}\n{fence}"
