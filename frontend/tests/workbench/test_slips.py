"""Ordinary slips store nothing that nobody meant."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.installation import Api
from tests.support.people import ONE_CYCLE, marks


@pytest.fixture
def bench(bench_as):
    """Refused requests are expected here, and the browser logs them as errors."""
    return bench_as("owner")


def clip_of(server, clip):
    return server.get(f"clips/{clip}/")


def put(api, clip, given, **more):
    version = api.get(f"clips/{clip}/annotation/")["version"]
    saved = api.json("PUT", f"clips/{clip}/annotation/", json={"version": version, "marks": given, **more})
    return saved["version"]


def test_right_suggestions_take_two_keys_and_no_question(bench, lab, server, page):
    page.add_init_script("HTMLDialogElement.prototype.showModal = () => { throw new Error('It asked.'); }")
    bench.open(lab.suggested).press("a", "Enter").shows(lab.constant)
    assert clip_of(server, lab.suggested)["count"] == 3


def test_what_is_found_is_not_hidden_by_dismissals_and_outlasts_a_reload(bench, lab, server, served, page):
    cycles = served.squats["cycles"]
    bench.open(lab.suggested).press("Shift+X").mark(cycles[0][0], "s").mark(cycles[0][1], "e").press("f")
    rest = f"{len(cycles) - 1} repetitions"
    bench.says("#offer", rest).press("Shift+X").says("#offer", "No suggestion is left")
    bench.press("f").says("#offer", rest).is_in("saved")
    page.reload()
    bench.shows(lab.suggested).says("#offer", rest).press("a", "Enter").shows(lab.constant)
    assert clip_of(server, lab.suggested)["count"] == len(cycles)


@pytest.mark.parametrize(("answer", "count"), [("Accept them", 3), ("Submit without them", 1)])
def test_enter_asks_when_repetitions_on_screen_would_be_left_out(bench, lab, server, page, answer, count):
    bench.open(lab.suggested).mark(11, "s").mark(41, "e").press("Enter")
    bench.says("dialog", "The count is 3 with the suggestions. Without them, your marks give 1.").press(
        "Enter"
    )
    expect(page.locator("dialog")).to_have_count(0)
    assert clip_of(server, lab.suggested)["labels"] is None
    bench.press("Enter").answer(answer).shows(lab.constant)
    assert clip_of(server, lab.suggested)["count"] == count


def test_a_second_click_on_submit_does_not_submit_the_next_clip(bench, lab, server, page):
    put(server, lab.constant, ONE_CYCLE)
    bench.open(lab.suggested).press("a")
    page.evaluate("() => { const now = performance.now() + 500; performance.now = () => now; }")
    page.get_by_role("button", name="Submit").click()
    bench.shows(lab.constant).says("#toast", "is accepted")
    page.get_by_role("button", name="Submit").click()
    bench.says("#toast", "This is the next clip")
    assert clip_of(server, lab.constant)["state"] == "draft"
    bench.press("ArrowRight", "Enter").shows(lab.variable)


def test_lists_give_the_keys_back(bench, lab, server, page):
    bench.open(lab.constant).press("c").says("dialog", "Choose the action").press("Enter")
    expect(page.locator("dialog")).to_have_count(0)
    bench.press("s")
    for frame, chosen in ((20, "#speed"), (30, "#action")):
        bench.go(frame)
        page.focus(chosen)  # as after choosing what was chosen already
        bench.press("2")
    server.gets(lab.constant, [(0, "start"), (20, "pose2"), (30, "pose2")])
    expect(page.locator("#speed")).to_have_value("1")
    bench.press("c").says("dialog", "Choose the action").press("l", "Enter")
    bench.says("#pose1-sentence", "One leg bent").is_in("saved")
    assert server.get(f"clips/{lab.constant}/annotation/")["action"] == "lunge"


def test_no_key_answers_a_conflict_and_a_merge_keeps_the_action(bench, lab, server, page):
    bench.open(lab.constant)
    put(server, lab.constant, marks(pose1=[5]), action="lunge")
    bench.mark(9, "2").says("dialog", "lunge").press(" ", "Enter").says("dialog", "changed elsewhere")
    bench.answer("marks of both").is_in("saved")
    assert server.get(f"clips/{lab.constant}/annotation/")["action"] == "lunge"


def test_a_restore_brings_back_the_action_and_renaming_it_blocks_no_save(bench, lab, server, page):
    put(server, lab.constant, marks(pose1=[5]), action="lunge")
    put(server, lab.constant, marks(pose1=[6]), action="sit_up")
    bench.open(lab.constant).press("h").says("dialog", "Version 2").press("ArrowDown")
    bench.says("dialog", "The action becomes lunge").press("Enter").says("#toast", "Restored").is_in("saved")
    lunge = server.get(f"clips/{lab.constant}/annotation/")["action_id"]
    server.json("PATCH", f"datasets/{lab.dataset}/actions/{lunge}/", json={"name": "stride", "spellings": []})
    bench.mark(9, "2", "Enter").shows(lab.variable)
    assert clip_of(server, lab.constant)["action"] == "stride"


def test_a_double_click_for_older_versions_neither_repeats_nor_skips_any(bench, lab, server, page):
    for frame in (5, 6, 7):
        put(server, lab.constant, marks(pose1=[frame]))
    page.route(
        re.compile("brief=true"), lambda route: route.continue_(url=f"{route.request.url}&page_size=1")
    )
    bench.open(lab.constant).press("h")
    older = page.get_by_role("button", name="Show older ones")
    older.evaluate("(button) => { button.click(); button.click(); }")
    bench.says("dialog", "Version 2")
    older.click()
    expect(page.locator("dialog option")).to_have_text([re.compile(f"Version {n}") for n in (3, 2, 1)])


def test_a_stale_tab_is_not_told_that_its_marks_were_accepted(bench, lab, server):
    put(server, lab.constant, marks(start=[10, 20, 30, 40], end=[50]))
    bench.open(lab.constant).says("#count", "4")
    version = put(server, lab.constant, marks(start=[10, 20, 30], end=[40]))
    server.post(f"clips/{lab.constant}/annotation/submit/", version=version)
    bench.press("Enter").says("dialog", "That was not done").answer("Show it as it is now").says(
        "#count", "3"
    )


def test_a_submission_whose_answer_is_lost_is_not_called_a_failure(bench, lab, page):
    page.route("**/submit/", lambda route: (route.fetch(), route.abort()), times=1)
    bench.open(lab.suggested)
    page.route("**/next-clip/", lambda route: route.abort())
    bench.press("a", "Enter").says("#toast", "suggested is accepted, but the next clip could not be opened")
    page.unroute("**/next-clip/")
    bench.press("Enter").shows(lab.constant)


def test_the_mouse_alone_does_it_all_in_a_narrow_window(bench, lab, server, page):
    def click(name):
        page.get_by_role("button", name=name, exact=True).click()

    page.set_viewport_size({"width": 1024, "height": 700})
    bench.open(lab.suggested)
    for name in (
        "pose II on frame 25",
        "Accept this",
        "pose II on frame 25",
        "Nudge a frame on",
        "Dismiss all",
    ):
        click(name)
    bench.says("#offer", "No suggestion is left")
    server.gets(lab.suggested, [(26, "pose2")])
    for name in ("Undo", "Redo", "Loop", "Submit"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_in_viewport(ratio=1)


def test_opening_a_clip_leases_no_other(bench, lab, server, page):
    with page.expect_response("**/next-clip/"):
        bench.open(lab.constant)
    assert server.get(f"datasets/{lab.dataset}/progress/")["results"][0]["held"] == 0


@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_reviewer_cannot_accept_marks_that_were_taken_back(bench, team, served, server, is_replaced):
    clip, ada = team.constant, Api(served.installation, served.people["ada"]["token"])
    ada.post(f"clips/{clip}/annotation/submit/", version=put(ada, clip, ONE_CYCLE))
    bench.open(clip, "review/")
    ada.post(f"clips/{clip}/reopen/")
    if is_replaced:
        ada.post(f"clips/{clip}/annotation/submit/", version=put(ada, clip, marks(pose1=[3])))
        bench.press("2").says("dialog", "The marks in review have changed")
    else:
        bench.press("Enter").says("dialog", "taken back")
    bench.press("Enter", "Enter").answer("Show it as it is now")
    bench.says(".side", "ada gives no count" if is_replaced else "has no marks in review")
    assert clip_of(server, clip)["labels"] is None
