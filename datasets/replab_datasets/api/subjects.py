"""Choosing whom a clip's poses follow."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import clip_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.models import Role
from replab_datasets.services.subjects import queue_people, queue_subject
from replab_vision.pose.detections import DEFAULT_PENALTY, PENALTIES
from replab_vision.video.limits import MAX_SIDE


class PeopleSearchSerializer(serializers.Serializer):
    frame = serializers.IntegerField(min_value=0)
    penalty = serializers.ChoiceField(
        list(PENALTIES), default=DEFAULT_PENALTY, help_text="How overlapping faces lower each other's score."
    )


class SubjectSerializer(serializers.Serializer):
    frame = serializers.IntegerField(min_value=0)
    x = serializers.FloatField(min_value=-MAX_SIDE, max_value=2 * MAX_SIDE, help_text="In the poses' pixels.")
    y = serializers.FloatField(min_value=-MAX_SIDE, max_value=2 * MAX_SIDE)


class PeopleInFrame(Endpoint):
    @extend_schema(request=PeopleSearchSerializer, responses={202: JobSerializer})
    def post(self, request: Request, clip_id: int) -> Response:
        """The job's result has `people`, each with `box`, `x`, `y`, `landmarks` and `current`."""
        clip = clip_for(request.user, clip_id, Role.LABELLER)
        return Response(JobSerializer(queue_people(clip, **self.checked(PeopleSearchSerializer))).data, 202)


class ClipSubject(Endpoint):
    @extend_schema(request=SubjectSerializer, responses={202: JobSerializer})
    def post(self, request: Request, clip_id: int) -> Response:
        """Find the poses again, for the person at this pixel. Marks stay, and releases do not change."""
        clip = clip_for(request.user, clip_id, Role.LABELLER)
        return Response(JobSerializer(queue_subject(clip, **self.checked(SubjectSerializer))).data, 202)


urlpatterns = [
    path("clips/<id:clip_id>/people/", PeopleInFrame.as_view(), name="api-people"),
    path("clips/<id:clip_id>/subject/", ClipSubject.as_view(), name="api-subject"),
]
