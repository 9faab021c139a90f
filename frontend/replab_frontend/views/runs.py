from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from replab_datasets.access import dataset_for, release_for, visible_datasets
from replab_datasets.models import Release, Role
from replab_frontend.charts import training_curves
from replab_frontend.pages import Request, form_errors, page_of, posted, render_in
from replab_frontend.run_form import RunForm
from replab_jobs.kinds import CUDA_QUEUE
from replab_jobs.workers import served_queues
from replab_ml.access import run_for, sweep_for
from replab_ml.methods.registry import get_method, method_names, plugin_problems
from replab_ml.models import Run
from replab_ml.protocols import Protocol
from replab_ml.services import runs as services
from replab_ml.services.leaderboards import sweep_table
from replab_ml.services.results import clip_results
from replab_ml.services.suitability import cannot_train, feature_cache_bytes


class TransferForm(forms.Form):
    release = forms.IntegerField(min_value=1, max_value=2**62)


def runs(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    rows = Run.objects.filter(release__dataset=dataset).select_related("job", "release")
    page = page_of(request, rows.defer("history", "log", "versions", "release__clip_ids", "release__summary"))
    context = {
        "tab": "runs",
        "page": page,
        "is_live": any(run.job and run.job.is_active for run in page),
        "served": served_queues(),
        "latest": dataset.releases.only("dataset", "number").first(),
    }
    return render_in(request, dataset, "runs/list.html", context)


def new_run(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id, Role.REVIEWER)
    method = get_method(request.GET.get("method", "gmfl-net"))
    has_gpu = CUDA_QUEUE in served_queues()
    preset = request.GET.get("preset", "" if has_gpu else method.cpu_preset)
    form = RunForm(posted(request), method, preset)
    if form.is_valid():
        with form_errors(form):
            table, seeds = request.POST.get("table", ""), form.cleaned_data["seeds"]
            planned = services.plan_training(
                release, method.name, form.chosen_settings(), table=table, seeds=seeds
            )
            services.queue_runs(planned, request.user, form.cleaned_data["device"])
            if planned[0].sweep:
                return redirect("sweep", planned[0].sweep.pk)
            return (
                redirect("run", planned[0].pk) if len(planned) == 1 else redirect("runs", release.dataset_id)
            )
    context = {
        "tab": "runs",
        "release": release,
        "methods": map(get_method, method_names()),
        "plugin_problems": plugin_problems(),
        "method": method,
        "preset": preset,
        "form": form,
        "problem": cannot_train(release, method),
        "feature_bytes": feature_cache_bytes(release, method),
    }
    return render_in(request, release.dataset, "runs/new.html", context)


def run(request: Request, run_id: int) -> HttpResponse:
    run = run_for(request.user, run_id)
    is_live = bool(run.job and run.job.is_active)
    if request.htmx and not is_live:
        return HttpResponseClientRefresh()
    others = Release.objects.filter(dataset__in=visible_datasets(request.user, Role.REVIEWER))
    context = {
        "tab": "runs",
        "run": run,
        "is_live": is_live,
        "served": served_queues(),
        "curves": training_curves(run.history),
        "scores": [(protocol, run.scores[protocol]) for protocol in Protocol if protocol in run.scores],
        "page": page_of(request, clip_results(run) if run.results else []),
        "other_releases": others.exclude(pk=run.release_id)
        .select_related("dataset")
        .defer("clip_ids", "summary"),
    }
    return render_in(request, run.release.dataset, "runs/run.html", context)


@require_POST
def transfer(request: Request, run_id: int) -> HttpResponse:
    origin, form = run_for(request.user, run_id), TransferForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose a release.")
        return redirect("run", origin.pk)
    run = services.plan_transfer(
        origin, release_for(request.user, form.cleaned_data["release"], Role.REVIEWER)
    )
    services.queue_runs([run], request.user)
    return redirect("run", run.pk)


def sweep(request: Request, sweep_id: int) -> HttpResponse:
    sweep = sweep_for(request.user, sweep_id)
    runs = list(sweep.runs.select_related("job").only("sweep", "job__state"))
    context = {
        "tab": "runs",
        "sweep": sweep,
        "rows": sweep_table(sweep, Protocol.BLIND),
        "runs": len(runs),
        "active": sum(bool(run.job and run.job.is_active) for run in runs),
    }
    return render_in(request, sweep.release.dataset, "runs/sweep.html", context)


urlpatterns = [
    path("datasets/<id:dataset_id>/runs/", runs, name="runs"),
    path("releases/<id:release_id>/train/", new_run, name="new-run"),
    path("runs/<id:run_id>/", run, name="run"),
    path("runs/<id:run_id>/evaluate/", transfer, name="transfer"),
    path("sweeps/<id:sweep_id>/", sweep, name="sweep"),
]
