"""The Khronos validator accepts exported scenes and reports errors in invalid ones."""

from pycontrol.export.gltf import encode_glb
from tests.oracles.khronos import find_gltf_errors
from tests.oracles.synthetic_scenes import Street


def test_validator_accepts_export_and_rejects_invalid_reference(tmp_path):
    street, path = Street(), tmp_path / "scene.glb"
    content = encode_glb(street.scene, street.get_state_at(0.2))
    path.write_bytes(content)
    assert find_gltf_errors(path) == []
    path.write_bytes(content.replace(b'"scene":0', b'"scene":9'))
    assert [error["code"] for error in find_gltf_errors(path)] == ["UNRESOLVED_REFERENCE"]
