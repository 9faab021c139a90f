"""How the API shows runs and leaderboard rows."""

from typing import Any

from django.contrib.auth.models import User
from rest_framework import serializers

from replab_ml.access import is_entrant
from replab_ml.models import Run
from replab_ml.protocols import Protocol
from replab_ml.services.caveats import release_warnings
from replab_ml.services.challenges import public_score

_ENTRY_FIELDS = ("description", "link", "ranked", "replaces", "unmatched")


class ProtocolSerializer(serializers.Serializer):
    protocol = serializers.ChoiceField(list(Protocol), default=Protocol.BLIND)


class ListedRunSerializer(serializers.ModelSerializer):
    state = serializers.CharField()
    title = serializers.CharField(help_text="The method's name, and where it departs from a paper's recipe.")

    class Meta:
        model = Run
        fields = [
            *("id", "release", "kind", "method", "title", "variant", "seed", "sweep", "job", "state"),
            *("ranked", "created_at"),
        ]


class RunSerializer(ListedRunSerializer):
    release_sha256 = serializers.CharField(source="release.sha256")
    warnings = serializers.SerializerMethodField(help_text="What a reader of its scores must know.")

    class Meta:
        model = Run
        fields = [
            *ListedRunSerializer.Meta.fields,
            *("release_sha256", "trained_on", "settings", "versions", "device", "history", "log"),
            *("training_seconds", "frames_per_second", "seen_clips", "scores", "validation"),
            *("description", "link", "replaces", "unmatched", "warnings"),
        ]

    def get_warnings(self, run: Run) -> list[str]:
        return release_warnings(run.release)


class OwnEntrySerializer(serializers.ModelSerializer):
    """For an entrant. It must hold nothing that depends on a test label, but the public score."""

    scores = serializers.SerializerMethodField()

    class Meta:
        model = Run
        fields = ["id", "release", "kind", "method", "created_at", "scores", *_ENTRY_FIELDS]

    def get_scores(self, run: Run) -> dict[str, Any]:
        score = public_score(run)
        return {Protocol.BLIND: {"all": score}} if score else {}


class EntryChangeSerializer(serializers.ModelSerializer):
    method = serializers.CharField(required=False)
    ranked = serializers.BooleanField(default=None, allow_null=True, help_text="False withdraws it.")

    class Meta:
        model = Run
        fields = ["method", "description", "link", "ranked"]


class FigureSerializer(serializers.Serializer):
    mean = serializers.FloatField()
    spread = serializers.FloatField(allow_null=True, help_text="The standard deviation over seeds.")
    interval = serializers.ListField(child=serializers.FloatField(), allow_null=True)


class ScoreSerializer(serializers.Serializer):
    clips = serializers.IntegerField()
    mae = FigureSerializer(allow_null=True)
    obo = FigureSerializer(allow_null=True)
    f1 = FigureSerializer(allow_null=True, help_text="Of the cycles, where method and labels give them.")


class PublicRowSerializer(serializers.Serializer):
    rank = serializers.IntegerField(allow_null=True)
    method = serializers.CharField(source="run.method")
    title = serializers.CharField()
    variant = serializers.CharField(source="run.variant")
    kind = serializers.CharField(source="run.kind")
    description = serializers.CharField(source="run.description")
    link = serializers.CharField(source="run.link")
    runs = serializers.ListField(source="run_ids", child=serializers.IntegerField())
    warnings = serializers.ListField(child=serializers.CharField())
    all = ScoreSerializer()


class RowSerializer(PublicRowSerializer):
    trained_on = serializers.CharField(allow_null=True)
    usable = ScoreSerializer()
    frames_per_second = serializers.FloatField(allow_null=True)


def shown_run(run: Run, user: User) -> dict[str, Any]:
    return (OwnEntrySerializer if is_entrant(user, run.release) else RunSerializer)(run).data
