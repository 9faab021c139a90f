from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_ml.api.serializers import ListedRunSerializer, RowSerializer
from replab_ml.services.overview import fill_missing, overview, shown_releases


class DatasetsSerializer(serializers.Serializer):
    dataset = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**62),
        default=list,
        max_length=500,
        help_text="The datasets' ids. None means all of yours.",
    )


class ResultColumnSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="release.pk")
    release = serializers.CharField()
    split = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


class ResultCellSerializer(serializers.Serializer):
    row = RowSerializer(allow_null=True)
    problem = serializers.CharField(help_text="Why the method cannot run there.")


class ResultLineSerializer(serializers.Serializer):
    title = serializers.CharField()
    method = serializers.CharField(help_text="Empty for an entry.")
    trained_on = serializers.CharField()
    cells = ResultCellSerializer(many=True, help_text="One for each column.")


class ReportedFiguresSerializer(serializers.Serializer):
    mae = serializers.FloatField()
    obo = serializers.FloatField()


class ReportedSerializer(serializers.Serializer):
    title = serializers.CharField()
    figures = serializers.ListField(child=ReportedFiguresSerializer(allow_null=True))


class ResultsSerializer(serializers.Serializer):
    columns = ResultColumnSerializer(many=True)
    methods = ResultLineSerializer(many=True)
    reported = ReportedSerializer(many=True, help_text="The papers' figures.")
    transfers = ResultLineSerializer(many=True)
    missing = serializers.IntegerField(help_text="How many runs a POST would queue.")
    active = serializers.IntegerField()


class Results(Endpoint):
    pagination_class = None

    @extend_schema(parameters=[DatasetsSerializer], responses=ResultsSerializer)
    def get(self, request: Request) -> Response:
        """Every method against every dataset."""
        chosen = self.checked(DatasetsSerializer, request.query_params)["dataset"]
        return Response(ResultsSerializer(overview(self.user, shown_releases(self.user, chosen))).data)

    @extend_schema(request=DatasetsSerializer, responses={202: ListedRunSerializer(many=True)})
    def post(self, request: Request) -> Response:
        """Queue the runs that are missing, in the datasets where you may train."""
        chosen = self.checked(DatasetsSerializer)["dataset"]
        runs = fill_missing(self.user, shown_releases(self.user, chosen))
        return Response(ListedRunSerializer(runs, many=True).data, status=202)


urlpatterns = [path("results/", Results.as_view(), name="api-results")]
