"""A lab's own study in Chromium, on real videos, against a real server and its workers."""

import io
import re
import zipfile

from playwright.sync_api import expect
from pyarrow import parquet

from tests.support import SHARED_DATA, needs_shared_data
from tests.support.chromium import sign_in
from tests.support.reference_poses import excerpt

pytestmark = needs_shared_data
SLOW_MS = 600_000
# By its path in the study: the shared clip that it is cut from, its frames, and a made-up person.
FILMS = {
    "squat/a.mp4": ("squat_06.mp4", 110, "p01"),
    "squat/b.mp4": ("squat_06.mp4", 150, "p02"),
    "push_up/c.mp4": ("push_up_07.mp4", 95, "p01"),
    "push_up/d.mp4": ("push_up_07.mp4", 60, "p03"),
}


def write_study(folder):
    for path, (source, frames, _) in FILMS.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        excerpt(SHARED_DATA / "clips" / source, folder / path, frames)
    rows = "".join(f"{path},{person}\n" for path, (*_, person) in FILMS.items())
    (folder / "metadata.csv").write_text(f"file_name,Person\n{rows}")
    return folder


def open_tab(page, name):
    page.get_by_role("navigation", name="Dataset").get_by_role("link", name=name).click()


def cut_the_first_cycle_in_two(page, api):
    page.wait_for_selector("#workbench[data-ready]")
    clip = f"clips/{re.search(r'/clips/([0-9]+)/', page.url)[1]}/"
    start, end = api.get(clip)["labels"]["cycles"][0]
    page.get_by_role("button", name="Reopen").click()
    expect(page.get_by_role("button", name="Reopen")).to_be_hidden()
    frame = str(start + (end - start) // 4)
    page.fill("#frame", frame)
    page.press("#frame", "Enter")
    expect(page.locator("#picture")).to_have_attribute("data-frame", frame)
    with page.expect_response(lambda response: response.request.method == "PUT"):
        page.keyboard.press("s")
    page.keyboard.press("Enter")
    page.wait_for_url("**/labelling/")


def export(page):
    """The archive's files, and its clips' rows by name."""
    page.get_by_label("Format", exact=True).select_option("huggingface")
    page.get_by_label("With the videos").check()
    page.get_by_role("button", name="Make the archive").click()
    with page.expect_download(timeout=SLOW_MS) as download:
        page.get_by_role("link", name="Download").click(timeout=SLOW_MS)
    with zipfile.ZipFile(download.value.path()) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    rows = {}
    for name, data in files.items():
        if name.endswith(".parquet"):
            rows |= {
                row["name"]: row | {"table": name} for row in parquet.read_table(io.BytesIO(data)).to_pylist()
            }
    return files, rows


def test_a_folder_is_labelled_split_by_person_released_exported_and_a_person_erased(
    installation, page, tmp_path
):
    study = write_study(tmp_path / "study")
    api = installation.create_user()
    sign_in(page, installation.serve().url)
    dataset = f"{installation.url}/datasets/{api.post('datasets/', name='study')['id']}"

    page.goto(f"{dataset}/import/")
    page.get_by_label("Choose a folder").set_input_files(study)
    page.get_by_role("button", name="Import", exact=True).click(timeout=SLOW_MS)
    page.get_by_role("link", name="See the clips").click(timeout=SLOW_MS)
    page.get_by_role("link", name="Gallery").click()
    cards = page.locator(".gallery li")
    expect(cards.filter(has_text=re.compile(r"Model \d"))).to_have_count(4, timeout=SLOW_MS)

    page.get_by_label("Tick all on this page").check()
    page.get_by_label("What to do").select_option("accept")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Accepted 4.")).to_be_visible()
    suggested = {clip["name"]: clip["count"] for clip in api.get("datasets/1/clips/")["results"]}
    assert suggested["c.mp4"] > 2

    cards.get_by_role("link", name="c.mp4").click()
    cut_the_first_cycle_in_two(page, api)

    page.goto(f"{dataset}/settings/")
    page.get_by_label("By field").fill("person")
    page.get_by_role("button", name="Split the dataset").click()
    page.get_by_role("heading", name="Replace every clip's split?").wait_for()
    page.get_by_role("button", name="Split the dataset").click()
    open_tab(page, "Releases")
    page.get_by_role("link", name="Cut a release").click()
    page.get_by_role("button", name="Cut the release").click()
    content_hash = page.locator("code.secret").inner_text()
    release = page.url
    files, rows = export(page)
    assert {name: row["count"] for name, row in rows.items()} == suggested | {"c.mp4": suggested["c.mp4"] + 1}
    assert rows["a.mp4"]["table"] == rows["c.mp4"]["table"]
    assert len({row["table"] for row in rows.values()}) == 2
    leaving = {(study / path).read_bytes() for path, (*_, person) in FILMS.items() if person == "p01"}
    assert leaving <= set(files.values())
    for clip in api.get("datasets/1/clips/?where=person=p01")["results"]:
        for kind in ("poses", "proxy", "poster"):
            leaving.add(api.send("GET", f"clips/{clip['id']}/media/{kind}/").content)

    page.goto(f"{dataset}/settings/")
    page.get_by_role("link", name="Choose what to erase").click()
    page.get_by_label("Every clip with this field").fill("person=p01")
    page.get_by_role("button", name="Show what goes").click()
    expect(page.get_by_text("a.mp4, c.mp4")).to_be_visible()
    page.get_by_role("button", name="Erase").click()
    expect(page.get_by_text("Erased 2 clips.")).to_be_visible(timeout=SLOW_MS)

    page.goto(release)
    expect(page.locator("code.secret")).to_have_text(content_hash)
    expect(page.get_by_text("2 clips have been withdrawn")).to_be_visible()
    files, rows = export(page)
    assert sorted(rows) == ["b.mp4", "d.mp4"]
    installation.close()
    contents = [
        *files.values(),
        *(path.read_bytes() for path in installation.home.rglob("*") if path.is_file()),
    ]
    assert not any(trace in data for trace in (*leaving, b'"p01"') for data in contents)
