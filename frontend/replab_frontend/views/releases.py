from itertools import groupby
from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect
from django.urls import path, reverse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_POST

from replab_datasets.access import dataset_for, release_for, visible_datasets
from replab_datasets.audit.codes import CODES
from replab_datasets.formats.releases import card
from replab_datasets.formats.releases.charts import charts
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.formats.writing.writer import FORMATS
from replab_datasets.models import Dataset, Release, Role
from replab_datasets.services import deleting, exports
from replab_datasets.services import releases as services
from replab_frontend.pages import Request, form_errors, ids_in, page_of, posted, render_in
from replab_jobs.models import Job

CLIPS_PER_FINDING = 6


class ExportForm(forms.Form):
    format = forms.ChoiceField(choices=[(name, f"{name}: {each.summary}") for name, each in FORMATS.items()])
    videos = forms.BooleanField(required=False, label="With the videos")
    key_frames = forms.BooleanField(required=False, label="With each pose mark's frame (pose formats)")
    all_actions = forms.BooleanField(
        required=False, label="With the actions that a pose format does not list"
    )


def releases(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id)
    page = page_of(request, dataset.releases.defer("clip_ids").select_related("created_by"))
    return render_in(request, dataset, "releases/list.html", {"tab": "releases", "page": page})


def new_release(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    if not services.is_quick(dataset):
        return _release_by_job(request, dataset)
    if request.method == "POST":
        return redirect("release", services.cut_release(dataset, request.user).pk)
    if not request.htmx:  # the audit reads every clip, so the page shows first and then asks for it
        return render_in(request, dataset, "releases/new.html", {"tab": "releases"})
    draft = services.draft_release(dataset)
    findings = []
    for code, group in groupby(draft.findings, lambda found: found.code):
        of_kind = list(group)
        shown = [
            (draft.clip_ids[found.position], draft.snapshot.clips[found.position].name, found.message)
            for found in of_kind[:CLIPS_PER_FINDING]
        ]
        not_shown = len(of_kind) - len(shown)
        findings.append((CODES[code], len(of_kind), shown, not_shown))
    context = {
        "draft": draft,
        "findings": findings,
        "twin": services.same_content(dataset, draft.sha256()),
        **_card(draft.summary, draft.snapshot.about),
    }
    return render_in(request, dataset, "releases/draft.html", context)


def _release_by_job(request: Request, dataset: Dataset) -> HttpResponse:
    if request.method == "POST":
        return redirect(f"{request.path}?job={services.queue_release(dataset, request.user).pk}")
    jobs = Job.objects.filter(scope=dataset.scope, kind="release")
    job = jobs.filter(pk__in=ids_in(request.GET.getlist("job"))).first()
    if job and job.result:
        return redirect("release", job.result["release"])
    return render_in(request, dataset, "releases/large.html", {"tab": "releases", "job": job})


@require_POST
def delete_release(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id, Role.OWNER)
    name = str(release)
    if request.POST.get("name", "").strip() != name:
        messages.error(request, f"Nothing was deleted: type the name, {name}, to confirm.")
        return redirect("release", release.pk)
    deleting.delete_release(release)
    messages.success(request, f"{name} and its runs are deleted.")
    return redirect("releases", release.dataset_id)


def release(request: Request, release_id: int) -> HttpResponse:
    shown = release_for(request.user, release_id)
    form = ExportForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            choice = dict(form.cleaned_data)
            export = exports.request_export(shown, choice.pop("format"), ExportOptions(**choice))
            return redirect(f"{reverse('release', args=[shown.pk])}?export={export.pk}")
    made = shown.exports.select_related("job")
    asked_for_first = sorted(made, key=lambda export: str(export.pk) != request.GET.get("export"))
    others = Release.objects.filter(dataset__in=visible_datasets(request.user)).exclude(pk=shown.pk)
    others = others.select_related("dataset").defer("clip_ids", "summary")
    own_dataset_first = sorted(
        others, key=lambda other: (other.dataset_id != shown.dataset_id, other.dataset.name)
    )
    context = {
        "tab": "releases",
        "release": shown,
        "form": form,
        "exports": asked_for_first,
        "others": own_dataset_first,
        "findings": card.findings(shown.summary),
        # Safe, since `charts` escapes all of the users' text.
        "charts": [mark_safe(svg) for _, svg in charts(shown.summary).values()],
        **_card(shown.summary, services.about_of(shown)),
    }
    return render_in(request, shown.dataset, "releases/release.html", context)


def changes(request: Request, release_id: int) -> HttpResponse:
    after = release_for(request.user, release_id)
    since = ids_in(request.GET.getlist("since"))
    if not since:
        raise Http404
    before = release_for(request.user, since[0])
    found = services.compare_releases(before, after)
    context = {"before": before, "release": after, "found": found, "page": page_of(request, found.clips, 100)}
    return render_in(request, after.dataset, "releases/changes.html", {"tab": "releases", **context})


def _card(summary: dict[str, Any], about: About) -> dict[str, Any]:
    header, rows = card.statistics_table(summary)
    return {
        "about": about,
        "summary": summary,
        "header": header,
        "rows": rows,
        "facts": card.facts(summary, about),
    }


urlpatterns = [
    path("datasets/<id:dataset_id>/releases/", releases, name="releases"),
    path("datasets/<id:dataset_id>/releases/new/", new_release, name="new-release"),
    path("releases/<id:release_id>/", release, name="release"),
    path("releases/<id:release_id>/delete/", delete_release, name="delete-release"),
    path("releases/<id:release_id>/changes/", changes, name="release-changes"),
]
