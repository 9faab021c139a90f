"""What the workbench draws under the marks, and what it proposes."""

from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.urls import path
from django.utils.cache import patch_cache_control
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_annotator.api.serializers import BoxField, MarksField
from replab_annotator.marks import MAX_FRAME
from replab_annotator.services import finding, suggestions, tracks
from replab_annotator.services.workbench import player_version
from replab_datasets.access import clip_for
from replab_datasets.labels import Labels
from replab_datasets.models import Clip, Role


class SuggestedMarkSerializer(serializers.Serializer):
    kind = serializers.CharField()
    frame = serializers.IntegerField()
    doubtful = serializers.BooleanField()


class SuggestionsSerializer(serializers.Serializer):
    state = serializers.CharField(help_text="off, waiting, failed or ready")
    model = serializers.CharField(allow_blank=True)
    action = serializers.CharField(allow_blank=True, help_text="The model's guess.")
    error = serializers.CharField(allow_blank=True)
    marks = SuggestedMarkSerializer(many=True)


class FoundSerializer(SuggestionsSerializer):
    example = MarksField(help_text="The marked repetition that they are like.")


class BoxSerializer(serializers.Serializer):
    box = BoxField()


class ToldActionSerializer(BoxSerializer):
    action = serializers.CharField(required=False, allow_blank=True, help_text="By default, the clip's.")


class GivenMarksSerializer(BoxSerializer):
    marks = MarksField()


class ExampleSerializer(GivenMarksSerializer):
    near = serializers.IntegerField(
        min_value=0, max_value=MAX_FRAME, default=0, help_text="Picks among several marked repetitions."
    )


class OddCycleSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    reason = serializers.CharField()


class OddCyclesSerializer(serializers.Serializer):
    odd = OddCycleSerializer(many=True)


class MovementSerializer(serializers.Serializer):
    curve = serializers.ListField(child=serializers.IntegerField(), help_text="0 to 1000; -1 for no pose.")
    turning_points = serializers.ListField(child=serializers.IntegerField())
    follows = serializers.CharField(help_text="What the curve follows: poses or pixels.")
    times = serializers.ListField(child=serializers.FloatField(), allow_null=True, help_text="True seconds.")


class Track(Endpoint):
    def clip(self, clip_id: int) -> Clip:
        clip = clip_for(self.user, clip_id)
        if not tracks.shown_poses_hash(clip):
            raise Http404
        return clip

    def cacheable(self, clip: Clip, response: HttpResponseBase) -> HttpResponseBase:
        """The browser may keep it for a day, if the address names the clip's current files."""
        if self.request.GET.get("v") == player_version(clip):
            patch_cache_control(response, private=True, max_age=86400)
        return response


class Skeleton(Track):
    @extend_schema(responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, clip_id: int) -> HttpResponseBase:
        """The joints that the workbench draws, as (frames, joints, 2) little-endian int16."""
        clip = self.clip(clip_id)
        return self.cacheable(clip, HttpResponse(tracks.skeleton(clip), "application/octet-stream"))


class Movement(Track):
    @extend_schema(parameters=[BoxSerializer], responses=MovementSerializer)
    def get(self, request: Request, clip_id: int) -> HttpResponseBase:
        """The movement curve, and each frame's time."""
        clip = self.clip(clip_id)
        asked = self.checked(BoxSerializer, request.query_params)
        return self.cacheable(clip, Response(tracks.movement(clip, **asked)))


class Suggestions(Endpoint):
    @extend_schema(parameters=[ToldActionSerializer], responses=SuggestionsSerializer)
    def get(self, request: Request, clip_id: int) -> Response:
        """The model's marks. While `state` is `waiting`, ask again."""
        clip = clip_for(self.user, clip_id, Role.LABELLER)
        asked = self.checked(ToldActionSerializer, request.query_params)
        if box := asked.get("box"):
            return Response(finding.find_in_box(clip, box))
        return Response(suggestions.suggestions_for(clip, asked.get("action") or str(clip.action or "")))


class FindTheRest(Endpoint):
    @extend_schema(request=ExampleSerializer, responses=FoundSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """Marks for every repetition that is like a marked one. Nothing is saved."""
        clip = clip_for(self.user, clip_id, Role.LABELLER)
        return Response(finding.find_like(clip, **self.checked(ExampleSerializer)))


class OddCycles(Endpoint):
    @extend_schema(request=GivenMarksSerializer, responses=OddCyclesSerializer)
    def post(self, request: Request, clip_id: int) -> Response:
        """The cycles among these marks that are unlike the others. Nothing is saved."""
        clip = clip_for(self.user, clip_id)
        given = self.checked(GivenMarksSerializer)
        odd = tracks.odd_cycles(clip, Labels.from_marks(given["marks"]).cycles, given.get("box"))
        return Response({"odd": [{"start": start, "reason": reason} for start, reason in odd.items()]})


urlpatterns = [
    path("clips/<id:clip_id>/skeleton/", Skeleton.as_view(), name="api-skeleton"),
    path("clips/<id:clip_id>/movement/", Movement.as_view(), name="api-movement"),
    path("clips/<id:clip_id>/suggestions/", Suggestions.as_view(), name="api-suggestions"),
    path("clips/<id:clip_id>/find-the-rest/", FindTheRest.as_view(), name="api-find-the-rest"),
    path("clips/<id:clip_id>/odd-cycles/", OddCycles.as_view(), name="api-odd-cycles"),
]
