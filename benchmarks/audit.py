"""How many planted faults the audit's model finds, and how many sound clips it flags.

`python -m benchmarks.audit [POSES]`. POSES is a folder that `replab poses` wrote for the shared clips.
"""

import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.find_the_rest import COUNTED_SPANS, FIRST_CYCLES
from replab.bootstrap import start_django
from replab_core.progress import ignore_progress
from replab_datasets.actions import STANDARD_ACTIONS
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.motion.repeats import find_the_rest
from tests.support import SHARED_DATA
from tests.support.movements import REFERENCE_POSES, real_clips

ACTIONS = [action.name for action in STANDARD_ACTIONS]
PLANTED_OF_EACH_KIND, TRIALS = 2, 20
Rng = np.random.Generator


def with_wrong_action(clip: ClipRecord, random: Rng) -> ClipRecord | None:
    return replace(clip, action=str(random.choice([name for name in ACTIONS if name != clip.action])))


def with_a_third_unlabelled(clip: ClipRecord, random: Rng) -> ClipRecord | None:
    """The last third, as when somebody stops early. Fewer than two repetitions are not looked for."""
    if not clip.labels or (clip.labels.count or 0) < 5:
        return None
    kept = round(0.64 * (clip.labels.count or 0))
    cycles = clip.labels.cycles[:kept]
    return replace(clip, labels=Labels(cycles=cycles) if cycles else Labels(stated_count=kept))


def with_count_tripled(clip: ClipRecord, random: Rng) -> ClipRecord | None:
    if not clip.labels or not clip.labels.count:
        return None
    return replace(clip, labels=Labels(stated_count=3 * clip.labels.count))


def with_poses_swapped(clip: ClipRecord, random: Rng) -> ClipRecord | None:
    if clip.key_poses:
        key_poses = clip.key_poses()
        return replace(clip, key_poses=lambda: replace(key_poses, salient=3 - key_poses.salient))
    if not clip.labels or not clip.labels.pose1:
        return None
    return replace(clip, labels=replace(clip.labels, pose1=clip.labels.pose2, pose2=clip.labels.pose1))


@dataclass(frozen=True)
class Fault:
    code: str  # the finding that it must give
    plant: Callable[[ClipRecord, Rng], ClipRecord | None]  # None where the clip cannot have it


FAULTS = (
    Fault("wrong-action", with_wrong_action),
    Fault("unlabelled-repetitions", with_a_third_unlabelled),
    Fault("count-far-from-model", with_count_tripled),
    Fault("poses-swapped", with_poses_swapped),
)


def codes_of(clips: Sequence[ClipRecord]) -> list[set[str]]:
    from replab_ml.audit import check_labels  # needs Django

    codes: list[set[str]] = [set() for _ in clips]
    for found in check_labels(clips, ignore_progress):
        codes[found.position].add(found.code)
    return codes


def shared_clips(folder: Path) -> list[ClipRecord]:
    """With the cycles that find-the-rest gives, where they agree with the clip's count. It uses no model."""
    clips = []
    for stem, row in real_clips(folder).items():
        if stem not in FIRST_CYCLES or stem in COUNTED_SPANS:
            continue
        poses, count = row["poses"], int(row["count"])
        found = find_the_rest(poses, cycle=FIRST_CYCLES[stem])
        labels = Labels(stated_count=count)
        if len(found) == count:
            labels = Labels(cycles=tuple((each.start, each.end) for each in found))
        clips.append(
            ClipRecord(Split.TEST, stem, action=row["action"], labels=labels, poses=lambda given=poses: given)
        )
    return clips


def plant_in_every_clip(title: str, clips: Sequence[ClipRecord]) -> None:
    started, random = time.process_time(), np.random.default_rng(0)
    sound = codes_of(clips)
    flags = dict(Counter(code for codes in sound for code in codes))
    seconds = time.process_time() - started
    print(
        f"{title}: {sum(map(bool, sound))} of {len(clips)} flagged as they are, {flags}, {seconds:.1f} CPU-s"
    )
    for fault in FAULTS:
        if planted := [faulty for clip in clips if (faulty := fault.plant(clip, random))]:
            print(
                f"  {fault.code}: {sum(fault.code in codes for codes in codes_of(planted))} of {len(planted)}"
            )


def plant_a_few(clips: Sequence[ClipRecord]) -> None:
    """Each trial audits all the clips together, with a few of them spoiled at random."""
    found, flagged = [], []
    for seed in range(TRIALS):
        random, audited = np.random.default_rng(seed), list(clips)
        expected: dict[int, str] = {}
        for fault in FAULTS:
            unspoiled = [place for place in random.permutation(len(clips)).tolist() if place not in expected]
            faulty = [(place, clip) for place in unspoiled if (clip := fault.plant(clips[place], random))]
            for place, clip in faulty[:PLANTED_OF_EACH_KIND]:
                audited[place], expected[place] = clip, fault.code
        for place, codes in enumerate(codes_of(audited)):
            if place in expected:
                found.append(expected[place] in codes)
            else:
                flagged.append(bool(codes))
    print(
        f"{PLANTED_OF_EACH_KIND} faults of each kind among the shared clips, {TRIALS} times: "
        f"{np.mean(found):.0%} of {len(found)} found (target 90%), "
        f"{np.mean(flagged):.0%} of the sound clips flagged (target 10%)"
    )


def main(folder: Path) -> None:
    shared = shared_clips(folder)
    plant_a_few(shared)
    plant_in_every_clip("The shared clips", shared)
    fitness, repcount = (
        read(SHARED_DATA / name).collection.clips for name in ("countix-fitness-pose", "repcount-pose")
    )
    for title, clips in (("Countix-Fitness-pose", fitness), ("RepCount", repcount)):
        posed = [clip for clip in clips if clip.poses and clip.poses().found.any()]
        plant_in_every_clip(f"{title}'s test clips", posed)
    plant_in_every_clip("Countix-Fitness-pose's key poses", [clip for clip in fitness if clip.key_poses])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["REPLAB_HOME"] = home
        start_django()
        if SHARED_DATA.is_dir():
            main(Path(sys.argv[1]) if sys.argv[1:] else REFERENCE_POSES)
        else:
            print("Not run: it needs the datasets in ../shared/data.")
