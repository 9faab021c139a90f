"""Time on the server for the lists and pages, at several sizes, and the command's start-up.

python -m benchmarks.pages [CLIPS ...]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import requests

from tests.installation import Installation

SIZES = (10, 8_611, 100_000)
RUNS = 500
REPEATS = 40


def fill(size):
    """A dataset of labelled clips, released, with RUNS scored runs of RUNS / 5 recipes."""
    from datasets import storage
    from datasets.demo.clips import demo_clips
    from datasets.models import Clip
    from datasets.services.datasets import create_dataset
    from datasets.services.releases import cut_release
    from jobs.foreground import run_here
    from ml.models import Run
    from ml.services.runs import claim_run, plan_baseline

    dataset, made = create_dataset(f"size-{size}"), next(demo_clips())
    actions, poses = list(dataset.actions.all()), storage.put_bytes(made.poses.to_bytes())
    labelled = {"state": "accepted", "labels": made.labels.to_json(), "count": made.labels.count}
    Clip.objects.bulk_create(
        (
            Clip(
                dataset=dataset,
                name=f"clip{number}.mp4",
                split="train" if number % 3 else "test",
                action=actions[number % len(actions)],
                **({"poses": poses, "frame_count": len(made.poses)} if number == 0 else {}),
                **(labelled if number % 10 < 9 else {}),
            )
            for number in range(size)
        ),
        batch_size=1000,
    )
    release = cut_release(dataset)
    (run,) = plan_baseline(release)
    run_here(claim_run(run, "cpu"))
    run.refresh_from_db()
    copied = {
        field: getattr(run, field) for field in ("release", "trained_on", "scores", "results", "pictures")
    }
    Run.objects.bulk_create(
        Run(**copied, method="constant", settings={"count": number // 5}, seed=number % 5)
        for number in range(RUNS)
    )
    return dataset, release, run


def addresses(dataset, release, run):
    clip, here, released = dataset.clips.first().pk, f"/datasets/{dataset.pk}", f"/releases/{release.pk}"
    yield from (
        f"/api{here}/clips/",
        f"/api{here}/clips/?search=99&state=accepted",
        f"/api{released}/leaderboard/",
    )
    yield from (
        "/",
        "/jobs/",
        f"{here}/",
        f"{here}/?page={dataset.clips.count() // 50}",
        f"{here}/?search=99",
    )
    yield from (f"{here}/{tab}/" for tab in ("import", "youtube", "labelling", "audit", "releases", "runs"))
    yield from (f"{released}/{page}" for page in ("", "train/", "leaderboard/"))
    yield from (
        f"/runs/{run.pk}/",
        f"/runs/{run.pk}/clips/{release.clip_ids.index(clip)}/",
        f"/clips/{clip}/",
    )


def time_pages(sizes):
    from replab.bootstrap import start

    start()
    from django.contrib.auth.models import User
    from django.db import connection, reset_queries
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    client = Client(HTTP_HOST="localhost")
    client.force_login(User.objects.create_superuser("owner"))
    for size in sizes:
        print(f"\n{size:,} clips, {RUNS} runs{'first ms':>44}{'p95 ms':>8}{'queries':>9}")
        for address in addresses(*fill(size)):
            times = []
            reset_queries()
            for _ in range(REPEATS + 1):
                with CaptureQueriesContext(connection) as queries:
                    started = time.perf_counter()
                    assert client.get(address).status_code == 200, address
                    times.append(1000 * (time.perf_counter() - started))
                if sum(times) > 5000 and len(times) > 3:
                    break
            p95 = statistics.quantiles(times[1:], n=20, method="inclusive")[-1]
            print(f"  {address:56}{times[0]:8.0f}{p95:8.1f}{len(queries):9}", flush=True)


def time_start_up(home):
    def seconds(action):
        started = time.perf_counter()
        action()
        return time.perf_counter() - started

    installation = Installation(home)
    taken = statistics.median(seconds(lambda: installation.run("--help")) for _ in range(5))
    print(f"replab --help: {taken:.2f} s")
    for occasion in ("first", "second"):
        taken = seconds(lambda: requests.get(f"{installation.serve().url}/sign-in/", timeout=60))
        print(f"replab serve to its first page, the {occasion} time: {taken:.1f} s")
        installation.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        time_start_up(Path(folder, "empty"))
        os.environ["REPLAB_HOME"] = str(Path(folder, "full"))
        time_pages([int(size) for size in sys.argv[1:]] or SIZES)
