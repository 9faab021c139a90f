"""The queue of clips that wait for YouTube, and the job that works through it."""

import os
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from replab_core.errors import UserError
from replab_core.progress import Progress
from replab_datasets import storage
from replab_datasets.models import Clip, Dataset, Video
from replab_datasets.models.downloads import Download, DownloadState, YouTubeVideo
from replab_datasets.records import Split
from replab_datasets.services import pacing
from replab_datasets.services.datasets import find_action
from replab_datasets.services.searching import NO_ACTION, search_clips
from replab_datasets.services.sources import (
    UNKNOWN_SPAN,
    add_links,
    cut_clips,
    is_another_span,
    keeps_its_span,
    placed_source,
    source_of,
)
from replab_datasets.services.videos import require_store, store_video
from replab_datasets.youtube.trouble import DownloadFailed, Trouble
from replab_jobs.kinds import Later, RunningJob
from replab_jobs.models import ACTIVE, Job, JobState
from replab_jobs.services import cancel, enqueue, new_job
from replab_vision.video.errors import BadVideo
lazy from replab_datasets.youtube.fetch import fetch_video

MAX_ATTEMPTS = 3
_RECORDED = {
    Trouble.GONE: DownloadState.GONE,
    Trouble.BLOCKED: DownloadState.BLOCKED,
    Trouble.UNFIT: DownloadState.FAILED,
}


def waiting_in(dataset: Dataset) -> QuerySet[Download]:
    return Download.objects.filter(clip__dataset=dataset, clip__video=None, state=DownloadState.WAITING)


def download_jobs(dataset: Dataset) -> QuerySet[Job]:
    return Job.objects.filter(scope=dataset.scope, kind="download")


def last_failure(dataset: Dataset) -> str:
    """The latest reason for which a clip still waits."""
    failed = waiting_in(dataset).exclude(reason="").order_by("-checked_at")
    return failed.values_list("reason", flat=True).first() or ""


@dataclass(frozen=True)
class Plan:
    """What asking for a dataset's videos comes to. No clip changes until its video is here."""

    downloads: list[Download]
    waiting: int
    kept_their_span: int
    losing_their_count: int
    need_their_file: int

    def remarks(self) -> list[str]:
        numbers = {
            "Left with their span, since they have a video or labels: {:,}.": self.kept_their_span,
            "Not downloaded, since their labels belong to an unknown part of their video: {:,}. "
            "Attach the published clips instead.": self.need_their_file,
        }
        return [remark.format(number) for remark, number in numbers.items() if number]


def plan_downloads(dataset: Dataset, *, actions: Iterable[str] = (), split: str = "", span: str = "") -> Plan:
    """Empty choices mean every clip, with the span that it has."""
    clips = _chosen(dataset, actions, split).exclude(youtube_id="").annotate(asked=F("download__state"))
    if not span:  # with one, the clips that have a video are counted too, as keeping their span
        clips = clips.filter(video=None)
    downloads = []
    waiting = kept = losing = unplaced = 0
    for clip in clips:
        shows_another_span = is_another_span(source_of(clip), span)
        is_kept = shows_another_span and keeps_its_span(clip)
        if is_kept:
            kept += 1
        if clip.video_id:
            continue
        if not placed_source(clip):
            unplaced += 1
            continue
        downloads.append(Download(clip=clip, span=span))
        if clip.asked in (None, DownloadState.WAITING):
            waiting += 1
        if shows_another_span and not is_kept and clip.count is not None:
            losing += 1
    return Plan(downloads, waiting, kept_their_span=kept, losing_their_count=losing, need_their_file=unplaced)


@transaction.atomic
def ask_for_dataset(
    dataset: Dataset, *, actions: Iterable[str] = (), split: str = "", span: str = ""
) -> Plan:
    """Put the clips that lack a video in the queue. One that is there already takes the new `span`."""
    plan = plan_downloads(dataset, actions=actions, split=split, span=span)
    Download.objects.bulk_create(
        plan.downloads, batch_size=500, update_conflicts=True, update_fields=["span"], unique_fields=["clip"]
    )
    return plan


def ask_again(dataset: Dataset, *, actions: Iterable[str] = (), split: str = "") -> int:
    """Put back in the queue the clips whose video was gone, blocked or failed, and count them."""
    missing = Download.objects.filter(clip__in=_chosen(dataset, actions, split)).exclude(reason=UNKNOWN_SPAN)
    return missing.exclude(state=DownloadState.WAITING).update(
        state=DownloadState.WAITING, reason="", attempts=0
    )


def _chosen(dataset: Dataset, actions: Iterable[str], split: str) -> QuerySet[Clip]:
    clips = search_clips(dataset, split=split)
    if not actions:
        return clips
    wanted = Q(action__in=[find_action(dataset, name) for name in actions if name != NO_ACTION])
    if NO_ACTION in actions:
        wanted |= Q(action=None)
    return clips.filter(wanted)


@transaction.atomic
def ask_for_links(
    dataset: Dataset, text: str, *, split: str = Split.TRAIN, action: str = ""
) -> tuple[int, int]:
    """How many clips the pasted text adds to the dataset and its queue, and how many were there already."""
    chosen = find_action(dataset, action) if action else None
    clips, known = add_links(dataset, text, split=Split(split), action=chosen)
    Download.objects.bulk_create((Download(clip=clip) for clip in clips), batch_size=500)
    return len(clips), known


def start(dataset: Dataset) -> Job | None:
    """None if nothing is waiting."""
    if not waiting_in(dataset).exists():
        return None
    if queued := download_jobs(dataset).filter(state=JobState.QUEUED).first():
        return queued
    # A job that is running may just have seen an empty queue, so a second one follows it.
    follows = download_jobs(dataset).filter(state=JobState.RUNNING, key=f"download:{dataset.scope}").exists()
    key = f"download:{dataset.scope}{':next' if follows else ''}"
    payload = {"dataset_id": dataset.pk}
    return enqueue(new_job("download", payload, scope=dataset.scope, title="Download from YouTube", key=key))


@transaction.atomic
def resume(dataset: Dataset) -> Job | None:
    """Go on now, even from a pause."""
    pacing.lift_pause()
    Job.objects.filter(kind="download", state=JobState.QUEUED).update(not_before=None, step="")
    return start(dataset)


@transaction.atomic
def stop(dataset: Dataset) -> None:
    """Empty the dataset's queue. What has arrived stays, and so does the record of what is gone."""
    cancel(download_jobs(dataset).filter(state__in=ACTIVE))
    waiting_in(dataset).delete()


def run_download(job: RunningJob, dataset_id: int) -> None:
    """It goes back in the queue between videos, so a backlog of days keeps no other download waiting."""
    dataset = Dataset.objects.filter(pk=dataset_id).first()
    while dataset and download_next(dataset, job.progress):
        pass


def download_here(
    dataset: Dataset,
    progress: Progress,
    between: Callable[[], None],
    *,
    cookies: Path | None = None,
    wait: bool = False,
) -> None:
    """Work through the queue in this process. Unless told to `wait`, a pause ends it with a UserError."""
    total = waiting_in(dataset).count()
    while left := waiting_in(dataset).count():
        done = max(1 - left / total, 0) if total else 0

        def overall(share: float, step: str, done: float = done) -> None:
            progress(done, step)

        try:
            download_next(dataset, overall, cookies)
            between()
        except Later as later:
            if isinstance(later, pacing.Paused) and not wait:
                reason = last_failure(dataset)
                said = f" The last answer: {reason}" if reason else ""
                raise UserError(
                    f"{later} Nothing is lost: {left:,} still wait. Run this again.{said}"
                ) from later
            overall(0, str(later))
            time.sleep(min(later.seconds, 1))


def download_next(dataset: Dataset, progress: Progress, cookies: Path | None = None) -> bool:
    """Settle one id's clips. False if none is waiting; raises Later if it is not our turn at YouTube."""
    waiting = waiting_in(dataset)
    ids = waiting.order_by("attempts", "pk").values_list("clip__youtube_id", flat=True)
    already_fetched = ids.filter(clip__youtube_id__in=YouTubeVideo.objects.values("pk"))
    youtube_id = already_fetched.first() or ids.first()
    if youtube_id is None:
        return False
    rows = waiting.filter(clip__youtube_id=youtube_id)
    try:
        video = _whole_video(youtube_id, progress, cookies)
        spans = {row.clip: row.span for row in rows.select_related("clip")}
        placed = [clip for clip in spans if placed_source(clip)]
        problems = {clip: UNKNOWN_SPAN for clip in spans if clip not in placed}
        problems |= cut_clips(placed, storage.local_path(video.sha256), youtube_id, progress, spans=spans)
    except DownloadFailed as failure:
        _note_failure(rows, failure)
    except BadVideo as error:
        YouTubeVideo.objects.filter(pk=youtube_id).delete()  # so that trying again fetches it again
        _record(rows, DownloadState.FAILED, str(error))
    else:
        for clip, problem in problems.items():
            _record(rows.filter(clip=clip), DownloadState.FAILED, problem)
    return True


def _whole_video(youtube_id: str, progress: Progress, cookies: Path | None) -> Video:
    if kept := YouTubeVideo.objects.filter(pk=youtube_id).first():
        return kept.video
    if cookies is None and os.environ.get(pacing.COOKIES_VARIABLE):
        cookies = Path(os.environ[pacing.COOKIES_VARIABLE])
    require_store()
    with pacing.turn(progress) as hold, storage.scratch_folder() as folder:
        hold(0, f"Asking YouTube for {youtube_id}")
        video = store_video(fetch_video(youtube_id, folder, cookies, hold), youtube_id)
        return YouTubeVideo.objects.get_or_create(pk=youtube_id, defaults={"video": video})[0].video


def _note_failure(rows: QuerySet[Download], failure: DownloadFailed) -> None:
    if failure.trouble is Trouble.SET_UP:
        raise UserError(str(failure)) from failure
    if failure.trouble in _RECORDED:
        _record(rows, _RECORDED[failure.trouble], str(failure))
        return
    # To the back of the queue, in case it is this video that draws the trouble.
    rows.update(attempts=F("attempts") + 1, reason=str(failure), checked_at=Now())
    if failure.trouble is Trouble.UNKNOWN:
        _record(rows.filter(attempts__gte=MAX_ATTEMPTS), DownloadState.FAILED, str(failure))


def _record(rows: QuerySet[Download], state: DownloadState, reason: str) -> None:
    rows.update(state=state, reason=reason, checked_at=Now())
