from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import path

from replab_datasets.access import dataset_for, release_for
from replab_frontend import charts
from replab_frontend.pages import Request, page_of, render_in
from replab_jobs.models import ACTIVE
from replab_ml import published
from replab_ml.access import run_for
from replab_ml.methods.racnet.reference import shown_reference
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import leaderboard
from replab_ml.services.results import clip_results, compare_runs, picture
from replab_ml.services.tables import TABLE_TYPES

ENTRIES_PER_PAGE = 25


def latest_leaderboard(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    releases = dataset.releases.values_list("pk", flat=True)
    if latest := releases.filter(runs__isnull=False).first() or releases.first():
        return redirect("leaderboard", latest)
    return render_in(request, dataset, "runs/no_release.html", {"tab": "leaderboard"})


def release_leaderboard(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id)
    asked = request.GET.get("protocol", Protocol.BLIND)
    if asked not in list(Protocol):
        raise Http404
    board = leaderboard(release, Protocol(asked))
    context = {
        "tab": "leaderboard",
        "release": release,
        "releases": release.dataset.releases.only("dataset", "number"),
        "protocol": asked,
        "protocols": list(Protocol),
        "page": page_of(request, board.entries, ENTRIES_PER_PAGE),
        "transfers": board.transfers[:ENTRIES_PER_PAGE],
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


def comparison(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id)
    chosen = [pk for pk in request.GET.getlist("run") if pk.isdecimal() and len(pk) < 19]
    if len(chosen) != 2:
        messages.error(request, "Tick exactly two rows to compare.")
        return redirect("leaderboard", release.pk)
    first, second = (run_for(request.user, int(pk)) for pk in chosen)
    tested, apart = compare_runs(first, second)
    context = {
        "tab": "leaderboard",
        "release": release,
        "first": first,
        "second": second,
        "clips": tested.clips,
        "rows": [
            (
                name.upper(),
                first.scores["blind"]["all"][name],
                second.scores["blind"]["all"][name],
                difference,
            )
            for name, difference in (("mae", tested.mae), ("obo", tested.obo))
            if difference
        ],
        "page": page_of(request, apart),
    }
    return render_in(request, release.dataset, "runs/comparison.html", context)


def clip_result(request: Request, run_id: int, position: int) -> HttpResponse:
    run = run_for(request.user, run_id)
    results = clip_results(run)
    place = next((at for at, result in enumerate(results) if result.position == position), None)
    if place is None:
        raise Http404
    true_cycles = [(start, end) for start, end in results[place].true_cycles]
    curve, matrix = picture(run, "curve", position), picture(run, "matrix", position)
    context = {
        "tab": "runs",
        "run": run,
        "result": results[place],
        "worse": results[place - 1] if place else None,
        "better": results[place + 1] if place + 1 < len(results) else None,
        "live_clip": run.release.dataset.clips.filter(pk=run.release.clip_ids[position]).first(),
    }
    if curve is not None and len(curve):
        rows = (("Predicted cycles", results[place].cycles), ("Labelled cycles", true_cycles))
        context |= {
            "frames": len(curve),
            "curve": charts.line("score", curve, reaching=1),
            "cycle_rows": [(title, [(a, b - a) for a, b in cycles]) for title, cycles in rows if cycles],
        }
        if matrix is None:
            context["strip"] = charts.score_strip(curve)
        else:
            context["learned"] = charts.heat_map(matrix)
            context["reference"] = true_cycles and charts.heat_map(shown_reference(true_cycles, len(curve)))
    return render_in(request, run.release.dataset, "runs/clip.html", context)


urlpatterns = [
    path("datasets/<id:dataset_id>/leaderboard/", latest_leaderboard, name="latest-leaderboard"),
    path("releases/<id:release_id>/leaderboard/", release_leaderboard, name="leaderboard"),
    path("releases/<id:release_id>/leaderboard/published/", published_figures, name="published"),
    path("releases/<id:release_id>/leaderboard/compare/", comparison, name="run-comparison"),
    path("runs/<id:run_id>/clips/<id:position>/", clip_result, name="clip-result"),
]
