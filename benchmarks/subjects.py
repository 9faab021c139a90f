"""Two real clips side by side: does choosing either person give that person's count, with no jump?"""

import tempfile
from pathlib import Path

from replab_ml.counting.counter import load_counter
from replab_vision.pose.engines import load_engine
from replab_vision.pose.extract import extract_poses, subject_at
from replab_vision.video.stills import pick_frames
from tests.support.reference_poses import CLIPS
from tests.support.side_by_side import hips_x, write_side_by_side

# With their counts from clips.csv.
PAIRS = (
    {"squat_06.mp4": 8, "stu1_40.mp4": 8},
    {"squat_05.mp4": 3, "jumping_jack_01.mp4": 10},
    {"quva_020_fitness.mp4": 5, "push_up_07.mp4": 14},
)
CLICKED_FRAME = 100


def main() -> None:
    for pair in PAIRS:
        with tempfile.TemporaryDirectory() as scratch:
            video = Path(scratch) / "two.mp4"
            middle = write_side_by_side(video, *(CLIPS / name for name in pair))
            (frame,) = pick_frames(video, [CLICKED_FRAME])
            people = load_engine().people(frame)
            for is_right, (name, count) in enumerate(pair.items()):
                person = next(person for person in people if (person.middle[0] > middle) == is_right)
                poses = extract_poses(video, subject=subject_at(frame, *person.middle, video.name))
                jumps = ((hips_x(poses) > middle) != is_right).sum()
                print(
                    f"{name}: counted {load_counter().predict(poses).count} of {count}; "
                    f"a pose in {poses.found.sum()} of {len(poses)} frames, {jumps} on the other person",
                    flush=True,
                )


if __name__ == "__main__":
    main()
