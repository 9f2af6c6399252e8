"""Commands that write one file about a sequence, without rendering it."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pycontrol.cli.options import Force, OutputFile, Overrides, RecipeArgument, SequenceName, require_writable
from pycontrol.util.files import write_atomically
from pycontrol.util.paths import require_not_input

if TYPE_CHECKING:
    from dataset_spec.recipe import Recipe, SequenceSpec


class PoseFormat(StrEnum):
    TUM = "tum"
    KITTI = "kitti"


def export_scene(
    recipe: RecipeArgument,
    output: OutputFile,
    overrides: Overrides = None,
    sequence: SequenceName = None,
    force: Force = False,
) -> None:
    """Write the first frame's scene as binary glTF (.glb).

    As .fogtown, it is the city without its traffic, for the Unity Editor's Fogtown > Import City.
    """
    require_writable(output, force, (".glb", ".fogtown"))
    recipe_and_sequence = _load_sequence(recipe, overrides, sequence, output)
    from pycontrol.engines.unity.city_file import serialize_city
    from pycontrol.export.gltf import encode_glb
    from pycontrol.world.world import build_world

    world = build_world(*recipe_and_sequence)
    encode = encode_glb if output.suffix.lower() == ".glb" else serialize_city
    _write_output(output, encode(world.scene, world.get_frame_state(0)))


def export_poses(
    recipe: RecipeArgument,
    output: OutputFile,
    pose_format: Annotated[
        PoseFormat, typer.Option("--format", case_sensitive=False, help="The file's format.")
    ] = PoseFormat.TUM,
    overrides: Overrides = None,
    sequence: SequenceName = None,
    force: Force = False,
) -> None:
    """Write the camera's pose in each frame."""
    require_writable(output, force)
    recipe_and_sequence = _load_sequence(recipe, overrides, sequence, output)
    from pycontrol.world.trajectory_preview import export_poses

    _write_output(output, export_poses(*recipe_and_sequence, pose_format.value).encode())


def draw_map(
    recipe: RecipeArgument,
    output: OutputFile,
    overrides: Overrides = None,
    sequence: SequenceName = None,
    force: Force = False,
) -> None:
    """Draw the city from above with the camera's path.

    The map has world coordinates, for writing keyframes. It may be .png, .jpg, .svg or .pdf.
    """
    require_writable(output, force, (".png", ".jpg", ".svg", ".pdf"))
    recipe_and_sequence = _load_sequence(recipe, overrides, sequence, output)
    from pycontrol.world.trajectory_preview import render_map_image

    image, problems = render_map_image(*recipe_and_sequence, output.suffix.lower().removeprefix("."))
    _write_output(output, image)
    for problem in problems:
        print(f"warning: {problem}", file=sys.stderr)


def _load_sequence(
    source: str, overrides: list[str] | None, name: str | None, output: Path
) -> tuple[Recipe, SequenceSpec]:
    from dataset_spec.loading import list_input_paths, load_recipe

    recipe = load_recipe(source, overrides or ())
    require_not_input(output, list_input_paths(source, recipe))
    return recipe, recipe.find_sequence(name, source)


def _write_output(path: Path, content: bytes) -> None:
    write_atomically(path, content)
    print(f"Wrote {path}.")
