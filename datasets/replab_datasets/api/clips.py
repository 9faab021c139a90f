from pathlib import Path

from django.db import transaction
from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import clip_for, dataset_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.media import MEDIA_TYPES, media_hash
from replab_datasets.models import Clip, ClipState, Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.records import Split
from replab_datasets.services import clips as services
from replab_datasets.services.datasets import find_action
from replab_datasets.services.deleting import delete_clips
from replab_datasets.services.erasing import erasure_job, plan_erasure
from replab_datasets.services.repairing import queue_repair
from replab_datasets.services.searching import search_clips
from replab_datasets.services.videos import add_video
from replab_datasets.serving import serve
from replab_jobs.services import enqueue

LISTED = ("id", "split", "name", "state", "count", "frame_count", "youtube_id", "fields")


class ListedClipSerializer(serializers.ModelSerializer):
    action = serializers.CharField(allow_null=True)

    class Meta:
        model = Clip
        fields = [*LISTED, "action"]


class ClipSerializer(ListedClipSerializer):
    media = serializers.SerializerMethodField()
    damaged = serializers.BooleanField(source="damaged_video", help_text="Its video waits to be repaired.")

    class Meta:
        model = Clip
        fields = [
            *ListedClipSerializer.Meta.fields,
            "dataset",
            "note",
            "labels",
            "source",
            "media",
            "damaged",
        ]

    def get_media(self, clip: Clip) -> list[str]:
        return [kind for kind in MEDIA_TYPES if media_hash(clip, kind)]


class ClipFilterSerializer(serializers.Serializer):
    search = serializers.CharField(
        required=False, allow_blank=True, help_text="Part of a name, an action or a YouTube id."
    )
    split = serializers.ChoiceField(SPLIT_CHOICES, required=False, allow_blank=True)
    action = serializers.CharField(required=False, allow_blank=True, help_text="`-` for clips with none.")
    state = serializers.ChoiceField(ClipState.choices, required=False, allow_blank=True)
    finding = serializers.CharField(required=False, allow_blank=True, help_text="An audit code, or `any`.")
    where = serializers.CharField(
        required=False, allow_blank=True, help_text="FIELD=VALUE, such as person=p03."
    )


class ClipPlaceSerializer(serializers.Serializer):
    split = serializers.ChoiceField(SPLIT_CHOICES, required=False)
    action = serializers.CharField(required=False, allow_blank=True)


class ClipChangeSerializer(ClipPlaceSerializer):
    def get_fields(self) -> dict[str, serializers.Field]:
        # Not an attribute, since every serializer has one called `fields`.
        own_fields = serializers.DictField(
            child=serializers.CharField(allow_blank=True),
            required=False,
            help_text="Your own fields. An empty value removes one, and those that are not named stay.",
        )
        return super().get_fields() | {"fields": own_fields}


class VideoUploadSerializer(ClipPlaceSerializer):
    file = serializers.FileField(
        max_length=255, allow_empty_file=True, help_text="A video, or a zip of numbered frames."
    )
    damaged_ok = serializers.BooleanField(
        default=False, help_text="Keep a recording that is cut off, as a clip that waits to be repaired."
    )


class DeletionSerializer(serializers.Serializer):
    with_labels = serializers.BooleanField(default=False, help_text="Needed for a clip that was worked on.")


class ErasureSerializer(serializers.Serializer):
    names = serializers.ListField(child=serializers.CharField(), required=False, help_text="Of clips.")
    where = serializers.CharField(required=False, help_text="FIELD=VALUE, such as person=p03.")
    confirm = serializers.CharField(required=False, help_text="The plan's `confirm`.")


class ErasurePlanSerializer(serializers.Serializer):
    clips = serializers.ListField(child=serializers.CharField(), source="clip_names")
    releases = serializers.DictField(child=serializers.IntegerField(), help_text="The clips that each loses.")
    effects = serializers.ListField(child=serializers.CharField(), source="describe")
    confirm = serializers.CharField(source="digest", help_text="Send it back to erase these very clips.")


class Clips(Endpoint):
    parser_classes = [MultiPartParser]

    @extend_schema(parameters=[ClipFilterSerializer], responses=ListedClipSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        dataset = dataset_for(request.user, dataset_id)
        clips = search_clips(dataset, **self.checked(ClipFilterSerializer, request.query_params))
        # Plain rows: building models and serializing them would take most of this request's time.
        rows = self.paginate_queryset(clips.values(*LISTED, "action")) or []
        names = dict(dataset.actions.values_list("pk", "name"))
        return self.get_paginated_response([row | {"action": names.get(row["action"])} for row in rows])

    @extend_schema(request=VideoUploadSerializer, responses={201: ClipSerializer, 200: ClipSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Add a video as a clip. 200 gives the clip that has this very video already."""
        dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
        given = self.checked(VideoUploadSerializer)
        clip, is_new = add_video(
            dataset,
            Path(given["file"].temporary_file_path()),
            given["file"].name,
            split=Split(given.get("split", Split.TRAIN)),
            action=find_action(dataset, given["action"]) if given.get("action") else None,
            damaged_ok=given["damaged_ok"],
        )
        return Response(ClipSerializer(clip).data, status=201 if is_new else 200)


class OneClip(Endpoint):
    serializer_class = ClipSerializer

    def get(self, request: Request, clip_id: int) -> Response:
        return Response(ClipSerializer(clip_for(request.user, clip_id)).data)

    @extend_schema(request=ClipChangeSerializer)
    @transaction.atomic
    def patch(self, request: Request, clip_id: int) -> Response:
        clip = clip_for(request.user, clip_id, Role.REVIEWER)
        given = self.checked(ClipChangeSerializer)
        services.lock_dataset(clip.dataset)  # before the clip's row, as every other writer does
        if "action" in given:
            action = find_action(clip.dataset, given["action"]) if given["action"] else None
            services.set_action(Clip.objects.filter(pk=clip.pk), action)
        if "fields" in given:
            services.set_fields(Clip.objects.filter(pk=clip.pk), given["fields"])
        if "split" in given:
            services.move_clips(clip.dataset, [(clip.pk, Split(given["split"]))])
        return self.get(request, clip_id)

    @extend_schema(parameters=[DeletionSerializer])
    def delete(self, request: Request, clip_id: int) -> Response:
        clip = clip_for(request.user, clip_id, Role.OWNER)
        confirmed = self.checked(DeletionSerializer, request.query_params)
        delete_clips(clip.dataset, Clip.objects.filter(pk=clip.pk), **confirmed)
        return Response(status=204)


class Repair(Endpoint):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request, clip_id: int) -> Response:
        """Give a damaged clip a copy of the frames that can be read. Marks then go by that copy."""
        clip = clip_for(request.user, clip_id, Role.REVIEWER)
        return Response(JobSerializer(queue_repair(clip)).data, status=202)


class Erasures(Endpoint):
    @extend_schema(request=ErasureSerializer, responses={200: ErasurePlanSerializer, 202: JobSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """Erase clips from the dataset and its releases. Without `confirm`, it only says what would go."""
        dataset = dataset_for(request.user, dataset_id, Role.OWNER)
        given = self.checked(ErasureSerializer)
        confirmed = given.pop("confirm", "")
        erasure = plan_erasure(dataset, **given)
        if confirmed:
            return Response(JobSerializer(enqueue(erasure_job(erasure, confirmed))).data, status=202)
        return Response(ErasurePlanSerializer(erasure).data)


class Media(Endpoint):
    @extend_schema(
        parameters=[OpenApiParameter("kind", location="path", enum=list(MEDIA_TYPES))],
        responses={(200, "*/*"): OpenApiTypes.BINARY},
    )
    def get(self, request: Request, clip_id: int, kind: str) -> HttpResponseBase:
        """One of the clip's files, with HTTP Range. `poses` is in the safetensors format."""
        clip = clip_for(request.user, clip_id)
        if not (sha256 := media_hash(clip, kind)):
            raise Http404
        return serve(request, sha256, MEDIA_TYPES[kind], clip.name if kind == "original" else "")


urlpatterns = [
    path("datasets/<id:dataset_id>/clips/", Clips.as_view(), name="api-clips"),
    path("datasets/<id:dataset_id>/erase/", Erasures.as_view(), name="api-erase"),
    path("clips/<id:clip_id>/", OneClip.as_view(), name="api-clip"),
    path("clips/<id:clip_id>/repair/", Repair.as_view(), name="api-repair"),
    path("clips/<id:clip_id>/media/<slug:kind>/", Media.as_view(), name="api-media"),
]
