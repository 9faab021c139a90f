"""Labels from a table of repetitions, ELAN, BORIS and Label Studio."""

import json

import pytest

from replab_core.errors import UserError
from replab_datasets.formats.reading.imported import ReadOptions
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.formats.reading.placing import place_in_dataset
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, FileRef, Split
from replab_datasets.services.clips import move_clips
from replab_datasets.services.importing import import_into
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import add, exported, load, timed_poses, write
from tests.support.videos import VARIABLE, frame_times, write_bar_coded

TWO = ((10, 25), (25, 50))
OLD_BORIS = (
    "Observation id\tMedia file\tTotal length\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
)
NEW_BORIS = (
    "Observation id,Source,Time offset (s),Media duration (s),Subject,Behavior,Behavior type,"
    "Start (s),Stop (s),Media file name\n"
)
PLAYLIST = "o,player #1:C:/v/gone.mp4;C:/v/a b.mp4|player #2:x.mp4,100,7.000;4.000|11.000,No focal subject"
CLOCK_AND_SECONDS = "00:00:0{0}\t{0}\t00:00:0{1}\t{1}\t00:00:0{2}\t{2}"

SAME_REPETITIONS = {
    "frames.csv": "Name;Start frame;End frame\na b;25;50\na b;10;25\n",
    "seconds.csv": "name,start_seconds,end_seconds\nA B.MP4,0.4,1\nA B.MP4,0:01.0,0:00:02.03\n",
    "untidy.csv": "```\nname,action,start_frame,end_frame\na b,squat,10,25\na b,,25,50\nTotal,,35,75\n```\n",
    "a b.txt": "".join(
        f"reps\t\t{CLOCK_AND_SECONDS.format(*times)}\t{number}\n"
        for number, times in enumerate([("0.400", "1.000", "0.600"), ("1.000", "2.000", "1.000")], 1)
    ),
    "elan in milliseconds.txt": "squat\tAna\t400\t1000\trep 1\ta b.eaf\nsquat\tAna\t1000\t2000\t\ta b.eaf\n",
    "elan by tier.txt": (
        '"#file:///home/ana/a%20b.mp4 -- offset: 0, duration: 00:00:04.000 / 4.000 / 4000"\n'
        "Begin Time - ss.msec\tEnd Time - ss.msec\tDuration - ss.msec\tmoves\ttalk\n"
        "0.4\t1.0\t0.6\tSquats\t\n0.5\t3.0\t2.5\t\thello\n1.0\t2.0\t1.0\t2\t\n"
    ),
    "old boris.tsv": OLD_BORIS
    + "o\tfirst.mp4\t8\t\tblink\tPOINT\t1\t1\no\ta b.mp4\t8\t\ts\tSTATE\t4.4\t5\n"
    + "o\ta b.mp4\t8\t\ts\tSTATE\t5\t6\no\ta b.mp4\t8\t\tblink\tPOINT\t7\t7\n",
    "new boris.csv": f"{NEW_BORIS}{PLAYLIST},s,STATE,107.4,108,C:/v/a b.mp4\n"
    f"{PLAYLIST},s,STATE,108,109,C:/v/a b.mp4\n",
}


def timeline(*ranges, label="Rep"):
    regions = [
        {
            "type": "timelinelabels",
            "value": {"ranges": [{"start": start, "end": end}], "timelinelabels": [label]},
        }
        for start, end in ranges
    ]
    skipped = {"result": [], "was_cancelled": True, "updated_at": "2030"}
    task = {
        "data": {"video": "/data/upload/3/0a1b2c3d-a_b.mp4"},
        "annotations": [{"result": regions}, skipped],
    }
    return json.dumps([task])


@pytest.fixture
def lab(dataset, tmp_path):
    """Clips of 4 seconds at 25 frames a second."""
    video = write_bar_coded(tmp_path / "video.mp4", 2)
    add(
        dataset,
        ClipRecord(Split.TEST, "a b.mp4", 0, "squat", poses=timed_poses(100, 25), video=file_at(video)),
        ClipRecord(Split.TRAIN, "first.mp4", 0, "squat", poses=timed_poses(100, 25)),
    )
    return dataset


def file_at(path):
    return FileRef(lambda: path)


def labels_of(dataset, name="a b.mp4"):
    return dataset.clips.get(name=name).accepted_labels


@pytest.mark.parametrize("name", SAME_REPETITIONS)
def test_each_tools_table_gives_the_same_cycles_to_the_clip_of_that_name(lab, tmp_path, name):
    table = write(tmp_path / name, SAME_REPETITIONS[name])
    assert load(lab, table).new == 0
    clip = lab.clips.get(name="a b.mp4")
    assert (clip.accepted_labels.cycles, clip.count, clip.action.name, clip.split) == (
        TWO,
        2,
        "squat",
        "test",
    )
    assert (load(lab, table).changed, lab.actions.count()) == (0, 10)


def test_label_studio_counts_from_1_at_the_rate_that_it_was_set_to(lab, tmp_path):
    load(lab, write(tmp_path / "project.json", timeline((11, 26), (26, 51))))
    assert labels_of(lab).cycles == TWO
    assert load(lab, write(tmp_path / "project.json", timeline((5, 11), (11, 21))), fps=10).unchanged == 1


def test_seconds_become_frames_through_the_true_times_of_a_variable_rate(db, tmp_path):
    write_bar_coded(tmp_path / "a.mp4", 40, VARIABLE)
    times = frame_times(41, VARIABLE)
    rows = [(round(times[4], 2), times[8] - 0.02), (int(times[20] * 1000) / 1000, times[40])]
    lines = "".join(f"a.mp4,{start},{end}\n" for start, end in rows)
    write(tmp_path / "reps.csv", f"name,start_seconds,end_seconds\n{lines}")
    assert read(tmp_path).collection.clips[0].labels.cycles == ((4, 7), (20, 39))


def test_points_give_a_count_and_one_subject_gives_a_field(lab, tmp_path):
    rows = "".join(f"o\ta b.mp4\t4\tAna\ttap\tPOINT\t{at}\t{at}\n" for at in (1, 2, 3))
    load(lab, write(tmp_path / "events.tsv", OLD_BORIS + rows))
    assert lab.clips.values_list("count", "fields").get(name="a b.mp4") == (3, {"subject": "Ana"})


def test_the_table_that_counting_writes_gives_pose_marks_too(lab, tmp_path):
    header = "file,set,action,start_frame,end_frame,start_seconds,end_seconds,pose1,pose2\n"
    load(lab, write(tmp_path / "counted.csv", f"{header}videos/a b.mp4,1,unknown,10,25,0.4,1.0,10,18\n"))
    assert labels_of(lab) == Labels((10,), (18,), ((10, 25),))


def test_several_labels_need_a_choice(lab, tmp_path):
    rows = "name,action,start_frame,end_frame\na b,down,10,25\na b,up,25,30\n"
    table = write(tmp_path / "reps.csv", rows)
    with pytest.raises(UserError, match=r"several labels \(down, up\)"):
        load(lab, table)
    load(lab, table, classes="up")
    assert labels_of(lab).cycles == ((25, 30),)
    load(lab, table, OnConflict.REPLACE, classes="up,down")
    assert labels_of(lab).count == 2


@pytest.mark.parametrize(
    ("name", "content", "problem"),
    [
        ("r.csv", "name,start_seconds,end_seconds\na b,400,1000\n", "lasts 4.00 s. Are the times in seconds"),
        ("r.csv", "name,start_seconds,end_seconds\nnobody,1,2\n", "No clip has any of these names: nobody"),
        ("r.csv", "name,start_frame,end_frame\na b,9,3\n", "row 2, column end_frame: .* before its start"),
        ("r.csv", "name,start_frame,end_frame\na b,9,\n", "row 2, column end_frame: the cell has no number"),
        ("r.csv", "name,action,start_frame,end_frame\na b,squat,1,2\na b,sqaut,3,4\n", "several labels"),
        ("r.csv", "name,start,end\na b,1,2\n", "whether start and end are frames or seconds"),
        ("r.csv", "name,start_frame,stop\na b,1,2\n", "no column called end_frame"),
        (
            "b.tsv",
            OLD_BORIS + "o\ta b.mp4\t7\t\ts\tSTATE\t3.1\t3.9\n",
            "where a b.mp4 starts in it is unknown",
        ),
        ("e.txt", SAME_REPETITIONS["elan by tier.txt"].replace("offset: 0", "offset: 80"), "media offset"),
        ("l.json", timeline((1, "x")), "task 1 is not as Label Studio's JSON export writes it"),
        ("l.json", '["timelinelabels",' + "[" * 5000, "not as Label Studio's JSON export writes it"),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_unclear_is_refused_with_its_cause(lab, tmp_path, name, content, problem):
    with pytest.raises(UserError, match=problem):
        load(lab, write(tmp_path / name, content))
    assert labels_of(lab) is None


def test_a_table_in_frames_makes_the_clips_that_are_missing_once(dataset, tmp_path):
    table = write(tmp_path / "reps.csv", SAME_REPETITIONS["frames.csv"])
    assert load(dataset, table, split="valid").new == 1
    move_clips(dataset, [(dataset.clips.get().pk, Split.TEST)])
    assert (load(dataset, table, split="valid").unchanged, labels_of(dataset, "a b").cycles) == (1, TWO)


def test_the_exported_table_has_frames_and_true_seconds_and_comes_back(lab, tmp_path):
    load(lab, write(tmp_path / "reps.csv", SAME_REPETITIONS["frames.csv"]))
    exported(lab, "repetitions", tmp_path / "out", videos=True)
    assert (tmp_path / "out/repetitions.csv").read_text().splitlines()[1:] == [
        "a b.mp4,test,squat,1,10,25,0.4000,1.0000",
        "a b.mp4,test,squat,2,25,50,1.0000,2.0000",
    ]
    clip = import_into("again", read(tmp_path / "out"))[0].clips.get()
    assert (clip.split, clip.action.name, clip.accepted_labels.cycles) == ("test", "squat", TWO)
    assert clip.video == lab.clips.get(name="a b.mp4").video


@needs_shared_data
def test_a_real_table_of_boris_runs_on_through_its_two_videos(dataset):
    short, long = "video_test_25fps_180s.mp4", "video_test_25fps_360s.mp4"
    lengths = {short: 4499, long: 8999}
    add(dataset, *(ClipRecord(Split.TRAIN, name, poses=timed_poses(lengths[name], 25)) for name in lengths))
    load(dataset, SHARED_DATA / "other-tools/boris-aggregated-events.tsv")
    assert (labels_of(dataset, short).cycles[0], labels_of(dataset, short).count) == ((45, 203), 3)
    assert labels_of(dataset, long).cycles[0] == (1195, 1838)


@needs_shared_data
def test_a_real_export_of_label_studio_gives_the_chosen_label():
    path = SHARED_DATA / "other-tools/label-studio-timeline.json"
    first = place_in_dataset(read(path, ReadOptions(classes=["Turn"]))).collection.clips[0]
    assert (first.name, first.action, first.labels.cycles) == (
        "Video_1.mp4",
        "turn",
        ((108, 144), (206, 228)),
    )
