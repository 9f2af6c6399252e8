"""Load a glTF file and the files that it references. Nothing outside its directory is read."""

import base64
import difflib
import hashlib
import struct
from pathlib import Path
from typing import Annotated, NamedTuple, Self
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, PrivateAttr, ValidationError, WithJsonSchema

from dataset_spec.errors import FogtownError
from dataset_spec.model import FileContent, read_bytes_limited

MAX_GLTF_BYTES = 2 * 2**30  # with the files that it names
_GLB_HEADER = struct.Struct("<4sIII4s")
_CHUNK_HEADER = struct.Struct("<I4s")


class GltfParts(NamedTuple):
    document: bytes  # JSON
    binary: memoryview  # a .glb's own buffer
    by_uri: dict[str, bytes]


class _Resource(BaseModel):
    model_config = ConfigDict(defer_build=True)

    uri: str | None = None


class _Resources(BaseModel):
    model_config = ConfigDict(defer_build=True)

    buffers: list[_Resource] = []
    images: list[_Resource] = []


class GltfContent(FileContent):
    """Its digest covers its buffers and textures too."""

    _by_uri: dict[str, bytes] = PrivateAttr(default_factory=dict)

    @classmethod
    def _load_from_path(cls, path: Path) -> Self:
        content = read_bytes_limited(path, MAX_GLTF_BYTES)
        try:
            resources = _Resources.model_validate_json(_split_glb(content, str(path))[0])
        except ValidationError as error:
            cause = error.errors()[0]["msg"]
            raise FogtownError(f"{path} is not a glTF 2.0 file ({cause}); export the model as .glb or .gltf") from None
        digest, by_uri, remaining_bytes = hashlib.sha256(content), {}, MAX_GLTF_BYTES - len(content)
        for uri in dict.fromkeys(resource.uri for resource in (*resources.buffers, *resources.images) if resource.uri):
            by_uri[uri] = _read_uri(path, uri)
            digest.update(hashlib.sha256(by_uri[uri]).digest())
            if (remaining_bytes := remaining_bytes - len(by_uri[uri])) < 0:
                raise FogtownError(f"{path} and its files exceed the limit of {MAX_GLTF_BYTES // 2**20} MiB")
        file = cls(sha256=digest.hexdigest())
        file._name, file._content, file._by_uri = str(path), content, by_uri
        return file

    @property
    def parts(self) -> GltfParts:
        return GltfParts(*_split_glb(self.content, self.name), self._by_uri)


GltfFile = Annotated[GltfContent, WithJsonSchema({"type": "string", "description": "A .glb or .gltf file's path"})]


def _split_glb(content: bytes, name: str) -> tuple[bytes, memoryview]:
    if not content.startswith(b"glTF"):
        return content.removeprefix(b"\xef\xbb\xbf"), memoryview(b"")
    _, version, length, json_length, _ = _GLB_HEADER.unpack_from(content.ljust(_GLB_HEADER.size, b"\xff"))
    if length > len(content):
        raise FogtownError(f"{name} is truncated; copy or export it again")
    if version != 2:
        raise FogtownError(f"{name} is glTF {version}; export it as glTF 2.0")
    json_end = _GLB_HEADER.size + json_length
    return content[_GLB_HEADER.size : json_end].rstrip(b"\0"), memoryview(content)[
        json_end + _CHUNK_HEADER.size : length
    ]


def _read_uri(gltf_path: Path, uri: str) -> bytes:
    if uri[:5].lower() == "data:":
        try:
            return base64.b64decode(uri.partition(";base64,")[2])
        except ValueError:
            raise FogtownError(f"{gltf_path} has a damaged data URI; export it again") from None
    relative_path, directory = unquote(uri).replace("\\", "/"), gltf_path.parent.resolve()
    outside_error = FogtownError(
        f"{gltf_path} names {uri[:200]!r}, which is not in its directory; "
        "copy that file beside it and make the URI relative, or export one .glb"
    )
    # A colon marks a scheme or a drive. These are refused by their text, as resolving a network path would contact it.
    if ":" in relative_path or "\0" in relative_path or relative_path.startswith("/"):
        raise outside_error
    try:
        if not (path := (directory / relative_path).resolve()).is_relative_to(directory):
            raise outside_error
        if path.is_file():
            return read_bytes_limited(path, MAX_GLTF_BYTES)
        existing_names = {entry.name.lower(): entry.name for entry in path.parent.glob("*") if entry.is_file()}
    except (OSError, RuntimeError):  # the name is too long, or symbolic links form a loop
        existing_names = {}
    existing_names.pop(gltf_path.name.lower(), None)
    close_matches = difflib.get_close_matches(relative_path.lower().rpartition("/")[2], existing_names, n=1, cutoff=0.8)
    remedy = (
        f"rename {existing_names[close_matches[0]]!r} if that is the one"
        if close_matches
        else "put it there, or export one .glb"
    )
    raise FogtownError(f"{gltf_path} needs {relative_path[:200]!r}, which is missing from {gltf_path.parent}; {remedy}")
