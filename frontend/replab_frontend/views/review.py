from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from replab_annotator.services.review import check_not_labelling, next_to_review, why_none_to_review
from replab_datasets.access import clip_for, dataset_for
from replab_datasets.models import Role
from replab_frontend.pages import Request
from replab_frontend.views.workbench import render_workbench


def review(request: Request, clip_id: int) -> HttpResponse:
    clip = clip_for(request.user, clip_id, Role.REVIEWER)
    check_not_labelling(clip, request.user)
    return render_workbench(request, clip, is_review=True)


def next_review(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    if clip_id := next_to_review(dataset, request.user):
        return redirect("review", clip_id)
    messages.info(request, f"No clip is free for you to review. {why_none_to_review(dataset)}")
    return redirect("labelling", dataset_id)


urlpatterns = [
    path("clips/<id:clip_id>/review/", review, name="review"),
    path("datasets/<id:dataset_id>/next-review/", next_review, name="next-review"),
]
