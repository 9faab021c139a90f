"""A dataset's Labelling tab: progress, the review queue and agreement."""

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from replab_annotator.models import Annotation, AnnotationState
from replab_annotator.services import queue, statistics
from replab_annotator.services.own_clips import Standing, own_clips, own_counts
from replab_annotator.services.policy import needs_review
from replab_annotator.services.review import review_queue
from replab_annotator.services.states import stop_waiting
from replab_datasets.access import dataset_for
from replab_datasets.models import ClipState, Role
from replab_datasets.services.datasets import state_counts
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, page_of, render_in


def labelling(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    stop_waiting(dataset)
    submitted = Annotation.objects.filter(state=AnnotationState.SUBMITTED).select_related("author", "action")
    with_submissions = Prefetch("annotations", submitted, to_attr="submitted")
    waiting = review_queue(dataset).select_related("action").prefetch_related(with_submissions)
    counts = state_counts([dataset])[dataset.pk]
    context = {
        "tab": "labelling",
        "total": counts.get("all", 0),
        "accepted": counts.get(ClipState.ACCEPTED, 0),
        "states": [(state.value, state.label, counts.get(state, 0)) for state in ClipState],
        "own": own_counts(dataset, request.user).items(),
        "people": statistics.progress(dataset),
        "agreement": statistics.agreement(dataset),
        "needs_review": needs_review(dataset),
        "page": page_of(request, waiting, size=10),
    }
    return render_in(request, dataset, "labelling/page.html", context)


def your_clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.LABELLER)
    standing = request.GET.get("standing", "")
    standing = standing if standing in Standing.values else ""
    page = page_of(request, own_clips(dataset, request.user, standing).prefetch_related("comments__author"))
    for work in page:
        work.title = Standing(work.standing).label
    context = {"tab": "labelling", "page": page, "standing": standing, "standings": Standing.choices}
    return render_in(request, dataset, "labelling/own.html", context)


@require_POST
def free_clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    name = request.POST.get("labeller", "")
    sent_back = "sent_back" in request.POST
    held = queue.held_by(dataset, name)
    to_mend = held.filter(state=AnnotationState.RETURNED).count()
    clips = held.count() if sent_back else held.count() - to_mend
    detail = "Other labellers can then take them. The drafts are kept."
    if to_mend:
        detail += f" Sent back to them, and {'freed too' if sent_back else 'not freed'}: {to_mend:,}."
    question = f"Free {clips:,} of the clips that {name} holds?"
    if asking := ask_first(request, question, button="Free", detail=detail):
        return asking
    freed = queue.free_clips(dataset, name, sent_back)
    messages.success(request, f"Freed {freed:,} of the clips. Their drafts are kept.")
    return redirect("labelling", dataset_id)


urlpatterns = [
    path("datasets/<id:dataset_id>/labelling/", labelling, name="labelling"),
    path("datasets/<id:dataset_id>/labelling/yours/", your_clips, name="own-clips"),
    path("datasets/<id:dataset_id>/labelling/free/", free_clips, name="free-clips"),
]
