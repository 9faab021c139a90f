"""Export a release: to a folder for the command, or as a stored archive for the page and the API."""

from dataclasses import asdict, replace
from datetime import UTC
from pathlib import Path

from django.db import transaction

from replab_core.errors import Conflict
from replab_core.progress import Progress, ignore_progress
from replab_datasets import storage
from replab_datasets.formats.releases.card import Edition
from replab_datasets.formats.writing.exporting import ExportOptions, Writing
from replab_datasets.formats.writing.names import safe_name
from replab_datasets.formats.writing.writer import Written, find_format, write
from replab_datasets.models import Release
from replab_datasets.models.transfers import Export
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.releases import snapshot_of
from replab_jobs.kinds import RunningJob
from replab_jobs.services import enqueue, new_job

# Below these an archive takes about a second at most, so the request makes it and nobody waits for a worker.
QUICK_CLIPS = 10_000
QUICK_FRAMES = 300_000
QUICK_KEY_POSES = 10_000


def edition_of(release: Release) -> Edition:
    published = release.created_at.astimezone(UTC).date()
    withdrawn = [f"{clip['split']}/{clip['name']}" for clip in release.withdrawn]
    return Edition(
        release.dataset.name, release.number, release.sha256, published, release.summary, withdrawn
    )


def export_release(
    release: Release,
    format_name: str,
    target: Path,
    options: ExportOptions | None = None,
    progress: Progress = ignore_progress,
) -> Written:
    writing = Writing(snapshot_of(release), storage.local_path, options or ExportOptions(), progress)
    return write(writing, edition_of(release), format_name, target)


def request_export(release: Release, format_name: str, options: ExportOptions) -> Export:
    """The archive is ready once its `sha256` is set. Until then it has a job."""
    if not find_format(format_name, options).is_pose_layout:
        options = replace(options, all_actions=False)
    choice = {"format": format_name, **asdict(options)}
    if made := release.exports.filter(**choice).exclude(sha256="").first():
        return made
    if _is_quick(release, options):
        archive = _make_archive(release, format_name, options, ignore_progress)
        with transaction.atomic():
            lock_dataset(release.dataset)  # so that an erasure either deletes this export or is seen here
            if not Release.objects.filter(pk=release.pk, remaining=release.remaining).exists():
                raise Conflict(f"Clips of {release} were erased meanwhile. Export it again.")
            return release.exports.update_or_create(**choice, defaults=archive)[0]
    with transaction.atomic():
        export = release.exports.get_or_create(**choice)[0]
        title, scope = f"Export {export}", release.dataset.scope
        export.job = enqueue(
            new_job("export", {"export_id": export.pk}, scope=scope, title=title, key=f"export:{export.pk}")
        )
        export.save(update_fields=["job"])
    return export


def run_export(job: RunningJob, export_id: int) -> None:
    export = Export.objects.select_related("release__dataset").get(pk=export_id)
    options = ExportOptions(export.videos, export.key_frames, export.all_actions, export.for_entrants)
    Export.objects.filter(pk=export_id).update(
        **_make_archive(export.release, export.format, options, job.progress)
    )


def archive_name(export: Export) -> str:
    release = export.release
    kind = "entrants" if export.for_entrants else export.format
    return safe_name(f"{release.dataset.name}-{release.number}-{kind}.zip")


def _is_quick(release: Release, options: ExportOptions) -> bool:
    summary = release.summary
    if summary["with_video"] and (options.videos or options.key_frames):
        return False
    return (
        summary["clips"] <= QUICK_CLIPS
        and summary["frames"] <= QUICK_FRAMES
        and summary["key_poses"] <= QUICK_KEY_POSES
    )


def _make_archive(
    release: Release, format_name: str, options: ExportOptions, progress: Progress
) -> dict[str, object]:
    with storage.scratch_folder() as folder:
        archive = folder / "export.zip"
        written = export_release(release, format_name, archive, options, progress)
        return {"sha256": storage.put_file(archive), "size": archive.stat().st_size, "notes": written.notes}
