import sys

import click

from replab.bootstrap import start
from replab.commands.console import json_option, progress_bar, report
from replab_core.errors import UserError
lazy from replab_datasets.services.datasets import find_dataset
lazy from replab_datasets.services.erasing import OUT_OF_REACH, erasure_job, plan_erasure
lazy from replab_jobs.foreground import work_through
lazy from replab_jobs.models import Job, JobState
lazy from replab_jobs.services import enqueue

NAMES_SHOWN = 20


@click.command("erase")
@click.argument("name")
@click.option("--where", metavar="FIELD=VALUE", multiple=True, help="Every clip whose field has this value.")
@click.option(
    "--clip", "clips", metavar="NAME", multiple=True, help="Every clip of this name. Repeat it for more."
)
@click.option("--yes", is_flag=True, help="Do not ask first.")
@json_option
def command(name: str, where: tuple[str, ...], clips: tuple[str, ...], yes: bool, as_json: bool) -> None:
    """Erase clips from the dataset NAME, from its releases and from the disk, for good."""
    if len(where) > 1 or bool(where) == bool(clips):
        raise click.UsageError("Give one --where FIELD=VALUE, or else --clip NAME.")
    start()
    erasure = plan_erasure(find_dataset(name), names=clips, where=where[0] if where else "")
    names = erasure.clip_names
    if not yes:
        listed = ", ".join(names[:NAMES_SHOWN]) + (" and more" if len(names) > NAMES_SHOWN else "")
        click.echo("\n".join([*erasure.describe(), f"The clips: {listed}"]), err=True)
        if not sys.stdin.isatty():
            raise UserError("Nothing was erased. Add --yes to confirm.")
        click.confirm("Erase them?", abort=True, err=True)
    job = enqueue(erasure_job(erasure))
    with progress_bar() as progress:
        work_through(Job.objects.filter(pk=job.pk), progress)
    job.refresh_from_db()
    if job.state != JobState.DONE or job.result is None:
        raise UserError(job.error or "The erasure was cancelled before its end. Run it again.")

    files_kept = job.result["files_kept"]
    lines = [f"Clips erased from {name}: {len(names):,}"]
    lines += [f"Withdrawn from {release}: {number:,}" for release, number in erasure.releases.items()]
    if files_kept:
        lines.append(
            f"Videos and pose files that stay, since something else has the same ones: {files_kept:,}"
        )
    result = {"dataset": name, "erased": names, "withdrawn": erasure.releases, "files_kept": files_kept}
    report(as_json, result, "\n".join([*lines, OUT_OF_REACH]))
