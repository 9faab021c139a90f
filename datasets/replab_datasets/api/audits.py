from django.http import HttpResponse
from django.urls import path
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.audit.codes import CODES
from replab_datasets.models import Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.services import audits


class AuditSerializer(serializers.Serializer):
    finished_at = serializers.DateTimeField(allow_null=True, help_text="Null before the first audit.")
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="The findings of each code.")
    overview = serializers.ListField(child=serializers.CharField())


class FindingSerializer(serializers.Serializer):
    code = serializers.CharField()
    split = serializers.ChoiceField(SPLIT_CHOICES, source="clip.split")
    clip = serializers.CharField(source="clip.name")
    clip_id = serializers.IntegerField()
    message = serializers.CharField()


class FindingFilterSerializer(serializers.Serializer):
    code = serializers.ChoiceField(list(CODES), required=False)


class Audit(Endpoint):
    serializer_class = AuditSerializer

    def get(self, request: Request, dataset_id: int) -> Response:
        """The latest audit."""
        return Response(AuditSerializer(audits.latest_audit(dataset_for(request.user, dataset_id))).data)

    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        job = audits.start_audit(dataset_for(request.user, dataset_id, Role.REVIEWER))
        return Response(JobSerializer(job).data, status=202)


class Findings(Endpoint):
    @extend_schema(parameters=[FindingFilterSerializer], responses=FindingSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        dataset = dataset_for(request.user, dataset_id)
        findings = audits.kept_findings(
            dataset, **self.checked(FindingFilterSerializer, request.query_params)
        )
        return self.paged(findings.select_related("clip"), FindingSerializer)


class FindingsTable(Endpoint):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, dataset_id: int) -> HttpResponse:
        """Every finding, for a spreadsheet."""
        dataset = dataset_for(request.user, dataset_id)
        headers = {"Content-Disposition": content_disposition_header(True, f"{dataset}-audit.csv")}
        return HttpResponse(audits.findings_table(dataset), "text/csv; charset=utf-8", headers=headers)


urlpatterns = [
    path("datasets/<id:dataset_id>/audit/", Audit.as_view(), name="api-audit"),
    path("datasets/<id:dataset_id>/findings/", Findings.as_view(), name="api-findings"),
    path("datasets/<id:dataset_id>/findings/table/", FindingsTable.as_view(), name="api-findings-table"),
]
