from collections.abc import Sequence
from typing import Any

from django.http import HttpResponse, JsonResponse
from django.urls import path
from django.views.decorators.http import require_POST

from replab_annotator.models import Policy, Suggestion
from replab_annotator.services.policy import policy_of
from replab_annotator.services.suggestions import suggest_ahead, suggested_on, suggested_repetitions
from replab_datasets.access import clip_for, dataset_for
from replab_datasets.audit.codes import CODES
from replab_datasets.media import media_url
from replab_datasets.models import Clip, ClipState, Role
from replab_datasets.records import Split
from replab_datasets.services.datasets import state_counts
from replab_datasets.services.repairing import damaged_clips
from replab_frontend.cards import drawing_of
from replab_frontend.clip_list import FIELD, MODEL_ORDERS, ORDERS, in_order, matching
from replab_frontend.pages import Request, go_back, page_of, render_in
from replab_frontend.views.changing_clips import change_clips, repair_clip
from replab_frontend.views.erasing import erase

CLIPS_PER_PAGE = 50
FIELD_COLUMNS = 6
DAMAGED_SHOWN = 10


def clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    order = request.GET.get("order", "")
    policy = policy_of(dataset)
    # Ids first: the database then sorts and skips small index rows, and joins only those on this page.
    ids = in_order(matching(dataset, request.GET), order, policy).values_list("pk", flat=True)
    page = page_of(request, ids, CLIPS_PER_PAGE)
    shown = Clip.objects.select_related("action", "video").defer("labels", "source").in_bulk(list(page))
    listed = [shown[pk] for pk in page if pk in shown]
    suggestions = _suggestions(policy, list(shown))
    field_names = sorted({name for clip in listed for name in clip.fields})
    columns = field_names[:FIELD_COLUMNS]
    orders = ORDERS | MODEL_ORDERS | {FIELD + name: name for name in field_names}
    sorted_by = order.removeprefix("-")
    if sorted_by.startswith(FIELD):  # offered even if no clip on this page has that field
        orders.setdefault(sorted_by, sorted_by.removeprefix(FIELD))
    context = {
        "tab": "clips",
        "page": page,
        "is_gallery": request.GET.get("view") == "gallery",
        "rows": [_row(clip, columns) | _model_columns(clip, suggestions.get(clip.pk)) for clip in listed],
        "headings": _headings([*ORDERS, *MODEL_ORDERS, *(FIELD + name for name in columns)], orders, order),
        "orders": [(name, f"-{name}", title) for name, title in orders.items()],
        "conditions": sorted({f"{name}={value}" for clip in listed for name, value in clip.fields.items()}),
        "lacks_suggestions": _lacks_suggestions(policy, listed, suggestions),
        "counts": state_counts([dataset])[dataset.pk],
        "damaged": damaged_clips(dataset).only("name", "dataset")[:DAMAGED_SHOWN],
        "actions": list(dataset.actions.values_list("name", flat=True)),
        "splits": list(Split),
        "states": ClipState.choices,
        "findings": sorted(CODES),
    }
    return render_in(request, dataset, "datasets/clips.html", context)


def _row(clip: Clip, field_names: Sequence[str]) -> dict[str, Any]:
    return {
        "id": clip.pk,
        "name": clip.name,
        "action": clip.action.name if clip.action else "–",
        "split": clip.split,
        "state": clip.state,
        "state_title": ClipState(clip.state).label,
        "note": clip.note,
        "has": _what_it_has(clip),
        "frames": clip.frame_count or "–",
        "count": "–" if clip.count is None else clip.count,
        "fields": [clip.fields.get(name, "") for name in field_names],
        "poster": media_url(clip, "poster"),
        "proxy": media_url(clip, "proxy"),
        "is_drawn": bool(clip.poses or clip.key_poses),
    }


def _suggestions(policy: Policy, clip_ids: list[int]) -> dict[int, Suggestion]:
    allowed = Clip.objects.filter(suggested_on(policy), pk__in=clip_ids)
    return {each.clip_id: each for each in Suggestion.objects.filter(clip__in=allowed).defer("curve")}


def _lacks_suggestions(policy: Policy, listed: Sequence[Clip], suggestions: dict[int, Suggestion]) -> bool:
    lacking = [clip.pk for clip in listed if clip.poses and clip.frame_count and clip.pk not in suggestions]
    return Clip.objects.filter(suggested_on(policy), pk__in=lacking).exists()


def _model_columns(clip: Clip, suggestion: Suggestion | None) -> dict[str, Any]:
    if suggestion is None:
        return {"model": "–", "confidence": "–", "disagreement": "–"}
    count = len(suggested_repetitions(suggestion, clip.action))
    return {
        "model": count,
        "seen": f"{clip.pk}:{count}",
        "confidence": f"{suggestion.certainty:.0%}",
        "disagreement": "–" if clip.count is None else abs(clip.count - count),
        "disagrees": clip.count is not None and clip.count != count,
    }


def _what_it_has(clip: Clip) -> str:
    if clip.video:
        return "video, poses" if clip.video.is_prepared else "video, not prepared yet"
    if clip.damaged_video:
        return "a damaged video"
    if clip.poses:
        return "poses" if clip.frame_count else "an empty pose file"
    if clip.key_poses:
        return "key poses"
    return "a YouTube id" if clip.youtube_id else "no video or poses"


def _headings(names: Sequence[str], titles: dict[str, str], order: str) -> list[dict[str, str]]:
    """A click sorts by that column, and a second click turns the order round."""
    return [
        {
            "title": titles[name],
            "order": f"-{name}" if order == name else name,
            "sorted": {name: "ascending", f"-{name}": "descending"}.get(order, ""),
            "style": "number" if name in ("frames", "count", *MODEL_ORDERS) else "",
        }
        for name in names
    ]


def card(request: Request, clip_id: int) -> HttpResponse:
    """What `gallery.js` draws on a card."""
    clip = clip_for(request.user, clip_id)
    suggestion = _suggestions(policy_of(clip.dataset), [clip.pk]).get(clip.pk)
    labels = clip.accepted_labels
    cycles = list(labels.cycles) if labels else []
    is_suggested = not cycles
    if suggestion and is_suggested:
        cycles = [(each.start, each.end) for each in suggested_repetitions(suggestion, clip.action)]
    return JsonResponse(drawing_of(clip, suggestion) | {"cycles": cycles, "suggested": is_suggested})


@require_POST
def count_with_model(request: Request, dataset_id: int) -> HttpResponse:
    """For clips that were labelled before the model counted those too."""
    suggest_ahead(dataset_for(request.user, dataset_id, Role.LABELLER))
    return go_back(request)


urlpatterns = [
    path("datasets/<id:dataset_id>/", clips, name="clips"),
    path("datasets/<id:dataset_id>/clips/change/", change_clips, name="change-clips"),
    path("datasets/<id:dataset_id>/clips/suggest/", count_with_model, name="suggest-clips"),
    path("datasets/<id:dataset_id>/erase/", erase, name="erase"),
    path("clips/<id:clip_id>/card/", card, name="clip-card"),
    path("clips/<id:clip_id>/repair/", repair_clip, name="repair-clip"),
]
