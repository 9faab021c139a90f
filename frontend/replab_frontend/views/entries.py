"""An entry's own page. Entrants see it too, so it shows them the public score alone."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from replab_datasets.access import require
from replab_datasets.models import Role
from replab_frontend.pages import Request, form_errors, posted
from replab_ml.access import run_or_own_entry
from replab_ml.models import Run, RunKind
from replab_ml.protocols import Protocol
from replab_ml.services import challenges
from replab_ml.services.entries import edit_entry


class EntryForm(forms.ModelForm):
    class Meta:
        model = Run
        fields = ["method", "description", "link"]
        labels = {"method": "Name"}
        help_texts = {"link": "To its paper or its code."}
        widgets = {"description": forms.Textarea({"rows": 4})}


def entry(request: Request, run_id: int) -> HttpResponse:
    run = run_or_own_entry(request.user, run_id, Role.REVIEWER if request.method == "POST" else Role.VIEWER)
    if run.kind != RunKind.UPLOADED:
        return redirect("run", run.pk)
    form = EntryForm(posted(request), initial={name: getattr(run, name) for name in EntryForm.Meta.fields})
    if form.is_valid():
        with form_errors(form):
            edit_entry(run, request.user, **form.cleaned_data)
            messages.success(request, "The entry is saved.")
            return redirect("entry", run.pk)
    role = require(request.user, run.release.dataset, Role.ENTRANT)
    challenge = challenges.challenge_of(run.release)
    context: dict[str, Any] = {"run": run, "release": run.release, "form": form, "challenge": challenge}
    if role == Role.ENTRANT:
        if challenge is None:
            raise Http404
        context |= {
            "is_entrant": True,
            "score": challenges.public_score(run),
            "may_change": True,
            "may_rank": challenge.is_open,
            "may_submit": challenges.submissions_left(challenge, request.user) > 0,
        }
    else:
        context["score"] = run.scores.get(Protocol.BLIND, {}).get("all")
        may_review = role.includes(Role.REVIEWER)
        context |= {"may_change": may_review, "may_rank": may_review, "may_submit": may_review}
    return render(request, "runs/entry.html", context)


@require_POST
def rank(request: Request, run_id: int) -> HttpResponse:
    run = run_or_own_entry(request.user, run_id, Role.REVIEWER)
    ranked = request.POST.get("ranked") == "yes"
    edit_entry(run, request.user, ranked=ranked)
    if ranked:
        return redirect("leaderboard", run.release_id)
    messages.success(request, f"{run} is withdrawn from the leaderboard.")
    return redirect("entry", run.pk)


urlpatterns = [
    path("entries/<id:run_id>/", entry, name="entry"),
    path("entries/<id:run_id>/rank/", rank, name="rank-entry"),
]
