"""What the clip list does with the ticked clips."""

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.views.decorators.http import require_POST

from replab_annotator.services.bulk import accept_suggestions
from replab_core.errors import UserError
from replab_datasets.access import clip_for, dataset_for
from replab_datasets.formats.reading.imported import some
from replab_datasets.models import Clip, Dataset, Role
from replab_datasets.records import Split
from replab_datasets.services import clips as services
from replab_datasets.services import deleting
from replab_datasets.services.datasets import find_action
from replab_datasets.services.erasing import plan_erasure
from replab_datasets.services.repairing import queue_repair
from replab_datasets.services.searching import parse_condition
from replab_frontend.clip_list import matching
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, go_back, ids_in
from replab_frontend.views.erasing import ask_then_erase

ROLES_NEEDED = {"accept": Role.LABELLER, "delete": Role.OWNER, "erase": Role.OWNER}


@require_POST
def change_clips(request: Request, dataset_id: int) -> HttpResponse:
    change, _, value = request.POST.get("change", "").partition(":")
    dataset = dataset_for(request.user, dataset_id, ROLES_NEEDED.get(change, Role.REVIEWER))
    chosen = _chosen(request, dataset)
    if not (number := chosen.count()):
        raise UserError("Tick some clips first.")
    if change == "delete":
        return _delete(request, dataset, chosen)
    if change == "erase":
        return ask_then_erase(request, plan_erasure(dataset, clip_ids=_ids(chosen)))
    # Most of these are on other pages, where nobody has seen them ticked.
    if "everything" in request.POST:
        question = f"Change {_clips(number)}?"
        if asking := ask_first(request, question, button="Change them"):
            return asking
    if change == "accept":
        outcome = accept_suggestions(dataset, chosen, request.user, _counts_seen(request))
        level = messages.SUCCESS if outcome.accepted or outcome.submitted else messages.WARNING
        messages.add_message(request, level, str(outcome))
        return go_back(request)
    if change == "action":
        changed = services.set_action(chosen, find_action(dataset, value))
    elif change == "split" and value in list(Split):
        changed = services.move_clips(dataset, [(pk, Split(value)) for pk in _ids(chosen)])
    elif change == "field":
        name, text = parse_condition(request.POST.get("field", ""))
        changed = services.set_fields(chosen, {name: text})
    else:
        raise UserError("Choose what to do with the clips.")
    messages.success(request, f"Changed {changed:,} of the clips.")
    return go_back(request)


@require_POST
def repair_clip(request: Request, clip_id: int) -> HttpResponse:
    clip = clip_for(request.user, clip_id, Role.REVIEWER)
    if clip.labels or clip.poses:
        detail = "Its marks and poses go by frame number. After any lost frames, they will no longer fit."
        if asking := ask_first(request, f"Keep a repaired copy of {clip}?", button="Repair", detail=detail):
            return asking
    queue_repair(clip)
    return go_back(request)


def _chosen(request: Request, dataset: Dataset) -> QuerySet[Clip]:
    ticked = set(ids_in(request.POST.getlist("clip")))
    if "everything" not in request.POST:
        return dataset.clips.filter(pk__in=ticked).order_by("pk")
    # Without a script, "all that match" ticks no box, so an unticked one counts only beside a ticked one.
    shown = set(ids_in(request.POST.getlist("shown")))
    unticked = shown - ticked if ticked else set()
    return matching(dataset, request.GET).exclude(pk__in=unticked)


def _counts_seen(request: Request) -> dict[int, int] | None:
    """The model's count that the page showed, by clip. Nobody has seen those on the other pages."""
    if "everything" in request.POST or "shown" not in request.POST:
        return None
    counts = {}
    for seen in request.POST.getlist("seen"):
        match ids_in(seen.split(":")):
            case [clip_id, count]:
                counts[clip_id] = count
    return counts


def _delete(request: Request, dataset: Dataset, chosen: QuerySet[Clip]) -> HttpResponse:
    names = list(chosen.values_list("name", flat=True))
    detail = f"The clips: {some(names, 20)}."
    if labelled := deleting.worked_on(chosen):
        detail += f" People have worked on {labelled:,} of them, and those labels and their history go too."
    detail += " Releases keep their copies, unless you erase the clips instead."
    if asking := ask_first(request, f"Delete {_clips(len(names))}?", button="Delete", detail=detail):
        return asking
    job = deleting.delete_clips(dataset, chosen, with_labels=bool(labelled))
    messages.success(request, f"{'Deleting' if job else 'Deleted'} {_clips(len(names))}.")
    return go_back(request)


def _ids(clips: QuerySet[Clip]) -> list[int]:
    return list(clips.values_list("pk", flat=True))


def _clips(number: int) -> str:
    return "1 clip" if number == 1 else f"{number:,} clips"
