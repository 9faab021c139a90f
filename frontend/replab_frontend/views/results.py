from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from replab_datasets.access import visible_datasets
from replab_frontend.pages import Request
from replab_frontend.views.run_comparisons import ticked
from replab_ml.services.overview import fill_missing, overview, shown_releases


def results(request: Request) -> HttpResponse:
    releases = shown_releases(request.user, ticked(request, "dataset"))
    if request.method == "POST":
        messages.success(request, f"Runs queued: {len(fill_missing(request.user, releases))}.")
        return redirect(request.get_full_path())
    context = {
        "results": overview(request.user, releases),
        "datasets": visible_datasets(request.user).filter(releases__isnull=False).distinct().only("name"),
        "shown": {release.dataset_id for release in releases},
    }
    return render(request, "runs/results.html", context)


urlpatterns = [path("results/", results, name="results")]
