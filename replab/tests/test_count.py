import csv
import json
import subprocess
import sys

import numpy as np
import pytest

from replab_datasets.demo.film import film
from replab_ml.counting.render import PANEL
from replab_ml.methods.base import Weights
from replab_ml.methods.model_file import pack_model
from replab_vision.pose.engines import load_engine
from replab_vision.video.reader import read_frames
from replab_vision.video.stills import pick_frames
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.exercises import exercise
from tests.support.side_by_side import write_side_by_side


@pytest.fixture
def squats(tmp_path):
    np.save(tmp_path / "squats.npy", exercise("squat", 4)[0].landmarks)
    return tmp_path / "squats.npy"


def test_a_bad_file_is_named_and_the_others_are_still_counted(installation, squats, tmp_path):
    done = installation.run("count", tmp_path / "gone.npy", squats, "--json")
    [answer] = map(json.loads, done.stdout.splitlines())
    assert (answer["file"], answer["action"], answer["count"]) == (str(squats), "squat", 4)
    assert set(answer["repetitions"][0]) >= {"start", "end", "pose1", "pose2", "confidence"}
    assert done.returncode == 1 and done.stderr.startswith("gone.npy")
    assert not any(installation.home.iterdir())


def test_a_file_s_name_stays_text_in_the_table(installation, squats, monkeypatch):
    monkeypatch.chdir(squats.parent)
    squats.rename("=1,2.npy")
    assert (
        installation.run("count", "=1,2.npy", "--csv").stdout == 'file,action,count\n"\'=1,2.npy",squat,4\n'
    )


def test_the_table_of_repetitions_has_times_once_the_rate_is_given(installation, squats, tmp_path):
    answer = installation.json("count", squats, "--fps", "20", "--repetitions", tmp_path / "each.csv")
    assert [(each["action"], each["count"]) for each in answer["sets"]] == [("squat", 4)]
    rows = list(csv.DictReader((tmp_path / "each.csv").read_text().splitlines()))
    assert [float(row["end_seconds"]) for row in rows] == pytest.approx([3, 5, 7, 9], abs=0.3)


def test_a_recording_that_was_cut_off_is_counted_as_far_as_it_goes(installation, tmp_path):
    film(exercise("squat", 8, period=20, wait=0)[0], video := tmp_path / "cut.mp4")
    video.write_bytes(video.read_bytes()[: int(video.stat().st_size * 0.6)])
    done = installation.run("count", video, "--model", "cadence", "--json")
    answer = json.loads(done.stdout)
    assert done.returncode == 0 and 3 <= answer["count"] <= 5 and answer["used"] == ["pixels"]
    assert "cut off" in answer["warning"] and "cut off" in done.stderr


def test_another_method_s_model_file_counts_too(installation, squats, tmp_path):
    (tmp_path / "nine.zip").write_bytes(pack_model("constant", Weights({"count": 9})))
    assert installation.json("count", squats, "--model", tmp_path / "nine.zip")["count"] == 9


def test_counting_poses_imports_nothing_heavy(squats):
    command = [sys.executable, "-X", "importtime", "-m", "replab", "count", squats]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert done.stdout == f"{squats}: 4 (squat)\n"
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported and not imported & {"torch", "django", "scipy", "openvino", "cv2"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["a.mp4", "--json", "--csv"], "one of"),
        (["a.mp4", "b.mp4", "--render", "out.mp4"], "one video"),
        (["a.mp4", "--render", "a.mp4"], "overwrite"),
        (["a.mp4", "--model", "gone.zip"], "gone.zip"),
        (["a.mp4", "--repetitions", "a.mp4"], ".csv"),
        (["a.mp4", "--fps", "nan"], "frame rate"),
        (["a.mp4", "--model", "cadence", "--action", "squat"], "knows no actions"),
        (["a.mp4", "--action", "juggling"], "squat"),
    ],
)
def test_a_mistake_gives_one_line_before_any_work(installation, tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.mp4").write_text("mine")
    done = installation.run("count", *arguments)
    assert done.returncode == 1 and cause in done.stderr and done.stderr.count("\n") == 1
    assert (tmp_path / "a.mp4").read_text() == "mine"


@needs_shared_data
def test_a_real_video_is_counted_and_drawn_frame_for_frame(installation, tmp_path):
    out = tmp_path / "new" / "drawn.mp4"
    answer = installation.json("count", SHARED_DATA / "clips" / "push_up_08.mov", "--render", out)
    assert (answer["action"], answer["count"]) == ("push_up", 3)
    pictures = [frame.rgb() for frame in read_frames(out)]
    assert (len(pictures), *pictures[0].shape) == (121, 240 + PANEL, 320, 3)
    before, after = (picture[245:272, 5:25].astype(int) for picture in (pictures[0], pictures[-1]))
    assert np.abs(before - after).max() > 150  # the running count


@needs_shared_data
def test_either_of_two_people_is_counted_when_pointed_at(installation, tmp_path):
    clips, video = SHARED_DATA / "clips", tmp_path / "two.mp4"
    write_side_by_side(video, clips / "squat_05.mp4", clips / "jumping_jack_01.mp4")
    (frame,) = pick_frames(video, [100])
    left, right = (
        installation.json("count", video, "--person", 100, *person.middle)
        for person in load_engine().people(frame)
    )
    assert (left["action"], right["action"]) == ("squat", "jumping_jack")
    assert [left["count"], right["count"]] == pytest.approx([3, 10], abs=1)
