from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from replab_datasets.access import dataset_for, release_for, visible_datasets
from replab_datasets.models import Release, Role
from replab_frontend import plots
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, form_errors, page_of, posted, render_in
from replab_frontend.run_form import RunForm
from replab_jobs.workers import served_queues
from replab_ml.access import is_entrant, run_for, run_or_own_entry
from replab_ml.methods.registry import get_method, method_names, plugin_problems
from replab_ml.models import Run
from replab_ml.protocols import Protocol
from replab_ml.services import runs as services
from replab_ml.services.caveats import release_warnings
from replab_ml.services.challenges import challenge_of
from replab_ml.services.leaderboards import rows_of
from replab_ml.services.removal import delete_run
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
    preset = request.GET.get("preset", services.starting_preset(method))
    form = RunForm(posted(request), method, preset)
    if form.is_valid():
        with form_errors(form):
            table, seeds = request.POST.get("table", ""), form.cleaned_data["seeds"]
            # With no preset, a table starts from the paper's, so our defaults must not be sent over it.
            chosen = form.changed_settings() if table and not preset else form.chosen_settings()
            planned = services.plan_training(release, method.name, chosen, table=table, seeds=seeds)
            services.queue_runs(planned, request.user, form.cleaned_data["device"])
            return _redirect_to_runs(planned)
    context = {
        "tab": "runs",
        "release": release,
        "methods": map(get_method, method_names()),
        "plugin_problems": plugin_problems(),
        "method": method,
        "preset": preset,
        "form": form,
        "problem": cannot_train(release, method, method.presets.get(preset, {})),
        "feature_bytes": feature_cache_bytes(release, method, method.presets.get(preset, {})),
    }
    return render_in(request, release.dataset, "runs/new.html", context)


def _redirect_to_runs(planned: list[Run]) -> HttpResponse:
    first = planned[0]
    if first.sweep:
        return redirect("sweep", first.sweep.pk)
    if len(planned) == 1:
        return redirect("run", first.pk)
    return redirect("runs", first.release.dataset_id)


def run(request: Request, run_id: int) -> HttpResponse:
    run = run_for(request.user, run_id)
    is_live = bool(run.job and run.job.is_active)
    if request.htmx and not is_live:
        return HttpResponseClientRefresh()
    others = Release.objects.filter(dataset__in=visible_datasets(request.user, Role.REVIEWER))
    others = others.exclude(pk=run.release_id).select_related("dataset").defer("clip_ids", "summary")
    results = clip_results(run) if run.results else []
    rows = rows_of(run.release, Run.objects.filter(pk=run.pk), Protocol.BLIND) if results else []
    context = {
        "tab": "runs",
        "run": run,
        "warnings": release_warnings(run.release) if results else [],
        "flags": rows[0].warnings if rows else [],
        "is_live": is_live,
        "served": served_queues(),
        "curves": plots.training_curves([run.history]),
        "scatter": plots.count_scatter(results) if results else None,
        "confusion": plots.action_confusion(results),
        "scores": [(protocol, run.scores[protocol]) for protocol in Protocol if protocol in run.scores],
        "page": page_of(request, results),
        "other_releases": others,
    }
    return render_in(request, run.release.dataset, "runs/run.html", context)


@require_POST
def transfer(request: Request, run_id: int) -> HttpResponse:
    origin = run_for(request.user, run_id)
    form = TransferForm(request.POST)
    if not form.is_valid():
        messages.error(request, "Choose a release.")
        return redirect("run", origin.pk)
    target = release_for(request.user, form.cleaned_data["release"], Role.REVIEWER)
    run = services.plan_transfer(origin, target)
    services.queue_runs([run], request.user)
    return redirect("run", run.pk)


@require_POST
def delete(request: Request, run_id: int) -> HttpResponse:
    run = run_or_own_entry(request.user, run_id, Role.REVIEWER)
    detail = "Its scores and its model go for good." if run.model else "Its scores go for good."
    if asking := ask_first(request, f"Delete run {run.pk}, {run}?", button="Delete", detail=detail):
        return asking
    delete_run(run)
    messages.success(request, f"{run} is deleted.")
    if is_entrant(request.user, run.release):
        return redirect("challenge", run.release_id) if challenge_of(run.release) else redirect("dashboard")
    return redirect("runs", run.release.dataset_id)


urlpatterns = [
    path("datasets/<id:dataset_id>/runs/", runs, name="runs"),
    path("releases/<id:release_id>/train/", new_run, name="new-run"),
    path("runs/<id:run_id>/", run, name="run"),
    path("runs/<id:run_id>/evaluate/", transfer, name="transfer"),
    path("runs/<id:run_id>/delete/", delete, name="delete-run"),
]
