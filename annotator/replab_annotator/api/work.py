"""One clip's annotation. The same views serve a reviewer's working copy, under `review/`."""

from typing import cast

from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.base import Pages
from replab_accounts.api.views import Endpoint
from replab_annotator.api import serializers as shapes
from replab_annotator.services import decisions, drafts, review, workbench
from replab_core.errors import Conflict
from replab_datasets.access import clip_for
from replab_datasets.models import Clip, Role

BRIEF_PAGE_FACTOR = 5  # a brief page of history holds this many times as much, since it sends no marks


class ClipWork(Endpoint):
    is_review = False

    def clip(self, clip_id: int, needed: Role = Role.LABELLER) -> Clip:
        clip = clip_for(self.user, clip_id, Role.REVIEWER if self.is_review else needed)
        if self.is_review:
            review.check_not_labelling(clip, self.user)
        return clip

    def current(self, clip: Clip) -> dict:
        return workbench.describe_annotation(clip, drafts.annotation_of(clip, self.user, self.is_review))


class Workbench(ClipWork):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, clip_id: int) -> Response:
        """All that the page needs in order to open the clip. Its shape follows the page."""
        return Response(workbench.open_clip(self.clip(clip_id, Role.VIEWER), self.user, self.is_review))


class Work(ClipWork):
    @extend_schema(responses=shapes.AnnotationSerializer)
    def get(self, request: Request, clip_id: int) -> Response:
        """Your marks on this clip. Before your first save, those that you would start from."""
        return Response(self.current(self.clip(clip_id, Role.VIEWER)))

    @extend_schema(
        request=shapes.EditSerializer,
        responses={200: shapes.VersionSerializer, 409: shapes.ConflictSerializer},
    )
    def put(self, request: Request, clip_id: int) -> Response:
        """Save all your marks, on top of the version that you last saw. A refused save is in the history."""
        clip = self.clip(clip_id)
        edit = drafts.Edit(**self.checked(shapes.EditSerializer))
        try:
            return Response({"version": drafts.save_draft(clip, self.user, edit, self.is_review)})
        except Conflict as conflict:
            return Response({"detail": str(conflict), "current": self.current(clip)}, status=409)


class Submit(ClipWork):
    @extend_schema(request=shapes.SubmissionSerializer, responses=shapes.OutcomeSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """Send the saved marks to review. A reviewer's copy, or work that needs no review, is accepted."""
        clip = self.clip(clip_id)
        seen = decisions.Submission(**self.checked(shapes.SubmissionSerializer))
        decisions.submit(clip, self.user, seen, self.is_review)
        return Response({"clip_state": clip.state})


class History(ClipWork):
    @extend_schema(parameters=[shapes.HistoryQuerySerializer], responses=shapes.RevisionSerializer(many=True))
    def get(self, request: Request, clip_id: int) -> Response:
        """Your saves, newest first. To restore one, save its marks. The more marks, the shorter a page."""
        asked = self.checked(shapes.HistoryQuerySerializer, request.query_params)
        revisions = drafts.history(self.clip(clip_id, Role.VIEWER), self.user).select_related("action")
        if "id" in asked:
            revisions = revisions.filter(pk=asked["id"])
        most = drafts.revisions_on_a_page(revisions)
        if asked["brief"]:
            most *= BRIEF_PAGE_FACTOR
        pages = cast(Pages, self.paginator)
        pages.page_size = min(Pages.page_size, most)
        pages.max_page_size = min(Pages.max_page_size, most)
        serializer = shapes.BriefRevisionSerializer if asked["brief"] else shapes.RevisionSerializer
        return self.paged(revisions, serializer)


class SetAside(ClipWork):
    reject = False

    @extend_schema(request=shapes.ReasonSerializer, responses=shapes.OutcomeSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """Take the clip out of the queue. A rejected clip is locked until it is reopened."""
        clip = self.clip(clip_id)
        decide = decisions.reject if self.reject else decisions.skip
        decide(clip, self.user, **self.checked(shapes.ReasonSerializer))
        return Response({"clip_state": clip.state})


class Reopen(ClipWork):
    @extend_schema(request=None, responses=shapes.AnnotationSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """Unlock an accepted or rejected clip, or take your marks back from review."""
        clip = self.clip(clip_id)
        decisions.reopen(clip, self.user)
        return Response(self.current(clip))


class Comments(ClipWork):
    is_review = True

    @extend_schema(request=shapes.CommentSerializer, responses=shapes.OutcomeSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """Comment on a frame of someone's submitted marks, and perhaps send them back."""
        clip = self.clip(clip_id)
        review.comment(clip, self.user, **self.checked(shapes.CommentSerializer))
        return Response({"clip_state": clip.state})


CLIP = "clips/<id:clip_id>"
urlpatterns = [
    path(f"{CLIP}/annotation/", Work.as_view(), name="api-annotation"),
    path(f"{CLIP}/annotation/workbench/", Workbench.as_view(), name="api-workbench"),
    path(f"{CLIP}/annotation/submit/", Submit.as_view(), name="api-submit"),
    path(f"{CLIP}/review/", Work.as_view(is_review=True), name="api-review"),
    path(f"{CLIP}/review/workbench/", Workbench.as_view(is_review=True), name="api-review-workbench"),
    path(f"{CLIP}/review/submit/", Submit.as_view(is_review=True), name="api-review-submit"),
    path(f"{CLIP}/review/comments/", Comments.as_view(), name="api-comments"),
    path(f"{CLIP}/history/", History.as_view(), name="api-history"),
    path(f"{CLIP}/skip/", SetAside.as_view(), name="api-skip"),
    path(f"{CLIP}/reject/", SetAside.as_view(reject=True), name="api-reject"),
    path(f"{CLIP}/reopen/", Reopen.as_view(), name="api-reopen"),
]
