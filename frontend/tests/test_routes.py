"""Every route, for every kind of person. A route that is not in the table fails the first test."""

from django.test import Client
from django.urls import reverse

from replab_datasets.models import Role
from replab_datasets.services.datasets import create_dataset
from replab_ml.models import Challenge
from tests.support.route_requests import requests_to
from tests.support.routes import routes
from tests.support.world import HTML, undone

PUBLIC = {"setup", "join", "sign-in", "reset-password", "health"}
SIGNED_IN = {
    *("dashboard", "demo", "new-dataset", "jobs", "count", "account", "change-password", "sign-out"),
    *("api-schema", "api-docs", "api-datasets", "api-demo", "api-jobs", "api-methods", "api-counts"),
    *("results", "api-results", "api-challenges"),
}
CHALLENGE_PAGES = {"challenge", "join-challenge"}
"""Public while the release is a challenge, and not found otherwise."""
INSTALLATION = {"accounts", "change-account"}
"""Only for the installation's owner."""
PERSONAL = {
    *("revoke-token", "count-result", "add-count", "delete-count"),
    *("api-count", "api-count-clips", "api-count-repetitions", "api-count-video"),
}
"""Only for the person whose thing it is; given another's id, nobody gets in."""

# The least role that may read (GET), then the least that may change (any other method).
E, V, L, R, O = Role.ENTRANT, Role.VIEWER, Role.LABELLER, Role.REVIEWER, Role.OWNER  # noqa: E741
ROLES = {
    (E, E): "api-challenge-data api-challenge-file api-leaderboard challenge-data leaderboard",
    (E, R): "api-predictions",
    (E, O): "api-challenge",
    (V, V): """
        activity api-compare-clips api-export api-export-file api-exports api-findings api-findings-table
        api-job api-leaderboard-file api-media api-members api-model api-movement
        api-odd-cycles api-release api-release-changes api-repetitions api-run-clips
        api-run-comparison api-runs api-skeleton api-workbench api-download-clips api-progress api-evaluate
        clip-result clips compare api-agreement job-status labelling latest-leaderboard published
        release release-changes releases run run-comparison runs sweep transfer workbench
        api-sweep-file overlay clip-card
    """,
    (V, L): "api-annotation api-history",
    (V, R): "api-audit api-clips api-downloads api-releases api-run audit downloads entry",
    (V, O): "api-actions api-dataset api-labelling members",
    (L, L): """
        api-find-the-rest api-next-clip api-people api-reject api-reopen api-skip api-subject api-submit
        api-suggestions next-clip api-accept-suggestions api-own-clips own-clips suggest-clips
    """,
    (R, R): """
        api-attach api-comments api-download-links api-download-resume api-download-retry api-fetch
        api-import api-import-confirm api-imports api-job-cancel api-job-retry api-next-review
        api-review api-review-submit api-review-workbench api-train
        change-clips change-downloads change-job confirm-import discard-import import new-release new-run
        next-review preview review api-sweep-cancel cancel-sweep delete-run rank-entry
        api-repair repair-clip change-dataset-jobs
    """,
    (O, O): """
        api-action api-assignments api-invitations api-member api-split assign change-member dataset-settings
        delete-dataset edit-action free-clips labelling-rules new-action split-dataset withdraw-invitation
        challenge-settings close-challenge remove-challenge api-erase delete-release erase
    """,
}
NEEDS = {name: roles for roles, names in ROLES.items() for name in names.split()} | {"api-clip": (V, R)}
EXCEPTIONS = {("api-clip", "delete"): O, ("api-release", "delete"): O}
ALSO_FOR_ENTRANTS = {("api-predictions", "post")}
"""Viewers and labellers may not submit, since they can read the test labels."""


def client_of(user):
    client = Client(raise_request_exception=False)
    client.force_login(user)
    return client


def status(client, method, address):
    with undone():
        return getattr(client, method)(address).status_code


def test_every_route_is_in_the_table_once():
    listed = [*PUBLIC, *CHALLENGE_PAGES, *SIGNED_IN, *INSTALLATION, *PERSONAL, *NEEDS]
    routed = [route.name for route in routes()]
    assert not set(routed) ^ set(listed), sorted(set(routed) ^ set(listed))
    assert sorted(routed) == sorted(listed)


def test_a_stranger_is_sent_to_sign_in(world, client):
    Challenge.objects.all().delete()
    for _, method, address in requests_to(
        {*SIGNED_IN, *INSTALLATION, *PERSONAL, *NEEDS}, world | {"token_id": 1}
    ):
        response = getattr(client, method)(address)
        assert response.status_code == 401 or response.url.startswith("/sign-in/"), (method, address)


def test_a_challenge_opens_its_own_pages_to_a_stranger_and_nothing_else(world, client):
    public_page = reverse("challenge", args=[world["release_id"]])
    for name, method, address in requests_to(
        {*SIGNED_IN, *INSTALLATION, *PERSONAL, *NEEDS}, world | {"token_id": 1}
    ):
        response = getattr(client, method)(address)
        sent_to = public_page if name == "leaderboard" else "/sign-in/"
        assert response.status_code == 401 or response.url.startswith(sent_to), (method, address)
    pages = list(requests_to(CHALLENGE_PAGES, world))
    assert {status(client, method, address) for _, method, address in pages} == {200}
    Challenge.objects.all().delete()
    assert {status(client, method, address) for _, method, address in pages} == {404}


def test_an_entrant_reaches_nothing_of_a_release_that_is_no_challenge(world, demo, make_user):
    Challenge.objects.all().delete()
    entrant = client_of(make_user("entrant", demo, Role.ENTRANT))
    for name, method, address in requests_to(NEEDS, world):
        assert status(entrant, method, address) in (403, 405), (name, method)


def test_only_the_installations_owner_manages_accounts(world, site, django_user_model):
    boss = client_of(django_user_model.objects.create_superuser("boss"))
    for _, method, address in requests_to(INSTALLATION, world):
        assert status(site, method, address) in (403, 405), address
        assert status(boss, method, address) in (200, 302, 405), address


def test_each_role_may_do_what_the_table_says_and_an_outsider_finds_nothing(world, demo, make_user):
    outsider = make_user("outsider")
    create_dataset("their own", outsider)
    clients = {role: client_of(make_user(f"a-{role}", demo, role)) for role in Role} | {
        None: client_of(outsider)
    }
    wrong = []
    for name, method, address in requests_to(NEEDS, world):
        needed = EXCEPTIONS.get((name, method), NEEDS[name][method != "get"])
        statuses = {role: status(client, method, address) for role, client in clients.items()}
        if set(statuses.values()) == {405}:
            continue
        for role, got in statuses.items():
            is_let_in = role == Role.ENTRANT and (name, method) in ALSO_FOR_ENTRANTS
            if name == "leaderboard" and role is None:
                is_right = got == 302  # to the challenge's public page
            elif role is None or not (role.includes(needed) or is_let_in):
                is_right = got == (403 if role else 404)
            else:
                is_right = got not in (401, 403, 404) and got < 500
            if not is_right:
                wrong.append(f"{method} {name} gave {role} {got}")
    assert not wrong, "; ".join(wrong)


def test_nobody_reaches_another_persons_things_or_sees_their_datasets_listed(world, owner, make_user):
    outsider = client_of(make_user("outsider"))
    for _, method, address in requests_to(PERSONAL, world | {"token_id": owner.api_tokens.get().pk}):
        assert status(outsider, method, address) in (404, 405), address
    for _, method, address in requests_to(SIGNED_IN, world):
        if method == "get":
            response = outsider.get(address)
            assert response.status_code in (200, 405), address
            assert "onerror" not in response.text, address


def test_names_and_comments_stay_text_on_every_page(world, site):
    showing = 0
    for name, method, address in requests_to({*CHALLENGE_PAGES, *SIGNED_IN, *NEEDS}, world):
        if method == "get" and not name.startswith("api-"):
            response = site.get(address, follow=True)
            assert HTML[1:] not in response.text, address
            assert "unsafe" not in response["Content-Security-Policy"]
            showing += "onerror" in response.text
    assert showing > 25
