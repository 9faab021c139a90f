from pathlib import Path

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import Throttled
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.models import Role
from replab_ml.access import is_entrant, release_or_challenge, run_or_own_entry
from replab_ml.api.serializers import OwnEntrySerializer, RunSerializer, shown_run
from replab_ml.models import Run
from replab_ml.services.challenges import LimitReached
from replab_ml.services.entries import own_entries, submit_entry


class PredictionsSerializer(serializers.ModelSerializer):
    method = serializers.CharField()
    file = serializers.FileField(
        allow_empty_file=True, help_text="A table with the columns name and count, and optionally cycles."
    )
    preview = serializers.BooleanField(
        default=False, help_text="Score it and list what did not match, but do not rank it yet."
    )
    replaces = serializers.IntegerField(
        required=False, min_value=1, max_value=2**62, help_text="An entry to withdraw once this one ranks."
    )

    class Meta:
        model = Run
        fields = ["method", "file", "description", "link", "preview", "replaces"]


class Predictions(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=OwnEntrySerializer(many=True))
    def get(self, request: Request, release_id: int) -> Response:
        """Your own entries, also those in preview or withdrawn."""
        release = release_or_challenge(request.user, release_id)
        serializer = OwnEntrySerializer if is_entrant(self.user, release) else RunSerializer
        return self.paged(own_entries(release, self.user), serializer)

    @extend_schema(request=PredictionsSerializer, responses={201: RunSerializer})
    def post(self, request: Request, release_id: int) -> Response:
        """Rank a method that ran elsewhere. An entrant who has used the day's submissions gets 429."""
        release = release_or_challenge(request.user, release_id, Role.REVIEWER)
        given = self.checked(PredictionsSerializer)
        file = given.pop("file")
        if "replaces" in given:
            given["replaces"] = run_or_own_entry(request.user, given["replaces"], Role.REVIEWER)
        try:
            run = submit_entry(release, Path(file.temporary_file_path()), file.name, self.user, **given)
        except LimitReached as error:
            raise Throttled(detail=str(error)) from error
        return Response(shown_run(run, self.user), status=201)


urlpatterns = [path("releases/<id:release_id>/predictions/", Predictions.as_view(), name="api-predictions")]
