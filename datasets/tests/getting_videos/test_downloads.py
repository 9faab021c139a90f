import json
from datetime import timedelta

import pytest
from click.testing import CliRunner
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from replab.commands import download as download_command
from replab_core.errors import UserError
from replab_core.progress import ignore_progress
from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.models import ClipState, Role
from replab_datasets.models.downloads import Download, DownloadGate, YouTubeVideo
from replab_datasets.services import downloads, pacing
from replab_datasets.services.datasets import create_dataset
from replab_datasets.youtube.trouble import Trouble
from replab_jobs.kinds import Later
from replab_jobs.models import Job, JobState
from replab_vision.video.reader import read_frames
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.confirming import confirm
from tests.support.getting_videos import ID, OTHER, THIRD, countix_clip, shown_by
from tests.support.reference_poses import CLIPS
from tests.support.videos import Form, write_bar_coded
from tests.support.youtube import BOT_CHECK, RATE_LIMIT, UNAVAILABLE


@pytest.fixture(autouse=True)
def two_videos(youtube, four_seconds):
    youtube.videos |= {ID: four_seconds, OTHER: four_seconds}


@pytest.fixture
def download(api, dataset, run_due):
    def ask(route="api-downloads", **choices):
        answer = api.post(reverse(route, args=[dataset.pk]), choices, format="json")
        assert answer.status_code < 300, answer.data
        run_due()
        return answer.data

    return ask


@pytest.fixture
def statuses(api, dataset):
    return lambda: [
        row["status"] for row in api.get(reverse("api-download-clips", args=[dataset.pk])).data["results"]
    ]


@pytest.fixture
def command(dataset, monkeypatch):
    monkeypatch.setattr(download_command, "start", lambda: None)
    return lambda *more, **options: CliRunner().invoke(
        download_command.command, [dataset.name, *more], **options
    )


def test_an_id_is_fetched_once_for_all_its_rows_and_datasets(dataset, owner, youtube, download):
    first, second = countix_clip(dataset), countix_clip(dataset, repetitions=(1, 2), split="test")
    assert download()["waiting"] == 2
    assert (shown_by(first), shown_by(second)) == ([*range(45, 75)], [*range(30, 60)])
    assert (first.count, first.state) == (4, ClipState.ACCEPTED)
    assert Job.objects.filter(kind="prepare").count() == 2

    elsewhere = countix_clip(create_dataset("other", owner), repetitions=(2, 3))
    downloads.ask_for_dataset(elsewhere.dataset)
    downloads.download_next(elsewhere.dataset, ignore_progress)
    assert shown_by(elsewhere) == [*range(60, 90)]
    assert (youtube.requests["watch", ID], youtube.requests["720", ID]) == (1, 1)


@pytest.mark.parametrize(("span", "frames"), [("kinetics", range(30, 90)), ("whole", range(120))])
def test_a_longer_clip_never_takes_countixs_count(dataset, download, span, frames):
    clip = countix_clip(dataset)
    download(span=span)
    assert shown_by(clip) == [*frames]
    assert (clip.labels, clip.count, clip.state) == (None, None, ClipState.TODO)
    assert (clip.source["repetition_span"], clip.source["repetition_count"]) == ([1.5, 2.5], 4)


@pytest.mark.parametrize("stopped", [True, False])
def test_a_span_that_never_arrived_takes_no_count_away(dataset, download, stopped):
    clip = countix_clip(dataset)
    assert downloads.ask_for_dataset(dataset, span="kinetics").losing_their_count == 1
    assert dataset.clips.get().count == 4
    if stopped:
        downloads.stop(dataset)
    download()
    assert shown_by(clip) == [*range(45, 75)]
    assert (clip.count, clip.state) == (4, ClipState.ACCEPTED)


def test_the_count_comes_with_the_repetition_span(dataset, download):
    clip = countix_clip(dataset)
    dataset.clips.update(source=clip.source | {"span": [1, 3]}, labels=None, count=None, state=ClipState.TODO)
    download(span="repetition")
    assert shown_by(clip) == [*range(45, 75)]
    assert (clip.accepted_labels, clip.state) == (Labels(stated_count=4), ClipState.ACCEPTED)


def test_a_stream_in_segments_gives_the_same_frames(dataset, youtube, download, tmp_path):
    youtube.videos[ID] = write_bar_coded(tmp_path / "stream.ts", 120, Form(".ts", start=10)).read_bytes()
    youtube.answers[ID] = {"heights": [], "hls": 720}
    clip = countix_clip(dataset)
    download()
    assert shown_by(clip) == [*range(45, 75)]


def test_a_clip_with_marks_keeps_its_span(dataset, download):
    clip = countix_clip(dataset)
    dataset.clips.update(labels=Labels(cycles=((0, 9),)).to_json())
    assert download(span="whole")["kept_their_span"] == 1
    assert shown_by(clip) == [*range(45, 75)]


def test_marks_of_an_unknown_cut_never_get_the_whole_video(site, dataset, youtube, download, statuses):
    labels = Labels(cycles=((0, 9),)).to_json()
    dataset.clips.create(name="stu1.mp4", youtube_id=ID, source={"youtube_id": ID}, labels=labels)
    assert download()["need_their_file"] == 1
    site.post(reverse("change-downloads", args=[dataset.pk]), {"change": "download"})
    page = site.get(reverse("downloads", args=[dataset.pk])).content.decode()
    assert "Attach the published clips" in page
    assert "Clips waiting" not in page
    assert statuses() == ["not_asked"]
    assert not youtube.requests


def test_only_the_chosen_actions_are_fetched(dataset, download, statuses):
    for youtube_id, action in ((ID, "squat"), (THIRD, "push_up"), (OTHER, "")):
        countix_clip(dataset, youtube_id, action=action)
    download(actions=["squat", "-"])
    assert statuses() == ["ready", "not_asked", "ready"]


def test_a_video_too_short_for_the_counted_span_fails_only_that_clip(dataset, download, statuses):
    countix_clip(dataset)
    countix_clip(dataset, repetitions=(3, 6), window=(1, 11))
    download()
    assert statuses() == ["ready", "failed"]
    assert "ends before" in Download.objects.get().reason


def test_a_gone_video_is_recorded_and_asked_for_again_only_on_request(dataset, youtube, download, statuses):
    countix_clip(dataset, THIRD)
    download()
    download()
    row = Download.objects.get()
    assert (row.state, row.reason, youtube.requests["watch", THIRD]) == ("gone", "Video unavailable", 1)
    assert timezone.now() - row.checked_at < timedelta(minutes=5)
    youtube.videos[THIRD] = youtube.videos[ID]
    download("api-download-retry")
    assert statuses() == ["ready"]


def test_a_download_that_is_no_video_fails_and_is_fetched_afresh(dataset, youtube, download, statuses):
    countix_clip(dataset)
    youtube.videos[ID] = youtube.videos[OTHER][:500]
    download()
    assert statuses() == ["failed"]
    youtube.videos[ID] = youtube.videos[OTHER]
    download("api-download-retry")
    assert statuses() == ["ready"]


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        ({"error": RATE_LIMIT}, "limiting"),
        ({"status": {"player": 429}}, "limiting"),
        ({"error": BOT_CHECK}, "cookie file"),
        ({"error": UNAVAILABLE}, "refuses every video"),
        ({"status": {"*": 503}}, "refuses every video"),
    ],
)
def test_a_limit_pauses_the_queue_and_loses_nothing(
    api, dataset, youtube, download, statuses, answer, advice
):
    countix_clip(dataset), countix_clip(dataset, OTHER)
    youtube.answers = {"*": answer}
    download()
    first = api.get(reverse("api-downloads", args=[dataset.pk])).data
    assert advice in first["pause"]
    assert (first["job"]["state"], statuses(), youtube.requests["watch", OTHER]) == (
        "queued",
        ["waiting"] * 2,
        0,
    )

    before = DownloadGate.objects.get().opens_at
    download("api-download-resume")
    assert DownloadGate.objects.get().opens_at - before > timedelta(minutes=4)
    youtube.answers = {}
    download("api-download-resume")
    assert statuses() == ["ready"] * 2
    assert Job.objects.get(kind="download").state == JobState.DONE


def test_an_unknown_error_is_tried_three_times_behind_the_others(
    site, dataset, youtube, download, statuses, monkeypatch
):
    monkeypatch.setitem(pacing._BACK_OFF, Trouble.UNKNOWN, (3600, 3600, ""))  # so that only the test ends it
    countix_clip(dataset), countix_clip(dataset, OTHER)
    youtube.answers[ID] = {"status": {"720": 403}}
    download()
    assert "HTTP Error 403" in site.get(reverse("downloads", args=[dataset.pk])).content.decode()
    for expected in (["waiting", "ready"], ["failed", "ready"]):
        DownloadGate.objects.update(opens_at=timezone.now())
        download("api-download-resume")
        assert statuses() == expected
    assert youtube.requests["watch", ID] == 3


def test_a_fault_in_our_set_up_stops_the_job_and_blames_no_video(dataset, download, statuses, monkeypatch):
    countix_clip(dataset)
    monkeypatch.setenv(pacing.COOKIES_VARIABLE, "lost.txt")
    download()
    assert "lost.txt cannot be read" in Job.objects.get().error
    assert statuses() == ["waiting"]


def test_a_missing_store_fails_the_job_and_costs_no_clip_or_download(dataset, youtube, download, statuses):
    countix_clip(dataset)
    download()
    later, whole = countix_clip(dataset, repetitions=(1, 2)), YouTubeVideo.objects.get().video_id
    path = storage.local_path(whole)
    away = path.rename(path.with_suffix(".away"))
    download()
    assert "The file store at" in Job.objects.filter(kind="download").last().error
    assert statuses() == ["ready", "waiting"]
    away.rename(path)
    download("api-download-resume")
    assert (shown_by(later), youtube.requests["watch", ID]) == ([*range(30, 60)], 1)


def test_nobody_else_gets_a_turn_during_a_download_or_the_gap_after_it(db, monkeypatch):
    monkeypatch.setattr(pacing, "GAP_SECONDS", (500, 1000))
    with pacing.turn(ignore_progress), pytest.raises(Later), pacing.turn(ignore_progress):
        pass
    with pytest.raises(Later) as later, pacing.turn(ignore_progress):
        pass
    assert 400 < later.value.seconds <= 1000


def test_stopping_empties_the_queue(api, dataset, statuses):
    countix_clip(dataset)
    address = reverse("api-downloads", args=[dataset.pk])
    api.post(address, {}, format="json")
    api.delete(address)
    assert (statuses(), Job.objects.get().state) == (["not_asked"], JobState.CANCELLED)


def test_pasted_links_become_clips_once(dataset, download):
    text = f"https://youtu.be/{ID} 0:01 0:02\n{OTHER}"
    assert download("api-download-links", text=text, action="squat")["added"] == 2
    assert download("api-download-links", text=text)["known"] == 2
    assert [shown_by(clip) for clip in dataset.clips.order_by("pk")] == [[*range(30, 60)], [*range(120)]]


def test_the_page_says_what_an_attached_file_did(api, site, dataset, four_seconds, run_due):
    countix_clip(dataset)
    file = SimpleUploadedFile(f"{ID}.mp4", four_seconds)
    api.post(reverse("api-attach", args=[dataset.pk]), {"file": file}, format="multipart")
    run_due()
    assert (
        f"{ID}.mp4 is now the video of" in site.get(reverse("downloads", args=[dataset.pk])).content.decode()
    )


def test_one_bad_line_adds_nothing_and_the_page_keeps_the_text(site, dataset):
    page = site.post(reverse("downloads", args=[dataset.pk]), {"text": f"{ID}\n<b>x"}).content.decode()
    assert "Line 2" in page
    assert f"{ID}\n&lt;b&gt;x</textarea>" in page
    assert not dataset.clips.exists()


def test_the_page_downloads_one_action_and_shows_what_is_gone(site, dataset, run_due, statuses):
    countix_clip(dataset), countix_clip(dataset, THIRD), countix_clip(dataset, OTHER, action="push_up")
    address, asked = (
        reverse("change-downloads", args=[dataset.pk]),
        {"change": "download:squat", "span": "whole"},
    )
    question = site.post(address, asked)
    assert "count from 2 clips?" in question.content.decode()
    assert statuses() == ["not_asked"] * 3
    confirm(site, question)
    run_due()
    assert statuses() == ["ready", "gone", "not_asked"]
    page = site.get(reverse("downloads", args=[dataset.pk])).content.decode()
    assert all(text in page for text in ("1 of 3 clips", "Video unavailable", 'value="retry:squat"'))


@pytest.mark.parametrize(("role", "reading", "writing"), [(Role.LABELLER, 200, 403), (None, 404, 404)])
def test_only_a_reviewer_downloads(api_as, client, make_user, dataset, role, reading, writing):
    user = make_user("someone", role and dataset, role)
    api = api_as(user)
    client.force_login(user)

    def status(send, route):
        return send(reverse(route, args=[dataset.pk])).status_code

    assert {
        status(api.get, "api-downloads"),
        status(api.get, "api-download-clips"),
        status(client.get, "downloads"),
    } == {reading}
    routes = (
        "api-downloads",
        "api-download-links",
        "api-download-resume",
        "api-download-retry",
        "api-attach",
    )
    assert {status(api.post, route) for route in routes} | {status(api.delete, "api-downloads")} == {writing}
    assert {status(client.post, route) for route in ("downloads", "change-downloads")} == {writing}


def test_the_command_downloads_and_prepares_with_no_worker(dataset, command):
    result = command("--links", "-", "--json", input=f"{ID} 1 1.2\n{THIRD}")
    assert json.loads(result.stdout)["missing"] == [
        {"clip": f"{THIRD}.mp4", "status": "gone", "reason": "Video unavailable"}
    ]
    assert dataset.clips.get(youtube_id=ID).frame_count == 6


def test_the_command_stops_at_a_pause_and_goes_on_next_time(dataset, youtube, command, statuses):
    countix_clip(dataset), countix_clip(dataset, OTHER)
    youtube.answers[OTHER] = {"error": RATE_LIMIT}
    error = command("--no-prepare").exception
    assert isinstance(error, UserError)
    assert "Nothing is lost: 1 still wait" in str(error)
    youtube.answers = {}
    assert command("--no-prepare", "--retry").stdout == "Clips: 2 ready.\n"
    assert youtube.requests["watch", ID] == 1


@needs_shared_data
def test_the_two_uncut_countix_videos_are_cut_to_their_rows(dataset, youtube, download):
    videos = {path.stem: path for path in CLIPS.iterdir()}
    rows = [
        line.split(",") for line in (SHARED_DATA / "countix" / "countix_train.csv").read_text().splitlines()
    ]
    spans = [(row[0], (float(row[4]), float(row[5]))) for row in rows if row[0] in videos]
    clips = [countix_clip(dataset, *span) for span in spans]
    youtube.videos |= {youtube_id: videos[youtube_id].read_bytes() for youtube_id, _ in spans}
    download()
    assert len(clips) == 3
    for clip, (youtube_id, (start, end)) in zip(clips, spans, strict=True):
        clip.refresh_from_db()
        whole = [(frame.time, frame.rgb((64, 64)).astype(int)) for frame in read_frames(videos[youtube_id])]
        first, *_, last = (frame.rgb((64, 64)) for frame in read_frames(storage.local_path(clip.video_id)))
        for picture, edge in ((first, start), (last, end)):
            time, _ = min(whole, key=lambda frame: abs(frame[1] - picture).mean())
            assert abs(time - edge) <= whole[1][0]
