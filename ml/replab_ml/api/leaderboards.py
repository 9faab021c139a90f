from collections.abc import Callable
from dataclasses import asdict

from django.http import Http404, HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import release_for
from replab_datasets.models import Role
from replab_ml.access import is_entrant, release_or_challenge, run_for, sweep_for
from replab_ml.api.serializers import ProtocolSerializer, PublicRowSerializer, RowSerializer, ScoreSerializer
from replab_ml.protocols import Protocol
from replab_ml.services.breakdowns import breakdown, check_breakdown
from replab_ml.services.caveats import release_warnings, split_note
from replab_ml.services.challenges import public_rows
from replab_ml.services.comparisons import compare_runs
from replab_ml.services.leaderboards import leaderboard
from replab_ml.services.sweeps import cancel_sweep
from replab_ml.services.tables import TABLE_TYPES, leaderboard_file, sweep_file

_SUFFIX = OpenApiParameter("suffix", location="path", enum=list(TABLE_TYPES))


class BoardChoiceSerializer(ProtocolSerializer):
    by = serializers.CharField(
        default="", allow_blank=True, help_text="`action` or a field. Adds each row's `breakdown` by it."
    )


class ComparisonChoiceSerializer(ProtocolSerializer):
    all_seeds = serializers.BooleanField(default=False, help_text="Compare the runs' whole leaderboard rows.")


class LeaderboardSerializer(serializers.Serializer):
    split = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())
    entries = RowSerializer(many=True)
    transfers = RowSerializer(many=True, help_text="Models trained on other data. They never rank.")


class Board(Endpoint):
    @extend_schema(parameters=[BoardChoiceSerializer], responses=LeaderboardSerializer)
    def get(self, request: Request, release_id: int) -> Response:
        """An entrant gets the challenge's public scores: `all` alone, under the blind protocol."""
        release = release_or_challenge(request.user, release_id)
        asked = self.checked(BoardChoiceSerializer, request.query_params)
        protocol, for_entrant = Protocol(asked["protocol"]), is_entrant(request.user, release)
        about = {
            "split": split_note(release),
            "warnings": release_warnings(release, for_entrants=for_entrant),
        }
        if for_entrant:
            if protocol != Protocol.BLIND or asked["by"]:
                raise PermissionDenied("An entrant sees the blind protocol's overall scores alone.")
            public = PublicRowSerializer(public_rows(release.challenge), many=True).data
            return Response({**about, "entries": public, "transfers": []})
        board = leaderboard(release, protocol)
        shown = LeaderboardSerializer({**about, **vars(board)}).data
        if asked["by"]:
            by = check_breakdown(release, asked["by"])
            rows = zip(board.entries + board.transfers, shown["entries"] + shown["transfers"], strict=True)
            for row, shown_row in rows:
                scores = breakdown(release, row, by)
                shown_row["breakdown"] = {value: ScoreSerializer(scores[value]).data for value in scores}
        return Response(shown)


class BoardFile(Endpoint):
    @extend_schema(
        operation_id="releases_leaderboard_file",
        parameters=[ProtocolSerializer, _SUFFIX],
        responses={(200, "text/*"): OpenApiTypes.STR},
    )
    def get(self, request: Request, release_id: int, suffix: str) -> HttpResponse:
        release = release_for(request.user, release_id)
        protocol = Protocol(self.checked(ProtocolSerializer, request.query_params)["protocol"])
        return _table(f"{release}-{protocol}", suffix, lambda: leaderboard_file(release, protocol, suffix))


class SweepFile(Endpoint):
    @extend_schema(parameters=[_SUFFIX], responses={(200, "text/*"): OpenApiTypes.STR})
    def get(self, request: Request, sweep_id: int, suffix: str) -> HttpResponse:
        sweep = sweep_for(request.user, sweep_id)
        return _table(f"{sweep.release}-table{sweep.pk}", suffix, lambda: sweep_file(sweep, suffix))


class SweepCancel(Endpoint):
    @extend_schema(request=None, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, sweep_id: int) -> Response:
        """Stops its unfinished runs, and gives their number as `cancelled`."""
        return Response({"cancelled": cancel_sweep(sweep_for(request.user, sweep_id, Role.REVIEWER))})


class Comparison(Endpoint):
    @extend_schema(parameters=[ComparisonChoiceSerializer], responses=OpenApiTypes.OBJECT)
    def get(self, request: Request, run_id: int, other_id: int) -> Response:
        """A paired test: for `mae` and `obo`, the difference, its 95% interval and the p-value."""
        first, second = run_for(request.user, run_id), run_for(request.user, other_id)
        asked = self.checked(ComparisonChoiceSerializer, request.query_params)
        compared = compare_runs(first, second, Protocol(asked["protocol"]), all_seeds=asked["all_seeds"])
        return Response(asdict(compared.test))


def _table(stem: str, suffix: str, content: Callable[[], bytes]) -> HttpResponse:
    if suffix not in TABLE_TYPES:
        raise Http404
    return HttpResponse(
        content(),
        content_type=f"{TABLE_TYPES[suffix]}; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, f"{stem}.{suffix}")},
    )


urlpatterns = [
    path("releases/<id:release_id>/leaderboard/", Board.as_view(), name="api-leaderboard"),
    path(
        "releases/<id:release_id>/leaderboard.<slug:suffix>", BoardFile.as_view(), name="api-leaderboard-file"
    ),
    path("runs/<id:run_id>/against/<id:other_id>/", Comparison.as_view(), name="api-run-comparison"),
    path("sweeps/<id:sweep_id>/table.<slug:suffix>", SweepFile.as_view(), name="api-sweep-file"),
    path("sweeps/<id:sweep_id>/cancel/", SweepCancel.as_view(), name="api-sweep-cancel"),
]
