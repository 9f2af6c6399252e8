"""A dataset's file layout. A part is a subdirectory of a sequence that holds one file per frame."""

from itertools import combinations
from pathlib import Path

from pydantic import TypeAdapter

from dataset_spec.conditions import WeatherSpec
from dataset_spec.encodings import FLO, MASK, NPZ, PNG, TIFF, Encoding
from dataset_spec.objects import ObjectRecord
from dataset_spec.recipe import Recipe, SequenceSpec

MANIFEST = "dataset.json"
PREVIEW = "preview.jpg"
MAP = "map.svg"  # in each sequence's directory
IDENTITY = "identity.json"  # likewise
CHUNKS = "chunks"
CHUNK_FRAMES = 16
# A directory that holds all names of any one group is a release, finished or not.
RELEASE_MARKERS = ((".packing",), *combinations(("SHA256SUMS", "release.json", "croissant.json"), 2))
# The prefix of each camera's parts.
LEFT, RIGHT = "", "right/"

_OBJECTS = TypeAdapter(tuple[ObjectRecord, ...])
_ENCODINGS = {
    "rgb": PNG,
    "plain": PNG,
    "layers": NPZ,
    "depth": TIFF,
    "sky": MASK,
    "weather": PNG,
    "transmission": TIFF,
    "particles": PNG,
    "semantic": PNG,
    "instance": PNG,
    "objects": Encoding(".json", _OBJECTS.dump_json, _OBJECTS.validate_json),
    "flow": FLO,
    "flow_valid": MASK,
    "flow_backward": FLO,
    "flow_backward_valid": MASK,
    "drivable": PNG,
    "normals": TIFF,
}


def list_camera_sides(recipe: Recipe) -> tuple[str, ...]:
    return (LEFT, RIGHT) if "stereo" in recipe.outputs else (LEFT,)


def get_unprocessed_rgb_part(recipe: Recipe, sequence: SequenceSpec) -> str:
    """Return the part that holds the clear image without camera effects."""
    return "plain" if recipe.get_effects(sequence).enabled else "rgb"


def format_weather_part(condition: str, kind: str = "weather") -> str:
    return f"{kind}/{condition}"


def list_weather_kinds(weather: WeatherSpec) -> list[str]:
    """The files of a condition. The reader derives any transmission but that of patchy fog."""
    kinds = {"weather": True, "transmission": weather.patchiness, "particles": weather.has_particles}
    return [kind for kind, is_stored in kinds.items() if is_stored]


def list_frame_parts(recipe: Recipe, sequence: SequenceSpec) -> dict[str, WeatherSpec | None]:
    """Every part, with the condition that it shows. Those with none come from rendering."""
    view_parts: dict[str, WeatherSpec | None] = dict.fromkeys(
        ("rgb", get_unprocessed_rgb_part(recipe, sequence), "layers", "depth", "sky")
    )
    for name, weather in recipe.get_weather(sequence).items():
        view_parts |= {format_weather_part(name, kind): weather for kind in list_weather_kinds(weather)}
    labels = [name for name in _ENCODINGS if get_part_output(name) in recipe.outputs and name not in view_parts]
    return {
        side + part: weather for side in list_camera_sides(recipe) for part, weather in view_parts.items()
    } | dict.fromkeys(labels)


def get_part_kind(part: str) -> str:
    return part.removeprefix(RIGHT).partition("/")[0]


def get_part_output(label: str) -> str:
    """The entry of a recipe's `outputs` that asks for a label's part."""
    return label.partition("_")[0]


def get_part_encoding(part: str) -> Encoding:
    return _ENCODINGS[get_part_kind(part)]


def get_file_path(sequence_directory: Path, part: str, frame_index: int) -> Path:
    return sequence_directory / f"{part}/{frame_index:06d}{get_part_encoding(part).suffix}"


def get_chunk_path(sequence_directory: Path, frame_index: int) -> Path:
    """The record of the chunk that holds the frame, named after its first frame."""
    return sequence_directory / f"{CHUNKS}/{frame_index - frame_index % CHUNK_FRAMES:06d}.json"


def split_into_chunks(frame_count: int, first_index: int = 0) -> list[range]:
    """`first_index` must be at a chunk boundary."""
    return [
        range(start, min(start + CHUNK_FRAMES, frame_count)) for start in range(first_index, frame_count, CHUNK_FRAMES)
    ]
