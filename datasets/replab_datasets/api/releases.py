from django.http import Http404
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for, release_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.formats.writing.writer import FORMATS
from replab_datasets.models import Release, Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.models.transfers import Export
from replab_datasets.services import exports, releases
from replab_datasets.services.deleting import delete_release
from replab_datasets.serving import serve


class ReleaseSerializer(serializers.ModelSerializer):
    release = serializers.CharField(source="__str__", help_text="Such as NAME@1.")

    class Meta:
        model = Release
        fields = [
            "id",
            "release",
            "dataset",
            "number",
            "sha256",
            "official_split",
            "summary",
            "withdrawn",
            "created_at",
        ]


class ClipDifferenceSerializer(serializers.Serializer):
    change = serializers.CharField(help_text="`added`, `removed` or `changed`.")
    split = serializers.ChoiceField(SPLIT_CHOICES)
    clip = serializers.CharField()
    details = serializers.ListField(child=serializers.CharField())


class ReleaseComparisonSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    removed = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    dataset = serializers.ListField(child=serializers.CharField(), help_text="Changes apart from the clips.")
    clips = ClipDifferenceSerializer(many=True)


class ExportChoiceSerializer(serializers.Serializer):
    format = serializers.ChoiceField(list(FORMATS))
    videos = serializers.BooleanField(default=False)
    key_frames = serializers.BooleanField(default=False, help_text="Each pose mark's frame, as a JPEG.")
    all_actions = serializers.BooleanField(
        default=False, help_text="Also those that a pose format does not list."
    )


class ExportSerializer(ExportChoiceSerializer):
    id = serializers.IntegerField()
    sha256 = serializers.CharField(allow_blank=True)
    size = serializers.IntegerField()
    notes = serializers.ListField(child=serializers.CharField(), help_text="What the format could not hold.")
    job = JobSerializer(allow_null=True)
    download = serializers.SerializerMethodField(help_text="The archive's address, once it is made.")

    def get_download(self, export: Export) -> str | None:
        return reverse("api-export-file", args=[export.pk]) if export.sha256 else None


class Releases(Endpoint):
    @extend_schema(responses=ReleaseSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        return self.paged(dataset_for(request.user, dataset_id).releases.defer("clip_ids"), ReleaseSerializer)

    @extend_schema(request=None, responses={201: ReleaseSerializer, 202: JobSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Freeze the accepted labels. `summary.findings` is the audit of what went in.

        Above 20,000 clips the answer is 202 and a job, whose result holds the id of the `release`.
        """
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        if not releases.is_quick(dataset):
            return Response(JobSerializer(releases.queue_release(dataset, self.user)).data, status=202)
        return Response(ReleaseSerializer(releases.cut_release(dataset, self.user)).data, status=201)


class OneRelease(Endpoint):
    serializer_class = ReleaseSerializer

    def get(self, request: Request, release_id: int) -> Response:
        return Response(ReleaseSerializer(release_for(request.user, release_id)).data)

    def delete(self, request: Request, release_id: int) -> Response:
        """With its runs and archives, for good."""
        delete_release(release_for(request.user, release_id, Role.OWNER))
        return Response(status=204)


class Changes(Endpoint):
    serializer_class = ReleaseComparisonSerializer

    def get(self, request: Request, release_id: int, other_id: int) -> Response:
        """What this release has changed since another, of any dataset."""
        before, after = release_for(request.user, other_id), release_for(request.user, release_id)
        return Response(ReleaseComparisonSerializer(releases.compare_releases(before, after)).data)


class Exports(Endpoint):
    @extend_schema(responses=ExportSerializer(many=True))
    def get(self, request: Request, release_id: int) -> Response:
        return self.paged(
            release_for(request.user, release_id).exports.select_related("job"), ExportSerializer
        )

    @extend_schema(request=ExportChoiceSerializer, responses={200: ExportSerializer, 202: ExportSerializer})
    def post(self, request: Request, release_id: int) -> Response:
        """200 where the archive is ready, as a small one is at once. 202 where a job is making it."""
        release = release_for(request.user, release_id)
        given = self.checked(ExportChoiceSerializer)
        export = exports.request_export(release, given.pop("format"), ExportOptions(**given))
        return Response(ExportSerializer(export).data, status=200 if export.sha256 else 202)


class OneExport(Endpoint):
    serializer_class = ExportSerializer

    def get(self, request: Request, export_id: int) -> Response:
        return Response(ExportSerializer(_export_for(request, export_id)).data)


class ExportFile(Endpoint):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, export_id: int) -> HttpResponseBase:
        """The archive, with HTTP Range."""
        export = _export_for(request, export_id)
        if not export.sha256:
            raise Http404
        return serve(request, export.sha256, "application/zip", exports.archive_name(export))


def _export_for(request: Request, export_id: int) -> Export:
    export = get_object_or_404(Export.objects.select_related("job"), pk=export_id)
    export.release = release_for(request.user, export.release_id)
    return export


urlpatterns = [
    path("datasets/<id:dataset_id>/releases/", Releases.as_view(), name="api-releases"),
    path("releases/<id:release_id>/", OneRelease.as_view(), name="api-release"),
    path("releases/<id:release_id>/since/<id:other_id>/", Changes.as_view(), name="api-release-changes"),
    path("releases/<id:release_id>/exports/", Exports.as_view(), name="api-exports"),
    path("exports/<id:export_id>/", OneExport.as_view(), name="api-export"),
    path("exports/<id:export_id>/file/", ExportFile.as_view(), name="api-export-file"),
]
