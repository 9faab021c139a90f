"""A challenge's public page, and its owner's controls."""

from typing import Any

from django import forms
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import path, reverse
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import release_for, role_of
from replab_datasets.models import Role
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, form_errors, page_of, posted, render_in
from replab_frontend.views.accounts import PASSWORD_BACKEND, AccountForm
from replab_ml.access import public_challenge, release_or_challenge
from replab_ml.models import Challenge
from replab_ml.services import challenges as services
from replab_ml.services.caveats import release_warnings, split_note
from replab_ml.services.entries import own_entries
from replab_ml.services.release_facts import release_facts

MOST_OWN_ENTRIES = 200


class RulesForm(forms.ModelForm):
    class Meta:
        model = Challenge
        fields = ["description", "daily_limit", "held_back_percent", "anyone_may_join"]
        widgets = {"description": forms.Textarea({"rows": 5})}


@login_not_required
def public_page(request: Request, release_id: int) -> HttpResponse:
    challenge = public_challenge(release_id)
    release = challenge.release
    role = role_of(request.user, release.dataset) if request.user.is_authenticated else None
    context: dict[str, Any] = {
        "challenge": challenge,
        "release": release,
        "role": role,
        "split": split_note(release),
        "warnings": release_warnings(release, for_entrants=True),
        "page": page_of(request, services.public_rows(challenge)),
    }
    if role:
        context["data"] = services.requested_data(release, videos=True)
    if role == Role.ENTRANT:
        entries = own_entries(release, request.user).defer("unmatched")[:MOST_OWN_ENTRIES]
        context["own"] = [(run, services.public_score(run)) for run in entries]
        context["left"] = services.submissions_left(challenge, request.user)
    return render(request, "runs/challenge.html", context)


@login_not_required
def join(request: Request, release_id: int) -> HttpResponse:
    challenge = public_challenge(release_id)
    if not services.takes_anyone(challenge):
        return redirect("challenge", release_id)
    form = None if request.user.is_authenticated else AccountForm(posted(request))
    if request.method == "POST" and (form is None or form.is_valid()):
        with transaction.atomic():
            user = form.save() if form else request.user
            services.join(challenge, user)
        if form:
            login(request, user, PASSWORD_BACKEND)
        return redirect("challenge", release_id)
    return render(request, "runs/join.html", {"form": form, "release": challenge.release})


@require_POST
def ask_for_data(request: Request, release_id: int) -> HttpResponse:
    release_or_challenge(request.user, release_id)
    services.request_data(public_challenge(release_id).release, videos=True)
    return redirect("challenge", release_id)


def settings(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id, Role.OWNER)
    challenge = services.challenge_of(release)
    current = challenge or Challenge()
    rules = {name: getattr(current, name) for name in RulesForm.Meta.fields}
    form = RulesForm(posted(request), initial=rules)
    if form.is_valid():
        with form_errors(form):
            # Only the button that says so opens it, since this page may have been left open for days.
            opens = "open" in request.POST
            is_open = opens or bool(challenge and challenge.is_open)
            if not services.set_challenge(release, request.user, is_open=is_open, **form.cleaned_data):
                raise UserError(f"{release} is private now, so it has no rules to save.")
            messages.success(request, "The challenge is open." if opens else "The rules are saved.")
            return redirect("challenge-settings", release.pk)
    context = {
        "tab": "leaderboard",
        "release": release,
        "challenge": challenge,
        "form": form,
        "address": request.build_absolute_uri(reverse("challenge", args=[release.pk])),
        "entrants": release.dataset.members.filter(role=Role.ENTRANT).count(),
        "published": release_facts(release).published_title,
    }
    return render_in(request, release.dataset, "runs/challenge_settings.html", context)


@require_POST
def close(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id, Role.OWNER)
    detail = "It takes no more entries, and everyone sees the scores on all its test clips."
    if asking := ask_first(request, f"Close the challenge on {release}?", button="Close it", detail=detail):
        return asking
    is_public = services.set_challenge(release, request.user, is_open=False)
    return redirect("challenge" if is_public else "challenge-settings", release.pk)


@require_POST
def make_private(request: Request, release_id: int) -> HttpResponse:
    release = release_for(request.user, release_id, Role.OWNER)
    detail = "Its public page and its rules go, and entrants lose their access to it. The entries stay."
    if asking := ask_first(request, f"Make {release} private?", button="Make it private", detail=detail):
        return asking
    services.remove_challenge(release)
    return redirect("leaderboard", release.pk)


urlpatterns = [
    path("releases/<id:release_id>/challenge/", public_page, name="challenge"),
    path("releases/<id:release_id>/challenge/join/", join, name="join-challenge"),
    path("releases/<id:release_id>/challenge/data/", ask_for_data, name="challenge-data"),
    path("releases/<id:release_id>/challenge/settings/", settings, name="challenge-settings"),
    path("releases/<id:release_id>/challenge/close/", close, name="close-challenge"),
    path("releases/<id:release_id>/challenge/private/", make_private, name="remove-challenge"),
]
