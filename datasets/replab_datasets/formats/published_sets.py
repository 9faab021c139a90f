"""Tells the published datasets' rows from anyone else's in the same layout.

`published_rows.json` has a short hash of each published row, from which the row cannot be read back.
`python -m tests.support.fingerprints` writes it.
"""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.records import ClipRecord, Split

FINGERPRINTS = Path(__file__).with_name("published_rows.json")
FINGERPRINT_BYTES = 6
# A name with a count, such as squat3.mp4 with 5, can be anyone's by chance. This many cannot.
ENOUGH_ROWS = 20

Clip = ClipRecord | StoredClip


@dataclass(frozen=True)
class PublishedSet:
    key: str
    title: str
    credit: str
    test_clips: int
    unlisted_test_names: str = ""  # a pattern, where only some test rows have a fingerprint

    def has_split(self, clips: Sequence[Clip]) -> bool:
        """Every labelled clip is one of its rows, in the split that it was published in."""
        splits = _fingerprints()[self.key]

        def is_in_place(clip: Clip) -> bool:
            published_in = [split for row in fingerprints_of(clip) for split in splits.get(row, ())]
            if published_in:
                return clip.split in published_in
            if clip.labels is None and clip.key_poses:
                return True  # The pose layout has key poses of clips that no row lists.
            return clip.split is Split.TEST and bool(re.fullmatch(self.unlisted_test_names, clip.name))

        return all(map(is_in_place, clips))


# Where two sets match equally many rows, the earlier one is taken.
PUBLISHED_SETS = (
    PublishedSet("repcount", "RepCount", "Labels from RepCount (Hu et al.).", 152),
    PublishedSet(
        "repcount-pose",
        "RepCount-pose",
        "Labels and poses from RepCount-pose (the authors of PoseRAC), "
        "on the videos of RepCount (Hu et al.).",
        152,
    ),
    PublishedSet(
        "countix-fitness-pose",
        "Countix-Fitness-pose",
        "Labels and poses from Countix-Fitness-pose (the authors of GMFL-Net).",
        165,
        r"(bench_pressing|(front_)?raises|lunge|pull_up|push_up|rope_pushdown|sit_up|squat)\d+\.mp4",
    ),
    PublishedSet("countix", "Countix", "Labels from Countix (Dwibedi et al.), on videos of Kinetics.", 2650),
    PublishedSet("ucfrep", "UCFRep", "Labels from UCFRep (Zhang et al.), on videos of UCF101.", 105),
    PublishedSet(
        "quva",
        "QUVA",
        "Labels and videos from QUVA Repetition (Runia, Snoek and Smeulders).",
        100,
        r"0\d\d_\w+\.mp4",
    ),
)


@dataclass(frozen=True)
class PublishedSplit:
    """How much of a published test split some clips hold."""

    key: str
    title: str
    test_clips: int
    published_test_clips: int

    @property
    def sentence(self) -> str:
        held = "all" if self.test_clips == self.published_test_clips else f"{self.test_clips:,}"
        return f"{held} of the published {self.published_test_clips:,} test clips"


def recognise(clips: Sequence[Clip]) -> PublishedSet | None:
    """The set that these clips come from, whichever splits they are in now. It loads no file."""
    known = _fingerprints()
    everything = set().union(*known.values())
    rows: Counter[str] = Counter()
    for clip in clips:
        if found := everything.intersection(fingerprints_of(clip)):
            rows.update(key for key, own in known.items() if not own.keys().isdisjoint(found))
    best = max(PUBLISHED_SETS, key=lambda published: rows[published.key])
    enough = min(ENOUGH_ROWS, max(len(clips) / 2, 2))  # half of a small import will do, but never one row
    return best if rows[best.key] >= enough else None


def published_split(clips: Sequence[Clip]) -> PublishedSplit | None:
    """For the clips of a release. It does not check that they are in their published splits."""
    published = recognise(clips)
    test_clips = sum(clip.split is Split.TEST and clip.labels is not None for clip in clips)
    if published is None or test_clips > published.test_clips:
        return None
    return PublishedSplit(published.key, published.title, test_clips, published.test_clips)


def fingerprints_of(clip: Clip) -> Iterator[bytes]:
    """One for each kind of row that could have made it. Its first marks stand for the rest."""
    source, labels, stem = clip.source, clip.labels, stem_of(clip.name)
    if source and source.repetition_span:
        start, end = source.repetition_span
        yield _fingerprint(f"{source.youtube_id} {start:.3f} {end:.3f} {source.repetition_count}")
        return
    if labels is None:
        return
    if labels.pose1:
        yield _fingerprint(f"{stem} poses {labels.pose1[:1]} {labels.pose2[:1]}")
    if labels.count is not None or not labels.pose1:
        yield _fingerprint(f"{stem} cycles {labels.count} {labels.cycles[:1]}")


def _fingerprint(row: str) -> bytes:
    return hashlib.blake2b(row.encode(errors="replace"), digest_size=FINGERPRINT_BYTES).digest()


@cache
def _fingerprints() -> dict[str, dict[bytes, list[Split]]]:
    """For each set, the splits that each of its rows is in."""
    known: dict[str, dict[bytes, list[Split]]] = {}
    for key, splits in json.loads(FINGERPRINTS.read_bytes()).items():
        known[key] = {}
        for split, text in splits.items():
            packed = base64.b64decode(text)
            for at in range(0, len(packed), FINGERPRINT_BYTES):
                known[key].setdefault(packed[at : at + FINGERPRINT_BYTES], []).append(Split(split))
    return known
