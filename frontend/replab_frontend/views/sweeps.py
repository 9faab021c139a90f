from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from replab_datasets.models import Role
from replab_frontend.pages import Request, render_in
from replab_jobs.models import ACTIVE
from replab_ml.access import sweep_for
from replab_ml.services.caveats import release_warnings
from replab_ml.services.sweeps import cancel_sweep, sweep_table
from replab_ml.services.tables import TABLE_TYPES


def sweep(request: Request, sweep_id: int) -> HttpResponse:
    sweep = sweep_for(request.user, sweep_id)
    context = {
        "tab": "runs",
        "sweep": sweep,
        "warnings": release_warnings(sweep.release),
        "lines": sweep_table(sweep),
        "runs": sweep.runs.count(),
        "active": sweep.runs.filter(job__state__in=ACTIVE).count(),
        "suffixes": TABLE_TYPES,
    }
    return render_in(request, sweep.release.dataset, "runs/sweep.html", context)


@require_POST
def cancel(request: Request, sweep_id: int) -> HttpResponse:
    stopped = cancel_sweep(sweep_for(request.user, sweep_id, Role.REVIEWER))
    messages.success(request, f"Runs cancelled: {stopped}. Each can be resumed from its own page.")
    return redirect("sweep", sweep_id)


urlpatterns = [
    path("sweeps/<id:sweep_id>/", sweep, name="sweep"),
    path("sweeps/<id:sweep_id>/cancel/", cancel, name="cancel-sweep"),
]
