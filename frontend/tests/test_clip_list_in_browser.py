"""The jobs run in this process, when the test says so."""

import pytest
from playwright.sync_api import expect

from tests.support.chromium import sign_in
from tests.support.stores import film
from tests.support.videos import write_bar_coded


@pytest.fixture
def visit(live_server, page, owner):
    sign_in(page, live_server.url)
    yield lambda dataset, query="": page.goto(f"{live_server.url}/datasets/{dataset.pk}/{query}")
    page.goto("about:blank")  # or it would poll a database that is being emptied


def test_the_list_catches_up_while_a_box_is_ticked_and_the_search_is_in_use(
    visit, page, dataset, tmp_path, run_jobs
):
    film(dataset, tmp_path, "first.mp4", 10)
    run_jobs()
    visit(dataset)
    page.get_by_label("Tick first.mp4").check()
    page.get_by_label("Search").focus()
    page.keyboard.type("half a wo")
    duplicate, new = tmp_path / "10.mp4", write_bar_coded(tmp_path / "new.mp4", 11)
    page.locator("[data-upload] input[name=file]").first.set_input_files([duplicate, new])
    row = page.get_by_role("row").filter(has_text="new.mp4")
    expect(row).to_contain_text("not prepared yet")
    assert run_jobs() == []
    expect(row).to_contain_text("video, poses")
    expect(page.get_by_label("Tick first.mp4")).to_be_checked()
    expect(page.get_by_label("Search")).to_be_focused()
    expect(page.get_by_label("Search")).to_have_value("half a wo")


def test_all_that_match_less_one_deletes_the_others(visit, page, dataset):
    for number in range(100):
        dataset.clips.create(name=f"clip{number}")
    visit(dataset)
    page.get_by_label("all 100 that match").check()
    page.get_by_label("Tick clip7", exact=True).uncheck()
    page.get_by_label("What to do").select_option("delete")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_role("heading")).to_have_text("Delete 99 clips?")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Deleted 99 clips.")).to_be_visible()
    assert dataset.clips.get().name == "clip7"


def test_a_card_draws_its_cycles_and_plays_under_the_pointer(visit, page, demo, tmp_path):
    film(demo, tmp_path, "a film.mp4", 60)
    visit(demo, "?view=gallery&order=name")
    filmed, figure = page.locator(".gallery li").nth(0), page.locator(".gallery li").nth(1)
    expect(filmed.locator(".curve rect")).to_have_count(2)
    filmed.hover()
    page.wait_for_function("() => document.querySelector('.gallery video')?.currentTime > 0")
    still = figure.locator(".picture path").get_attribute("d")
    figure.hover()
    expect(figure.locator(".picture path")).not_to_have_attribute("d", still)
    expect(page.locator(".gallery video")).to_have_count(0)
    filmed.get_by_role("link").click()
    page.wait_for_url("**/clips/*/")
