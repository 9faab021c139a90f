"""The whole path in Chromium, on real data, against a real server and its workers."""

import csv
import io
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from tests.support import PASSWORD, SHARED_DATA, needs_shared_data, wait_until
from tests.support.chromium import sign_in
from tests.support.holding import HoldingInstallation

pytestmark = needs_shared_data
SUGGESTIONS = "from replab_annotator.models import Suggestion; print(Suggestion.objects.count())"
SLOW_MS = 600_000


@pytest.fixture
def installation(tmp_path):
    installation = HoldingInstallation(tmp_path / "home")
    yield installation
    installation.close()


def create_dataset(page, offer, name):
    page.get_by_role("link", name=offer).click()
    page.get_by_label("Name").fill(name)
    page.get_by_role("button", name="Create the dataset").click()


def open_tab(page, name):
    page.get_by_role("navigation", name="Dataset").get_by_role("link", name=name).click()


def press_on(page, frame, keys):
    """Lands two frames short and steps, so that both ways of moving are in play."""
    page.fill("#frame", str(frame - 2))
    page.press("#frame", "Enter")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#picture")).to_have_attribute("data-frame", str(frame))
    for key in keys:
        page.keyboard.press(key)


def download_release(page):
    open_tab(page, "Releases")
    page.get_by_role("link", name="Cut a release").click()
    page.get_by_role("button", name="Cut the release").click()
    page.get_by_label("Format", exact=True).select_option("countix-fitness-pose")
    page.get_by_role("button", name="Make the archive").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Download").click()
    return zipfile.ZipFile(download.value.path())


def only_row(archive, table):
    (name,) = [name for name in archive.namelist() if name.endswith(f"annotation/{table}")]
    _, row = csv.reader(io.StringIO(archive.read(name).decode()))
    return [cell for cell in row[1:] if cell]


def test_frames_marked_in_the_browser_are_the_frames_in_the_exported_table(installation, page):
    installation.serve()
    page.goto(installation.printed(r"(http\S+/setup/\S+)"))
    page.get_by_label("Username").fill("owner")
    for field in page.get_by_label("Password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create the owner's account").click()

    create_dataset(page, "Upload videos", "gym")
    page.get_by_label("Action of new clips").select_option("squat")
    with installation.holding("Finding poses"):
        page.get_by_label("Choose videos").set_input_files(SHARED_DATA / "clips" / "squat_06.mp4")
        expect(page.locator("#activity")).to_contain_text("Prepare squat_06.mp4", timeout=SLOW_MS)
    expect(page.get_by_role("cell", name="347")).to_be_visible(timeout=SLOW_MS)

    wait_until(lambda: installation.python(SUGGESTIONS) == "1", what="the suggestions")
    page.get_by_role("link", name="squat_06.mp4").click()
    page.wait_for_selector("#workbench[data-ready]")
    for frame, keys in ((7, "s1"), (29, "2"), (51, "s1"), (73, "2"), (346, "e")):
        press_on(page, frame, keys)
    expect(page.locator("#save-state")).to_have_attribute("data-state", "saved")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Submit without them").click()  # the other squats are suggested
    page.wait_for_url("**/labelling/")

    archive = download_release(page)
    assert only_row(archive, "pose_train.csv") == ["squat", "squat_06.mp4", "7", "29", "51", "73"]
    assert only_row(archive, "video_train.csv") == ["squat", "squat_06.mp4", "2", "7", "51", "51", "346"]


def test_training_on_a_published_release_ends_at_its_leaderboard(installation, page, tmp_path):
    archive = shutil.make_archive(tmp_path / "published", "zip", SHARED_DATA, "countix-fitness-pose")
    installation.create_user()
    sign_in(page, installation.serve().url)

    create_dataset(page, "Import a release", "fitness")
    page.get_by_label("Choose an archive or tables").set_input_files(archive)
    page.get_by_role("button", name="Import", exact=True).click(timeout=SLOW_MS)
    page.get_by_role("link", name="Cut a release").click(timeout=SLOW_MS)
    page.get_by_role("button", name="Cut the release").click()

    page.get_by_role("link", name="Train on it").click()
    page.get_by_label("Epochs").fill("2")
    with installation.holding("Epoch 2"):
        page.get_by_role("button", name="Start training").click()
        live = page.locator("#live[hx-get]")
        expect(live.get_by_role("img", name="loss", exact=True)).to_be_visible(timeout=SLOW_MS)
    page.get_by_role("link", name="See the leaderboard").click(timeout=SLOW_MS)

    board = page.get_by_role("table", name="Leaderboard")
    for method, usable in (("GMFL-Net (RepLab's recipe)", 76), ("Constant", 85)):
        row = board.get_by_role("row").filter(has_text=method)
        expect(row).to_contain_text(f"{usable} of 85")
        mae, obo = (float(cell.split()[0]) for cell in row.locator(".lead").all_text_contents())
        assert 0 < mae < 1
        assert 0.2 < obo < 1
