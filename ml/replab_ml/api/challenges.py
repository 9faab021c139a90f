from typing import Any

from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import release_for, role_of
from replab_datasets.models import Release, Role
from replab_datasets.models.transfers import Export
from replab_datasets.services.exports import archive_name
from replab_datasets.serving import serve
from replab_ml.access import public_challenge, release_or_challenge
from replab_ml.models import Challenge
from replab_ml.services import challenges as services

_RULES = ("description", "daily_limit", "held_back_percent", "anyone_may_join")


class ChallengeChangeSerializer(serializers.ModelSerializer):
    open = serializers.BooleanField(
        source="is_open", help_text="False closes it, and shows the final scores."
    )

    class Meta:
        model = Challenge
        fields = ["open", *_RULES]


class ChallengeSerializer(ChallengeChangeSerializer):
    id = serializers.IntegerField(source="release_id", help_text="The release's.")
    release = serializers.CharField()
    role = serializers.SerializerMethodField()
    submissions_left = serializers.SerializerMethodField()

    class Meta:
        model = Challenge
        fields = ["id", "release", "open", *_RULES, "role", "submissions_left"]

    def get_role(self, challenge: Challenge) -> str:
        return str(role_of(self.context["user"], challenge.release.dataset))

    def get_submissions_left(self, challenge: Challenge) -> int:
        return services.submissions_left(challenge, self.context["user"])


class DataChoiceSerializer(serializers.Serializer):
    videos = serializers.BooleanField(default=False)


class DataSerializer(serializers.Serializer):
    ready = serializers.BooleanField()
    error = serializers.CharField(help_text="Empty while the archive is being made, and once it is ready.")


class Challenges(Endpoint):
    @extend_schema(responses=ChallengeSerializer(many=True))
    def get(self, request: Request) -> Response:
        """The challenges of the datasets in which you have a role."""
        page = self.paginate_queryset(services.challenges_of(request.user))
        return self.get_paginated_response(
            ChallengeSerializer(page, many=True, context={"user": self.user}).data
        )


class OneChallenge(Endpoint):
    serializer_class = ChallengeSerializer

    def get(self, request: Request, release_id: int) -> Response:
        release = release_or_challenge(request.user, release_id)
        return self._shown(services.challenge_of(release) or Challenge(release=release, is_open=False))

    @extend_schema(request=ChallengeChangeSerializer)
    def put(self, request: Request, release_id: int) -> Response:
        """Open, change or close it. A rule that you leave out stays as it is."""
        release = release_for(request.user, release_id, Role.OWNER)
        challenge = services.set_challenge(release, self.user, **self.checked(ChallengeChangeSerializer))
        return self._shown(challenge or Challenge(release=release, is_open=False))

    def delete(self, request: Request, release_id: int) -> Response:
        """Make the release private again."""
        services.remove_challenge(release_for(request.user, release_id, Role.OWNER))
        return Response(status=204)

    def _shown(self, challenge: Challenge) -> Response:
        return Response(ChallengeSerializer(challenge, context={"user": self.user}).data)


class Data(Endpoint):
    @extend_schema(parameters=[DataChoiceSerializer], responses=DataSerializer)
    def get(self, request: Request, release_id: int) -> Response:
        return _state(_requested(self, release_id))

    @extend_schema(request=DataChoiceSerializer, responses=DataSerializer)
    def post(self, request: Request, release_id: int) -> Response:
        """Ask for the training data and the test inputs. A large archive takes a while to be ready."""
        release = _challenge_release(request.user, release_id)
        return _state(services.request_data(release, self.checked(DataChoiceSerializer)["videos"]))


class DataFile(Endpoint):
    @extend_schema(
        parameters=[DataChoiceSerializer], responses={(200, "application/zip"): OpenApiTypes.BINARY}
    )
    def get(self, request: Request, release_id: int) -> HttpResponseBase:
        """The archive, with HTTP Range. `replab.load_release` reads it."""
        export = _requested(self, release_id)
        if not export or not export.sha256:
            raise Http404
        return serve(request, export.sha256, "application/zip", archive_name(export))


def _challenge_release(user: Any, release_id: int) -> Release:
    release_or_challenge(user, release_id)
    return public_challenge(release_id).release


def _requested(endpoint: Endpoint, release_id: int) -> Export | None:
    release = _challenge_release(endpoint.user, release_id)
    asked = endpoint.checked(DataChoiceSerializer, endpoint.request.query_params)
    return services.requested_data(release, asked["videos"])


def _state(export: Export | None) -> Response:
    return Response({"ready": bool(export and export.sha256), "error": services.data_problem(export)})


urlpatterns = [
    path("challenges/", Challenges.as_view(), name="api-challenges"),
    path("releases/<id:release_id>/challenge/", OneChallenge.as_view(), name="api-challenge"),
    path("releases/<id:release_id>/challenge/data/", Data.as_view(), name="api-challenge-data"),
    path("releases/<id:release_id>/challenge/data/file/", DataFile.as_view(), name="api-challenge-file"),
]
