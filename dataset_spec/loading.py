"""Load a recipe file as a `Recipe`, with errors that name the file, the key and the remedy."""

import re
import reprlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from dataset_spec.conditions import EDITABLE
from dataset_spec.errors import FogtownError
from dataset_spec.gltf_file import GltfContent
from dataset_spec.model import FileContent, decode_text, read_bytes_limited, suggest_choice
from dataset_spec.overrides import apply_override
from dataset_spec.plain_yaml import parse_yaml
from dataset_spec.recipe import Recipe

MAX_RECIPE_BYTES = 4 * 2**20
BUILT_IN_RECIPES = {path.stem: path for path in sorted(Path(__file__).with_name("recipes").glob("*.yaml"))}
_MAX_REPORTED_ERRORS = 5
_MESSAGES_BY_ERROR_TYPE = {
    "model_type": "expected keys and values, as in {key: value}",
    "dict_type": "expected names and values, as in {name: value}",
    "tuple_type": "expected a list, as in [first, second]",
    "int_parsing": "expected an integer",
    "float_parsing": "expected a number, with a point for decimals and no unit",
    "bool_parsing": "expected true or false",
}


def load_recipe(source: str | Path, overrides: Sequence[str] = ()) -> Recipe:
    """Read a YAML file or a built-in recipe, and apply `KEY=VALUE` overrides."""
    path, directory = _resolve_recipe_path(source), Path(source).parent
    try:
        content = read_bytes_limited(path, MAX_RECIPE_BYTES)
    except FogtownError as error:
        raise FogtownError(f"{error}; a recipe is a YAML file or one of: {', '.join(BUILT_IN_RECIPES)}") from None
    data = parse_yaml(decode_text(content, str(source)), str(source))
    if not isinstance(data, dict | None):
        raise FogtownError(f"{source}: expected lines of `key: value`; `fogtown init` writes an example")
    # Overrides apply to the defaults of these two keys, so that adding a condition keeps the default conditions.
    data = {"sequences": [{}], "weather": Recipe().model_dump(mode="json", context=EDITABLE)["weather"]} | (data or {})
    for override in overrides:
        data = apply_override(data, override)
    recipe = validate_model(Recipe, data, f"{source} with --set" if overrides else str(source), directory)
    recipe.require_compatible_hours()
    return recipe


def list_input_paths(source: str | Path, recipe: Recipe) -> set[Path]:
    """Return the file that `recipe` was loaded from, and every file that it names, directly or through a glTF file."""
    return {_resolve_recipe_path(source), *_find_file_paths(recipe)}


def _resolve_recipe_path(source: str | Path) -> Path:
    return Path(source) if Path(source).is_file() else BUILT_IN_RECIPES.get(str(source), Path(source))


def _find_file_paths(value: Any) -> Iterator[Path]:
    if isinstance(value, FileContent):
        yield (path := Path(value.name))
        uris = value.parts.by_uri if isinstance(value, GltfContent) else ()
        yield from (path.parent / unquote(uri).replace("\\", "/") for uri in uris if uri[:5].lower() != "data:")
    elif isinstance(value, BaseModel | dict | tuple):
        for item in value if isinstance(value, tuple) else dict(value).values():
            yield from _find_file_paths(item)


def validate_model[AnyModel: BaseModel](
    model: type[AnyModel], data: Any, source: str, directory: Path | None = Path()
) -> AnyModel:
    """`source` names the data in errors. Paths in `data` are relative to `directory`; None forbids paths."""
    try:
        return model.model_validate(data, context={"directory": directory})
    except ValidationError as error:
        problems = error.errors(include_url=False)
        # Pydantic also reports a list whose items are all invalid as too short, which is misleading.
        problems = [problem for problem in problems if problem["type"] != "too_short"] or problems
        raise FogtownError(
            "\n".join(_format_error(problem, source) for problem in problems[:_MAX_REPORTED_ERRORS])
        ) from None


def _format_error(problem: ErrorDetails, source: str) -> str:
    key = ".".join(str(part)[:80] for part in problem["loc"] if part != "[key]")
    kind, input_repr = problem["type"], reprlib.repr(problem["input"])
    if kind == "literal_error":
        choices = re.findall(r"'([^']*)'", problem["ctx"]["expected"])
        message = f"unknown value {input_repr}; {suggest_choice(str(problem['input'])[:80], choices)}"
    elif kind in ("value_error", "unknown_key"):
        message = problem["msg"].removeprefix("Value error, ")
    elif kind == "missing":
        message = "missing; add it"
    elif kind in ("too_short", "too_long"):
        message = problem["msg"].replace("Tuple", "the list").replace(" after validation", "")
    else:
        expected = _MESSAGES_BY_ERROR_TYPE.get(kind, problem["msg"].replace("Input should", "must"))
        message = f"{expected}; got {'nothing' if problem['input'] is None else input_repr}"
    return ": ".join(filter(None, (source, key, message)))
