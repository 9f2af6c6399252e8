"""The recipe's keys for users' own glTF models and scenes."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from dataset_spec.classes import Label
from dataset_spec.gltf_file import GltfFile
from dataset_spec.model import Model, suggest_choice
from dataset_spec.motion import Degrees, Point2

MAX_ASSETS = 200
MAX_PROPS, DEFAULT_PROP_COUNT = 20_000, 100
MAX_CLASS_PATTERNS = 1000

Axis = Literal["+z", "-z", "+x", "-x"]
Scale = Annotated[float, Field(ge=1e-6, le=1e6)]
Item = TypeVar("Item")


def _normalize_class_name(name: str) -> str:
    valid_names = [label.name.lower() for label in Label if label != Label.SKY]
    if (normalized_name := name.lower().replace(" ", "_")) not in valid_names:
        raise ValueError(f"unknown class {name[:80]!r}; {suggest_choice(normalized_name[:80], valid_names)}")
    return normalized_name


ClassName = Annotated[str, AfterValidator(_normalize_class_name)]


class Asset(Model):
    """A model, with y up as glTF has it. A path alone stands for {file: path}."""

    file: GltfFile
    scale: Scale = 1.0
    """Metres in one of the file's units."""
    forward: Axis = "+z"
    """The file's axis along which the model faces."""

    @model_validator(mode="before")
    @classmethod
    def _expand_path_shorthand(cls, data: Any) -> Any:
        return {"file": data} if isinstance(data, str | Path) else data


class VehicleAsset(Asset):
    label: Literal["car", "truck", "bus"] = Field(default="car", alias="class")


class Clips(Model):
    """Animations by name. By default each is the clip with the shortest name that says what it is."""

    walk: str | None = None
    stand: str | None = None
    jump: str | None = None


class PedestrianAsset(Asset):
    clips: Clips = Clips()


class PropPlacement(Model):
    position: Point2
    heading_deg: Degrees = Field(default=0.0)
    """Anticlockwise from east."""


class PropAsset(Asset):
    label: ClassName = Field(default="static", alias="class")
    count: int | None = Field(default=None, ge=1, le=MAX_PROPS)
    """How many stand along the kerbs; by default 100."""
    at: tuple[PropPlacement, ...] | None = Field(default=None, min_length=1)
    """Where it stands, in place of along the kerbs."""

    @model_validator(mode="after")
    def _validate_placement(self) -> Self:
        if self.count and self.at:
            raise ValueError("give either count or at")
        return self


AssetList = Annotated[tuple[Item, ...], Field(max_length=MAX_ASSETS)]


class Assets(Model):
    """Vehicles and pedestrians replace the built-in ones of their class. Props are added."""

    cars: AssetList[VehicleAsset] = ()
    """Trucks and buses too, by their class."""
    pedestrians: AssetList[PedestrianAsset] = ()
    props: AssetList[PropAsset] = ()

    @model_validator(mode="after")
    def _validate_prop_count(self) -> Self:
        if (count := sum(len(prop.at or ()) or prop.count or DEFAULT_PROP_COUNT for prop in self.props)) > MAX_PROPS:
            raise ValueError(f"{count} props exceed the limit of {MAX_PROPS}; lower their counts")
        return self


def _convert_to_pairs(classes: Any) -> Any:
    """The first matching pattern wins, so the order must be preserved when it is stored and compared."""
    return list(classes.items()) if isinstance(classes, dict) else classes


ClassPatterns = Annotated[
    tuple[tuple[Annotated[str, Field(max_length=200)], ClassName], ...],
    Field(max_length=MAX_CLASS_PATTERNS),
    BeforeValidator(_convert_to_pairs, json_schema_input_type=dict[str, str]),
]


class GltfCity(Model):
    """A whole scene. It has no streets to drive on, so the camera is scripted."""

    gltf: GltfFile
    scale: Scale = 1.0
    """Metres in one of the file's units."""
    classes: ClassPatterns = ()
    """By the name of a node, a mesh or a material, with * for any text. The first that matches wins."""
