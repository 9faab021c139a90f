"""What works on one clip, for 5 seconds and 1 hour of video, through the page, API, command and Python.

    python -m benchmarks.lengths [FOLDER]

Finding an hour's poses takes long. FOLDER keeps the installation, and a second run there times only the rest.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.timing import timed
from replab import count
from replab_ml.motion.comparison import compare
from replab_vision.pose.npy import read_npy
from replab_vision.pose.sequence import PoseSequence
from tests.support import wait_until
from tests.support.chromium import launch_chromium, sign_in
from tests.support.installation import Api, Installation

LENGTHS = {"5 seconds": 5, "1 hour": 3600}
PATIENCE = 2 * 3600


def upload(api, route, video):
    with video.open("rb") as file:
        return api.json("POST", route, files={"file": file})


def time_preparing(api, dataset, video):
    with timed("API", "upload"):
        upload(api, f"datasets/{dataset}/clips/", video)
    with timed("API", "prepare: proxy, thumbnails and poses"):
        assert api.finished(api.get("jobs/?kind=prepare")["results"][0]["id"], PATIENCE)["state"] == "done"


def time_counting(installation, api, video):
    with timed("command", "count a video"):
        installation.json("count", video)
    with timed("API", "count a video and draw it, as the page does"):
        assert api.finished(upload(api, "counts/", video)["id"], PATIENCE)["state"] == "done"


def time_labelling(page, url, clip):
    with timed("page", "open the workbench, to the first picture"):
        page.goto(f"{url}/clips/{clip}/")
        page.wait_for_selector("#workbench[data-ready]")
    with timed("page", "jump to the last frame"):
        page.keyboard.press("End")
        page.wait_for_selector(f'#picture[data-frame="{page.inner_text("#last-frame")[2:]}"]')
    with timed("page", "accept every suggestion, until saved"), page.expect_response("**/annotation/"):
        page.keyboard.press("a")
    page.goto("about:blank")


def time_analysis(api, clip):
    here = f"clips/{clip}/"
    work = api.get(f"{here}annotation/")
    for route in ("annotation/workbench/", "skeleton/", "movement/", "suggestions/", "history/"):
        with timed("API", route):
            assert api.send("GET", here + route).ok
    with timed("API", f"save {len(work['marks']):,} marks"):
        version = api.json("PUT", f"{here}annotation/", json=work)["version"]
    with timed("API", "find-the-rest/"):
        api.post(f"{here}find-the-rest/", marks=work["marks"][:5])
    with timed("API", "odd-cycles/"):
        api.post(f"{here}odd-cycles/", marks=work["marks"])
    with timed("API", "submit"):
        api.post(f"{here}annotation/submit/", version=version)
    for route in ("repetitions/", f"compare/{clip}/"):
        with timed("API", route):
            api.get(here + route)


def time_pose_files(installation, path):
    for arguments in (("count", path), ("compare", path, path)):
        with timed("command", f"{arguments[0]}, from poses"):
            installation.json(*arguments)
    with timed("Python", "count, from poses"):
        count(path)
    with timed("Python", "compare, from poses"):
        compare(read_npy(path), read_npy(path))


def time_clip(installation, api, page, video):
    datasets = {each["name"]: each["id"] for each in api.get("datasets/")["results"]}
    dataset = datasets.get(video.stem) or api.post("datasets/", name=video.stem)["id"]
    if not api.get(f"datasets/{dataset}/clips/")["count"]:
        time_preparing(api, dataset, video)
        time_counting(installation, api, video)
    # A video that is prepared already makes a fresh clip at once.
    (old,) = api.get(f"datasets/{dataset}/clips/")["results"]
    api.json("DELETE", f"clips/{old['id']}/?with_labels=true")
    clip = upload(api, f"datasets/{dataset}/clips/", video)["id"]
    with timed("API", "suggestions, until ready"):
        wait_until(lambda: api.get(f"clips/{clip}/suggestions/")["state"] == "ready", PATIENCE)
    time_labelling(page, installation.url, clip)
    time_analysis(api, clip)
    with timed("page", "the repetitions' measures"):
        page.goto(f"{installation.url}/clips/{clip}/compare/")
    with timed("page", "compare, until both clips show"):
        page.goto(f"{installation.url}/clips/{clip}/compare/?other={clip}")
        page.wait_for_selector("#comparison")
    poses = PoseSequence.from_bytes(api.send("GET", f"clips/{clip}/media/poses/").content)
    np.save(video.with_suffix(".npy"), poses.landmarks)
    time_pose_files(installation, video.with_suffix(".npy"))


def main(folder):
    installation, token = Installation(folder / "home"), folder / "token.json"
    if not token.exists():
        token.write_text(json.dumps(installation.create_user().token))
    api, loop = Api(installation, json.loads(token.read_text())), write_loop(folder / "loop.mp4", (640, 360))
    try:
        with launch_chromium() as browser:
            page = browser.new_page()
            sign_in(page, installation.serve().url)
            for title, seconds in LENGTHS.items():
                print(title, flush=True)
                time_clip(installation, api, page, repeat(loop, folder / f"{seconds}.mp4", seconds * RATE))
    finally:
        installation.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
