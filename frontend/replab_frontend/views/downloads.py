from datetime import timedelta

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import dataset_for
from replab_datasets.formats.reading.imported import Span
from replab_datasets.models import Dataset, Role
from replab_datasets.records import Split
from replab_datasets.services import availability, downloads, pacing
from replab_datasets.services.searching import NO_ACTION
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, go_back, page_of, render_in
from replab_jobs.models import ACTIVE, Job, JobState

_ATTACHED_SHOWN_FOR = timedelta(minutes=10)


def _page(request: Request, dataset: Dataset, link_error: str = "") -> HttpResponse:
    counts = availability.counts_by_action(dataset)
    totals = availability.totals(counts)
    status, action = request.GET.get("status"), request.GET.get("action")
    missing = availability.missing(
        dataset, [status] if status in availability.MISSING else availability.MISSING
    )
    if action:
        missing = missing.filter(action__name=None if action == NO_ACTION else action)
    context = {
        "tab": "youtube",
        "counts": counts,
        "totals": totals,
        "all": sum(totals.values()),
        "page": page_of(request, missing.select_related("download", "action").defer("labels", "source")),
        "gate": pacing.current_pause(),
        "last_failure": downloads.last_failure(dataset),
        "attached": _lately_attached(dataset),
        "has_job": downloads.download_jobs(dataset).filter(state__in=ACTIVE).exists(),
        "actions": list(dataset.actions.values_list("name", flat=True)),
        "splits": list(Split),
        "link_error": link_error,
    }
    return render_in(request, dataset, "downloads/overview.html", context)


def _lately_attached(dataset: Dataset) -> list[str]:
    jobs = Job.objects.filter(scope=dataset.scope, kind="attach", state=JobState.DONE)
    recent = jobs.filter(finished_at__gt=timezone.now() - _ATTACHED_SHOWN_FOR).order_by("-pk")
    return list(recent.filter(result__has_key="message").values_list("result__message", flat=True)[:10])


def overview(request: Request, dataset_id: int) -> HttpResponse:
    if request.method != "POST":
        return _page(request, dataset_for(request.user, dataset_id))
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    split = _choice(request, "split", list(Split)) or Split.TRAIN
    try:
        text, action = request.POST.get("text", ""), request.POST.get("action", "")
        added, known = downloads.ask_for_links(dataset, text, split=split, action=action)
    except UserError as error:
        return _page(request, dataset, str(error))  # with what was pasted still in its box
    downloads.start(dataset)
    messages.success(request, f"Clips added: {added:,}." + (f" Here already: {known:,}." if known else ""))
    return redirect("downloads", dataset.pk)


@require_POST
def change_downloads(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    change, _, action = request.POST.get("change", "").partition(":")
    actions = [action] if action else []
    if change == "stop":
        downloads.stop(dataset)
    elif change == "resume":
        downloads.resume(dataset)
    elif change == "retry":
        messages.success(request, f"Clips to try again: {downloads.ask_again(dataset, actions=actions):,}.")
        downloads.start(dataset)
    elif change == "download":
        return _download(request, dataset, actions)
    else:
        raise UserError("Choose what to do with the downloads.")
    return go_back(request)


def _download(request: Request, dataset: Dataset, actions: list[str]) -> HttpResponse:
    span = _choice(request, "span", list(Span))
    losing = downloads.plan_downloads(dataset, actions=actions, span=span).losing_their_count if span else 0
    if losing:
        detail = (
            "Countix's count holds for the repetition span alone. Each clip loses it when its longer "
            "video arrives, and then waits to be labelled."
        )
        question = f"Take Countix's count from {losing:,} clip{pluralize(losing)}?"
        if asking := ask_first(request, question, button="Download", detail=detail):
            return asking
    plan = downloads.ask_for_dataset(dataset, actions=actions, span=span)
    downloads.start(dataset)
    if plan.waiting:
        messages.success(request, f"Clips waiting: {plan.waiting:,}.")
    for remark in plan.remarks():
        messages.warning(request, remark)
    return go_back(request)


def _choice(request: Request, name: str, choices: list[str]) -> str:
    value = request.POST.get(name, "")
    if value and value not in choices:
        raise UserError(f"The {name} is one of: {', '.join(choices)}.")
    return value


urlpatterns = [
    path("datasets/<id:dataset_id>/youtube/", overview, name="downloads"),
    path("datasets/<id:dataset_id>/youtube/change/", change_downloads, name="change-downloads"),
]
