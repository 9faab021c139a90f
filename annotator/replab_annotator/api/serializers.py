from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from replab_annotator.marks import MAX_FRAME, MAX_MARKS, unpack
from replab_annotator.models import AnnotationState, Event, Revision
from replab_annotator.services.workbench import marks_json
from replab_datasets.labels import Mark, MarkKind, Origin

MAX_MODEL_NAME = 80
MARK_SCHEMA = {
    "type": "object",
    "required": ["kind", "frame"],
    "properties": {
        "kind": {
            "type": "string",
            "description": ", ".join(MarkKind),
            "pattern": f"^({'|'.join(MarkKind)})$",
        },
        "frame": {"type": "integer", "minimum": 0, "maximum": MAX_FRAME},
        "origin": {"type": "string", "default": "placed", "pattern": f"^({'|'.join(Origin)})$"},
        "model": {"type": "string", "maxLength": MAX_MODEL_NAME, "description": "What suggested it."},
    },
}


@extend_schema_field({"type": "array", "maxItems": MAX_MARKS, "items": MARK_SCHEMA})
class MarksField(serializers.Field):
    """Checked in one loop: a nested serializer would take most of a save's time."""

    def to_internal_value(self, data: Any) -> list[Mark]:
        if not isinstance(data, list) or len(data) > MAX_MARKS:
            raise serializers.ValidationError(f"Give a list of at most {MAX_MARKS:,} marks.")
        marks = (self._mark(number, given) for number, given in enumerate(data, 1))
        return list({(mark.kind, mark.frame): mark for mark in marks}.values())

    def _mark(self, number: int, given: Any) -> Mark:
        try:
            kind, origin = MarkKind(given["kind"]), Origin(given.get("origin", Origin.PLACED))
            frame, model = given["frame"], given.get("model", "")
        except (KeyError, TypeError, ValueError):
            problem = f"needs a frame and a kind ({', '.join(MarkKind)}), and any origin must be a known one"
        else:
            if type(frame) is not int or not 0 <= frame <= MAX_FRAME:
                problem = f"needs a whole frame number from 0 to {MAX_FRAME:,}"
            elif not (isinstance(model, str) and model.isprintable() and len(model) <= MAX_MODEL_NAME):
                problem = f"needs a model's name of at most {MAX_MODEL_NAME} printable characters, or none"
            else:
                return Mark(kind, frame, origin, model=model)
        raise serializers.ValidationError(f"Mark {number} {problem}.")

    def to_representation(self, value: Any) -> Any:
        return marks_json(unpack(value))


def dismissed_field(**options: Any) -> serializers.ListField:
    text = "Suggestions not to offer again, as `kind:frame`."
    child = serializers.RegexField(r"^[a-z0-9]{1,5}:[0-9]{1,8}$")
    return serializers.ListField(child=child, max_length=MAX_MARKS, help_text=text, **options)


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(min_value=0, max_value=2**30)


class TimedSerializer(VersionSerializer):
    seconds = serializers.IntegerField(
        min_value=0, max_value=86400, default=0, help_text="Of work since the last save."
    )


class EditSerializer(TimedSerializer):
    marks = MarksField()
    action = serializers.CharField(required=False, allow_blank=True)
    dismissed = dismissed_field(required=False)


class SubmissionSerializer(TimedSerializer):
    empty = serializers.BooleanField(default=False, help_text="Confirms that the clip shows no repetitions.")


class OutcomeSerializer(serializers.Serializer):
    clip_state = serializers.CharField()


class AnnotationSerializer(VersionSerializer, OutcomeSerializer):
    state = serializers.CharField(help_text=", ".join(AnnotationState))
    locked = serializers.CharField(allow_blank=True, help_text="Why it cannot be edited now.")
    marks = MarksField()
    action = serializers.CharField(allow_blank=True)
    dismissed = dismissed_field()


class ConflictSerializer(serializers.Serializer):
    detail = serializers.CharField()
    current = AnnotationSerializer()


class RevisionSerializer(serializers.ModelSerializer):
    event = serializers.CharField(help_text=", ".join(Event))
    marks = MarksField()

    class Meta:
        model = Revision
        fields = ["id", "version", "event", "created_at", "marks"]


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=1000)


class CommentSerializer(serializers.Serializer):
    labeller = serializers.CharField(max_length=150, help_text="Whose submitted marks it is about.")
    frame = serializers.IntegerField(min_value=0, max_value=MAX_FRAME)
    text = serializers.CharField(max_length=2000)
    send_back = serializers.BooleanField(default=False)
