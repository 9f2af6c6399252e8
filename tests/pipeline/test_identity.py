import ast
import shutil
import sys

import pytest

from dataset_spec.errors import FogtownError
from dataset_spec.manifest import read_identity
from pycontrol.engines import BuiltinEngineFactory
from pycontrol.pipeline import identity
from pycontrol.pipeline.generate import generate_dataset
from pycontrol.pipeline.plan import Shard
from pycontrol.util import fingerprints
from pycontrol.util.fingerprints import OUTPUT_LIBRARIES, hash_code, list_code_files

# These parse or store values without changing them.
NEUTRAL_LIBRARIES = {"cbor2", "filelock", "pydantic", "pydantic_core", "yaml"}
# This only calls the driver. The identity has the kind of device.
DEVICE_LIBRARIES = {"cuda"}


class OtherDeviceFactory(BuiltinEngineFactory):
    device_kind = "NVIDIA T4"


@pytest.mark.parametrize("library", ["libsumo", "eclipse-sumo", "embreex", "opencv-python-headless", "isal", "numpy"])
@pytest.mark.usefixtures("no_rendering")
def test_another_library_version_adds_no_frames(
    tiny_recipe, dataset, finished_dataset, directory_contents, monkeypatch, library
):
    find_version = fingerprints._find_version
    monkeypatch.setattr(fingerprints, "_find_version", lambda name: "0.0" if name == library else find_version(name))
    with pytest.raises(FogtownError, match=rf"{library} was \S+ and is 0\.0.*delete .*morning"):
        generate_dataset(tiny_recipe("sequences.0.frames=21"), dataset)
    assert directory_contents(dataset) == directory_contents(finished_dataset)


def test_other_code_adds_weather_and_sequences_but_no_frames(tiny_recipe, dataset, monkeypatch):
    monkeypatch.setattr(identity, "hash_code", lambda *_, **__: "edited")
    for override, shard in ("sequences.0.frames=64", Shard(0, 4)), ("outputs=[semantic]", Shard()):
        with pytest.raises(FogtownError, match=r"code was \w+ and is edited"):
            generate_dataset(tiny_recipe(override), dataset, shard=shard)
    recipe = tiny_recipe("weather.dense={}", "sequences.1={name: later, frames: 1}")
    summary = generate_dataset(recipe, dataset)
    assert (summary.weather_only, summary.rendered) == (20, 1)
    assert read_identity(dataset / "later").components["code"] == "edited"
    (dataset / "morning/depth/000003.tiff").unlink()
    with pytest.raises(FogtownError, match="other software"):
        generate_dataset(recipe, dataset)
    shutil.rmtree(dataset / "morning")
    assert generate_dataset(recipe, dataset).rendered == 20


def test_a_concurrent_run_with_another_identity_cannot_join_a_sequence(tiny_recipe, tmp_path):
    class StartingFactory(OtherDeviceFactory):
        def open_engine(self, *arguments):
            generate_dataset(tiny_recipe(), tmp_path, shard=Shard(1, 2))
            return super().open_engine(*arguments)

    with pytest.raises(FogtownError, match=r"another kind of device \(.+, not NVIDIA T4\).*Use --device c"):
        generate_dataset(tiny_recipe(), tmp_path, shard=Shard(0, 2), engine_factory=StartingFactory())
    assert len(list(tmp_path.glob("morning/rgb/*"))) == 4


def test_the_code_hash_ignores_only_comments_docstrings_and_formatting(tmp_path, monkeypatch):
    monkeypatch.setenv("FOGTOWN_CACHE", str(tmp_path / "cache"))
    (tmp_path / "package").mkdir()

    def hash_after_writing(name, text):
        (tmp_path / "package" / name).write_text(text)
        return hash_code.__wrapped__("package", excluded=("package/cli.py",), root=tmp_path)

    original = hash_after_writing("a.py", "def f():\n    return [1, 'x']\n")
    assert hash_after_writing("a.py", '"""Doc."""\ndef f():  # note\n  "Doc."\n  return [\n1, "x",]\n') == original
    assert hash_after_writing("cli.py", "x = 1") == hash_after_writing(".a.py.swp", "x") == original
    changed = [hash_after_writing("a.py", "def f():\n    return [2, 'x']\n"), hash_after_writing("table.npy", "1")]
    assert len({original, *changed}) == 3


def test_every_library_that_frame_code_imports_is_in_the_identity():
    paths = [path for path in list_code_files(identity.FRAME_CODE) if path.suffix == ".py"]
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    libraries = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names
    assert libraries <= {"dataset_spec", "pycontrol", *NEUTRAL_LIBRARIES, *DEVICE_LIBRARIES, *OUTPUT_LIBRARIES}
