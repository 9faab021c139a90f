"""What a leaderboard must know about a release's test clips. Kept on disk, since a large one opens slowly."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from django.conf import settings

from replab_core.digest import sha256_of
from replab_datasets import storage
from replab_datasets.formats.published_sets import published_split, recognise
from replab_datasets.labels import Origin
from replab_datasets.models import Release
from replab_datasets.records import ClipRecord, Split
from replab_datasets.services.releases import open_release

_SUGGESTED = (Origin.ACCEPTED, Origin.ADJUSTED)
_CODE = sha256_of(Path(__file__))


@dataclass(frozen=True)
class ReleaseFacts:
    marks: int
    suggested: dict[str, int]  # how many of those marks each model suggested
    fields: list[str]
    published: str  # the key of the published set that the clips come from, if any
    published_title: str
    published_share: str  # such as "85 of the published 165 test clips"; empty if the split was changed


def release_facts(release: Release) -> ReleaseFacts:
    if (kept := _kept_at(release)).exists():
        return ReleaseFacts(**json.loads(kept.read_bytes()))
    return gather_facts(release, open_release(release).clips)


def gather_facts(release: Release, clips: Sequence[ClipRecord]) -> ReleaseFacts:
    tested = [clip for clip in clips if clip.split == Split.TEST]
    labels = [clip.labels for clip in tested if clip.labels]
    credited = [mark for each in labels for mark in each.credits]
    published, split = recognise(clips), published_split(clips)
    facts = ReleaseFacts(
        marks=sum(len(frames) for each in labels for frames in each.marked_frames().values()),
        suggested=dict(Counter(mark.model for mark in credited if mark.origin in _SUGGESTED)),
        fields=sorted({name for clip in tested for name in clip.fields}),
        published=published.key if published else "",
        published_title=published.title if published else "",
        published_share=split.sentence if split and release.official_split else "",
    )
    storage.write_atomically(_kept_at(release), io.BytesIO(json.dumps(asdict(facts)).encode()))
    return facts


def _kept_at(release: Release) -> Path:
    return settings.REPLAB_CACHE / "surveys" / sha256_of(f"{release.manifest} {_CODE}".encode())
