"""Each way of losing work."""

import pytest

from tests.support import wait_until
from tests.support.chromium import sign_in

FIRST, BOTH = [(5, "pose1")], [(5, "pose1"), (9, "pose2")]
SAVES = "**/annotation/"


@pytest.fixture
def bench(bench_as, page):
    """Failed requests are expected here, and the browser logs them as errors."""
    page.on("dialog", lambda question: question.accept())
    return bench_as("owner")


def drop_saves(page):
    page.route(SAVES, lambda route: route.abort())


def test_an_edit_is_sent_with_no_further_action(bench, lab, server):
    bench.open(lab.skeleton).mark(5, "1").mark(9, "2").is_in("saved")
    assert server.marks(lab.skeleton) == BOTH


def test_unsent_edits_survive_a_reload(bench, lab, server, page):
    bench.open(lab.skeleton).mark(5, "1").is_in("saved")
    drop_saves(page)
    bench.mark(9, "2").is_in("offline")
    page.reload()
    bench.shows(lab.skeleton).is_in("offline").press("ArrowDown", "ArrowDown").on(9)
    page.unroute(SAVES)
    server.gets(lab.skeleton, BOTH)


def test_edits_made_as_the_tab_closes_reach_the_server(bench, lab, server, page):
    bench.open(lab.skeleton).mark(5, "1").is_in("saved").press("ArrowRight", "2")
    page.close(run_before_unload=True)
    server.gets(lab.skeleton, [(5, "pose1"), (6, "pose2")])


def test_edits_of_a_tab_closed_offline_are_sent_when_any_clip_is_next_opened(
    bench, bench_as, lab, server, page
):
    bench.open(lab.skeleton)
    page.context.set_offline(True)
    bench.mark(5, "1").is_in("offline")
    page.evaluate("() => { window.fetch = () => new Promise(() => {}); }")  # nothing slips out as it closes
    page.close()
    page.context.set_offline(False)
    assert server.marks(lab.skeleton) == []
    bench_as("owner", page.context.new_page()).open(lab.suggested)
    server.gets(lab.skeleton, FIRST)


def test_edits_survive_a_lost_network_and_cannot_be_submitted_half_saved(bench, lab, server, page):
    bench.open(lab.constant)
    page.context.set_offline(True)
    bench.mark(5, "1").mark(9, "2").is_in("offline").press("Enter").says("#toast", "not on the server yet")
    page.context.set_offline(False)
    bench.is_in("saved")
    assert server.marks(lab.constant) == BOTH


def test_a_save_whose_answer_is_lost_makes_no_conflict(bench, lab, server, page):
    page.route(SAVES, lambda route: (route.fetch(), route.abort()), times=1)
    bench.open(lab.skeleton).mark(5, "1").is_in("offline").mark(9, "2").is_in("saved")
    assert server.marks(lab.skeleton) == BOTH


def test_edits_survive_a_server_that_is_killed_and_started_again(bench, lab, server, served):
    bench.open(lab.skeleton).mark(5, "1").is_in("saved")
    served.installation.kill(served.installation.server)
    try:
        bench.mark(9, "2").is_in("offline")
    finally:
        served.installation.serve("--no-workers")
    bench.is_in("saved")
    assert server.marks(lab.skeleton) == BOTH


def test_edits_survive_an_expired_sign_in(bench_as, team, page):
    clip = team.skeleton
    bench = bench_as("forgetful").open(clip)
    page.context.clear_cookies()
    bench.mark(5, "1").is_in("signed-out").says("#sign-in", "Sign in")
    sign_in(page.context.new_page(), bench.url, "forgetful")
    bench.is_in("saved")
    stored = page.request.get(f"{bench.url}/api/clips/{clip}/annotation/").json()["marks"]
    assert [(mark["frame"], mark["kind"]) for mark in stored] == FIRST


@pytest.mark.parametrize(
    ("answer", "kept"),
    [("marks of both", BOTH), ("those from here", [(9, "pose2")]), ("those from elsewhere", FIRST)],
)
def test_two_tabs_conflict_and_both_sides_stay_in_the_history(bench, lab, server, answer, kept):
    bench.open(lab.skeleton)
    theirs = {"version": 0, "marks": [{"kind": "pose1", "frame": 5}]}
    server.json("PUT", f"clips/{lab.skeleton}/annotation/", json=theirs)
    bench.mark(9, "2").is_in("conflict").answer(answer).is_in("saved")
    assert server.marks(lab.skeleton) == kept
    history = server.get(f"clips/{lab.skeleton}/history/")["results"]
    assert [(one["event"], one["marks"][0]["frame"]) for one in history[1:]] == [("refused", 9), ("saved", 5)]


def test_an_edit_to_a_clip_that_was_accepted_meanwhile_is_kept_in_the_history(bench, lab, server):
    bench.open(lab.skeleton).mark(5, "1").is_in("saved")
    server.post(f"clips/{lab.skeleton}/annotation/submit/", version=1)
    bench.mark(9, "2").answer("Show it as it is now").says("#standing", "locked until it is reopened")
    newest = server.get(f"clips/{lab.skeleton}/history/")["results"][0]
    assert (newest["event"], len(newest["marks"])) == ("refused", 2)


def test_an_earlier_version_can_be_restored(bench, lab, server, page):
    bench.open(lab.skeleton).mark(5, "1").is_in("saved").mark(9, "2").is_in("saved").press("h")
    bench.says("dialog", "Version 2").press("ArrowDown").says("dialog", "adds 0 marks and removes 1").press(
        "Enter"
    )
    server.gets(lab.skeleton, FIRST)
    assert wait_until(lambda: server.get(f"clips/{lab.skeleton}/history/")["count"]) == 3
