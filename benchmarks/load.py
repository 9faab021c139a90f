"""What people wait for while two hour-long counts, an export with videos and a large deletion are under way.

The baseline is the same server just before, with no long job. Name one database to measure only that one.
"""

import json
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks.looped_video import RATE, repeat, write_loop
from benchmarks.saves import Labeller
from tests.support import wait_until
from tests.support.installation import Api, Installation
from tests.support.servers import INITDB, Postgres

CLIPS_DELETED, FRAMES, LABELLERS = 100_000, 3600 * RATE, 16
IDLE_SECONDS, MOST_SECONDS = 6, 120
TABLE = "name,type,count\n" + "".join(f"clip{number}.mp4,squat,{number % 9}\n" for number in range(200))


def save_each_second(labeller, ended):
    waits = []
    while not ended.wait(1):
        waits += labeller.save_until(time.perf_counter() + 0.001)
    return waits


def ask_in_turn(api, lab, unsuggested, ended):
    """Seconds until each suggestion and each preview was ready."""
    ready = {"suggest": [], "preview": []}

    def suggestion():
        address = f"clips/{unsuggested.pop()}/suggestions/"
        while (state := api.get(address)["state"]) == "waiting":
            time.sleep(0.1)
        assert state == "ready", state

    def preview():
        upload = api.json("POST", f"datasets/{lab}/imports/", files={"file": ("train.csv", TABLE)})
        job = api.finished(upload["job"]["id"])
        assert job["state"] == "done", job

    while not ended.is_set():
        for kind, ask in (("suggest", suggestion), ("preview", preview)):
            started = time.perf_counter()
            ask()
            ready[kind].append(time.perf_counter() - started)
            ended.wait(1)
    return ready


def measure(installation, seeded, labellers, wait):
    """Everyone works until `wait` returns."""
    api, ended = Api(installation, seeded["tokens"]["owner"]), threading.Event()
    latest = api.get("jobs/")["results"][0]["id"]
    with ThreadPoolExecutor(LABELLERS + 1) as pool:
        saving = [pool.submit(save_each_second, labeller, ended) for labeller in labellers]
        asking = pool.submit(ask_in_turn, api, seeded["lab"], seeded["unsuggested"], ended)
        try:
            wait()
        finally:
            ended.set()
    saves = np.concatenate([each.result() for each in saving])
    print(f"    {len(saves):,} saves: median {np.median(saves):.3f} s, worst {saves.max():.3f} s")
    return latest, asking.result()


def report_jobs(installation, latest, ready):
    code = f"from benchmarks.load_data import print_start_delays; print_start_delays({latest})"
    delays = json.loads(installation.python(code))
    for kind, times in ready.items():
        print(
            f"    {len(times)} × {kind}: started within {max(delays[kind]):.2f} s, ready in "
            f"{np.median(times):.2f} s (median) and {max(times):.2f} s (worst)"
        )


def start_long_jobs(installation, seeded, video):
    """The two counts and the export. Gives their ids once they run."""
    owner = Api(installation, seeded["tokens"]["owner"])
    for name in ("ada", "ben"):
        with video.open("rb") as file:
            Api(installation, seeded["tokens"][name]).json("POST", "counts/", files={"file": file})
    owner.post(f"releases/{seeded['release']}/exports/", format="repcount-pose", videos=True, key_frames=True)
    jobs = [job["id"] for kind in ("count", "export") for job in owner.get(f"jobs/?kind={kind}")["results"]]
    wait_until(lambda: [owner.get(f"jobs/{job}/")["state"] for job in jobs] == ["running"] * 3)
    return jobs


def run(title, video, **environment):
    with tempfile.TemporaryDirectory() as home:
        installation = Installation(Path(home), **environment)
        try:
            run_on(installation, title, video)
        finally:
            installation.close()


def run_on(installation, title, video):
    arguments = (str(video), FRAMES, CLIPS_DELETED, LABELLERS)
    seeded = json.loads(installation.python(f"from benchmarks.load_data import seed; seed{arguments}"))
    installation.serve()
    owner = Api(installation, seeded["tokens"]["owner"])
    labellers = [Labeller(installation.url, cookie) for cookie in seeded["cookies"]]
    for labeller in labellers:
        labeller.take_clip()
    print(f"{title}\n  With no long job", flush=True)
    report_jobs(installation, *measure(installation, seeded, labellers, lambda: time.sleep(IDLE_SECONDS)))

    long_jobs = start_long_jobs(installation, seeded, video)

    def delete_the_dataset():
        started = time.perf_counter()
        owner.json("DELETE", f"datasets/{seeded['large']}/")
        # Its job is RepLab's own, so no list shows it. Ids rise by one, and none but it is a deletion.
        nearby = range(max(long_jobs) + 1, max(long_jobs) + 5)
        found = (owner.send("GET", f"jobs/{job_id}/").json() for job_id in nearby)
        job = next(job for job in found if job.get("kind") == "delete-dataset")
        while job["state"] in ("queued", "running") and time.perf_counter() < started + MOST_SECONDS:
            time.sleep(0.5)
            job = owner.get(f"jobs/{job['id']}/")
        seconds = time.perf_counter() - started
        states = ", ".join(owner.get(f"jobs/{job_id}/")["state"] for job_id in long_jobs)
        print(f"  With the long jobs, for {seconds:.0f} s. The deletion is then {job['state']}, at ", end="")
        print(f"{job['progress']:.0%}, and the counts and the export are {states}.")

    measured = measure(installation, seeded, labellers, delete_the_dataset)
    installation.kill(installation.server)
    report_jobs(installation, *measured)


def main(databases):
    with tempfile.TemporaryDirectory() as folder:
        video = repeat(write_loop(Path(folder, "loop.mp4"), (480, 270)), Path(folder, "hour.mp4"), FRAMES)
        if "sqlite" in databases:
            run("SQLite", video)
        if "postgresql" in databases and INITDB:
            with Postgres() as postgres:
                run("PostgreSQL", video, **postgres.environment)
        elif "postgresql" in databases:
            print("PostgreSQL is not installed, so it was not measured.")


if __name__ == "__main__":
    main(sys.argv[1:] or ["sqlite", "postgresql"])
