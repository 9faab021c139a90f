"""Getting videos for a dataset's clips: from YouTube, or from files that someone has."""

from pathlib import Path

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.formats.reading.imported import Span
from replab_datasets.models import Dataset, Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.services import availability, downloads, pacing
from replab_datasets.services.attaching import queue_upload
from replab_jobs.models import ACTIVE


class DownloadsSerializer(serializers.Serializer):
    clips = serializers.DictField(child=serializers.IntegerField(), help_text="How many have each status.")
    by_action = serializers.DictField(child=serializers.DictField(child=serializers.IntegerField()))
    pause = serializers.CharField(allow_blank=True, help_text="Why the queue is paused, if it is.")
    last_failure = serializers.CharField(allow_blank=True, help_text="Of the clips that still wait.")
    paused_until = serializers.DateTimeField(allow_null=True)
    job = JobSerializer(allow_null=True)


class DownloadChoiceSerializer(serializers.Serializer):
    actions = serializers.ListField(
        child=serializers.CharField(), required=False, max_length=1000, help_text="`-` for clips with none."
    )
    split = serializers.ChoiceField(SPLIT_CHOICES, required=False)


class DownloadRequestSerializer(DownloadChoiceSerializer):
    span = serializers.ChoiceField([span.value for span in Span], required=False)


class AskedSerializer(serializers.Serializer):
    waiting = serializers.IntegerField()
    kept_their_span = serializers.IntegerField(help_text="They have a video or labels already.")
    losing_their_count = serializers.IntegerField(help_text="Once their longer video arrives.")
    need_their_file = serializers.IntegerField(
        help_text="Their labels belong to an unknown part of the video."
    )
    job = JobSerializer(allow_null=True)


class LinksSerializer(serializers.Serializer):
    text = serializers.CharField(help_text="Ids or links, each with an optional start and end.")
    split = serializers.ChoiceField(SPLIT_CHOICES, required=False)
    action = serializers.CharField(required=False, allow_blank=True)


class AddedLinksSerializer(serializers.Serializer):
    added = serializers.IntegerField()
    known = serializers.IntegerField(help_text="The dataset had these already.")
    job = JobSerializer(allow_null=True)


class StatusFilterSerializer(serializers.Serializer):
    status = serializers.ChoiceField(availability.STATUSES, required=False)


class ClipStatusSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    youtube_id = serializers.CharField()
    status = serializers.ChoiceField(availability.STATUSES)
    reason = serializers.CharField(source="download__reason", allow_null=True, allow_blank=True)
    checked_at = serializers.DateTimeField(source="download__checked_at", allow_null=True)


class AttachmentSerializer(serializers.Serializer):
    file = serializers.FileField(max_length=255, allow_empty_file=True)
    split = serializers.ChoiceField(
        SPLIT_CHOICES, required=False, allow_blank=True, help_text="Needed where two splits share the name."
    )


def _overview(dataset: Dataset) -> Response:
    counts, gate = availability.counts_by_action(dataset), pacing.current_pause()
    overview = {
        "clips": availability.totals(counts),
        "by_action": counts,
        "pause": gate.pause if gate else "",
        "last_failure": downloads.last_failure(dataset),
        "paused_until": gate.opens_at if gate else None,
        "job": downloads.download_jobs(dataset).filter(state__in=ACTIVE).first(),
    }
    return Response(DownloadsSerializer(overview).data)


class Downloads(Endpoint):
    @extend_schema(responses=DownloadsSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        return _overview(dataset_for(request.user, dataset_id))

    @extend_schema(request=DownloadRequestSerializer, responses={202: AskedSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Queue the clips that have a YouTube id and no video."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        plan = downloads.ask_for_dataset(dataset, **self.checked(DownloadRequestSerializer))
        asked = vars(plan) | {"job": downloads.start(dataset)}
        return Response(AskedSerializer(asked).data, status=202)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int) -> Response:
        """Empty the queue. What has arrived stays."""
        downloads.stop(dataset_for(request.user, dataset_id, Role.REVIEWER))
        return Response(status=204)


class Resume(Endpoint):
    @extend_schema(request=None, responses=DownloadsSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Go on now, even from a pause."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        downloads.resume(dataset)
        return _overview(dataset)


class TryAgain(Endpoint):
    @extend_schema(request=DownloadChoiceSerializer, responses=DownloadsSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Ask again for the videos that were gone, blocked or failed."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        downloads.ask_again(dataset, **self.checked(DownloadChoiceSerializer))
        downloads.start(dataset)
        return _overview(dataset)


class Statuses(Endpoint):
    @extend_schema(parameters=[StatusFilterSerializer], responses=ClipStatusSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        clips = availability.with_status(dataset_for(request.user, dataset_id))
        clips = clips.filter(**self.checked(StatusFilterSerializer, request.query_params))
        rows = clips.values("id", "name", "youtube_id", "status", "download__reason", "download__checked_at")
        return self.paged(rows, ClipStatusSerializer)


class Links(Endpoint):
    @extend_schema(request=LinksSerializer, responses={202: AddedLinksSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Add a clip for each id or link, and download it."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        added, known = downloads.ask_for_links(dataset, **self.checked(LinksSerializer))
        result = {"added": added, "known": known, "job": downloads.start(dataset)}
        return Response(AddedLinksSerializer(result).data, status=202)


class Attach(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(request=AttachmentSerializer, responses={202: JobSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Give a video to the clips that its name fits: by clip name, YouTube id or Kinetics file name."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        given = self.checked(AttachmentSerializer)
        file = given["file"]
        job = queue_upload(dataset, Path(file.temporary_file_path()), file.name, given.get("split", ""))
        return Response(JobSerializer(job).data, status=202)


urlpatterns = [
    path("datasets/<id:dataset_id>/downloads/", Downloads.as_view(), name="api-downloads"),
    path("datasets/<id:dataset_id>/downloads/clips/", Statuses.as_view(), name="api-download-clips"),
    path("datasets/<id:dataset_id>/downloads/links/", Links.as_view(), name="api-download-links"),
    path("datasets/<id:dataset_id>/downloads/resume/", Resume.as_view(), name="api-download-resume"),
    path("datasets/<id:dataset_id>/downloads/retry/", TryAgain.as_view(), name="api-download-retry"),
    path("datasets/<id:dataset_id>/attach/", Attach.as_view(), name="api-attach"),
]
