from collections.abc import Mapping
from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html

from replab_datasets.models import Dataset
from replab_datasets.services.activity import clip_jobs, stopped_jobs
from replab_jobs.models import Job, JobState
from replab_jobs.workers import served_queues
from replab_ml.services.leaderboards import Figure

register = template.Library()
MOST_RUNNING = 4
MOST_STOPPED = 50


@register.inclusion_tag("jobs/status.html", name="job_status")
def status_of(job: Job) -> dict[str, Any]:
    """A job's live progress. The page reloads when the job ends."""
    return {"job": job, "served": served_queues() if job.state == JobState.QUEUED else set()}


def activity_of(dataset: Dataset) -> dict[str, Any]:
    jobs = clip_jobs(dataset)
    running = list(jobs.filter(state=JobState.RUNNING).order_by("pk")[:MOST_RUNNING])
    queued = jobs.filter(state=JobState.QUEUED)
    waiting = queued.count()
    stopped = stopped_jobs(dataset)
    stopped_count = stopped.count()
    # `mark` changes as jobs start, progress and end. The latest id covers one that does all between polls.
    latest = jobs.order_by("-pk").values_list("pk", flat=True).first()
    parts = [latest, waiting, stopped_count, *(f"{job.pk}.{job.progress:.1f}" for job in running)]
    return {
        "running": running,
        "waiting": waiting,
        "stranded": bool(waiting) and queued.exclude(queue__in=served_queues()).exists(),
        "stopped": stopped.order_by("-pk")[:MOST_STOPPED] if stopped_count else [],
        "stopped_count": stopped_count,
        "can_retry_some": stopped_count > 1 and stopped.filter(failed_for_good=False).exists(),
        "mark": "-".join(map(str, parts)),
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
