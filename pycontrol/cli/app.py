"""The list of commands."""

from collections.abc import Callable
from typing import Annotated

import typer

from pycontrol.cli import datasets, dehazing, exports, fog, players, recipes, sharing
from pycontrol.version import __version__

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(requested: bool) -> None:
    if requested:
        print(f"fogtown {__version__}")
        raise typer.Exit


@app.callback()
def _parse_global_options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Foggy road-scene datasets with exact ground truth. Try: fogtown generate demo -o out"""


_COMMANDS: dict[str, Callable[..., None]] = {
    "generate": datasets.generate_dataset,
    "weather": datasets.update_weather,
    "verify": datasets.verify_directory,
    "fog": fog.fog_images,
    "view": sharing.view_dataset,
    "release": sharing.release_dataset,
    "dehaze": dehazing.dehaze_images,
    "benchmark": dehazing.benchmark_methods,
    "init": recipes.init_recipe,
    "schema": recipes.print_schema,
    "export-scene": exports.export_scene,
    "export-poses": exports.export_poses,
    "map": exports.draw_map,
    "serve": players.serve_engine,
}
for name, command in _COMMANDS.items():
    app.command(name)(command)
app.add_typer(players.unity_app, name="unity")
