"""A dataset's queue, rules and statistics."""

from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_annotator.api.serializers import id_field
from replab_annotator.models import Policy
from replab_annotator.services import bulk, queue, review, statistics
from replab_annotator.services.own_clips import Standing, own_clips
from replab_annotator.services.policy import policy_of
from replab_annotator.services.rules import save_policy
from replab_datasets.access import dataset_for
from replab_datasets.api.clips import ClipFilterSerializer
from replab_datasets.models import Role
from replab_datasets.services.searching import search_clips


class AfterSerializer(serializers.Serializer):
    after = id_field(required=False, help_text="A clip to pass over: the one that is open.")
    lease = serializers.BooleanField(default=True, help_text="False only looks, in order to load it ahead.")


class NextSerializer(serializers.Serializer):
    clip = serializers.IntegerField(allow_null=True, help_text="Null when none is left.")


class PolicySerializer(serializers.ModelSerializer):
    run = id_field(source="run_id", allow_null=True, help_text="Null for RepLab's own counter.")

    class Meta:
        model = Policy
        fields = ["review", "suggestions", "run", "order", "double_percent", "tolerance"]


class AssignmentSerializer(ClipFilterSerializer):
    labellers = serializers.ListField(child=serializers.CharField(), min_length=1, max_length=1000)
    clips = serializers.ListField(child=id_field(), required=False, max_length=10_000)
    most = id_field(required=False, help_text="How many clips to deal out in all.")


class HolderSerializer(serializers.Serializer):
    labeller = serializers.CharField()
    sent_back = serializers.BooleanField(default=False, help_text="Also the work that was sent back to them.")


class StandingSerializer(serializers.Serializer):
    standing = serializers.ChoiceField(Standing.choices, required=False)


class OwnClipSerializer(serializers.Serializer):
    clip = serializers.IntegerField(source="clip_id")
    name = serializers.CharField(source="clip.name")
    standing = serializers.CharField(help_text=", ".join(Standing))


class AcceptanceSerializer(serializers.Serializer):
    clips = serializers.ListField(child=id_field(), max_length=bulk.MOST_CLIPS)
    counts = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        max_length=bulk.MOST_CLIPS,
        help_text="The suggested count that you saw for each. A clip with another by now is left out.",
    )

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "counts" in given and len(given["counts"]) != len(given["clips"]):
            raise serializers.ValidationError({"counts": "Give one count for each clip."})
        return given


class AcceptedSerializer(serializers.Serializer):
    accepted = serializers.IntegerField()
    submitted = serializers.IntegerField(help_text="They wait for review, or for a second labeller.")
    left_out = serializers.DictField(child=serializers.IntegerField(), help_text="How many, by the reason.")


class ClipCountSerializer(serializers.Serializer):
    clips = serializers.IntegerField()


class ProgressSerializer(serializers.Serializer):
    name = serializers.CharField()
    held = serializers.IntegerField(help_text="Assigned or leased now.")
    submitted = serializers.IntegerField()
    accepted = serializers.IntegerField(help_text="Accepted with no change.")
    returned = serializers.IntegerField()
    skipped = serializers.IntegerField()
    median_seconds = serializers.FloatField(allow_null=True)


class AgreementRowSerializer(serializers.Serializer):
    name = serializers.CharField(allow_blank=True)
    pairs = serializers.IntegerField()
    count_difference = serializers.FloatField(allow_null=True, help_text="The mean, without its sign.")
    f1 = serializers.FloatField(allow_null=True)
    suggested = serializers.FloatField(allow_null=True, help_text="The share of marks from suggestions.")


class AgreementSerializer(serializers.Serializer):
    tolerance = serializers.IntegerField()
    all = AgreementRowSerializer()
    actions = AgreementRowSerializer(many=True)
    labellers = AgreementRowSerializer(many=True)


class NextClip(Endpoint):
    @extend_schema(request=AfterSerializer, responses=NextSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Lease a clip to label. Asking again gives the same one until it is submitted or skipped."""
        dataset = dataset_for(self.user, dataset_id, Role.LABELLER)
        asked = self.checked(AfterSerializer)
        find = queue.next_clip if asked["lease"] else queue.peek_at_next
        return Response({"clip": find(dataset, self.user, asked.get("after"))})


class NextReview(Endpoint):
    @extend_schema(request=AfterSerializer, responses=NextSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Lease a clip that waits for review, and that no other reviewer holds."""
        dataset = dataset_for(self.user, dataset_id, Role.REVIEWER)
        asked = self.checked(AfterSerializer)
        find = review.next_to_review if asked["lease"] else review.peek_to_review
        return Response({"clip": find(dataset, self.user, asked.get("after"))})


class OwnClips(Endpoint):
    @extend_schema(parameters=[StandingSerializer], responses=OwnClipSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """The clips that you hold or have worked on. Those that need your attention come first."""
        dataset = dataset_for(self.user, dataset_id, Role.LABELLER)
        asked = self.checked(StandingSerializer, request.query_params)
        return self.paged(own_clips(dataset, self.user, **asked), OwnClipSerializer)


class AcceptSuggestions(Endpoint):
    @extend_schema(request=AcceptanceSerializer, responses=AcceptedSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Submit the suggestions of these clips as your marks, under the dataset's rules for review."""
        dataset = dataset_for(self.user, dataset_id, Role.LABELLER)
        given = self.checked(AcceptanceSerializer)
        seen_counts = dict(zip(given["clips"], given.get("counts", ()), strict=False))
        clips = dataset.clips.filter(pk__in=given["clips"])
        outcome = bulk.accept_suggestions(dataset, clips, self.user, seen_counts)
        return Response(AcceptedSerializer(outcome).data)


class Rules(Endpoint):
    serializer_class = PolicySerializer

    def get(self, request: Request, dataset_id: int) -> Response:
        """How the dataset is labelled and reviewed."""
        return Response(PolicySerializer(policy_of(dataset_for(self.user, dataset_id))).data)

    def patch(self, request: Request, dataset_id: int) -> Response:
        policy = policy_of(dataset_for(self.user, dataset_id, Role.OWNER))
        for name, value in self.checked(PolicySerializer, partial=True).items():
            setattr(policy, name, value)
        save_policy(policy)
        return Response(PolicySerializer(policy).data)


class Assignments(Endpoint):
    @extend_schema(request=AssignmentSerializer, responses=ClipCountSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Deal the free clips that match to these labellers, in turn."""
        dataset = dataset_for(self.user, dataset_id, Role.OWNER)
        filters = dict(self.checked(AssignmentSerializer))
        names = filters.pop("labellers")
        most = filters.pop("most", None)
        ids = filters.pop("clips", None)
        clips = search_clips(dataset, **filters)
        chosen = clips if ids is None else clips.filter(pk__in=ids)
        return Response({"clips": queue.assign(dataset, chosen, names, most)})

    @extend_schema(parameters=[HolderSerializer], responses={200: ClipCountSerializer})
    def delete(self, request: Request, dataset_id: int) -> Response:
        """Free the clips that this labeller holds. Their drafts stay."""
        dataset = dataset_for(self.user, dataset_id, Role.OWNER)
        asked = self.checked(HolderSerializer, request.query_params)
        return Response({"clips": queue.free_clips(dataset, asked["labeller"], asked["sent_back"])})


class Progress(Endpoint):
    @extend_schema(responses=ProgressSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        """Clips and time for each labeller."""
        return self.paged(statistics.progress(dataset_for(self.user, dataset_id)), ProgressSerializer)


class Agreement(Endpoint):
    @extend_schema(responses=AgreementSerializer)
    def get(self, request: Request, dataset_id: int) -> Response:
        """Between people who labelled the same clips, each as they first submitted it."""
        return Response(statistics.agreement(dataset_for(self.user, dataset_id)))


DATASET = "datasets/<id:dataset_id>"
urlpatterns = [
    path(f"{DATASET}/next-clip/", NextClip.as_view(), name="api-next-clip"),
    path(f"{DATASET}/next-review/", NextReview.as_view(), name="api-next-review"),
    path(f"{DATASET}/own-clips/", OwnClips.as_view(), name="api-own-clips"),
    path(f"{DATASET}/accept-suggestions/", AcceptSuggestions.as_view(), name="api-accept-suggestions"),
    path(f"{DATASET}/labelling/", Rules.as_view(), name="api-labelling"),
    path(f"{DATASET}/assignments/", Assignments.as_view(), name="api-assignments"),
    path(f"{DATASET}/progress/", Progress.as_view(), name="api-progress"),
    path(f"{DATASET}/agreement/", Agreement.as_view(), name="api-agreement"),
]
