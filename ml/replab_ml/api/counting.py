from pathlib import Path

from django.http import Http404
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
from replab_ml.services.counting import counts_of, start_count


class CountUploadSerializer(serializers.Serializer):
    file = serializers.FileField(max_length=255, allow_empty_file=True)
    action = serializers.CharField(
        required=False, allow_blank=True, max_length=200, help_text="By default, the model decides."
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
        """Count a video. When the job is done, its `result` has the action, count and repetitions."""
        given = self.checked(CountUploadSerializer)
        video = Path(given["file"].temporary_file_path())
        job = start_count(self.user, video, given["file"].name, given.get("action", ""), given.get("run"))
        return Response(JobSerializer(job).data, status=202)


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
    path("counts/<id:job_id>/video/", DrawnVideo.as_view(), name="api-count-video"),
]
