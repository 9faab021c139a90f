"""Croissant 1.0 metadata for an export: its files with their checksums, and a record set for each table."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from replab_datasets.formats.releases.card import NO_CREDIT, NO_LICENCE, Edition
from replab_datasets.formats.releases.snapshot import About

_TERMS = (
    "citeAs column extract field fileObject fileProperty fileSet format includes isLiveDataset jsonPath key "
    "md5 parentField path recordSet references regex repeated replace samplingRate separator source subField "
    "transform equivalentProperty"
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
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TABLES = {".csv": "text/csv", ".jsonl": "application/jsonlines"}
_OTHERS = {
    ".npy": "application/x-npy",
    ".mat": "application/x-matlab-data",
    ".jpg": "image/jpeg",
    ".txt": "text/plain",
    ".parquet": "application/x-parquet",
}
_TEXT_COLUMNS = frozenset({"type", "name", "action", "class", "video_id", "youtube_id", "split", "spelling"})
_SECONDS = ("kinetics_", "repetition_", "time_", "start_seconds", "end_seconds")


def croissant(
    edition: Edition, about: About, checksums: Mapping[str, str], columns: Mapping[str, Sequence[str]]
) -> dict[str, Any]:
    tables = [
        path
        for path in checksums
        if path.endswith(tuple(_TABLES)) and not path.startswith(("video/", "videos/"))
    ]
    folders: dict[str, set[str]] = {}
    for path in checksums.keys() - tables:
        suffix = path[path.rfind(".") :]
        folders.setdefault(path.partition("/")[0], set()).add(_OTHERS.get(suffix, "application/octet-stream"))
    return {
        "@context": _CONTEXT,
        "@type": "sc:Dataset",
        "conformsTo": "http://mlcommons.org/croissant/1.0",
        "name": edition.dataset,
        "description": about.description or f"{edition}: clips labelled for repetitive-action counting.",
        "version": f"{edition.number}.0.0",
        "datePublished": edition.published.isoformat(),
        "identifier": f"sha256:{edition.sha256}",
        "license": about.licence or NO_LICENCE,
        "citeAs": about.credit or NO_CREDIT,
        "keywords": ["repetitive-action counting", *(["synthetic"] if about.synthetic else [])],
        "distribution": [
            *(_file_object(path, checksums[path]) for path in tables),
            *(_file_set(folder, sorted(types)) for folder, types in sorted(folders.items())),
        ],
        "recordSet": [_record_set(path, titles) for path, titles in columns.items()],
    }


def _file_object(path: str, sha256: str) -> dict[str, Any]:
    place = {"@type": "cr:FileObject", "@id": path, "name": path, "contentUrl": path}
    return place | {"encodingFormat": _TABLES[PurePosixPath(path).suffix], "sha256": sha256}


def _file_set(folder: str, types: list[str]) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": folder,
        "name": folder,
        "encodingFormat": types,
        "includes": f"{folder}/*",
    }


def _record_set(path: str, titles: Sequence[str]) -> dict[str, Any]:
    name = f"{PurePosixPath(path).stem}_rows"
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{name}/{title}",
            "name": title,
            "dataType": _data_type(path, title),
            "source": {"fileObject": {"@id": path}, "extract": {"column": title}},
        }
        for title in titles
        if title
    ]
    return {"@type": "cr:RecordSet", "@id": name, "name": name, "field": fields}


def _data_type(path: str, title: str) -> str:
    if title in _TEXT_COLUMNS or (title == "label" and path.startswith("kinetics")):
        return "sc:Text"
    return "sc:Float" if title.startswith(_SECONDS) else "sc:Integer"
