import json
import shutil

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from replab.commands import attach as attach_command
from replab_core.errors import UserError
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.services import downloads
from replab_datasets.services.attaching import attach_folder, queue_upload
from replab_jobs.services import retry
from tests.support.getting_videos import ID, OTHER, countix_clip, shown_by
from tests.support.videos import FORMS, write_bar_coded, write_numbered


@pytest.fixture
def attach(dataset, tmp_path):
    def with_files(files):
        """Names, and how many frames each has."""
        for name, frames in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            write_bar_coded(tmp_path / name, frames)
        return attach_folder(dataset, tmp_path, ignore_progress)

    return with_files


@pytest.mark.parametrize(
    ("name", "frames", "shown"),
    [
        (f"{ID}.mp4", 120, range(45, 75)),
        (f"deep/Leg day [{ID}].MP4", 120, range(45, 75)),
        (f"{ID}_000001_000003.mp4", 60, range(15, 45)),
        (f"{ID}_1500-2500.mov", 30, range(30)),
    ],
)
def test_a_file_is_matched_and_cut_by_what_its_name_says(dataset, attach, name, frames, shown):
    clip = countix_clip(dataset)
    downloads.ask_for_dataset(dataset)
    attached = attach({name: frames, "holiday.mp4": 2, f"._{ID}.mp4": 2})
    assert (attached.clips, attached.problems, len(attached.unused)) == (1, [], 1)
    assert shown_by(clip) == [*shown]
    assert not downloads.waiting_in(dataset).exists()


@pytest.mark.parametrize(
    ("name", "frames", "cause"),
    [
        (f"{ID}.mp4", 60, f"name it {ID}_000001_000003.mp4"),
        (f"{ID}.mp4", 30, "ends before"),
        (f"{ID}_000001_000003.mp4", 100, "longer than its name says"),
        (f"{ID}_000002_000004.mp4", 60, "needs seconds 1.5 to 2.5"),
        (f"{ID}_1500-2500.mp4", 120, "its span 1.0 s"),
    ],
)
def test_a_file_that_would_put_the_count_on_other_frames_is_refused(dataset, attach, name, frames, cause):
    clip = countix_clip(dataset)
    (problem,) = attach({name: frames}).problems
    assert cause in problem
    assert shown_by(clip) is None


def test_a_name_in_two_splits_needs_a_folder_to_say_which(dataset, attach):
    train, test = (dataset.clips.create(name="squat1.mp4", split=split) for split in ("train", "test"))
    assert len(attach({"squat1.mp4": 5}).problems) == 2
    assert attach({"train/squat1.mp4": 3, "test/squat1.mp4": 4}).clips == 2
    assert (len(shown_by(train)), len(shown_by(test))) == (3, 4)


def test_a_video_must_have_the_frames_of_the_clips_marks_and_poses(dataset, attach):
    dataset.clips.create(name="marks.mp4", labels=Labels(pose1=(50,)).to_json())
    dataset.clips.create(name="poses.mp4", frame_count=50)
    dataset.clips.create(name="fits.mp4", frame_count=20, labels=Labels(pose1=(19,)).to_json())
    attached = attach({"marks.mp4": 20, "poses.mp4": 20, "fits.mp4": 20})
    assert attached.clips == 1
    assert [problem.split(", and the clip")[1] for problem in attached.problems] == [
        " has a mark on frame 50.",
        "'s poses have 50.",
    ]


def test_a_bad_file_stops_no_other_and_a_video_is_never_replaced(dataset, attach, tmp_path):
    good, _ = countix_clip(dataset), countix_clip(dataset, OTHER)
    (tmp_path / f"{OTHER}.mp4").write_text("no video")
    assert "not a readable video" in attach({f"{ID}.mp4": 120}).problems[0]
    assert attach({f"{ID}_1500-2500.mp4": 30}).clips == 0
    assert shown_by(good)[0] == 45


def test_a_folder_with_no_video_is_an_error(attach):
    with pytest.raises(UserError, match="has no file that ends in"):
        attach({})


def test_an_upload_is_matched_at_once_and_cut_by_a_job(api, dataset, four_seconds, run_due):
    def upload(name):
        return api.post(
            reverse("api-attach", args=[dataset.pk]),
            {"file": SimpleUploadedFile(name, four_seconds)},
            format="multipart",
        )

    clip = countix_clip(dataset)
    assert [upload(name).status_code for name in ("holiday.mp4", f"{ID}.mp4")] == [400, 202]
    run_due()
    assert shown_by(clip) == [*range(45, 75)]
    assert upload(f"{ID}.mp4").status_code == 409


def test_the_command_attaches_and_prepares(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(attach_command, "start", lambda: None)
    dataset.clips.create(name="Übung.mp4")
    write_bar_coded(tmp_path / "U\u0308bung.mp4", 4)
    result = CliRunner().invoke(attach_command.command, [dataset.name, str(tmp_path), "--json"])
    assert json.loads(result.stdout) == {"clips": 1, "problems": [], "unused": [], "skipped": {}}
    assert dataset.clips.get().frame_count == 4


def test_a_camcorders_file_and_numbered_pictures_are_attached(dataset, tmp_path):
    clips = [dataset.clips.create(name=f"{name}.mp4", frame_count=12) for name in ("a", "b", "c")]
    write_bar_coded(tmp_path / "a.mts", 12, FORMS["mts"])
    write_bar_coded(tmp_path / "b.h264", 12, FORMS["raw h264"])
    write_numbered(tmp_path / "frames" / "c", 12)
    assert attach_folder(dataset, tmp_path, ignore_progress).clips == 3
    assert [shown_by(clip) for clip in clips] == [[*range(12)]] * 3


def test_the_command_lists_what_it_skips_and_why(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr(attach_command, "start", lambda: None)
    folder = write_numbered(tmp_path / "mine" / "a", 3).parent
    dataset.clips.create(name="a.mp4")
    for name in ("a.mp4", "holiday.mp4"):
        write_bar_coded(folder / name, 4)
    (folder / "b.rm").write_text("another kind of file")
    result = CliRunner().invoke(attach_command.command, [dataset.name, str(folder), "--no-prepare"])
    assert result.stdout.splitlines() == [
        "Clips that got their video: 1.",
        "Skipped mine/holiday.mp4: It fits no clip.",
        "Skipped mine/b.rm: It is not named as a video.",
        "Skipped mine/a: A video file has the same name as these pictures.",
    ]
    assert "have a video" in attach_folder(dataset, folder, ignore_progress).skipped["mine/a.mp4"]


def test_an_uploaded_zip_of_pictures_is_attached_and_the_job_says_so(dataset, tmp_path, run_due):
    clip = dataset.clips.create(name="a.mp4")
    shutil.make_archive(tmp_path / "a", "zip", write_numbered(tmp_path / "frames", 5))
    job = queue_upload(dataset, tmp_path / "a.zip", "a.zip")
    run_due()
    job.refresh_from_db()
    assert (job.result["message"], shown_by(clip)) == ("a is now the video of 1 clip.", [*range(5)])


def test_a_worker_that_cannot_see_the_store_fails_and_a_retry_attaches(dataset, tmp_path, run_due):
    clip = dataset.clips.create(name="a.mp4")
    job = queue_upload(dataset, write_bar_coded(tmp_path / "a.mp4", 5), "a.mp4")
    stored = storage.local_path(job.payload["sha256"])
    stored.rename(tmp_path / "away")
    run_due()
    job.refresh_from_db()
    assert "The file store at" in job.error
    (tmp_path / "away").rename(stored)
    retry(job)
    run_due()
    assert shown_by(clip) == [*range(5)]
