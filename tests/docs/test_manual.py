"""Every code block, dotted name and link in the user docs works."""

import ast
import pkgutil
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer.main
import yaml

from dataset_spec import open_dataset
from dataset_spec.loading import load_recipe
from dataset_spec.recipe import Recipe
from pycontrol.cli.app import app
from pycontrol.pipeline import session
from tests.oracles.synthetic_scenes import build_street_world

PROJECT = Path(__file__).parents[2]
PAGES = {
    path.name: path for path in (PROJECT / "README.md", PROJECT / "CHANGELOG.md", *sorted(PROJECT.glob("docs/*.md")))
}
RECIPE_FILES = [
    path for name in ("benchmarks", "examples", "training") for path in sorted(PROJECT.glob(f"{name}/*.yaml"))
]
SMALL_RUN = ["--set=quality=draft", "--set=camera={width: 64, height: 48}", "--set=sequences.*.frames=2"]
# These need Unity, a cluster or a browser, or build a real city that other tests cover. Their options are parsed.
PARSED_ONLY = re.compile(r"unity|--scheduler|--shard|^fogtown (serve|map|export-)|^fogtown view (?!.* -o )")


def list_blocks(language):
    """Test parameters: for each page that has any, its blocks in `language`."""
    blocks = {
        name: re.findall(rf"^```{language}\n(.*?)^```", path.read_text(), re.DOTALL | re.MULTILINE)
        for name, path in PAGES.items()
    }
    return [pytest.param(page_blocks, id=name) for name, page_blocks in blocks.items() if page_blocks]


def parse_command(arguments):
    command = typer.main.get_command(app)
    while hasattr(command, "commands"):
        command, arguments = command.commands[arguments[0]], arguments[1:]
    command.make_context(command.name, list(arguments))


def assert_project_names_exist(words):
    """For a command other than fogtown: the make targets, extras, scripts and modules that it names."""
    extras = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for word in words[1:]:
        if words[0] == "make":
            assert f"\n{word}:" in (PROJECT / "Makefile").read_text()
        elif match := re.fullmatch(r"\.\[(.*)\]", word):
            assert set(match[1].split(",")) <= extras.keys()
        elif re.match(r"(benchmarks|training|examples)[./]", word):
            assert (PROJECT / word).exists() or (PROJECT / f"{word.replace('.', '/')}.py").exists()


@pytest.mark.parametrize("blocks", list_blocks("sh"))
def test_shell_blocks_run(blocks, example_directory, fogtown, monkeypatch):
    monkeypatch.setattr(session, "build_world", build_street_world)
    for line in "".join(blocks).replace("\\\n", "").splitlines():
        words = [word for word in shlex.split(line, comments=True) if word != "&"]
        if "fogtown" not in words:
            assert_project_names_exist(words)
            continue
        arguments = words[words.index("fogtown") + 1 :]
        if PARSED_ONLY.search(shlex.join(["fogtown", *arguments])):
            parse_command(arguments)
            continue
        if "-o" in arguments:
            output = Path(arguments[arguments.index("-o") + 1])
            shutil.rmtree(output, ignore_errors=True) if output.is_dir() else output.unlink(missing_ok=True)
        if arguments[0] == "generate":
            # One worker, because a child process would build real cities.
            arguments += [*SMALL_RUN, "--workers=1"] + ["--set=sequences.0.draw.count=2"] * (arguments[1] == "train")
        status, printed = fogtown(*arguments)
        assert status == 0, f"{line}\n{printed}"


@pytest.mark.parametrize("blocks", list_blocks("python"))
def test_python_blocks_run(blocks, example_directory):
    frame = open_dataset("out")[0]
    namespace = {
        "frame": frame,
        "image": frame.weather["high"].image,
        "bands": np.dstack([frame.rgb, frame.rgb[..., :1]]),
        "my_function": lambda image: image,
    }
    for block in blocks:
        if "SLURMCluster" in block:
            ast.parse(block)
        else:
            exec(block, namespace)


@pytest.mark.parametrize("blocks", list_blocks("yaml"))
def test_yaml_blocks_load_as_recipes(blocks, example_directory):
    recipe_keys = {field.alias or name for name, field in Recipe.model_fields.items()}
    for block in blocks:
        keys = yaml.safe_load(block)
        Path("example.yaml").write_text(block if keys.keys() <= recipe_keys else yaml.safe_dump({"sequences": [keys]}))
        assert load_recipe("example.yaml").total_frames > 0


@pytest.mark.parametrize("page", PAGES)
def test_dotted_names_and_source_paths_exist(page):
    text = PAGES[page].read_text()
    for name in re.findall(r"`((?:pycontrol|dataset_spec)(?:\.\w+)+)[`(]", text):
        assert pkgutil.resolve_name(name) is not None
    for statement in re.findall(r"`(from [\w.]+ import \w+)`", text):
        exec(statement, {})
    for module, names in re.findall(r"`(dataset_spec\.\w+)` has (.*?)\.\s", text, re.DOTALL):
        for name in re.findall(r"`(\w+)[`(]", names):
            assert hasattr(pkgutil.resolve_name(module), name), name
    paths = re.findall(r"`((?:pycontrol|dataset_spec|tests|benchmarks|examples|training)/[\w/.]*)`", text)
    assert [path for path in paths if not (PROJECT / path).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text()):
        path = PAGES[page].parent / (target or page)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings], target


@pytest.mark.parametrize("path", RECIPE_FILES, ids=lambda path: path.name)
def test_example_and_benchmark_recipes_load(path):
    assert load_recipe(path).total_frames > 0
