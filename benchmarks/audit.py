"""How many planted faults the audit's model finds in Countix-Fitness-pose: `python -m benchmarks.audit`."""

import os
import tempfile
import time
from collections import Counter
from dataclasses import replace

from replab.bootstrap import start_django
from replab_core.progress import ignore_progress
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord
from tests.support import SHARED_DATA


def swapped(clip: ClipRecord) -> ClipRecord:
    assert clip.key_poses
    key_poses = clip.key_poses()
    return replace(clip, key_poses=lambda: replace(key_poses, salient=3 - key_poses.salient))


def tripled(clip: ClipRecord) -> ClipRecord:
    assert clip.labels and clip.labels.count
    return replace(clip, labels=Labels(stated_count=3 * clip.labels.count))


def main() -> None:
    from replab_ml.audit import check_labels

    clips = read(SHARED_DATA / "countix-fitness-pose").collection.clips
    posed = [clip for clip in clips if clip.key_poses]
    counted = [clip for clip in clips if clip.poses and clip.poses().found.any()]
    for title, chosen in (
        ("Key poses as published", posed),
        ("Key poses swapped", list(map(swapped, posed))),
        ("Counts as published", counted),
        ("Counts tripled (cached)", list(map(tripled, counted))),
    ):
        started = time.process_time()
        codes = Counter(found.code for found in check_labels(chosen, ignore_progress))
        print(f"{title}: {len(chosen)} clips, {dict(codes)}, {time.process_time() - started:.1f} CPU-s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["REPLAB_HOME"] = home
        start_django()
        if SHARED_DATA.is_dir():
            main()
        else:
            print("Not run: it needs the datasets in ../shared/data.")
