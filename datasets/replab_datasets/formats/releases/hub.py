"""What Hugging Face's hub reads beside the data: the card's header, and a citation file."""

from collections.abc import Mapping
from typing import Any

import yaml

from replab_datasets.actions import spelling_key
from replab_datasets.formats.releases.card import Edition
from replab_datasets.formats.releases.snapshot import About

_SPDX_LICENCES = (
    *("CC0-1.0", "CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-ND-4.0"),
    *("CC-BY-NC-4.0", "CC-BY-NC-SA-4.0", "CC-BY-NC-ND-4.0", "Apache-2.0", "MIT"),
)
_LICENCES = {spelling_key(licence): licence for licence in _SPDX_LICENCES} | {"cc0": "CC0-1.0"}
_SIZES = ((1_000, "n<1K"), (10_000, "1K<n<10K"), (100_000, "10K<n<100K"), (1_000_000, "100K<n<1M"))


def card_header(edition: Edition, about: About, config: Mapping[str, Any]) -> str:
    licence = _LICENCES.get(spelling_key(about.licence), "other" if about.licence else "unknown")
    clips = edition.summary["clips"]
    header = {
        "pretty_name": str(edition),
        "license": licence.lower(),
        "task_categories": ["video-classification"],
        "tags": ["repetition-counting", *(["synthetic"] if about.synthetic else [])],
        "size_categories": [next((title for below, title in _SIZES if clips < below), "1M<n<10M")],
        "configs": [dict(config)],
    }
    return f"---\n{_yaml(header)}---\n\n"


def citation(edition: Edition, about: About) -> bytes:
    """In the Citation File Format 1.2.0."""
    credited = list(dict.fromkeys(line for line in about.credit.splitlines() if line))
    authors = credited or [f"The makers of {edition.dataset}"]
    entries = {
        "cff-version": "1.2.0",
        "message": "If you use this dataset, please cite it.",
        "type": "dataset",
        "title": edition.dataset,
        "abstract": about.description,
        "authors": [{"name": author} for author in authors],
        "version": str(edition.number),
        "date-released": edition.published.isoformat(),
        "license": _LICENCES.get(spelling_key(about.licence)),
        "identifiers": [{"type": "other", "value": f"sha256:{edition.sha256}"}],
    }
    return _yaml({key: value for key, value in entries.items() if value}).encode()


def _yaml(values: Mapping[str, Any]) -> str:
    return yaml.safe_dump(values, sort_keys=False, allow_unicode=True)
