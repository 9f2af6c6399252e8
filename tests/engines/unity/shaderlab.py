"""Reads .shader files, and compiles their HLSL to GLSL for the stand-in."""

import json
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[3]
PROJECT = ROOT / "unity_project"
_STAND_IN_INCLUDES = Path(__file__).parent / "standin" / "Include"
_PACKAGE = "org.fogtown.shaders"
# As in Unity's VertexAttribute.
_ATTRIBUTE_LOCATIONS = {"POSITION": 0, "NORMAL": 1, "COLOR": 3} | {f"TEXCOORD{index}": 4 + index for index in range(8)}
_RENDER_STATE_VALUES = {"Zero": "0", "One": "1", "Off": "0", "On": "1"}


def find_package_directory():
    """The shader package's directory, resolved through the project's manifest as Unity does."""
    dependency = json.loads((PROJECT / "Packages" / "manifest.json").read_text())["dependencies"][_PACKAGE]
    directory = (PROJECT / "Packages" / dependency.removeprefix("file:")).resolve()
    assert json.loads((directory / "package.json").read_text())["name"] == _PACKAGE
    return directory


def parse_properties(text):
    """Maps each property name to its type and default value."""
    matches = re.findall(r'(_\w+) \("[^"]*", (\w+)[^=]*= (.+)', text)
    return {name: (property_type, re.findall(r"[\w.]+", default)) for name, property_type, default in matches}


def compile_shaders(output_directory):
    resources = find_package_directory() / "Resources"
    for shader in resources.rglob("*.shader"):
        stem, text = output_directory / shader.relative_to(resources).with_suffix(""), shader.read_text()
        stem.parent.mkdir(parents=True, exist_ok=True)
        lines = [
            " ".join([property_type, name, *default])
            for name, (property_type, default) in parse_properties(text).items()
        ]
        shared_text, *passes = re.split(r"\bPass\s*{", text)
        for index, pass_text in enumerate(passes):
            lines.append(" ".join(["pass", *_parse_render_states(pass_text + shared_text)]))
            program = re.search(r"CGPROGRAM(.*)ENDCG", pass_text, re.DOTALL)[1]
            for stage, pragma in ("vert", "vertex"), ("frag", "fragment"):
                entry_point = re.search(rf"#pragma {pragma} (\w+)", program)[1]
                _compile_stage(program, entry_point, stage, Path(f"{stem}.{index}.{stage}"))
        stem.with_suffix(".txt").write_text("\n".join(lines))


def _parse_render_states(text):
    patterns = {r'"LightMode" = "(\w+)"': "Always", r"Blend One \[?(\w+)": "Zero", r"ZWrite \[?(\w+)": "On"}
    for pattern, default in (patterns | {r"ZTest (\w+)": "LEqual"}).items():
        token = match[1] if (match := re.search(pattern, text)) else default
        yield _RENDER_STATE_VALUES.get(token, token)


def _compile_stage(program, entry_point, stage, output_path):
    source, spirv = output_path.with_name(f"{output_path.name}.hlsl"), output_path.with_name(f"{output_path.name}.spv")
    source.write_text(re.sub(r"#pragma .*", "", program).replace(f"Packages/{_PACKAGE}/", ""))
    includes = [
        f"-I{directory}"
        for directory in (find_package_directory(), find_package_directory() / "Include", _STAND_IN_INCLUDES)
    ]
    _run_command(
        "glslangValidator", "-D", "-V", "--amb", "-S", stage, "-e", entry_point, *includes, source, "-o", spirv
    )
    glsl = _run_command("spirv-cross", spirv, "--version", "450", "--no-es", "--glsl-emit-ubo-as-plain-uniforms")
    glsl = re.sub(r"SPIRV_Cross_Combined(\w+?)standin_sampler", lambda match: match[1], glsl)
    # Each stage gets its own copy of the globals, since each drops those that it does not use.
    glsl = re.sub(r"\b_Global\b", f"Globals_{stage}", glsl)
    block = re.search(rf"uniform Globals_{stage} (\w+);", glsl)
    glsl = re.sub(rf"\b{block[1]}\b", f"globals_{stage}", glsl) if block else glsl
    if stage == "vert":
        glsl = re.sub(r"layout\(location = \d+\)( in \w+ (\w+);)", _assign_attribute_location, glsl)
    output_path.write_text(glsl)


def _assign_attribute_location(match):
    """Unity binds vertex attributes by HLSL semantic, which SPIR-V does not preserve."""
    sources = "".join(
        path.read_text() for path in (find_package_directory() / "Include").iterdir() if path.suffix == ".hlsl"
    )
    inputs = "".join(re.findall(r"struct VertexInput.*?}|Vertex\(.*?\)", sources, re.DOTALL))
    semantic = re.search(rf"\b{match[2].split('_')[-1]} : (\w+)", inputs)[1]
    return f"layout(location = {_ATTRIBUTE_LOCATIONS[semantic]}){match[1]}"


def _run_command(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout
