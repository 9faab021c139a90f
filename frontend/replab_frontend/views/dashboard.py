from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from replab_accounts.services import is_guest
from replab_datasets.access import visible_datasets
from replab_datasets.services.datasets import state_counts
from replab_datasets.services.demo import start_demo
from replab_frontend.pages import Request
from replab_ml.services.challenges import challenges_of


def dashboard(request: Request) -> HttpResponse:
    datasets = list(visible_datasets(request.user))
    counts = state_counts(datasets)
    context = {
        "rows": [(dataset, counts[dataset.pk]) for dataset in datasets],
        "challenges": challenges_of(request.user),
        "is_guest": is_guest(request.user),
    }
    return render(request, "dashboard.html", context)


@require_POST
def load_demo(request: Request) -> HttpResponse:
    dataset, _ = start_demo(request.user)
    return redirect("clips", dataset.pk)


urlpatterns = [path("", dashboard, name="dashboard"), path("demo/", load_demo, name="demo")]
