"""What works on one clip, for 5 seconds and 1 hour of video, through the page, API, command and Python.

python -m benchmarks.lengths [5] [3600]
"""

import sys
import tempfile
from pathlib import Path

import av
import numpy as np

from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.timing import timed
from replab import count
from replab_ml.motion.comparison import compare
from replab_vision.pose.npy import read_npy
from replab_vision.pose.sequence import PoseSequence
from tests.support import SHARED_DATA, wait_until
from tests.support.chromium import launch_chromium, sign_in
from tests.support.installation import Installation

LENGTHS = (5, 3600)  # seconds
SIZE = (640, 360)
NO_BODY = SHARED_DATA / "quva" / "videos" / "053_stirring.mp4"
PATIENCE = 2 * 3600


def upload(api, route, video):
    with video.open("rb") as file:
        return api.json("POST", route, files={"file": file})


def finish(api, job):
    ended = api.finished(job["id"], PATIENCE)
    assert ended["state"] == "done", ended["error"]
    return job["id"]


def time_preparing(api, dataset, video):
    with timed("API", "upload"):
        upload(api, f"datasets/{dataset}/clips/", video)
    with timed("API", "prepare: proxy, thumbnails, poses and flow"):
        finish(api, api.get("jobs/?kind=prepare")["results"][0])
    with timed("API", "then the suggestions"):
        finish(api, api.get("jobs/?kind=suggest")["results"][0])


def time_counting(installation, api, page, video):
    with timed("command", "count a video"):
        installation.json("count", video)
    with timed("API", "count a video and draw it, as the page does"):
        job = finish(api, upload(api, "counts/", video))
    with timed("page", "the count's result"):
        page.goto(f"{installation.url}/count/{job}/")
    page.goto("about:blank")
    sets = api.post("datasets/", name="sets")["id"]
    with timed("API", "add its sets to a dataset"):
        finish(api, api.post(f"counts/{job}/clips/", dataset=sets))
    api.json("DELETE", f"datasets/{sets}/")  # or preparing them would slow what is timed next


def time_repairing(api, video):
    damaged = video.with_name("damaged.mp4")
    with av.open(video) as source:
        packets = [(packet.pos, packet.size) for packet in source.demux() if packet.size]
    position, size = packets[10]
    data = bytearray(video.read_bytes())
    data[position : position + size] = bytes(size)
    damaged.write_bytes(data)
    dataset = api.post("datasets/", name="damaged")["id"]
    clip = upload(api, f"datasets/{dataset}/clips/", damaged)["id"]
    wait_until(lambda: api.get(f"clips/{clip}/")["damaged"])
    with timed("API", "make a repaired copy"):
        finish(api, api.post(f"clips/{clip}/repair/"))
    api.json("DELETE", f"datasets/{dataset}/")


def time_pixels(api, video):
    """What the workbench asks for where there is no body to follow."""
    dataset = api.post("datasets/", name=video.stem)["id"]
    here = f"clips/{upload(api, f'datasets/{dataset}/clips/', video)['id']}/"
    with timed("API", "no body: prepare"):
        finish(api, api.get("jobs/?kind=prepare")["results"][0])
    with timed("API", "no body: then the suggestions"):
        finish(api, api.get("jobs/?kind=suggest")["results"][0])
    with timed("API", "no body: movement/"):
        assert api.get(f"{here}movement/")["follows"] == "pixels"
    marks = [mark for mark in api.get(f"{here}suggestions/")["marks"] if mark["kind"] in ("start", "end")]
    with timed("API", "no body: find-the-rest/"):
        api.post(f"{here}find-the-rest/", marks=marks[:2])
    with timed("API", "no body: odd-cycles/"):
        api.post(f"{here}odd-cycles/", marks=marks)
    with timed("API", "no body: suggestions/ in a box"):
        api.get(f"{here}suggestions/?box=0.2&box=0.2&box=0.8&box=0.8")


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
    dataset = api.post("datasets/", name=video.stem)["id"]
    time_preparing(api, dataset, video)
    clip = api.get(f"datasets/{dataset}/clips/")["results"][0]["id"]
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


def main(seconds, folder):
    print(f"{seconds:,} seconds", flush=True)
    installation = Installation(folder / "home")
    api = installation.create_user()
    squats = repeat(write_loop(folder / "loop.mp4", SIZE), folder / "squats.mp4", seconds * RATE)
    stirring = repeat(write_loop(folder / "loop.mp4", SIZE, NO_BODY), folder / "stirring.mp4", seconds * RATE)
    try:
        with launch_chromium() as browser:
            page = browser.new_page()
            sign_in(page, installation.serve().url)
            time_clip(installation, api, page, squats)
            time_counting(installation, api, page, squats)
        time_repairing(api, squats)
        time_pixels(api, stirring)
    finally:
        installation.close()


if __name__ == "__main__":
    for length in map(int, sys.argv[1:] or LENGTHS):
        with tempfile.TemporaryDirectory() as scratch:
            main(length, Path(scratch))
