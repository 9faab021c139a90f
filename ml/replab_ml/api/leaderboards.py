from dataclasses import asdict
from pathlib import Path

from django.http import Http404, HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import release_for
from replab_datasets.models import Role
from replab_ml.access import run_for
from replab_ml.api.runs import RunSerializer
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import Entry, leaderboard
from replab_ml.services.predictions import upload_predictions
from replab_ml.services.results import compare_runs
from replab_ml.services.tables import TABLE_TYPES, leaderboard_file


class ProtocolSerializer(serializers.Serializer):
    protocol = serializers.ChoiceField(list(Protocol), default=Protocol.BLIND)


class FigureSerializer(serializers.Serializer):
    mean = serializers.FloatField()
    spread = serializers.FloatField(allow_null=True, help_text="The standard deviation over seeds.")
    interval = serializers.ListField(child=serializers.FloatField(), allow_null=True)


class ScoreSerializer(serializers.Serializer):
    clips = serializers.IntegerField()
    mae = FigureSerializer(allow_null=True)
    obo = FigureSerializer(allow_null=True)


class EntrySerializer(serializers.Serializer):
    rank = serializers.IntegerField(allow_null=True)
    method = serializers.CharField(source="run.method")
    variant = serializers.CharField(source="run.variant")
    kind = serializers.CharField(source="run.kind")
    runs = serializers.SerializerMethodField()
    all = ScoreSerializer()
    usable = ScoreSerializer()
    frames_per_second = serializers.FloatField(allow_null=True)

    def get_runs(self, entry: Entry) -> list[int]:
        return [run["id"] for run in entry.runs]


class LeaderboardSerializer(serializers.Serializer):
    entries = EntrySerializer(many=True)
    transfers = EntrySerializer(many=True, help_text="Models trained on other data. They never rank.")


class PredictionsSerializer(serializers.Serializer):
    method = serializers.CharField()
    file = serializers.FileField(allow_empty_file=True, help_text="A table with the columns name and count.")


class Board(Endpoint):
    @extend_schema(parameters=[ProtocolSerializer], responses=LeaderboardSerializer)
    def get(self, request: Request, release_id: int) -> Response:
        release = release_for(request.user, release_id)
        protocol = Protocol(self.checked(ProtocolSerializer, request.query_params)["protocol"])
        return Response(LeaderboardSerializer(leaderboard(release, protocol)).data)


class BoardFile(Endpoint):
    @extend_schema(
        operation_id="releases_leaderboard_file",
        parameters=[ProtocolSerializer, OpenApiParameter("suffix", location="path", enum=list(TABLE_TYPES))],
        responses={(200, "text/*"): OpenApiTypes.STR},
    )
    def get(self, request: Request, release_id: int, suffix: str) -> HttpResponse:
        release = release_for(request.user, release_id)
        if suffix not in TABLE_TYPES:
            raise Http404
        protocol = Protocol(self.checked(ProtocolSerializer, request.query_params)["protocol"])
        return HttpResponse(
            leaderboard_file(release, protocol, suffix),
            content_type=f"{TABLE_TYPES[suffix]}; charset=utf-8",
            headers={
                "Content-Disposition": content_disposition_header(True, f"{release}-{protocol}.{suffix}")
            },
        )


class Predictions(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=PredictionsSerializer, responses={201: RunSerializer})
    def post(self, request: Request, release_id: int) -> Response:
        """Rank a method that ran elsewhere."""
        release = release_for(request.user, release_id, Role.REVIEWER)
        given = self.checked(PredictionsSerializer)
        table = Path(given["file"].temporary_file_path())
        run = upload_predictions(release, given["method"], table, given["file"].name, self.user)
        return Response(RunSerializer(run).data, status=201)


class Comparison(Endpoint):
    @extend_schema(responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: int, other_id: int) -> Response:
        """A paired test: for `mae` and `obo`, the difference, its 95% interval and the p-value."""
        first, second = run_for(request.user, run_id), run_for(request.user, other_id)
        return Response(asdict(compare_runs(first, second).test))


urlpatterns = [
    path("releases/<id:release_id>/leaderboard/", Board.as_view(), name="api-leaderboard"),
    path(
        "releases/<id:release_id>/leaderboard.<slug:suffix>", BoardFile.as_view(), name="api-leaderboard-file"
    ),
    path("releases/<id:release_id>/predictions/", Predictions.as_view(), name="api-predictions"),
    path("runs/<id:run_id>/against/<id:other_id>/", Comparison.as_view(), name="api-run-comparison"),
]
