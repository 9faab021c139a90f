"""Writes the hashes by which RepLab knows the published datasets' rows, from the published files."""

import base64
import json

from replab_datasets.formats.published_sets import FINGERPRINTS, PUBLISHED_SETS, fingerprints_of
from replab_datasets.formats.reading.reader import read
from replab_datasets.records import Split
from tests.support import SHARED_DATA


def published_clips(key):
    path = SHARED_DATA / key
    return read(path / "ucf526_annotations.zip" if key == "ucfrep" else path).collection.clips


def packed(clips):
    fingerprints = {fingerprint for clip in clips for fingerprint in fingerprints_of(clip)}
    return base64.b64encode(b"".join(sorted(fingerprints))).decode()


if __name__ == "__main__":
    clips = {published.key: published_clips(published.key) for published in PUBLISHED_SETS}
    # RepCount-pose has RepCount's test table.
    clips["repcount-pose"] += tuple(clip for clip in clips["repcount"] if clip.split is Split.TEST)
    sets = {
        key: {split: packed(clip for clip in own if clip.split is split) for split in Split}
        for key, own in clips.items()
    }
    FINGERPRINTS.write_text(json.dumps(sets, indent=1) + "\n")
