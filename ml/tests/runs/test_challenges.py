import re
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from replab import load_release
from replab_datasets.labels import Labels
from replab_datasets.models import Release, Role
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.releases import cut_release
from replab_jobs.models import Job
from replab_ml.models import Challenge, Run, Submission
from tests.support.route_requests import requests_to
from tests.support.routes import routes
from tests.support.world import undone


@pytest.fixture
def challenge(api, release):
    return lambda **rules: api.put(f"/api/releases/{release.pk}/challenge/", {"open": True, **rules})


@pytest.fixture
def entrant(api_as, make_user, demo):
    return api_as(make_user("ada", demo, Role.ENTRANT))


def test_a_release_is_no_challenge_until_its_owner_opens_it(
    api, release, challenge, entrant, upload, answers
):
    page = f"/releases/{release.pk}/challenge/"
    assert api.get(f"/api{page}").json()["open"] is False
    challenge(open=False)
    assert (Client().get(page).status_code, upload(answers, by=entrant).status_code) == (404, 403)
    assert challenge().json()["open"] is True
    assert upload(answers, by=entrant).status_code == 201
    assert "by ada" in Client().get(f"/releases/{release.pk}/leaderboard/", follow=True).text
    api.delete(f"/api{page}")
    assert Client().get(page).status_code == 404


def test_entrants_get_the_training_labels_and_the_test_inputs(
    release, challenge, entrant, run_jobs, tmp_path
):
    challenge()
    data = f"/api/releases/{release.pk}/challenge/data/"
    entrant.post(data)
    run_jobs()
    assert entrant.get(data).json() == {"ready": True, "error": ""}
    (tmp_path / "data.zip").write_bytes(b"".join(entrant.get(f"{data}file/")))
    clips = load_release(tmp_path / "data.zip")
    seen = {(clip.split, clip.count is not None, bool(clip.action), clip.poses is not None) for clip in clips}
    assert seen == {("train", True, True, True), ("test", False, False, True)}


def test_every_scored_table_uses_one_of_the_days_submissions(challenge, entrant, upload, answers):
    challenge(daily_limit=2)
    assert upload(["stranger.mp4,1"], by=entrant, preview=True).status_code == 400
    preview = upload(answers, by=entrant, preview=True).json()
    entrant.delete(f"/api/runs/{preview['id']}/")
    assert upload(answers, by=entrant).status_code == 201
    refused = upload(answers, by=entrant)
    assert (refused.status_code, "limited to 2" in refused.json()["detail"]) == (429, True)
    assert upload(answers).status_code == 201
    Submission.objects.update(created_at=timezone.now() - timedelta(days=1))
    assert entrant.get("/api/challenges/").json()["results"][0]["submissions_left"] == 2


def test_held_back_clips_count_only_once_the_challenge_closes(release, challenge, entrant, upload, answers):
    challenge(held_back_percent=50)
    first_test_clip = len(release.clip_ids) - len(answers)
    held = Challenge.objects.get().held_back
    rows = [f"{row}99" if position in held else row for position, row in enumerate(answers, first_test_clip)]
    run = upload(rows, by=entrant).json()

    def seen():
        (row,) = entrant.get(f"/api/releases/{release.pk}/leaderboard/").json()["entries"]
        own = entrant.get(f"/api/runs/{run['id']}/").json()["scores"]["blind"]["all"]
        assert (row["all"]["clips"], row["all"]["obo"]["mean"]) == (own["clips"], own["obo"])
        return own["clips"], own["obo"]

    assert seen() == (3, 1)
    assert "cannot change" in challenge(held_back_percent=10).json()["detail"]
    challenge(open=False)
    assert seen() == (6, 0.5)


def test_after_the_close_an_entrant_can_neither_submit_nor_choose_among_entries(
    challenge, entrant, upload, answers
):
    challenge()
    preview = upload(answers, by=entrant, preview=True).json()
    challenge(open=False)
    assert "is closed" in upload(answers, by=entrant).json()["detail"]
    assert "is closed" in entrant.patch(f"/api/runs/{preview['id']}/", {"ranked": True}).json()["detail"]


def test_an_entrant_reaches_their_own_entries_alone(
    api_as, make_user, demo, challenge, entrant, upload, answers
):
    challenge()
    run, rival = upload(answers, by=entrant).json(), api_as(make_user("bo", demo, Role.ENTRANT))
    address = f"/api/runs/{run['id']}/"
    refused = [rival.get(address), rival.patch(address, {"ranked": False}), rival.delete(address)]
    refused += [upload(answers, by=rival, replaces=run["id"]), entrant.get(f"{address}clips/")]
    assert {response.status_code for response in refused} == {403}
    assert entrant.patch(address, {"method": "renamed"}).json()["method"] == "renamed"


def test_strangers_join_only_where_the_owner_allows_it(demo, release, challenge):
    account = {"username": "ada", "password1": "a long secret", "password2": "a long secret"}
    for allowed, entrants in ((False, 0), (True, 1)):
        challenge(anyone_may_join=allowed)
        Client().post(f"/releases/{release.pk}/challenge/join/", account)
        assert demo.members.filter(role=Role.ENTRANT).count() == entrants


def test_saving_rules_from_a_page_that_was_left_open_opens_nothing(api, site, release, challenge):
    address, rules = f"/releases/{release.pk}/challenge/", {"daily_limit": 9, "held_back_percent": 0}
    challenge()
    challenge(open=False)
    site.post(f"{address}settings/", rules)
    assert Challenge.objects.values_list("is_open", "daily_limit").get() == (False, 9)
    api.delete(f"/api{address}")
    assert "is private now" in site.post(f"{address}settings/", rules).text
    assert not Challenge.objects.exists()


def test_one_challenge_cannot_give_away_anothers_test_labels(demo, challenge, cut_again):
    challenge()
    demo.clips.filter(name="synthetic_squat_4.mp4").update(split="train")
    cut_again()
    assert "entrants could read their labels" in challenge().json()["detail"]


def test_changing_every_test_label_changes_nothing_that_an_entrant_can_fetch_but_scores(
    world, demo, make_user, run_jobs
):
    release, ada = Release.objects.get(), make_user("ada", demo, Role.ENTRANT)
    browser = Client(raise_request_exception=False)
    browser.force_login(ada)
    own = Run.objects.filter(pk=world["entry_id"])
    # Her entry answers as the baseline does, so that their order stays the same.
    own.update(created_by=ada, **Run.objects.values("results", "scores").get(pk=world["run_id"]))
    names = {route.name for route in routes()} - {"api-schema", "api-docs", "sign-out"}
    places = world | {"token_id": 1, "token": "x", "secret": "x", "uidb64": "x"}
    asked = {*requests_to(names, places), *requests_to(names, places | {"run_id": world["entry_id"]})}

    def everything():
        fetched = {}
        for _, method, address in asked:
            for query in ("", "protocol=oracle", "by=action") if "leaderboard" in address else ("",):
                if method == "get":
                    with undone():
                        response = browser.get(f"{address}?{query}" if query else address)
                    fetched[address, query] = response.status_code, without_scores(response)
        return fetched

    def without_scores(response):
        body = b"".join(response)
        if response.get("Content-Type") == "application/zip":
            return body
        body = re.sub(rb'(csrfmiddlewaretoken" value|csrf-token" content)="\w+"', b"", body)
        return re.sub(rb"(?<![\d.])\d+\.\d{1,3}(?!\d)", b"SCORE", body)

    before, scores = everything(), browser.get(f"/api/releases/{release.pk}/leaderboard/").json()
    assert sum(status == 200 for status, _ in before.values()) > 12

    new_action = demo.actions.create(name="kept secret")
    for clip in demo.clips.filter(split="test"):
        clip.action, clip.fields = new_action, {"answer": "77"}
        clip.save()
        accept_labels(clip, Labels(pose1=(1,), cycles=((0, 5),), stated_count=77))
    changed = cut_release(demo)
    assert changed.clip_ids == release.clip_ids
    # The first release takes the new content, so that every address stays the same.
    changed.delete()
    Release.objects.update(sha256=changed.sha256, summary=changed.summary)
    release.exports.filter(for_entrants=True).delete()
    browser.post(f"/api/releases/{release.pk}/challenge/data/", {"videos": True})
    Job.objects.filter(kind="run").update(state="queued")
    assert run_jobs() == []
    own.update(**Run.objects.values("results", "scores", "open_score").get(pk=world["run_id"]))

    assert browser.get(f"/api/releases/{release.pk}/leaderboard/").json() != scores
    after = everything()
    for address, answer in before.items():
        assert after[address] == answer, address
