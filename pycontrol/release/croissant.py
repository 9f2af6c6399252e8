"""Croissant 1.0 metadata, which describes a release's files and records to dataset hubs and loaders."""

import hashlib
from collections.abc import Sequence
from typing import Any

from dataset_spec.attributes import get_attribution
from pycontrol.release import frame_index
from pycontrol.release.card import LICENSE_FILE, format_summary, parse_spdx_id
from pycontrol.release.formats.base import Format
from pycontrol.release.selection import Selection
from pycontrol.release.settings import Credits

_TERMS = (
    "citeAs column equivalentProperty extract field fileProperty fileObject fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source "
    "subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_DATA_TYPES = {str: "sc:Text", int: "sc:Integer", float: "sc:Float"}
_MEDIA_TYPES = {"tar": "application/x-tar", "parquet": "application/x-parquet", "csv": "text/csv"}


def build_croissant(
    selection: Selection, release_format: Format, credits: Credits, table_sha256: str, shards: Sequence[tuple[str, str]]
) -> dict[str, Any]:
    """`shards` holds the (digest, path) of each archive, and is empty for an unsharded release."""
    spdx = parse_spdx_id(credits.license)
    optional_properties = {
        "license": f"https://spdx.org/licenses/{spdx}.html" if spdx else credits.license and LICENSE_FILE,
        "citeAs": credits.citation,
        "creator": credits.creator and {"@type": "sc:Organization", "name": credits.creator},
        "creditText": get_attribution(selection.recipe.sequences),
        "url": credits.url,
        "datePublished": credits.date,
    }
    directory = _compute_archive_id(shards)
    distribution = [
        _build_file_object(table_sha256, frame_index.INDEX_FILE),
        *(_build_file_object(digest, path, f"{directory}/../" if directory else "") for digest, path in shards),
    ]
    columns = [
        _build_field(
            f"frames/{name}", _DATA_TYPES[python_type], {"fileObject": {"@id": frame_index.INDEX_FILE}}, column=name
        )
        for name, python_type in frame_index.COLUMNS.items()
    ]
    record_sets = [_build_record_set("frames", "A row for each image, clear or in weather.", columns)]
    if release_format.image_patterns:
        file_set = {"@type": "cr:FileSet", "@id": "pictures", "name": "pictures", "encodingFormat": "image/png"}
        container = {"containedIn": [{"@id": path} for _, path in shards]} if shards else {}
        distribution.append(file_set | container | {"includes": list(release_format.image_patterns)})
        source = {"fileSet": {"@id": "pictures"}}
        fields = [
            _build_field("images/path", "sc:Text", source, fileProperty="fullpath"),
            _build_field("images/image", "sc:ImageObject", source, fileProperty="content"),
        ]
        record_sets.append(
            _build_record_set("images", "The pictures, by the paths in the column `image` of `frames`.", fields)
        )
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": credits.name,
        "description": format_summary(selection),
        "version": "1.0.0",
        **{key: value for key, value in optional_properties.items() if value},
        "distribution": distribution,
        "recordSet": record_sets,
    }


def build_archive_id_files(shards: Sequence[tuple[str, str]]) -> dict[str, bytes]:
    """Return the file that makes the directory in each archive's `contentUrl` exist, by its path."""
    directory = _compute_archive_id(shards)
    content = b"Keep this directory: the paths of the archives in croissant.json contain its name.\n"
    return {f"{directory}/README.txt": content} if directory else {}


def _compute_archive_id(shards: Sequence[tuple[str, str]]) -> str | None:
    """mlcroissant caches an extracted archive by `contentUrl` alone, so the URL must depend on the content."""
    digests = "".join(digest for digest, path in shards if path.endswith(".tar"))
    return f"croissant-{hashlib.sha256(digests.encode()).hexdigest()[:16]}" if digests else None


def _build_file_object(sha256: str, path: str, url_prefix: str = "") -> dict[str, Any]:
    properties = {
        "contentUrl": url_prefix + path,
        "encodingFormat": _MEDIA_TYPES[path.rpartition(".")[2]],
        "sha256": sha256,
    }
    return {"@type": "cr:FileObject", "@id": path, "name": path, **properties}


def _build_field(name: str, data_type: str, source: dict[str, Any], **extract: str) -> dict[str, Any]:
    return {
        "@type": "cr:Field",
        "@id": name,
        "name": name,
        "dataType": data_type,
        "source": source | {"extract": extract},
    }


def _build_record_set(name: str, description: str, fields: list[dict[str, Any]]) -> dict[str, Any]:
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "description": description, "field": fields}
