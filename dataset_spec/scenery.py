"""The recipe's types for a sequence's city, region, season, sky, surface and hour."""

from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator

from dataset_spec.assets import GltfCity
from dataset_spec.model import Model, suggest_choice
from dataset_spec.places import OsmCity

CityName = Literal["downtown", "residential", "waterfront"]
RegionName = Literal["japan", "europe", "usa"]
SeasonName = Literal["spring", "summer", "autumn", "winter"]
SkyName = Literal["hazy", "clear", "cloudy", "overcast"]
SurfaceName = Literal["dry", "wet", "snow"]
Hour = Annotated[float, Field(ge=0, le=24)]


class UnityCity(Model):
    """A scene of the Unity player's project."""

    unity: str = Field(min_length=1, max_length=1000)
    """Its name, or its path relative to the project directory."""


_CITY_NAME: TypeAdapter[CityName] = TypeAdapter(CityName)
_CITIES_BY_KEY: dict[str, type[Model]] = {"osm": OsmCity, "gltf": GltfCity, "unity": UnityCity}


def _validate_city(value: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Any:
    """Dispatch on the key, because a plain union would report each error once for every kind of city."""
    if isinstance(value, tuple(_CITIES_BY_KEY.values())):
        return value
    if not isinstance(value, dict):
        return _CITY_NAME.validate_python(value)
    if (key := next((key for key in _CITIES_BY_KEY if key in value), None)) is None:
        raise ValueError(
            f"{str(list(value))[:80]} names no kind of city; "
            f"{suggest_choice(str(next(iter(value), '')), _CITIES_BY_KEY)}"
        )
    return _CITIES_BY_KEY[key].model_validate(value, context=info.context)


City = Annotated[CityName | OsmCity | GltfCity | UnityCity, WrapValidator(_validate_city)]
