from collections.abc import Mapping
from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html

from replab_datasets.models import Dataset
from replab_jobs.models import Job, JobState
from replab_jobs.workers import served_queues
from replab_ml.services.leaderboards import Figure

register = template.Library()
CLIP_JOB_KINDS = ("prepare", "demo", "import", "download", "attach")
MOST_SHOWN = 4


@register.inclusion_tag("jobs/status.html", name="job_status")
def status_of(job: Job) -> dict[str, Any]:
    """A job's live progress. The page reloads when the job ends."""
    return {"job": job, "served": served_queues() if job.state == JobState.QUEUED else set()}


def activity_of(dataset: Dataset) -> dict[str, Any]:
    jobs = Job.objects.filter(scope=dataset.scope, kind__in=CLIP_JOB_KINDS).defer("payload", "result")
    running = list(jobs.filter(state=JobState.RUNNING).order_by("pk")[:MOST_SHOWN])
    queued = jobs.filter(state=JobState.QUEUED)
    waiting = queued.count()
    return {
        "running": running,
        "waiting": waiting,
        "stranded": bool(waiting) and queued.exclude(queue__in=served_queues()).exists(),
        "failed": jobs.filter(state=JobState.FAILED, dismissed=False).order_by("-pk")[:MOST_SHOWN],
        # It changes as jobs advance too, since some add clips as they go.
        "mark": "-".join([str(waiting), *(f"{job.pk}.{job.progress:.1f}" for job in running)]),
    }


@register.inclusion_tag("jobs/activity.html", takes_context=True)
def dataset_activity(context: Context) -> dict[str, Any]:
    """The work on the page's dataset, live. It fires `clips-changed` as jobs go on."""
    return {"dataset": context["dataset"], "may": context["may"], **activity_of(context["dataset"])}


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.filter
def figure(value: float | None) -> str:
    return "–" if value is None or value == "" else f"{value:.3f}"


@register.filter
def with_interval(shown: Figure | None) -> str:
    if shown is None:
        return "–"
    spread = "" if shown.spread is None else f" ± {shown.spread:.3f}"
    interval = "{:.3f} to {:.3f}".format(*shown.interval) if shown.interval else ""
    return format_html("{}{} <small>{}</small>", figure(shown.mean), spread, interval)


@register.filter
def item(mapping: Mapping[str, Any], key: str) -> Any:
    return mapping[key]
