"""Every route, for every kind of person. A route that is not in the table fails the first test."""

from django.test import Client
from django.urls import reverse

from replab_datasets.models import Role
from replab_datasets.services.datasets import create_dataset
from tests.support.routes import routes
from tests.support.world import HTML, parameters_for, undone

PUBLIC = {"setup", "join", "sign-in", "reset-password", "health"}
SIGNED_IN = {
    *("dashboard", "demo", "new-dataset", "jobs", "count", "account", "change-password", "sign-out"),
    *("api-schema", "api-docs", "api-datasets", "api-demo", "api-jobs", "api-methods", "api-counts"),
}
PERSONAL = {"revoke-token", "count-result", "api-count-video"}
"""Only for the person whose thing it is; given another's id, nobody gets in."""

# The least role that may read (GET), then the least that may change (any other method).
V, L, R, O = Role.VIEWER, Role.LABELLER, Role.REVIEWER, Role.OWNER  # noqa: E741
ROLES = {
    (V, V): """
        activity api-compare-clips api-export api-export-file api-exports api-findings api-findings-table
        api-job api-leaderboard api-leaderboard-file api-media api-members api-model api-movement
        api-odd-cycles api-release api-release-changes api-repetitions api-run api-run-clips
        api-run-comparison api-runs api-skeleton api-workbench api-download-clips api-progress api-evaluate
        clip-result clips compare api-agreement job-status labelling latest-leaderboard leaderboard published
        release release-changes releases run run-comparison runs sweep transfer workbench
    """,
    (V, L): "api-annotation api-history",
    (V, R): "api-audit api-clips api-downloads api-releases audit downloads",
    (V, O): "api-actions api-dataset api-labelling members",
    (L, L): """
        api-find-the-rest api-next-clip api-people api-reject api-reopen api-skip api-subject api-submit
        api-suggestions next-clip
    """,
    (R, R): """
        api-attach api-comments api-download-links api-download-resume api-download-retry api-fetch
        api-import api-import-confirm api-imports api-job-cancel api-job-retry api-next-review
        api-predictions api-review api-review-submit api-review-workbench api-train
        change-clips change-downloads change-job confirm-import discard-import import new-release new-run
        next-review preview review
    """,
    (O, O): """
        api-action api-assignments api-invitations api-member api-split assign change-member dataset-settings
        delete-dataset edit-action free-clips labelling-rules new-action split-dataset withdraw-invitation
    """,
}
NEEDS = {name: roles for roles, names in ROLES.items() for name in names.split()} | {"api-clip": (V, R)}
EXCEPTIONS = {("api-clip", "delete"): O}


def requests_to(names, world):
    for route in routes():
        if route.name in names:
            values = parameters_for(route.pattern.converters, world) | {"token_id": world.get("token_id")}
            address = reverse(route.name, kwargs={name: values[name] for name in route.pattern.converters})
            address += f"?since={world['release_id']}" * (route.name == "release-changes")
            view = getattr(route.callback, "cls", None)
            known = ("get", "post", "put", "patch", "delete")
            for method in [each for each in known if hasattr(view, each)] if view else known[:2]:
                yield route.name, method, address


def client_of(user):
    client = Client(raise_request_exception=False)
    client.force_login(user)
    return client


def status(client, method, address):
    with undone():
        return getattr(client, method)(address).status_code


def test_every_route_is_in_the_table_once():
    assert sorted(route.name for route in routes()) == sorted([*PUBLIC, *SIGNED_IN, *PERSONAL, *NEEDS])


def test_a_stranger_is_sent_to_sign_in(world, client):
    for _, method, address in requests_to({*SIGNED_IN, *PERSONAL, *NEEDS}, world | {"token_id": 1}):
        response = getattr(client, method)(address)
        assert response.status_code == 401 or response.url.startswith("/sign-in/"), (method, address)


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
            if role is None or not role.includes(needed):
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
    for name, method, address in requests_to({*SIGNED_IN, *NEEDS}, world):
        if method == "get" and not name.startswith("api-"):
            response = site.get(address, follow=True)
            assert HTML[1:] not in response.text, address
            assert "unsafe" not in response["Content-Security-Policy"]
            showing += "onerror" in response.text
    assert showing > 25
