from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from replab_annotator.marks import MAX_FRAME, MAX_MARKS, count_of, tidy, unpack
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
        "origin": {"type": "string", "default": "api", "pattern": f"^({'|'.join(Origin)})$"},
        "model": {"type": "string", "maxLength": MAX_MODEL_NAME, "description": "What suggested it."},
    },
}


@extend_schema_field({"type": "array", "maxItems": MAX_MARKS, "items": MARK_SCHEMA})
class MarksField(serializers.Field):
    """Checked in one loop: a nested serializer would take most of a save's time."""

    def to_internal_value(self, data: Any) -> list[Mark]:
        if not isinstance(data, list) or len(data) > MAX_MARKS:
            raise serializers.ValidationError(f"Give a list of at most {MAX_MARKS:,} marks.")
        return tidy(self._mark(number, given) for number, given in enumerate(data, 1))

    def _mark(self, number: int, given: Any) -> Mark:
        try:
            kind, origin = MarkKind(given["kind"]), Origin(given.get("origin", Origin.API))
            frame, model = given["frame"], given.get("model", "")
        except KeyError, TypeError, ValueError:
            needed = f"a frame and a kind ({', '.join(MarkKind)}), and any origin must be a known one"
            raise _bad_mark(number, needed) from None
        if type(frame) is not int or not 0 <= frame <= MAX_FRAME:  # `isinstance` would let a bool through
            raise _bad_mark(number, f"a whole frame number from 0 to {MAX_FRAME:,}")
        if not (isinstance(model, str) and model.isprintable() and len(model) <= MAX_MODEL_NAME):
            raise _bad_mark(
                number, f"a model's name of at most {MAX_MODEL_NAME} printable characters, or none"
            )
        return Mark(kind, frame, origin, model=model)

    def to_representation(self, value: Any) -> Any:
        return marks_json(unpack(value))


def _bad_mark(number: int, needed: str) -> serializers.ValidationError:
    return serializers.ValidationError(f"Mark {number} needs {needed}.")


def dismissed_field(**options: Any) -> serializers.ListField:
    text = "Suggestions not to offer again, as `kind:frame`."
    child = serializers.RegexField(r"^[a-z0-9]{1,5}:[0-9]{1,8}$")
    return serializers.ListField(child=child, max_length=MAX_MARKS, help_text=text, **options)


def id_field(**options: Any) -> serializers.IntegerField:
    return serializers.IntegerField(min_value=1, max_value=10**18, **options)


class BoxField(serializers.ListField):
    def __init__(self, **options: Any) -> None:
        text = "The part of the picture to watch: left, top, right and bottom, from 0 to 1."
        side = serializers.FloatField(min_value=0, max_value=1)
        super().__init__(
            child=side, required=False, allow_null=True, help_text=text, min_length=4, max_length=4, **options
        )

    def run_validation(self, *given: Any) -> Any:
        box = super().run_validation(*given)
        if box is not None:
            left, top, right, bottom = box
            if not (left < right and top < bottom):
                raise serializers.ValidationError("Left must be less than right, and top less than bottom.")
        return box


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField(min_value=0, max_value=2**30)


class TimedSerializer(VersionSerializer):
    seconds = serializers.IntegerField(
        min_value=0, max_value=86400, default=0, help_text="Of work since the last save."
    )


class EditSerializer(TimedSerializer):
    marks = MarksField()
    action = serializers.CharField(required=False, allow_blank=True, help_text="Empty for the clip's.")
    action_id = id_field(required=False, allow_null=True, help_text="Used if no `action` is given.")
    dismissed = dismissed_field(required=False)
    example = MarksField(required=False, allow_null=True, help_text="The rest are found from these marks.")
    box = BoxField()

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if "action_id" in given:
            given.setdefault("action", given.pop("action_id") or "")
        return given


class SubmissionSerializer(TimedSerializer):
    empty = serializers.BooleanField(default=False, help_text="Confirms that the clip shows no repetitions.")
    marks = MarksField(required=False, help_text="What you saw. If the server holds others, it refuses.")
    action_id = id_field(required=False, allow_null=True, help_text="What you saw. Checked as `marks` are.")


class OutcomeSerializer(serializers.Serializer):
    clip_state = serializers.CharField()


class AnnotationSerializer(VersionSerializer, OutcomeSerializer):
    state = serializers.CharField(help_text=", ".join(AnnotationState))
    locked = serializers.CharField(allow_blank=True, help_text="Why it cannot be edited now.")
    marks = MarksField()
    action = serializers.CharField(allow_blank=True)
    action_id = serializers.IntegerField(allow_null=True)
    dismissed = dismissed_field()
    example = MarksField(allow_null=True)
    box = BoxField()
    in_review = serializers.CharField(allow_blank=True, help_text="Changes whenever the submissions do.")


class ConflictSerializer(serializers.Serializer):
    detail = serializers.CharField()
    current = AnnotationSerializer()


class HistoryQuerySerializer(serializers.Serializer):
    id = id_field(required=False, help_text="Only this one.")
    brief = serializers.BooleanField(default=False, help_text="Leaves out the marks.")


class BriefRevisionSerializer(serializers.ModelSerializer):
    event = serializers.CharField(help_text=", ".join(Event))
    action = serializers.CharField(source="action.name", default="")
    action_id = serializers.IntegerField(allow_null=True)
    size = serializers.SerializerMethodField(help_text="How many `marks` it has, and their `count`.")

    class Meta:
        model = Revision
        fields = ["id", "version", "event", "created_at", "action", "action_id", "size"]

    def get_size(self, revision: Revision) -> dict[str, int | None]:
        marks = unpack(revision.marks)
        return {"marks": len(marks), "count": count_of(marks)}


class RevisionSerializer(BriefRevisionSerializer):
    marks = MarksField()

    class Meta:
        model = Revision
        fields = [*BriefRevisionSerializer.Meta.fields, "marks"]


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField(max_length=1000)


class CommentSerializer(serializers.Serializer):
    labeller = serializers.CharField(
        max_length=150, required=False, help_text="Whose submitted marks it is about. By default, everyone's."
    )
    frame = serializers.IntegerField(min_value=0, max_value=MAX_FRAME)
    text = serializers.CharField(max_length=2000)
    send_back = serializers.BooleanField(default=False)
    with_edits = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Hands them your working copy. The default with one labeller.",
    )
    version = serializers.IntegerField(
        min_value=0, max_value=2**30, required=False, help_text="Of your working copy, as you saw it."
    )
