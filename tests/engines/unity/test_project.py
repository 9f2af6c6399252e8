"""Static checks of the Unity project's files, and `fogtown unity build`."""

import json
import re
import sys
from dataclasses import fields

import pytest

from dataset_spec.classes import Label
from pycontrol.engines.unity import project
from pycontrol.scene.model import Material
from tests.engines.unity.shaderlab import PROJECT, find_package_directory, parse_properties

SOURCES = {path: path.read_text() for path in (PROJECT / "Assets/Fogtown").rglob("*.cs")}
SHADERS = {path.stem: path.read_text() for path in (find_package_directory() / "Resources/Fogtown").glob("*.shader")}
HLSL = "".join(path.read_text() for path in (find_package_directory() / "Include").glob("*.hlsl"))


def test_no_shader_or_variant_can_be_stripped():
    """Unity keeps every asset under Resources, and every `multi_compile` variant except those of fog and lightmaps."""
    assert set(re.findall(r'Shaders\.LoadShader\("(\w+)"\)', "".join(SOURCES.values()))) == SHADERS.keys()
    assert not re.search("shader_feature|multi_compile_(fog|instancing)", "".join(SHADERS.values()) + HLSL)


def test_every_property_that_is_set_or_declared_is_read():
    shader_properties = {name for text in SHADERS.values() for name in parse_properties(text)}
    script_properties = set(re.findall(r'"(_[A-Z]\w+)"', "".join(SOURCES.values())))
    assert (shader_properties | script_properties) - set(re.findall(r"\b_\w+", HLSL)) == {"_DstBlend", "_ZWrite"}
    assert set(re.findall(r"\b_Fogtown\w+", HLSL)) <= script_properties


def test_each_material_field_is_a_property_of_the_surface_shader():
    expected = {"_" + field.name.title().replace("_", "") for field in fields(Material)} - {"_Name", "_TileM"}
    assert expected - parse_properties(SHADERS["Surface"]).keys() == set()


def test_label_enum_matches_the_dataset_classes():
    text = re.search(r"enum Label\s*{(.*?)}", SOURCES[PROJECT / "Assets/Fogtown/Runtime/Labelled.cs"], re.DOTALL)[1]
    expected = {label.name.title().replace("_", ""): str(label.value) for label in Label if label != Label.SKY}
    assert dict(re.findall(r"(\w+) = (\d+)", text)) == expected


def test_scripts_follow_unity_assembly_and_file_name_rules():
    for path, text in SOURCES.items():
        assert "UnityEditor" not in text or path.parent.name == "Editor"
        assert re.findall(r"class (\w+) : (?:MonoBehaviour|Agent)", text) in ([], [path.stem])


def test_build_creates_a_project_and_a_conformant_player(fogtown, create_stand_in, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, output = fogtown("unity", "build", "--editor", create_stand_in(), "--mlagents")
    assert status == 0, output
    assert (tmp_path / "unity_project/Assets/Generated/FogtownPlayer.unity").exists()
    packages = json.loads((tmp_path / "unity_project/Packages/manifest.json").read_text())["dependencies"]
    assert "com.unity.ml-agents" in packages
    assert (tmp_path / "unity_project/Packages" / packages["org.fogtown.shaders"][5:] / "package.json").exists()
    assert fogtown(*re.search("Next: fogtown (.*)", output)[1].split())[0] == 0

    status, output = fogtown("unity", "build", "--editor", create_stand_in(quirks="build-fails"))
    assert status == 2
    assert "the build ended as Failed, with 1 errors" in output


def test_build_reports_compiler_errors_that_precede_the_log_tail(fogtown, tmp_path):
    editor = tmp_path / "Unity"
    editor.write_text("#!/bin/sh\necho 'A.cs(1,1): error CS1002: ; expected'\nseq 5000\nexit 1\n")
    editor.chmod(0o755)
    status, output = fogtown("unity", "build", "--editor", editor, "--project", tmp_path / "new" / "project")
    assert (status, output.split()[-1]) == (2, "5000")
    assert "error CS1002" in output


@pytest.mark.parametrize("existing_directory", ["unity_project", "shaders"])
def test_build_does_not_modify_unrelated_directories(fogtown, tmp_path, directory_contents, existing_directory):
    (tmp_path / existing_directory).mkdir()
    (tmp_path / existing_directory / "notes.txt").write_text("mine")
    assert fogtown("unity", "build", "--editor", sys.executable, "--project", tmp_path / "unity_project")[0] == 2
    assert directory_contents(tmp_path) == {f"{existing_directory}/notes.txt": b"mine"}


def test_closest_installed_editor_version_is_selected(tmp_path):
    with pytest.raises(ValueError, match="no Unity 6 Editor"):
        project._find_installed_editor(str(tmp_path), "Unity")
    for version in ("2022.3.60f1", "6000.0.78f1", "6000.3.9f1", "6000.3.19f1", "6000.6.0a7"):
        (tmp_path / version).mkdir()
    assert project._find_installed_editor(str(tmp_path), "Unity") == tmp_path / "6000.3.19f1" / "Unity"
