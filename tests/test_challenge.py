"""A challenge in Chromium, with two entrants, from opening to closing."""

import json

import pytest
from playwright.sync_api import expect

from replab import Client, load_release
from replab_datasets.demo.clips import demo_clips
from tests.support import PASSWORD
from tests.support.chromium import PATIENCE_MS, sign_in

TRUE = {clip.name: clip.labels.count for clip in demo_clips() if clip.split == "test"}
HELD_BACK = "from replab_ml.models import Challenge; print(Challenge.objects.get().held_back)"
DEMO_WITHOUT_VIDEOS = """
from django.contrib.auth.models import User
from replab_datasets.demo.clips import demo_clips
from replab_datasets.services.demo import add_demo_clip, create_demo_dataset
from replab_datasets.services.releases import cut_release
dataset = create_demo_dataset(User.objects.get())
for clip in demo_clips():
    add_demo_clip(dataset, clip)
cut_release(dataset)
"""


@pytest.fixture
def new_visitor(chromium):
    contexts = []

    def open_page():
        contexts.append(chromium.new_context())
        contexts[-1].set_default_timeout(PATIENCE_MS)
        return contexts[-1].new_page()

    yield open_page
    for context in contexts:
        context.close()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def join(page, address, name):
    page.goto(address)
    page.get_by_role("link", name="Join the challenge").click()
    page.get_by_label("Username").fill(name)
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    press(page, "Create my account and join")
    expect(page.get_by_text("Submissions left today: 2 of 2")).to_be_visible()


def choose_table(page, counts):
    table = "\n".join(["name,count", *(f"{name},{count}" for name, count in counts.items())])
    with page.expect_navigation():
        page.get_by_label("Choose a table").set_input_files(
            {"name": "counts.csv", "mimeType": "text/csv", "buffer": table.encode()}
        )


def entries(page):
    """Each entrant's row, in order: its method, MAE and number of clips."""
    rows = page.get_by_role("table", name="Leaderboard").get_by_role("row").filter(has_text="ran elsewhere")
    rows.first.wait_for()
    cells = [row.get_by_role("cell").all_inner_texts() for row in rows.all()]
    return [(method.split()[0], float(mae), int(clips)) for _, method, mae, _, _, clips in cells]


def test_two_entrants_take_part_from_opening_to_closing(installation, page, new_visitor, tmp_path):
    installation.create_user()
    installation.python(DEMO_WITHOUT_VIDEOS)
    url = installation.serve("--no-workers").url
    board, ada, bo, stranger = f"{url}/releases/1/leaderboard/", new_visitor(), new_visitor(), new_visitor()
    stranger.goto(board)
    expect(stranger.get_by_role("button", name="Sign in")).to_be_visible()

    sign_in(page, url)
    page.goto(board)
    page.get_by_role("link", name="Open as a challenge").click()
    page.get_by_label("Daily limit").fill("2")
    page.get_by_label("Held back percent").fill("50")
    page.get_by_label("Anyone may join").check()
    press(page, "Open the challenge")
    expect(page.get_by_text("The challenge is open.")).to_be_visible()
    page.goto(board.removesuffix("leaderboard/"))
    page.get_by_role("link", name="Challenge settings").click()
    held_back = json.loads(installation.python(HELD_BACK))

    join(ada, board, "ada")
    press(ada, "Prepare the data")
    with ada.expect_download() as download:
        ada.get_by_role("link", name="Download the data").click()
    download.value.save_as(tmp_path / "data.zip")
    clips = load_release(tmp_path / "data.zip")
    assert {clip.name: clip.count for clip in clips if clip.split == "test"} == dict.fromkeys(TRUE)

    ada.get_by_label("Its name").fill("steady")
    choose_table(ada, {"typo.mp4": 4, **dict.fromkeys(list(TRUE)[1:], 40)})
    expect(ada.get_by_text("1 row matches no test clip")).to_be_visible()
    press(ada, "Put it on the leaderboard")
    ada.get_by_role("table", name="Your entries").get_by_role("link", name="steady").click()
    choose_table(ada, {name: count * 1.25 for name, count in TRUE.items()})
    press(ada, "Put it on the leaderboard")
    expect(ada.get_by_text("Submissions left today: 0 of 2")).to_be_visible()
    expect(ada.get_by_label("Choose a table")).to_have_count(0)

    # Bo submits from a program, and is exact on just the clips that are scored for now.
    join(bo, board, "bo")
    bo.goto(f"{url}/account/")
    bo.get_by_label("What is it for?").fill("entries")
    bo.get_by_label("What is it for?").press("Enter")
    hidden = {clips[position].name for position in held_back}
    with Client(url, bo.locator(".secret").inner_text()) as client:
        counts = {name: count * 2 if name in hidden else count for name, count in TRUE.items()}
        client.submit_predictions("demo@1", "overfitted", counts)
    assert bo.goto(f"{url}/runs/1/").status == 403

    stranger.goto(board)
    assert entries(stranger) == [("overfitted", 0, 3), ("steady", 0.25, 3)]
    press(page, "Close the challenge")
    press(page, "Close it")
    expect(page.get_by_role("heading", name="Final leaderboard")).to_be_visible()
    stranger.reload()
    assert entries(stranger) == [("steady", 0.25, 6), ("overfitted", 0.5, 6)]
    bo.goto(board)
    expect(bo.get_by_label("Choose a table")).to_have_count(0)
