"""Delete the stored files that nothing refers to, safely beside uploads and jobs."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.core.files.storage import default_storage
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Max, Min

from replab_core.progress import Progress, ignore_progress
from replab_datasets import holds, references, storage
from replab_datasets.models import Clip, Video
from replab_datasets.models.audits import PoseFacts
from replab_datasets.models.downloads import YouTubeVideo
from replab_datasets.models.holds import FileHold
from replab_datasets.services import leftovers
from replab_datasets.services.bulk import batches_with_pauses
from replab_jobs.kinds import Later, RunningJob
from replab_jobs.models import UPKEEP, Job, JobState
from replab_jobs.services import enqueue, new_job


class Paused(Exception):
    """A backup is being written, or a release is being cut."""


@dataclass(frozen=True)
class _Holds:
    """The holds when a collection began."""

    live: set[str]
    last_id: int

    def still_free(self, hashes: list[str]) -> set[str]:
        """Call it inside `holds.new_holds_waiting`."""
        newer = FileHold.objects.filter(pk__gt=self.last_id, sha256__in=[*hashes, holds.EVERY_FILE])
        taken = set(newer.values_list("sha256", flat=True))
        if holds.EVERY_FILE in taken:
            raise Paused
        return set(hashes) - taken


def collect_soon() -> None:
    """Call it once the deletion of rows that referred to files is committed."""
    # No key: a collection that is running already may have read those rows.
    if not Job.objects.filter(kind="collect", state=JobState.QUEUED).exists():
        enqueue(new_job("collect", {}, scope=UPKEEP, title="Free the disk of unused files"))


def run_collect(job: RunningJob) -> dict[str, int]:
    Job.objects.filter(kind="collect", state__in=(JobState.DONE, JobState.FAILED)).delete()
    return {"files": collect_or_wait(job.progress, seconds=5)}


def collect_or_wait(progress: Progress, seconds: float) -> int:
    """For a job, which goes back in the queue for `seconds` while collection is paused."""
    if holds.stopping_jobs().exists():
        raise Later(1, "Waiting for a cancelled job to stop")
    try:
        return collect(progress)
    except Paused:
        raise Later(seconds, "Waiting for a backup or a release to end") from None


def collect(progress: Progress = ignore_progress) -> int:
    """Gives the number of files deleted."""
    progress(0, "Finding unused files")
    leftovers.forget_old_work()
    stored = set(storage.stored_hashes())
    # In this order, since a file passes from a hold to a job's payload, and from there to a row.
    held = _survey_holds()
    used = held.live | references.files_of_unfinished_jobs()
    YouTubeVideo.objects.exclude(pk__in=Clip.objects.values("youtube_id")).delete()
    used.update(references.files_of_rows(but=Video))
    _delete_unused_videos(used, held)
    used.update(references.files_of(Video))

    unused = sorted(_our_own(stored - used))
    deleted: set[str] = set()
    # Small batches, since every upload waits for each of them, and on SQLite every save too.
    for batch in batches_with_pauses(unused, 1000 if storage.is_local() else 10):
        progress(len(deleted) / len(unused), "Deleting unused files")
        with holds.new_holds_waiting():
            free = held.still_free(batch)
            for sha256 in free:
                default_storage.delete(storage.stored_name(sha256))
            FileHold.objects.filter(sha256__in=free).delete()
            PoseFacts.objects.filter(pk__in=free).delete()
        deleted |= free
    FileHold.objects.filter(sha256=holds.EVERY_FILE, pk__lte=held.last_id).delete()
    leftovers.clear_waiting_uploads()
    leftovers.clear_this_machine(kept=stored - deleted)
    return len(deleted)


def _survey_holds() -> _Holds:
    with holds.new_holds_waiting():
        live = set(holds.live_holds().values_list("sha256", flat=True))
        last_id = FileHold.objects.aggregate(last=Max("pk"))["last"] or 0
    if holds.EVERY_FILE in live:
        raise Paused
    return _Holds(live, last_id)


def _delete_unused_videos(used: set[str], held: _Holds) -> None:
    """A video's proxy, poses and flow are kept for as long as the video is."""
    unused = sorted(set(Video.objects.values_list("pk", flat=True)) - used)
    for batch in batches_with_pauses(unused, 1000):
        with holds.new_holds_waiting():
            Video.objects.filter(pk__in=held.still_free(batch), clips=None).delete()


def _our_own(unused: set[str]) -> set[str]:
    """A database that is pointed at another installation's files by mistake must not delete them.

    A file that is older than this database, and that it never stored, shows that this has happened.
    """
    ever_held = unused.intersection(FileHold.objects.values_list("sha256", flat=True).iterator())
    return ever_held if any(_older_than_the_database(unused - ever_held)) else unused


def _older_than_the_database(hashes: set[str]) -> Iterator[str]:
    created = MigrationRecorder.Migration.objects.aggregate(first=Min("applied"))["first"]
    return (sha256 for sha256 in hashes if storage.written_before(storage.stored_name(sha256), created))
