from pathlib import Path

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.serving import serve
from replab_ml.counting.report import as_table
from replab_ml.services.counting import counts_of, delete_count, start_count


class CountUploadSerializer(serializers.Serializer):
    file = serializers.FileField(max_length=255, allow_empty_file=True)
    action = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="Count only this action's sets."
    )
    run = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=1,
        max_value=2**31 - 1,
        help_text="The run whose model counts. By default, the model that comes with RepLab.",
    )


class Counts(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(
        operation_id="counts_create", request=CountUploadSerializer, responses={202: JobSerializer}
    )
    def post(self, request: Request) -> Response:
        """Count a video. When the job is done, its `result` has the count, sets and repetitions."""
        given = self.checked(CountUploadSerializer)
        video = Path(given["file"].temporary_file_path())
        job = start_count(self.user, video, given["file"].name, given.get("action", ""), given.get("run"))
        return Response(JobSerializer(job).data, status=202)


class OneCount(Endpoint):
    @extend_schema(operation_id="counts_destroy", responses={204: None})
    def delete(self, request: Request, job_id: int) -> Response:
        """Delete your count with its video, and stop it if it is running."""
        delete_count(get_object_or_404(counts_of(self.user), pk=job_id))
        return Response(status=204)


class RepetitionTable(Endpoint):
    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    def get(self, request: Request, job_id: int) -> HttpResponseBase:
        """A row for each repetition, as `replab count --repetitions` writes."""
        job = get_object_or_404(counts_of(self.user), pk=job_id)
        if not job.result:
            raise Http404
        headers = {"Content-Disposition": 'attachment; filename="repetitions.csv"'}
        return HttpResponse(as_table([job.result]), content_type="text/csv; charset=utf-8", headers=headers)


class DrawnVideo(Endpoint):
    @extend_schema(responses={(200, "video/mp4"): OpenApiTypes.BINARY})
    def get(self, request: Request, job_id: int) -> HttpResponseBase:
        """The counted video with its skeleton, curve and running count, with HTTP Range."""
        job = get_object_or_404(counts_of(self.user), pk=job_id)
        if not job.result:
            raise Http404
        return serve(request, job.result["video"], "video/mp4")


urlpatterns = [
    path("counts/", Counts.as_view(), name="api-counts"),
    path("counts/<id:job_id>/", OneCount.as_view(), name="api-count"),
    path("counts/<id:job_id>/repetitions/", RepetitionTable.as_view(), name="api-count-repetitions"),
    path("counts/<id:job_id>/video/", DrawnVideo.as_view(), name="api-count-video"),
]
