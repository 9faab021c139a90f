import math

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for, upload_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.formats.reading.imported import PRESETS, Span
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.models import Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.models.transfers import Upload
from replab_datasets.services import uploads
from replab_datasets.services.published import PUBLISHED


class ImportConflictSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    split = serializers.ChoiceField(SPLIT_CHOICES)
    clip = serializers.CharField()
    differs_in = serializers.ListField(child=serializers.CharField())


class ImportReportSerializer(serializers.Serializer):
    layout = serializers.CharField()
    clips = serializers.DictField(child=serializers.IntegerField(), help_text="The rows of each split.")
    clips_without_row = serializers.IntegerField()
    key_poses = serializers.IntegerField()
    pose_sequences = serializers.IntegerField()
    videos = serializers.IntegerField()
    actions = serializers.DictField(child=serializers.IntegerField())
    new_actions = serializers.ListField(child=serializers.CharField())
    new = serializers.IntegerField()
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    conflicting = serializers.IntegerField()
    conflicts = ImportConflictSerializer(many=True, help_text="The first 200.")
    field_names = serializers.ListField(child=serializers.CharField(), required=False)
    notes = serializers.ListField(child=serializers.CharField())


class ImportSerializer(serializers.ModelSerializer):
    title = serializers.CharField(source="__str__")
    report = ImportReportSerializer(allow_null=True, help_text="The preview; once imported, what was done.")
    job = JobSerializer(allow_null=True)

    class Meta:
        model = Upload
        fields = ["id", "dataset", "title", "options", "report", "imported", "job", "created_at"]


def _files(required: bool) -> serializers.ListField:
    file = serializers.FileField(max_length=255, allow_empty_file=True)
    return serializers.ListField(
        child=file, required=required, allow_empty=not required, help_text="Archives, videos or tables."
    )


class ImportChangeSerializer(serializers.Serializer):
    file = _files(required=False)
    split = serializers.ChoiceField(
        SPLIT_CHOICES, required=False, allow_blank=True, help_text="For a table whose name does not say."
    )
    classes = serializers.CharField(
        required=False, allow_blank=True, help_text="Keep only these, with commas between."
    )
    preset = serializers.ChoiceField(list(PRESETS), required=False, allow_blank=True)
    span = serializers.ChoiceField(list(map(str, Span)), required=False)
    fps = serializers.FloatField(
        required=False,
        allow_null=True,
        min_value=1,
        max_value=1000,
        help_text="The frameRate that Label Studio was set to, if not the video's own.",
    )

    def validate_fps(self, fps: float | None) -> float | None:
        if fps is not None and math.isnan(fps):
            raise serializers.ValidationError("A valid number is required.")
        return fps


class NewImportSerializer(ImportChangeSerializer):
    file = _files(required=True)


class FetchSerializer(serializers.Serializer):
    published = serializers.ChoiceField(list(PUBLISHED))


class ImportConfirmationSerializer(serializers.Serializer):
    on_conflict = serializers.ChoiceField(list(map(str, OnConflict)), default=str(OnConflict.ASK))


class Imports(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(responses=ImportSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        return self.paged(dataset.uploads.select_related("job"), ImportSerializer)

    @extend_schema(request=NewImportSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """A job makes the preview. Nothing changes until the import is confirmed."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        given = self.checked(NewImportSerializer)
        return _accepted(uploads.start_upload(dataset, given.pop("file"), given))


class Fetch(Endpoint):
    @extend_schema(request=FetchSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Fetch a published release from its authors' repository, and preview it like an upload."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        return _accepted(uploads.start_fetch(dataset, self.checked(FetchSerializer)["published"]))


class OneImport(Endpoint):
    serializer_class = ImportSerializer
    parser_classes = [MultiPartParser]

    def get(self, request: Request, import_id: int) -> Response:
        return Response(ImportSerializer(upload_for(request.user, import_id)).data)

    @extend_schema(request=ImportChangeSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, import_id: int) -> Response:
        """Add files or change options, and preview again."""
        upload = upload_for(request.user, import_id)
        given = self.checked(ImportChangeSerializer)
        return _accepted(uploads.change_upload(upload, given.pop("file", []), given))

    def delete(self, request: Request, import_id: int) -> Response:
        uploads.discard_upload(upload_for(request.user, import_id))
        return Response(status=204)


class Confirm(Endpoint):
    @extend_schema(request=ImportConfirmationSerializer, responses={202: ImportSerializer})
    def post(self, request: Request, import_id: int) -> Response:
        """409 where the preview has conflicts and `on_conflict` is `ask`."""
        upload = upload_for(request.user, import_id)
        on_conflict = OnConflict(self.checked(ImportConfirmationSerializer)["on_conflict"])
        return _accepted(uploads.confirm_upload(upload, on_conflict))


def _accepted(upload: Upload) -> Response:
    return Response(ImportSerializer(upload).data, status=202)


urlpatterns = [
    path("datasets/<id:dataset_id>/imports/", Imports.as_view(), name="api-imports"),
    path("datasets/<id:dataset_id>/imports/fetch/", Fetch.as_view(), name="api-fetch"),
    path("imports/<id:import_id>/", OneImport.as_view(), name="api-import"),
    path("imports/<id:import_id>/confirm/", Confirm.as_view(), name="api-import-confirm"),
]
