import re

import pytest
from playwright.sync_api import expect

from tests.support import ROOT, SHARED_DATA, needs_shared_data
from tests.support.installation import Api

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"


def labels_of(server, clip):
    return server.get(f"clips/{clip}/")["labels"]


def test_marks_are_placed_nudged_moved_deleted_and_undone_from_the_keyboard(bench, lab, server):
    bench.open(lab.constant).press("Shift+ArrowRight", "s", "1").mark(25, "2").mark(40, "e").says(
        "#count", "1"
    )
    bench.press("ArrowUp").on(25).press(".", ".", ",").on(26)
    bench.press("ArrowUp", "ArrowRight", "ArrowRight", "m")
    moved = [(12, "pose1"), (12, "start"), (26, "pose2"), (40, "end")]
    server.gets(lab.constant, moved)
    bench.press("ArrowDown", "Delete")
    server.gets(lab.constant, [*moved[:2], moved[3]])
    bench.press("Control+z", "Control+z", "Control+Shift+z")
    server.gets(lab.constant, moved)


def test_a_mark_cannot_be_nudged_onto_another(bench, lab, server):
    bench.open(lab.skeleton).mark(6, "2").mark(5, "1", ".").says("#toast", "cannot move").is_in("saved")
    assert server.marks(lab.skeleton) == [(5, "pose1"), (6, "pose2")]


def test_a_mark_is_dragged_on_a_zoomed_timeline(bench, lab, server, page):
    bench.open(lab.constant).mark(300, "s").press("+", "+", "+")  # 75 frames in view
    box = page.locator("#timeline").bounding_box()
    per_frame, y = (box["width"] - 24) / 75, box["y"] + 149
    x = 12 + 38 * per_frame
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 7 * per_frame, y, steps=3)
    page.mouse.up()
    server.gets(lab.constant, [(307, "start")])
    bench.on(307)


def test_a_mark_snaps_to_the_turning_point(bench, lab, server, served):
    bottom = served.squats["pose2"][1]
    bench.open(lab.skeleton).mark(bottom + 4, "2", "t")
    server.gets(lab.skeleton, [(bottom, "pose2")])


def test_a_looped_cycle_plays_over_and_over(bench, lab, page):
    bench.open(lab.skeleton).mark(20, "s").mark(26, "e").press("l")
    frames = page.evaluate("""() => new Promise((resolve) => {
      const seen = [], picture = document.getElementById("picture");
      new MutationObserver(() => seen.push(Number(picture.dataset.frame)) > 20 && resolve(seen))
        .observe(picture, { attributes: true });
    })""")
    assert min(frames) >= 20
    assert max(frames) <= 26


def test_warnings_come_and_go_with_the_marks(bench, lab, page):
    bench.open(lab.imported).press("u").says("#clip-state", "In progress")
    bench.mark(60, "1").says("#notes", "Two pose I in a row").says("#notes", "Cycle 2 has no pose II")
    bench.says("#notes", "The source counts 4, and these marks 2").mark(55, "2")
    expect(page.locator("#notes")).not_to_contain_text("in a row")


def test_each_mark_records_how_it_came_about(bench, lab, server):
    bench.open(lab.suggested).says("#offer", "3 repetitions of squat, 1 doubtful")
    assert server.marks(lab.suggested) == []
    bench.press("n", "y").on(25).press(".").press("d").on(40).press("ArrowDown").on(55).press("x")
    bench.mark(84, "2", "a", "Enter").shows(lab.constant)
    clip = server.get(f"clips/{lab.suggested}/")
    credits = {(mark["frame"], mark["origin"], mark["model"]) for mark in clip["labels"]["credits"]}
    accepted = {(frame, "accepted", "model@1") for frame in (10, 40, 70, 100)}
    assert credits == {*accepted, (26, "adjusted", "model@1"), (84, "placed", "")}
    assert (clip["state"], clip["action"], clip["count"]) == ("accepted", "squat", 3)


def test_enter_alone_does_not_turn_suggestions_into_labels(bench, lab, server):
    bench.open(lab.suggested).press("Enter").says("dialog", "only suggested").press("Enter", "End").on(
        server.get(f"clips/{lab.suggested}/")["frame_count"] - 1
    )
    assert labels_of(server, lab.suggested) is None


def test_one_marked_repetition_finds_the_rest(bench, lab, server, served):
    server.json("PATCH", f"datasets/{lab.dataset}/labelling/", json={"suggestions": "none"})
    cycles, bottoms = served.squats["cycles"], served.squats["pose2"]
    bench.open(lab.suggested).mark(cycles[0][0], "s", "1").mark(bottoms[0], "2").mark(cycles[0][1], "e")
    bench.press("f", "a", "Enter").shows(lab.constant)
    labels = labels_of(server, lab.suggested)
    assert len(labels["cycles"]) == len(cycles)
    assert labels["pose2"] == pytest.approx(bottoms, abs=2)


def test_a_last_cycle_with_no_end_is_asked_about(bench, lab, server):
    bench.open(lab.constant).mark(10, "s").mark(40, "s").says("#offer", "end the last cycle on frame 70")
    bench.press("Enter").answer("End it on frame 70").shows(lab.variable)
    assert labels_of(server, lab.constant)["cycles"] == [[10, 40], [40, 70]]


def test_an_odd_repetition_is_flagged_in_the_grid(bench, lab, served, page):
    bench.open(lab.constant)
    for start, _ in served.squats["cycles"]:
        bench.mark(start, "s", "1")
    bench.mark(330, "e")
    expect(page.locator(".repetition").last.locator("em")).to_have_attribute("title", re.compile("typical"))
    expect(page.locator(".repetition.flagged")).to_have_count(1)


def test_an_imported_clip_submitted_unchanged_keeps_its_labels_exactly(bench, lab, server):
    before = labels_of(server, lab.imported)
    bench.open(lab.imported).says("#count", "4").press("1").says("#toast", "locked")
    bench.press("u").says("#clip-state", "In progress").mark(3, "1", "Control+z", "Enter").shows(lab.constant)
    clip = server.get(f"clips/{lab.imported}/")
    assert (clip["state"], clip["labels"]) == ("accepted", before)


def test_an_imported_mark_past_the_last_frame_can_be_reached_and_deleted(bench, lab, server):
    bench.open(lab.too_late).press("u").says("#clip-state", "In progress")
    bench.says("#notes", "past the last frame").press("w", "x").says("#toast", "on frame 9000")
    server.gets(lab.too_late, [(5, "pose1")])


def test_a_reopened_import_with_no_frames_can_be_accepted_again(bench, lab, server):
    bench.open(lab.marks_only).press("u").says("#submit-text", "Submit").press("Enter").shows(lab.constant)
    clip = server.get(f"clips/{lab.marks_only}/")
    assert (clip["state"], clip["count"]) == ("accepted", 4)


def test_skipping_and_rejecting_take_a_reason_and_the_last_clip_leads_to_the_progress(
    bench, lab, server, page
):
    bench.open(lab.constant)
    for key, following in (("k", lab.variable), ("r", lab.suggested), ("k", lab.skeleton), ("k", None)):
        bench.press(key)
        page.get_by_label("Reason").fill("Too dark")
        bench.press("Enter")
        if following:
            bench.shows(following)
    page.wait_for_url("**/labelling/")
    clips = [server.get(f"clips/{clip}/") for clip in (lab.constant, lab.variable)]
    assert [(clip["state"], clip["note"]) for clip in clips] == [
        ("skipped", "Too dark"),
        ("rejected", "Too dark"),
    ]


def test_a_clip_with_nothing_to_show_says_what_to_do_and_names_stay_text(bench, lab, page):
    bench.open(lab.bare)
    expect(page.get_by_role("link", name="fetch its video")).to_be_visible()
    bench.open(lab.preparing)
    expect(page.get_by_text("is being prepared")).to_be_visible()
    bench.open(lab.skeleton).says("#clip-name", "<b>skeleton</b>")
    expect(page.locator("#drawing path")).to_have_attribute("d", re.compile("^M"))


def test_a_click_on_the_picture_names_that_point_as_the_subject(bench, lab, page):
    job = {"id": 1, "state": "failed", "error": "Nobody is there."}
    page.route("**/subject/", lambda route: route.fulfill(status=202, json=job))
    bench.open(lab.constant).go(7).press("p")
    box = page.locator("#screen").bounding_box()
    with page.expect_request("**/subject/") as sent:
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 4)
    assert sent.value.post_data_json == pytest.approx({"frame": 7, "x": 96, "y": 36}, abs=1)
    bench.says("#toast", "Nobody is there.")


def test_a_reviewer_sends_work_back_then_merges_and_accepts(bench_as, team, served, server, page):
    server.json("PATCH", f"datasets/{team.dataset}/labelling/", json={"double_percent": 100})
    for name, shift in (("ada", 0), ("ben", 4)):
        api = Api(served.installation, served.people[name]["token"])
        marks = [{"kind": kind, "frame": frame + shift} for kind, frame in (("start", 10), ("end", 40))]
        api.json("PUT", f"clips/{team.constant}/annotation/", json={"version": 0, "marks": marks})
        api.post(f"clips/{team.constant}/annotation/submit/", version=1)

    reviewer = (
        bench_as("owner").open(team.constant, "review/").says("#submissions", "ben counts 1").mark(25, "b")
    )
    page.get_by_label("To").select_option("ben")
    page.get_by_role("textbox", name="Comment").fill("<i>Pose II</i> is missing")
    reviewer.press("Enter")
    page.wait_for_url("**/labelling/")

    ben = bench_as("ben").open(team.constant).says("#notes", "owner: <i>Pose II</i> is missing")
    ben.press("w").on(14).press("w").on(25).press("2", "Enter").shows(team.variable)

    bench_as("owner").open(team.constant, "review/").press("j", "Enter")
    page.wait_for_url("**/labelling/")
    expect(page.get_by_role("row", name="All 1 0.00 0.000")).to_be_visible()
    credits = labels_of(server, team.constant)["credits"]
    assert [(mark["frame"], mark["by"]) for mark in credits] == [(12, "owner"), (25, "ben"), (42, "owner")]


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci`")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_page_fits_the_screen_and_axe_finds_no_serious_problem(bench, lab, page, scheme):
    def serious():
        page.evaluate(AXE.read_text())
        found = page.evaluate("() => axe.run({ resultTypes: ['violations'] })")["violations"]
        return [
            (one["id"], one["nodes"][0]["html"]) for one in found if one["impact"] in ("serious", "critical")
        ]

    page.emulate_media(color_scheme=scheme)
    bench.open(lab.suggested).mark(3, "1").mark(5, "1").says("#notes", "in a row").is_in("saved")
    assert page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]") == [
        1366,
        768,
    ]
    assert serious() == []
    bench.press("?").says("dialog", "Snap to the nearest turning point")
    assert serious() == []
    page.goto(f"{bench.url}/datasets/{lab.dataset}/labelling/")
    assert serious() == []


@needs_shared_data
def test_a_real_clip_is_labelled_and_submitted_in_two_keys(bench, lab, server, served, page):
    with (SHARED_DATA / "clips" / "squat_06.mp4").open("rb") as file:
        clip = server.json("POST", f"datasets/{lab.dataset}/clips/", files={"file": file})["id"]
    page.goto(f"{bench.url}/clips/{clip}/")
    expect(page.get_by_text("is being prepared")).to_be_visible()
    served.installation.python(
        "from replab_jobs.foreground import work_through; from replab_jobs.models import Job\n"
        f"assert not work_through(Job.objects.filter(scope='dataset:{lab.dataset}'))"
    )
    bench.says("#offer", "8 repetitions of squat").press("a", "Enter").shows(lab.constant)
    done = server.get(f"clips/{clip}/")
    assert (done["action"], done["count"], len(done["labels"]["credits"])) == ("squat", 8, 25)


def test_a_box_round_what_matters_steers_the_suggestions_and_outlasts_a_reload(bench, served, server, page):
    bench.open(served.pistons).press("Shift+P")
    picture = page.locator("#screen").bounding_box()
    page.mouse.move(picture["x"] + picture["width"] * 0.6, picture["y"] + 5)
    page.mouse.down()
    page.mouse.move(picture["x"] + picture["width"] - 5, picture["y"] + picture["height"] - 5, steps=3)
    page.mouse.up()
    bench.says("#offer", "6 repetitions").is_in("saved").on(0)
    page.reload()
    bench.shows(served.pistons).says("#offer", "6 repetitions")
    expect(page.locator("#box")).to_be_visible()
    bench.press("a", "Enter")
    page.wait_for_url("**/labelling/")
    labels = labels_of(server, served.pistons)
    assert (len(labels["cycles"]), labels["credits"][0]["model"]) == (6, "cadence")


def test_a_video_can_be_marked_while_its_curve_is_worked_out(bench, lab, server, page):
    held = []
    page.route("**/movement/*", lambda route: held.append(route))
    bench.open(lab.constant).mark(30, "1", "t").says("#toast", "not here yet")
    held[0].continue_()
    bench.says("#time", "0:01.000")
    server.gets(lab.constant, [(30, "pose1")])
