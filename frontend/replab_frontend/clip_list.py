"""Which clips the list and the gallery show, and in what order."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Case, F, FilteredRelation, Q, QuerySet, When
from django.db.models.functions import Abs, Lower

from replab_annotator.models import Policy
from replab_annotator.services.suggestions import suggested_on
from replab_datasets.models import Clip, Dataset
from replab_datasets.services.searching import FieldValue, search_clips

FILTERS = ("search", "split", "action", "state", "finding", "where")
FIELD = "field:"

# By the name in the address, each with its title. A leading "-" in the address turns the order round.
ORDERS = {
    "name": "Clip",
    "action": "Action",
    "split": "Split",
    "state": "State",
    "has": "Has",
    "frames": "Frames",
    "count": "Count",
}
MODEL_ORDERS = {"model": "Model's count", "confidence": "Confidence", "disagreement": "Disagreement"}


def matching(dataset: Dataset, query: Mapping[str, Any]) -> QuerySet[Clip]:
    return search_clips(dataset, **{name: query.get(name, "").strip() for name in FILTERS})


def in_order(clips: QuerySet[Clip], order: str, policy: Policy) -> QuerySet[Clip]:
    """Clips that lack the value come last, either way round. An unknown order is the order of arrival."""
    name = order.removeprefix("-")
    value = _sorted_by(name, policy)
    if value is None:
        return clips
    if name in MODEL_ORDERS:
        # The condition is always true. It makes SQLite read the index of these columns, not the wide rows.
        clips = clips.alias(suggested=FilteredRelation("suggestion", condition=Q(suggestion__count__gte=0)))
    direction = value.desc if order.startswith("-") else value.asc
    return clips.order_by(direction(nulls_last=True), "pk")


def _sorted_by(name: str, policy: Policy) -> Any:
    if name.startswith(FIELD):
        return FieldValue(name.removeprefix(FIELD))
    if name in MODEL_ORDERS:
        of_model = {
            "model": F("suggested__count"),
            "confidence": F("suggested__certainty"),
            "disagreement": Abs(F("count") - F("suggested__count")),
        }
        # Where suggestions are off, the order must not give them away either.
        return Case(When(suggested_on(policy), then=of_model[name]))
    has = Case(
        When(video__isnull=False, then=0),
        When(~Q(poses=""), then=1),
        When(~Q(key_poses=""), then=2),
        When(~Q(youtube_id=""), then=3),
    )
    return {
        "name": Lower("name"),
        "action": F("action__name"),
        "split": F("split"),
        "state": F("state"),
        "has": has,
        "frames": F("frame_count"),
        "count": F("count"),
    }.get(name)
