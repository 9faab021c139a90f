from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import path
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import dataset_for, require
from replab_datasets.audit.codes import CODES
from replab_datasets.media import media_url
from replab_datasets.models import Clip, ClipState, Dataset, Role
from replab_datasets.records import Split
from replab_datasets.services import clips as services
from replab_datasets.services.datasets import find_action, state_counts
from replab_frontend.pages import Request, go_back, page_of, render_in

FILTERS = ("search", "split", "action", "state", "finding")


def _matching(request: Request, dataset: Dataset) -> QuerySet[Clip]:
    return services.search_clips(dataset, **{name: request.GET.get(name, "").strip() for name in FILTERS})


def clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    page = page_of(request, _matching(request, dataset).values_list("pk", flat=True))
    # Ids first: the database then sorts and skips small index rows, and joins only those on this page.
    shown = Clip.objects.filter(pk__in=list(page)).select_related("action", "video").defer("labels", "source")
    context = {
        "tab": "clips",
        "page": page,
        "rows": [(clip, media_url(clip, "poster")) for clip in shown.order_by("pk")],
        "counts": state_counts([dataset])[dataset.pk],
        "actions": list(dataset.actions.values_list("name", flat=True)),
        "splits": list(Split),
        "states": ClipState.choices,
        "findings": sorted(CODES),
    }
    return render_in(request, dataset, "datasets/clips.html", context)


@require_POST
def change_clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    chosen = _matching(request, dataset)
    if "everything" not in request.POST:
        chosen = chosen.filter(pk__in=[pk for pk in request.POST.getlist("clip") if pk.isdecimal()])
    if not chosen.exists():
        raise UserError("Tick some clips first.")
    change, _, value = request.POST.get("change", "").partition(":")
    if change == "action":
        changed = services.set_action(chosen, find_action(dataset, value))
    elif change == "split" and value in list(Split):
        changed = services.move_clips(
            dataset, [(pk, Split(value)) for pk in chosen.values_list("pk", flat=True)]
        )
    elif change == "delete":
        require(request.user, dataset, Role.OWNER)
        changed = services.delete_clips(dataset, chosen, with_labels=value == "with-labels")
    else:
        raise UserError("Choose what to do with the clips.")
    messages.success(request, f"{'Deleted' if change == 'delete' else 'Changed'} {changed:,} of the clips.")
    return go_back(request)


urlpatterns = [
    path("datasets/<id:dataset_id>/", clips, name="clips"),
    path("datasets/<id:dataset_id>/clips/change/", change_clips, name="change-clips"),
]
