"""Fingerprints of the code and the libraries that determine a result."""

import ast
import hashlib
import platform
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from dataset_spec.errors import FogtownError
from pycontrol.util.cache import get_cache_directory
from pycontrol.util.files import write_atomically

SOURCE_ROOT = Path(__file__).parents[2]
# The distributions that determine cities, traffic, pixels or encoded bytes, by import name. Engines add their own.
OUTPUT_LIBRARIES = {
    "cv2": ("opencv-python-headless", "opencv-python", "opencv-contrib-python", "opencv-contrib-python-headless"),
    "isal": ("isal",),
    "libsumo": ("libsumo",),
    "llvmlite": ("llvmlite",),
    "mapbox_earcut": ("mapbox-earcut",),
    "matplotlib": ("matplotlib", "matplotlib-fontja"),
    "numba": ("numba",),
    "numpy": ("numpy",),
    "osmium": ("osmium",),
    "PIL": ("pillow",),
    "scipy": ("scipy",),
    "shapely": ("shapely",),
    "sumolib": ("sumolib", "eclipse-sumo"),
}
_DIGEST_BYTES = 8
_IGNORED_SUFFIXES = (".pyc", ".md", ".orig", ".rej", "~")


def get_library_versions(distributions: Iterable[str]) -> dict[str, str]:
    """Return the version of each of `distributions` that is installed."""
    return {name: installed_version for name in distributions if (installed_version := _find_version(name))}


def get_environment_identity() -> dict[str, str]:
    """Return the platform, and the versions of Python and of `OUTPUT_LIBRARIES`."""
    return {
        "platform": f"{sys.platform} {platform.machine()}",
        "Python": "{}.{}".format(*sys.version_info),
        **get_library_versions(name for names in OUTPUT_LIBRARIES.values() for name in names),
    }


@cache
def hash_code(*names: str, excluded: tuple[str, ...] = (), root: Path = SOURCE_ROOT) -> str:
    """Hash the code and data files at `names`, relative to `root`. Comments, docstrings and formatting are ignored."""
    contents = {path.relative_to(root).as_posix(): path.read_bytes() for path in list_code_files(names, excluded, root)}
    # Parsing takes about a second, so the result is cached under the hash of the files' bytes.
    key = _hash_entries([("Python", sys.version.encode()), ("hasher", Path(__file__).read_bytes()), *contents.items()])
    cache_path = get_cache_directory() / "fingerprints" / key.hex()
    with suppress(OSError):
        digest = (entry := cache_path.read_bytes())[:_DIGEST_BYTES]
        if entry == _append_checksum(digest):
            return digest.hex()
    digest = _hash_entries(
        (name, _normalize_source(content) if name.endswith(".py") else content) for name, content in contents.items()
    )
    with suppress(FogtownError):
        write_atomically(cache_path, _append_checksum(digest))
    return digest.hex()


def list_code_files(names: Iterable[str], excluded: Iterable[str] = (), root: Path = SOURCE_ROOT) -> Iterator[Path]:
    """Yield the files at or below `names` in a fixed order, without bytecode, documents and editors' files."""
    excluded_paths = {root / name for name in excluded}

    def walk_path(path: Path) -> Iterator[Path]:
        if path in excluded_paths or path.name.startswith((".", "#", "__pycache__")):
            return
        if path.is_dir():
            for child in sorted(path.iterdir()):
                yield from walk_path(child)
        elif path.is_file() and not path.name.endswith(_IGNORED_SUFFIXES):
            yield path

    return (path for name in names for path in walk_path(root / name))


@cache
def _find_version(distribution: str) -> str | None:
    try:
        return version(distribution)
    except PackageNotFoundError:
        return None


def _normalize_source(source: bytes) -> bytes:
    """Return the syntax tree without docstrings, or `source` itself if it needs a later Python."""
    try:
        tree = ast.parse(source)
    except SyntaxError:
        return source
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                statement
                for statement in node.body
                if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant))
            ]
    return ast.dump(tree).encode()


def _hash_entries(entries: Iterable[tuple[str, bytes]]) -> bytes:
    digest = hashlib.sha256()
    for name, content in entries:
        digest.update(f"{name}\0{len(content)}\0".encode() + content)
    return digest.digest()[:_DIGEST_BYTES]


def _append_checksum(content: bytes) -> bytes:
    return content + hashlib.sha256(content).digest()
