from collections.abc import Iterable, Sequence

from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import redirect_to_login
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django_htmx.http import HttpResponseClientRefresh

from replab_datasets.access import dataset_for, release_for, visible_datasets
from replab_frontend import charts
from replab_frontend.pages import Request, page_of, render_in
from replab_jobs.models import ACTIVE
from replab_ml import published
from replab_ml.access import run_for
from replab_ml.methods.racnet.reference import shown_reference
from replab_ml.models import Challenge
from replab_ml.protocols import Protocol
from replab_ml.services.breakdowns import ACTION, breakdown, breakdown_choices, check_breakdown
from replab_ml.services.caveats import release_warnings, split_note
from replab_ml.services.challenges import challenge_of
from replab_ml.services.leaderboards import leaderboard
from replab_ml.services.results import clip_results, picture
from replab_ml.services.tables import TABLE_TYPES

ROWS_PER_PAGE = 25
ROWS_BROKEN_DOWN = 6
MOST_VALUES = 200


def latest_leaderboard(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    releases = dataset.releases.values_list("pk", flat=True)
    if latest := releases.filter(runs__isnull=False).first() or releases.first():
        return redirect("leaderboard", latest)
    return render_in(request, dataset, "runs/no_release.html", {"tab": "leaderboard"})


def asked_protocol(request: Request) -> Protocol:
    asked = request.GET.get("protocol", Protocol.BLIND)
    if asked not in list(Protocol):
        raise Http404
    return Protocol(asked)


@login_not_required
def release_leaderboard(request: Request, release_id: int) -> HttpResponse:
    """For members. Anyone else who follows a link to it gets the challenge's page, if there is one."""
    challenges = Challenge.objects.filter(release=release_id)
    if request.user.is_authenticated:
        challenges = challenges.exclude(release__dataset__in=visible_datasets(request.user))
    if challenges.exists():
        return redirect("challenge", release_id)
    if not request.user.is_authenticated:
        return HttpResponseClientRefresh() if request.htmx else redirect_to_login(request.get_full_path())
    release = release_for(request.user, release_id)
    protocol = asked_protocol(request)
    board = leaderboard(release, protocol)
    page = page_of(request, board.entries, ROWS_PER_PAGE)
    by = check_breakdown(release, request.GET.get("by", ACTION))
    broken_down = list(page)[:ROWS_BROKEN_DOWN]
    columns = [breakdown(release, row, by) for row in broken_down]
    values = list(columns[0]) if columns else []
    context = {
        "tab": "leaderboard",
        "release": release,
        "releases": release.dataset.releases.only("dataset", "number"),
        "challenge": challenge_of(release),
        "split": split_note(release),
        "warnings": release_warnings(release),
        "protocol": protocol.value,
        "protocols": list(Protocol),
        "page": page,
        "transfers": board.transfers[:ROWS_PER_PAGE],
        "by": by,
        "by_choices": breakdown_choices(release),
        "broken_down": broken_down,
        "breakdown": [(value, [each.get(value) for each in columns]) for value in values[:MOST_VALUES]],
        "more_values": len(values[MOST_VALUES:]),
        "active": release.runs.filter(job__state__in=ACTIVE).count(),
        "suffixes": TABLE_TYPES,
    }
    return render_in(request, release.dataset, "runs/leaderboard.html", context)


def published_figures(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id)
    context = {
        "tab": "leaderboard",
        "release": release,
        "protocols": list(Protocol),
        "tables": published.TABLES,
    }
    return render_in(request, release.dataset, "runs/published.html", context)


def clip_result(request: Request, run_id: int, position: int) -> HttpResponse:
    run = run_for(request.user, run_id)
    results = clip_results(run)
    place = next((at for at, result in enumerate(results) if result.position == position), None)
    if place is None:
        raise Http404
    result = results[place]
    true_cycles = [(start, end) for start, end in result.true_cycles]
    curve = picture(run, "curve", position)
    matrix = picture(run, "matrix", position)
    context = {
        "tab": "runs",
        "run": run,
        "result": result,
        "worse": results[place - 1] if place else None,
        "better": results[place + 1] if place + 1 < len(results) else None,
        "live_clip": run.release.dataset.clips.filter(pk=run.release.clip_ids[position]).first(),
    }
    if curve is not None and len(curve):
        rows = {"Predicted cycles": result.cycles, "Labelled cycles": true_cycles}
        context |= {
            "frames": len(curve),
            "curve": charts.line("score", curve, reaching=1),
            "cycle_rows": [(title, _starts_and_lengths(cycles)) for title, cycles in rows.items() if cycles],
        }
        if matrix is None:
            context["strip"] = charts.score_strip(curve)
        else:
            context["learned"] = charts.heat_map(matrix)
            if true_cycles:
                context["reference"] = charts.heat_map(shown_reference(true_cycles, len(curve)))
    return render_in(request, run.release.dataset, "runs/clip.html", context)


def _starts_and_lengths(cycles: Iterable[Sequence[int]]) -> list[tuple[int, int]]:
    return [(start, end - start) for start, end in cycles]


urlpatterns = [
    path("datasets/<id:dataset_id>/leaderboard/", latest_leaderboard, name="latest-leaderboard"),
    path("releases/<id:release_id>/leaderboard/", release_leaderboard, name="leaderboard"),
    path("releases/<id:release_id>/leaderboard/published/", published_figures, name="published"),
    path("runs/<id:run_id>/clips/<id:position>/", clip_result, name="clip-result"),
]
