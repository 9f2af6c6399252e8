"""Builds the real player against the stand-in for Unity, as Unity builds it: C# 9, .NET Standard 2.1, by asmdef."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
from ctypes.util import find_library
from pathlib import Path

from filelock import FileLock

from pycontrol.util.cache import get_cache_directory
from tests.engines.unity.shaderlab import PROJECT, ROOT, compile_shaders, find_package_directory

_TEST_DIRECTORY = Path(__file__).parent
_STAND_IN_ASSEMBLY = "UnityStandIn"


def find_dotnet_root():
    """The root of an SDK that has the .NET Standard 2.1 reference assemblies, as version 8 does, or None."""
    executable = shutil.which("dotnet")
    roots = [
        ROOT / ".tools/lib/dotnet",
        os.environ.get("DOTNET_ROOT"),
        executable and Path(executable).resolve().parent,
    ]
    return next(
        (Path(root) for root in roots if root and (Path(root) / "packs/NETStandard.Library.Ref").exists()), None
    )


def find_missing_tools():
    tool_paths = {"the .NET 8 SDK": find_dotnet_root(), "libEGL": find_library("EGL")}
    tool_paths |= {name: shutil.which(name) for name in ("glslangValidator", "spirv-cross")}
    return [name for name, path in tool_paths.items() if not path]


def build_stand_in_player():
    """Returns the directory of the compiled player, which is cached by the hash of its sources."""
    sources = [
        path
        for directory in (PROJECT / "Assets/Fogtown", find_package_directory(), _TEST_DIRECTORY / "standin")
        for path in directory.rglob("*.*")
    ]
    digest = hashlib.sha256(
        b"".join(path.read_bytes() for path in [*sorted(sources), _TEST_DIRECTORY / "shaderlab.py", Path(__file__)])
    )
    directory = get_cache_directory() / "stand-in" / digest.hexdigest()[:16]
    directory.mkdir(parents=True, exist_ok=True)
    with FileLock(directory / "lock"):
        if not (directory / "done").exists():
            compile_shaders(directory / "shaders")
            _compile_player(directory)
            (directory / "done").touch()
    return directory


def write_launcher(directory, name="player", **variables):
    """Write a script that acts as Unity's player or Editor. `variables` become STANDIN_* environment variables."""
    path, relay = directory / name, directory / f"{name}-relay"
    _write_script(relay, "exec " + shlex.join([sys.executable, str(_TEST_DIRECTORY / "grpc_relay.py")]))
    variables = {"directory": directory, "relay": relay, "launcher": path} | variables
    settings = [f"STANDIN_{key.upper()}={value}" for key, value in variables.items()]
    _write_script(
        path,
        "exec "
        + shlex.join(
            ["env", *settings, *_create_dotnet_command(build_stand_in_player() / f"{_STAND_IN_ASSEMBLY}.dll")]
        ),
    )
    return path


def _write_script(path, command):
    path.write_text(f'#!/bin/sh\n{command} "$@"\n')
    path.chmod(0o755)


def _create_dotnet_command(assembly_path):
    runtime_settings = ["DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1", "DOTNET_EnableDiagnostics=0", "DOTNET_TieredPGO=0"]
    return [*runtime_settings, str(find_dotnet_root() / "dotnet"), str(assembly_path)]


def _compile_player(directory):
    _compile_assembly(directory, _STAND_IN_ASSEMBLY, _TEST_DIRECTORY / "standin", [], "-target:exe")
    runtime = {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}, "rollForward": "Major"}
    (directory / f"{_STAND_IN_ASSEMBLY}.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": runtime}))
    assemblies = {path.parent: json.loads(path.read_text()) for path in PROJECT.glob("Assets/Fogtown/*/*.asmdef")}
    for sources, assembly in sorted(assemblies.items(), key=lambda item: len(item[1]["references"])):
        references = [name for name in assembly["references"] if name != "Unity.ML-Agents"]
        references += [] if assembly.get("noEngineReferences") else [_STAND_IN_ASSEMBLY]
        _compile_assembly(directory, assembly["name"], sources, references, "-target:library")


def _compile_assembly(directory, name, sources, references, target):
    netstandard_reference = next(
        find_dotnet_root().glob("packs/NETStandard.Library.Ref/*/ref/netstandard2.1/netstandard.dll")
    )
    compiler = max(find_dotnet_root().glob("sdk/*/Roslyn/bincore/csc.dll"))
    options = [
        "-nologo",
        "-langversion:9.0",
        "-nostdlib",
        "-warnaserror",
        "-optimize",
        target,
        f"-r:{netstandard_reference}",
    ]
    options += [f"-r:{directory / reference}.dll" for reference in references]
    # The compiler exits too soon for tiered JIT recompilation to pay off.
    command = ["env", "DOTNET_TC_CallCountThreshold=ffff", *_create_dotnet_command(compiler), *options]
    result = subprocess.run(
        [*command, f"-out:{directory / name}.dll", *sources.glob("*.cs")], capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr
