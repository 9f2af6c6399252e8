"""Commands that help to write a recipe."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dataset_spec.errors import FogtownError
from pycontrol.util.files import write_atomically


def init_recipe(
    name: Annotated[str, typer.Argument(metavar="[NAME]", help="The file, with or without .yaml.")] = "recipe",
) -> None:
    """Write a commented recipe to start from.

    It is a copy of `demo`, or of the built-in recipe called NAME.
    """
    from dataset_spec.loading import BUILT_IN_RECIPES

    path = Path(name if name.lower().endswith((".yaml", ".yml")) else f"{name}.yaml")
    if path.exists():
        raise FogtownError(f"{path} exists already; give another name, as in `fogtown init other`")
    write_atomically(path, BUILT_IN_RECIPES.get(name, BUILT_IN_RECIPES["demo"]).read_bytes())
    print(f"Wrote {path}. Edit it, then run: fogtown generate {path} -o out")


def print_schema() -> None:
    """Print the JSON Schema of recipes, for editors."""
    from dataset_spec.recipe import Recipe

    print(
        json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | Recipe.model_json_schema(), indent=2)
    )
