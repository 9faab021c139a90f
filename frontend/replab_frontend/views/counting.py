from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from replab_annotator.services.counted_sets import add_sets, can_add
from replab_core.errors import UserError
from replab_datasets.access import dataset_for, visible_datasets
from replab_datasets.models import Role
from replab_frontend.confirming import ask_first
from replab_frontend.count_charts import plots, timeline
from replab_frontend.pages import Request, ids_in, page_of
from replab_ml.counting import load_counter
from replab_ml.services.counting import counting_runs, counts_of, delete_count

MOST_RUNS = 50


def drop(request: Request) -> HttpResponse:
    runs = counting_runs(request.user).values("pk", "method", "release__dataset__name", "release__number")
    page = page_of(request, counts_of(request.user), 20)
    context = {
        "actions": load_counter().actions,
        "runs": runs[:MOST_RUNS],
        "page": page,
        "is_counting": any(job.is_active for job in page),
    }
    return render(request, "counting/drop.html", context)


def result(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(counts_of(request.user), pk=job_id)
    context: dict[str, Any] = {"job": job, "result": job.result}
    if job.result:
        sets = timeline(job.result)
        context |= {"sets": sets, "plots": plots(job.result, sets)}
    if can_add(job):
        context["datasets"] = visible_datasets(request.user, Role.REVIEWER).order_by("name")
    return render(request, "counting/result.html", context)


@require_POST
def add(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(counts_of(request.user), pk=job_id)
    chosen = ids_in(request.POST.getlist("dataset"))
    if not chosen:
        raise UserError("Choose a dataset.")
    dataset = dataset_for(request.user, chosen[0], Role.REVIEWER)
    add_sets(job, dataset)
    messages.success(request, f"The sets of {job.payload['name']} will appear here as clips.")
    return redirect("clips", dataset.pk)


@require_POST
def delete(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(counts_of(request.user), pk=job_id)
    question = f"Delete {job.payload['name']} and its count?"
    if asking := ask_first(
        request, question, button="Delete", detail="Clips that you added to a dataset stay."
    ):
        return asking
    delete_count(job)
    return redirect("count")


urlpatterns = [
    path("count/", drop, name="count"),
    path("count/<id:job_id>/", result, name="count-result"),
    path("count/<id:job_id>/add/", add, name="add-count"),
    path("count/<id:job_id>/delete/", delete, name="delete-count"),
]
