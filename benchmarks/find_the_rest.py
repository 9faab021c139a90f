"""Mark one, find the rest: how often it is right, and how long it takes.

Give a folder that `replab poses` wrote to use those poses in place of MediaPipe's own.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from replab_core.errors import UserError
from replab_datasets.formats.reading.reader import read
from replab_ml.metrics import Cycle, cycle_f1
from replab_ml.motion.consistency import measure_repetitions
from replab_ml.motion.curve import movement_curve, turning_points
from replab_ml.motion.repeats import find_the_rest
from replab_vision.pose.sequence import PoseSequence
from tests.support import SHARED_DATA
from tests.support.movements import REFERENCE_POSES, perform, real_clips, repetition

# Model-labelled, from contact sheets and a curve of the joint angles.
FIRST_CYCLES = {
    "BuhAROfTtx8": (129, 153),
    "bench_press_01": (20, 85),
    "bicep_curl_rotated_01": (91, 178),
    "front_raise_01": (4, 100),
    "jumping_jack_01": (9, 39),
    "lunge_01": (0, 86),
    "pull_up_01": (49, 107),
    "push_up_01": (10, 39),
    "push_up_06": (22, 82),
    "push_up_07": (2, 17),
    "push_up_08": (22, 48),
    "push_up_09": (62, 117),
    "quva_013_weights_floor": (40, 129),
    "quva_020_fitness": (3, 33),
    "quva_093_core_strength": (0, 32),
    "squat_01": (120, 172),
    "squat_03": (195, 275),
    "squat_04": (40, 120),
    "squat_05": (0, 85),
    "squat_06": (11, 51),
    "squat_07": (35, 115),
    "stu1_40": (21, 56),
    "v_SoccerJuggling_g23_c01": (12, 32),
}
COUNTED_SPANS = {"BuhAROfTtx8": (129, 327)}  # its public count covers only these frames
SLIP = 0.12  # of the cycle's length, at either end


def cycles_from(poses: PoseSequence, first: Cycle) -> list[Cycle]:
    """The other cycles. A refusal finds none, and counts against the score."""
    first = max(first[0], 0), min(first[1], len(poses) - 1)
    try:
        found = [(each.start, each.end) for each in find_the_rest(poses, cycle=first)]
    except UserError:
        return []
    return [cycle for cycle in found if cycle != first]


def count_real_clips(folder: Path) -> None:
    clips = {stem: clip for stem, clip in real_clips(folder).items() if stem in FIRST_CYCLES}
    random = np.random.default_rng(1)

    def error(stem: str, first: Cycle) -> int:
        low, high = COUNTED_SPANS.get(stem, (0, np.inf))
        others = sum(low <= sum(cycle) / 2 <= high for cycle in cycles_from(clips[stem]["poses"], first))
        return 1 + others - int(clips[stem]["count"])

    def slipped(start: int, end: int) -> Cycle:
        early, late = (random.uniform(-SLIP, SLIP, 2) * (end - start)).round().astype(int).tolist()
        return start + early, end + late

    errors = {stem: error(stem, FIRST_CYCLES[stem]) for stem in clips}
    right = sum(abs(each) <= 1 for each in errors.values())
    print(f"Real clips within one: {right} of {len(clips)}, {right / len(clips):.0%} (target 80%)")
    print("  not exact:", ", ".join(f"{stem} {each:+}" for stem, each in errors.items() if each))
    sloppy = [abs(error(stem, slipped(*FIRST_CYCLES[stem]))) <= 1 for stem in clips for _ in range(10)]
    print(f"  with both marks up to {SLIP:.0%} of a cycle off: {np.mean(sloppy):.0%}")


def score_repcount() -> None:
    published = read(SHARED_DATA / "repcount-pose").collection.clips
    usable = [clip for clip in published if clip.poses and clip.labels and len(clip.labels.cycles) > 1]
    clips = [(clip.poses(), clip.labels.cycles) for clip in sorted(usable, key=lambda clip: clip.name)]
    found = [cycles_from(poses, cycles[0]) for poses, cycles in clips]
    true = [cycles[1:] for _, cycles in clips]
    parts = {"all": slice(None), "tuned on": slice(0, None, 2), "not tuned on": slice(1, None, 2)}
    for name, part in parts.items():
        score = cycle_f1(found[part], true[part])
        print(
            f"RepCount-pose, {name} ({len(true[part])} clips): F1 {score.f1:.3f} (target 0.75), "
            f"precision {score.precision:.3f}, recall {score.recall:.3f}"
        )
    score_odd_flags([clip for clip in clips[parts["not tuned on"]] if len(clip[1]) >= 6])


def score_odd_flags(clips: list[tuple[PoseSequence, tuple[Cycle, ...]]]) -> None:
    published, merged, halved = [], [], []
    for poses, cycles in clips:
        middle = len(cycles) // 2
        (start, end), (_, next_end) = cycles[middle : middle + 2]
        published += measure_repetitions(poses, cycles)
        before, after = cycles[:middle], cycles[middle + 2 :]
        merged.append(measure_repetitions(poses, [*before, (start, next_end), *after])[middle])
        halved.append(measure_repetitions(poses, [*before, (start, (start + end) // 2), *after])[middle])
    for name, measures in (("published cycles", published), ("merged pairs", merged), ("halves", halved)):
        print(f"Flagged as odd, of {name}: {sum(bool(each.odd) for each in measures)} of {len(measures)}")


def cpu_ms(work: Callable[..., object], *arguments: object, **options: object) -> float:
    def once() -> float:
        started = time.process_time()
        work(*arguments, **options)
        return 1000 * (time.process_time() - started)

    return min(once() for _ in range(3))


def time_long_clips() -> None:
    for minutes in (1, 10, 60):
        lengths = np.random.default_rng(0).integers(45, 76, minutes * 30)
        poses, cycles = perform([repetition(length) for length in lengths])
        curve = cpu_ms(lambda poses: turning_points(movement_curve(poses)), poses)
        print(
            f"{minutes} min at 30 frames/s, CPU time: curve and turning points {curve:.0f} ms, "
            f"find the rest {cpu_ms(find_the_rest, poses, cycle=cycles[0]):.0f} ms, "
            f"measure {len(cycles)} repetitions {cpu_ms(measure_repetitions, poses, cycles):.0f} ms"
        )


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        count_real_clips(Path(sys.argv[1]) if sys.argv[1:] else REFERENCE_POSES)
        score_repcount()
    else:
        print(f"The accuracy figures need the datasets in {SHARED_DATA}.")
    time_long_clips()
