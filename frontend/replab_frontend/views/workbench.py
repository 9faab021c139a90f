from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from replab_annotator.services import queue
from replab_annotator.services.workbench import note_comments_read, open_clip
from replab_datasets.access import clip_for, dataset_for
from replab_datasets.models import Clip, Role
from replab_frontend.pages import Request, render_in


def render_workbench(request: Request, clip: Clip, is_review: bool = False) -> HttpResponse:
    user = request.user
    start = {
        "opened": open_clip(clip, user, is_review),
        "dataset": clip.dataset_id,
        "isReview": is_review,
        # Names this person's unsent edits in the browser. The date tells installations at one address apart.
        "person": f"{user.pk}-{user.date_joined.timestamp():.0f}",
    }
    response = render_in(request, clip.dataset, "workbench/page.html", {"clip": clip, "start": start})
    response["Cache-Control"] = "no-store"  # going back must not show marks as they once were
    return response


def workbench(request: Request, clip_id: int) -> HttpResponse:
    clip = clip_for(request.user, clip_id)
    note_comments_read(clip, request.user)
    return render_workbench(request, clip)


def next_clip(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.LABELLER)
    if clip_id := queue.next_clip(dataset, request.user):
        return redirect("workbench", clip_id)
    messages.info(request, f"No clip is free for you to label. {queue.why_none_is_free(dataset)}")
    return redirect("labelling", dataset_id)


urlpatterns = [
    path("clips/<id:clip_id>/", workbench, name="workbench"),
    path("datasets/<id:dataset_id>/next-clip/", next_clip, name="next-clip"),
]
