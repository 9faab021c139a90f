"""For commands that bring videos in: make their proxies and poses here, with no worker."""

import click

from replab_core.cores import core_count
from replab_core.progress import Progress
lazy from replab_datasets.models import Dataset
lazy from replab_jobs.foreground import work_through
lazy from replab_jobs.kinds import videos_at_once
lazy from replab_jobs.models import Job

prepare_option = click.option(
    "--prepare/--no-prepare", default=True, help="Make proxies and poses now, or leave them for a worker."
)


def prepare_queued(dataset: Dataset, progress: Progress) -> list[str]:
    """Prepares the dataset's waiting videos. Gives the errors of those that failed."""
    waiting = Job.objects.filter(scope=dataset.scope, kind="prepare")
    failed = work_through(waiting, progress, at_once=videos_at_once(core_count()))
    return [job.error for job in failed]
