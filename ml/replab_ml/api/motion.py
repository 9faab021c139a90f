from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import clip_for
from replab_ml.motion.comparison import DEFAULT_WINDOW
from replab_ml.services.motion import compare_clips, measure_clip


class CompareOptionsSerializer(serializers.Serializer):
    mirror = serializers.BooleanField(
        default=False, help_text="Also try the second clip with left and right swapped."
    )
    window = serializers.IntegerField(default=DEFAULT_WINDOW, min_value=1, help_text="In frames.")


class FrameSpanSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField(help_text="The frame after the last.")


class SkippedFramesSerializer(serializers.Serializer):
    first = FrameSpanSerializer(many=True)
    second = FrameSpanSerializer(many=True)


class MotionWindowSerializer(FrameSpanSerializer):
    other_start = serializers.IntegerField(help_text="In the second clip.")
    other_end = serializers.IntegerField()
    distance = serializers.FloatField(help_text="Degrees: the mean difference over the joints.")
    worst_joint = serializers.CharField()
    worst_distance = serializers.FloatField(help_text="Degrees: the largest lasting difference.")
    worst_frame = serializers.IntegerField(help_text="Where that is, in the first clip.")


class MotionComparisonSerializer(serializers.Serializer):
    similarity = serializers.FloatField(help_text="From 0 to 1.")
    distance = serializers.FloatField(help_text="Degrees: the mean difference over joints and frames.")
    worst_joint = serializers.CharField(help_text="Such as `left_knee`, as in the first clip.")
    joints = serializers.DictField(
        child=serializers.FloatField(), help_text="Each joint's root-mean-square difference in degrees."
    )
    mirrored = serializers.BooleanField()
    space = serializers.CharField(help_text="`pixels`, or `scaled` if either clip's poses are.")
    skipped = SkippedFramesSerializer(help_text="The frames without a pose.")
    windows = MotionWindowSerializer(many=True)
    alignment = serializers.ListField(
        child=serializers.IntegerField(), help_text="For each frame of the first clip, the second's."
    )


class RepetitionMeasureSerializer(serializers.Serializer):
    start = serializers.IntegerField()
    end = serializers.IntegerField()
    frames = serializers.IntegerField()
    seconds = serializers.FloatField(allow_null=True)
    joint = serializers.CharField(allow_null=True, help_text="The one that moves most.")
    range_of_motion = serializers.FloatField(allow_null=True, help_text="Degrees, in that joint.")
    distance = serializers.FloatField(allow_null=True, help_text="Degrees from the typical repetition.")
    odd = serializers.CharField(allow_blank=True, help_text="Why it stands out, if it does.")


class CompareClips(Endpoint):
    @extend_schema(parameters=[CompareOptionsSerializer], responses=MotionComparisonSerializer)
    def get(self, request: Request, clip_id: int, other_id: int) -> Response:
        """Compare two clips' movements. They may be in different datasets."""
        clips = clip_for(request.user, clip_id), clip_for(request.user, other_id)
        comparison = compare_clips(*clips, **self.checked(CompareOptionsSerializer, request.query_params))
        return Response({**comparison.to_json(), "alignment": comparison.alignment.tolist()})


class ClipRepetitions(Endpoint):
    pagination_class = None

    @extend_schema(responses=RepetitionMeasureSerializer(many=True))
    def get(self, request: Request, clip_id: int) -> Response:
        """Each accepted cycle's duration, range of motion and distance from the typical one."""
        measures = measure_clip(clip_for(request.user, clip_id))
        return Response(RepetitionMeasureSerializer(measures, many=True).data)


urlpatterns = [
    path("clips/<id:clip_id>/compare/<id:other_id>/", CompareClips.as_view(), name="api-compare-clips"),
    path("clips/<id:clip_id>/repetitions/", ClipRepetitions.as_view(), name="api-repetitions"),
]
