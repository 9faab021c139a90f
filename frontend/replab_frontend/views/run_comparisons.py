"""Runs side by side: a paired test of two leaderboard rows, and several runs' curves in one plot."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from replab_datasets.access import dataset_for, release_for
from replab_frontend import plots
from replab_frontend.pages import Request, page_of, render_in
from replab_frontend.views.leaderboards import asked_protocol
from replab_ml.access import run_for
from replab_ml.services.comparisons import compare_runs


def ticked(request: Request, name: str) -> list[int]:
    """The ids that the address gives, each once."""
    given = dict.fromkeys(request.GET.getlist(name))
    return [int(pk) for pk in given if pk.isdecimal() and len(pk) < 19]


def comparison(request: Request, release_id: int) -> HttpResponse:
    release, chosen = release_for(request.user, release_id), ticked(request, "run")
    if len(chosen) != 2:
        messages.error(request, "Tick exactly two rows to compare.")
        return redirect("leaderboard", release.pk)
    first, second = (run_for(request.user, pk) for pk in chosen)
    protocol = asked_protocol(request)
    compared = compare_runs(first, second, protocol, all_seeds=True)
    differences = {"mae": compared.test.mae, "obo": compared.test.obo}
    context = {
        "tab": "leaderboard",
        "release": first.release,
        "protocol": protocol.value,
        "first": compared.first,
        "second": compared.second,
        "clips": compared.test.clips,
        "rows": [
            (metric.upper(), compared.first.all[metric], compared.second.all[metric], difference)
            for metric, difference in differences.items()
            if difference
        ],
        "page": page_of(request, compared.apart),
    }
    return render_in(request, release.dataset, "runs/comparison.html", context)


def overlay(request: Request, dataset_id: int) -> HttpResponse:
    dataset, chosen = dataset_for(request.user, dataset_id), ticked(request, "run")
    if not chosen or len(chosen) > plots.COLOURS:
        messages.error(request, f"Tick 1 to {plots.COLOURS} runs to overlay.")
        return redirect("runs", dataset.pk)
    runs = [run_for(request.user, pk) for pk in chosen]
    context = {
        "tab": "runs",
        "runs": runs,
        "curves": plots.training_curves([run.history for run in runs]),
        "is_live": any(run.job and run.job.is_active for run in runs),
    }
    return render_in(request, dataset, "runs/overlay.html", context)


urlpatterns = [
    path("releases/<id:release_id>/leaderboard/compare/", comparison, name="run-comparison"),
    path("datasets/<id:dataset_id>/runs/overlay/", overlay, name="overlay"),
]
