"""`fogtown unity build`: locate the Unity Editor and run it in batch mode to build the player."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from dataset_spec.errors import FogtownError
from pycontrol.engines.unity.process import read_log_tail, resolve_executable
from pycontrol.util.files import write_atomically

_MLAGENTS_PACKAGE, _MLAGENTS_VERSION = "com.unity.ml-agents", "4.0.0"
_BUILD_METHOD = "Fogtown.Editing.ProjectSetup.BuildPlayer"
# By platform: the build target, the player's file name, Unity Hub's install directory, and the Editor's path in it.
_PLATFORMS = {
    "linux": ("Linux64", "fogtown-player.x86_64", "~/Unity/Hub/Editor", "Editor/Unity"),
    "darwin": ("OSXUniversal", "fogtown-player.app", "/Applications/Unity/Hub/Editor", "Unity.app"),
    "win32": ("Win64", "fogtown-player.exe", "C:/Program Files/Unity/Hub/Editor", "Editor/Unity.exe"),
}
_SOURCE_PATHS = ("Assets/Fogtown", "Packages/manifest.json", "ProjectSettings/ProjectVersion.txt")
_MAX_REPORTED_ERRORS = 10


def build_player(project_directory: Path, editor: Path | None, mlagents: bool) -> Path:
    """Returns the player's path. The project is created first if `project_directory` does not exist."""
    target, file_name, *hub_paths = _PLATFORMS[sys.platform]
    executable = resolve_executable(editor or _find_installed_editor(*hub_paths), "--editor")
    project_directory = project_directory.absolute()
    if not project_directory.exists():
        _write_project(project_directory)
    if not all((project_directory / relative_path).exists() for relative_path in _SOURCE_PATHS):
        raise FogtownError(
            f"--project {project_directory} is not fogtown's Unity project; give a new directory to get a copy"
        )
    if mlagents:
        _add_mlagents_dependency(project_directory / "Packages" / "manifest.json")
    player_path, log_path = project_directory / "Builds" / file_name, project_directory / "Logs" / "fogtown-build.log"
    log_path.parent.mkdir(exist_ok=True)
    print(f"Building with {executable}. The first build takes minutes; its log is {log_path}.", file=sys.stderr)
    options = [
        "-batchmode",
        "-nographics",
        "-quit",
        "-logFile",
        "-",
        "-projectPath",
        project_directory,
        "-buildTarget",
        target,
    ]
    with log_path.open("w+b") as log_file:
        command = [executable, *options, "-executeMethod", _BUILD_METHOD, "--fogtown-output", player_path]
        exit_status = subprocess.run(
            list(map(str, command)), stdin=subprocess.DEVNULL, stdout=log_file, stderr=log_file
        ).returncode
        if exit_status or not player_path.exists():
            raise FogtownError(
                f"Unity built no player (exit status {exit_status}).{_extract_compiler_errors(log_path)} {log_path} "
                f"ends:\n{read_log_tail(log_file)}"
            )
    return player_path


def _find_installed_editor(hub_directory: str, executable: str) -> Path:
    """The installed Unity 6 Editor whose version is closest to the project's 6.3."""
    versions = {
        path: [*map(int, re.findall(r"\d+", path.name))]
        for path in Path(hub_directory).expanduser().glob("6000.[0-9]*")
    }
    if not versions:
        raise FogtownError(
            f"there is no Unity 6 Editor in {hub_directory}; install one with Unity Hub, or give --editor PATH"
        )
    return max(versions, key=lambda path: (-abs(versions[path][1] - 3), versions[path])) / executable


def _write_project(project_directory: Path) -> None:
    """Copy the project from the wheel or the source checkout, with the shader package as its sibling directory."""
    package_directory = Path(__file__).parent
    source_root, shader_directory = (
        package_directory / "sources" if (package_directory / "sources").exists() else package_directory.parents[2],
        project_directory.parent / "shaders",
    )
    if shader_directory.exists() and not (shader_directory / "Resources" / "Fogtown").exists():
        raise FogtownError(
            f"{shader_directory} exists and is not fogtown's shader package; give --project NEW_DIRECTORY/unity_project"
        )
    if not shader_directory.exists():
        shutil.copytree(source_root / "shaders", shader_directory)
    for relative_path in _SOURCE_PATHS:
        source_path = source_root / "unity_project" / relative_path
        (project_directory / relative_path).parent.mkdir(parents=True, exist_ok=True)
        (shutil.copytree if source_path.is_dir() else shutil.copy)(source_path, project_directory / relative_path)


def _add_mlagents_dependency(manifest_path: Path) -> None:
    try:
        manifest = json.loads(manifest_path.read_bytes())
        if _MLAGENTS_PACKAGE not in manifest["dependencies"]:
            manifest["dependencies"][_MLAGENTS_PACKAGE] = _MLAGENTS_VERSION
            write_atomically(manifest_path, json.dumps(manifest, indent=2).encode() + b"\n")
    except (ValueError, KeyError, TypeError):
        raise FogtownError(
            f"{manifest_path} is not a valid package manifest; fix it, or give a new --project"
        ) from None


def _extract_compiler_errors(log_path: Path) -> str:
    """Compiler errors appear too early in the log to be part of its tail."""
    errors = re.findall(r"^.*(?:error CS\d+|Shader error).*$", log_path.read_text(errors="replace"), re.MULTILINE)
    return "".join(f"\n    {error}" for error in list(dict.fromkeys(errors))[:_MAX_REPORTED_ERRORS]) + "\n" * bool(
        errors
    )
