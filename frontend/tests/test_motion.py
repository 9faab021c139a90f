import re

import pytest
from playwright.sync_api import expect

from replab_core.progress import ignore_progress
from replab_datasets.demo.film import film
from replab_datasets.labels import Labels
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.preparing import prepare
from replab_datasets.services.videos import set_video, store_video
from tests.support.chromium import sign_in
from tests.support.movements import mirrored, perform, repetition, retimed, with_knee_bent, without_poses
from tests.support.posed_clips import add_clip

SQUATS, CYCLES = perform([repetition()] * 5)


def test_the_page_lists_repetitions_and_the_clips_to_compare_with(site, dataset):
    clip = add_clip(dataset, "mine", SQUATS, Labels(cycles=(*CYCLES[:3], (90, 150))))
    other, bare = add_clip(dataset, "<i>other", SQUATS), dataset.clips.create(name="bare")
    response = site.get(f"/clips/{clip.pk}/compare/")
    assert response.context["choices"] == [other]
    assert all(text in response.text for text in ("1 odd", "Lasts 2 times", "&lt;i&gt;other"))
    assert "no accepted cycles" in site.get(f"/clips/{other.pk}/compare/").text
    assert "has no poses" in site.get(f"/clips/{bare.pk}/compare/?other={clip.pk}").text


def test_only_clips_that_one_may_see_can_be_found_or_compared(client, make_user, owner, dataset):
    shared, private = create_dataset("shared", owner), create_dataset("private", owner)
    clip, seen, hidden = (add_clip(each, "squat", SQUATS) for each in (dataset, shared, private))
    user = make_user("coach", dataset)
    shared.members.create(user=user, role="viewer")
    client.force_login(user)
    address = f"/clips/{clip.pk}/compare/"
    assert client.get(address, {"search": "SQU"}).context["choices"] == [seen]
    others = seen.pk, hidden.pk, "x", 10**30
    assert [client.get(address, {"other": other}).status_code for other in others] == [200, 404, 404, 404]


@pytest.fixture
def open_pair(page, live_server, dataset):
    def open_them(first, second):
        sign_in(page, live_server.url)
        page.goto(f"{live_server.url}/clips/{first.pk}/compare/")
        page.get_by_role("link", name=second.name).click()

    return open_them


def filmed(dataset, name, poses, folder):
    film(poses, folder / name)
    clip, video = add_clip(dataset, name, poses), store_video(folder / name, name)
    prepare(video, name, ignore_progress, poses)
    set_video(clip, video)
    return clip


def shown_frames(page):
    return page.locator("canvas").evaluate_all("all => all.map(canvas => Number(canvas.dataset.frame))")


@pytest.mark.parametrize("webcodecs", [True, False])
def test_two_videos_play_in_step_and_the_worst_joint_is_lit(page, open_pair, dataset, tmp_path, webcodecs):
    if not webcodecs:
        page.add_init_script("delete window.VideoDecoder")
    fast = perform([repetition(16)] * 5)[0]
    open_pair(
        filmed(dataset, "a.mp4", with_knee_bent(SQUATS, "left", 60, 90), tmp_path),
        filmed(dataset, "b.mp4", fast, tmp_path),
    )
    expect(page.locator("#summary")).to_contain_text("the left knee most")
    page.keyboard.press("l")
    expect(page.locator(".corner[data-joint=left_knee]")).to_have_count(2)
    expect(page.locator("canvas").nth(0)).to_have_attribute("data-frame", re.compile("^[678].$"))
    expect(page.locator("canvas").nth(1)).to_have_attribute("data-frame", re.compile("^[34].$"))
    page.keyboard.press("Space")
    expect(page.locator("canvas").nth(0)).to_have_attribute("data-frame", "150")
    expect(page.locator("canvas").nth(1)).to_have_attribute("data-frame", re.compile("^(79|80)$"))


def test_skeletons_alone_play_and_a_mirror_image_lights_the_other_side(page, open_pair, dataset):
    lopsided = with_knee_bent(SQUATS, "right", 0, 151, degrees=70)
    other = retimed(mirrored(with_knee_bent(lopsided, "left", 60, 90)), 0.5)
    open_pair(add_clip(dataset, "first", without_poses(lopsided, 0, 4)), add_clip(dataset, "second", other))
    page.get_by_role("link", name="Allow a mirror image").click()
    expect(page.locator("#summary")).to_contain_text("mirror image. Skipped for having no pose: 4 frames")
    expect(page.locator("#here")).to_have_text("No pose here.")
    page.get_by_role("slider").fill("75")
    assert shown_frames(page) == pytest.approx([75, 150], abs=1)
    lit = page.locator(".corner").evaluate_all("all => all.map(path => path.dataset.joint)")
    assert lit == ["left_knee", "right_knee"]


def test_swapping_the_clips_keeps_the_finding_and_the_mirror(page, open_pair, dataset):
    shallow = perform([repetition(depth=0.5)] * 5)[0]
    open_pair(add_clip(dataset, "deep", SQUATS), add_clip(dataset, "shallow", shallow))
    page.get_by_role("link", name="Allow a mirror image").click()
    findings = []
    for names in (["deep", "shallow"], ["shallow", "deep"]):
        expect(page.locator("figcaption a")).to_have_text(names)
        expect(page.get_by_role("link", name="Keep left and right apart")).to_be_visible()
        page.get_by_role("button", name="Largest difference").click()
        expect(page.locator("#here")).to_contain_text(re.compile(r"up to [3-9]\d°"))
        findings.append(re.sub("left|right", "", page.locator("#here").inner_text()))
        page.get_by_role("link", name="Swap the clips").click()
    assert findings[0] == findings[1]


def test_a_clip_with_nobody_in_it_is_explained(page, open_pair, dataset):
    open_pair(add_clip(dataset, "first", SQUATS), add_clip(dataset, "vacant", without_poses(SQUATS, 0, 151)))
    expect(page.get_by_role("alert")).to_contain_text("Nobody was found in vacant")
