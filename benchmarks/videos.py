"""A study's folder of videos, from import to deletion, through the command, Python, the API and a page.

python -m benchmarks.videos [4] [100]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import replab
from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.timing import timed
from tests.support import wait_until
from tests.support.chromium import launch_chromium, sign_in
from tests.support.installation import Installation

SIZES = (4, 100)
SECONDS = 5
PATIENCE = 3600
CARDS_ARE_DRAWN = """() => [...document.querySelectorAll("[data-card]")].every(
    (card) => card.getBoundingClientRect().top > innerHeight || card.querySelector(".curve path"))"""
FORGET_FLOW = "from replab_datasets.models import Video; Video.objects.update(flow='')"
ADD_FLOW = """
from replab_datasets.services.flow import queue_missing_flow
from replab_jobs.foreground import work_through
from replab_jobs.models import Job
queue_missing_flow()
assert not work_through(Job.objects.filter(kind="flow"))
"""


def write_study(folder, videos):
    """Each video is a frame longer than the last, since equal files would be prepared only once."""
    study, loop = folder / "study", write_loop(folder / "loop.mp4", (640, 360))
    (study / "squat").mkdir(parents=True)
    for number in range(videos):
        repeat(loop, study / f"squat/{number}.mp4", SECONDS * RATE + number)
    rows = (f"squat/{number}.mp4,p{number},{'train' if number % 2 else 'test'},3" for number in range(videos))
    (study / "metadata.csv").write_text("\n".join(["file_name,person,split,count", *rows]))
    return study


def time_commands(installation, study):
    out = study.with_name("out")
    for feature, *arguments in (
        ("import the folder, and prepare its videos", "import", study, "--dataset", "study"),
        ("import it again", "import", study, "--dataset", "study"),
        ("cut a release", "release", "study"),
        ("score cadence on half of them", "train", "cadence", "study@1"),
        ("export huggingface, with videos", "export", "study@1", out, "--format", "huggingface", "--videos"),
    ):
        with timed("command", feature):
            installation.json(*arguments)
    installation.python(FORGET_FLOW)
    with timed("job", "add flow to the videos of version 0.1.0"):
        installation.python(ADD_FLOW)
    with timed("command", "erase one person"):
        installation.json("erase", "study", "--where", "person=p1", "--yes")


def wait_for_jobs(api, kind):
    def are_done():
        return not any(
            api.get(f"jobs/?kind={kind}&state={state}")["count"] for state in ("queued", "running")
        )

    wait_until(are_done, PATIENCE)
    assert not api.get("jobs/?state=failed")["count"]


def time_importing(api, study):
    archive = Path(shutil.make_archive(study, "zip", study))
    api.post("datasets/", name="study")
    with timed("API", "upload the folder, and preview it"), archive.open("rb") as file:
        api.finished(api.json("POST", "datasets/1/imports/", files={"file": file})["job"]["id"])
    with timed("API", "import it, and prepare its videos"):
        api.finished(api.post("imports/1/confirm/")["job"]["id"], PATIENCE)
        wait_for_jobs(api, "prepare")
    with timed("API", "then the suggestions"):
        wait_for_jobs(api, "suggest")


def time_gallery(url):
    with launch_chromium() as browser:
        page = browser.new_page()
        sign_in(page, url)
        with timed("page", "the gallery, until the cards in view are drawn"):
            page.goto(f"{url}/datasets/1/?view=gallery")
            page.wait_for_function(CARDS_ARE_DRAWN)


def time_sharing(api, client, folder):
    api.post("datasets/1/releases/")
    with timed("Python", "download a release with its videos"):
        archive = client.download_release("study@1", folder / "study.zip", videos=True)
    with timed("Python", "load it, and read a frame of each clip"):
        assert all(clip.frames[100].any() for clip in replab.load_release(archive))
    api.json("PUT", "releases/1/challenge/", json={"open": True})
    with timed("API", "a challenge's archive, with videos"):
        api.post("releases/1/challenge/data/", videos=True)
        wait_until(lambda: api.get("releases/1/challenge/data/?videos=true")["ready"], PATIENCE)
    with timed("API", "delete the release and the dataset, and free the disk"):
        api.json("DELETE", "releases/1/")
        api.json("DELETE", "datasets/1/")
        stored = api.installation.home / "files"
        wait_until(lambda: not any(stored.glob("??/*")), PATIENCE)


def main(videos, folder):
    print(f"{videos:,} videos", flush=True)
    study = write_study(folder, videos)
    time_commands(Installation(folder / "commands"), study)
    installation = Installation(folder / "server")
    try:
        api, url = installation.create_user(), installation.serve().url
        time_importing(api, study)
        time_gallery(url)
        time_sharing(api, replab.Client(url, api.token), folder)
    finally:
        installation.close()


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or SIZES):
        with tempfile.TemporaryDirectory() as scratch:
            main(size, Path(scratch))
