"""Time on the server for the lists and pages, at several sizes, and the command's start-up.

python -m benchmarks.pages [10] [8611] [100000]
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import requests

from benchmarks.running import start_in_process
from tests.support.installation import Installation

SIZES = ((10, 1), (8_611, 500), (100_000, 500))  # clips and runs
REPEATS = 40
# Downloads of stored files, and routes that hand out work or need a link's secret.
NOT_TIMED = {
    *("setup", "join", "reset-password", "sign-out", "next-clip", "next-review", "job-status"),
    *("api-media", "api-model", "api-export-file", "api-count-video", "count-result"),
}


def addresses(dataset, before, release, run, other, sweep):
    """Every route that answers GET, and the lists again with filters."""
    from django.urls import reverse

    from replab_jobs.models import Job
    from tests.support.routes import routes

    clip = dataset.clips.order_by("pk").first()
    job = Job.objects.filter(scope=dataset.scope).first()
    values = {
        "dataset_id": dataset.pk,
        "clip_id": clip.pk,
        "action_id": clip.action_id,
        "job_id": job.pk,
        "release_id": release.pk,
        "run_id": run.pk,
        "sweep_id": sweep.pk,
        "suffix": "csv",
        "position": release.clip_ids.index(clip.pk),
        "import_id": dataset.uploads.create(job=job).pk,
        "export_id": release.exports.create(format="replab", job=job).pk,
    }
    others = {"clip_id": clip.pk, "release_id": before.pk, "run_id": other.pk}
    filters = ("?search=99&state=accepted", "?action=squat&split=test", "?finding=any")
    queries = {
        "clips": ("", "?page=100000", *filters),
        "api-clips": ("", "?page=last", *filters),
        "compare": ("", "?search=99"),
        "new-run": ("", "?method=racnet"),
        "release-changes": (f"?since={before.pk}",),
        "run-comparison": (f"?run={run.pk}&run={other.pk}",),
    }
    for route in routes():
        names = list(route.pattern.converters)
        given = values | {"other_id": others.get(names[0]) if names else None}
        if route.name not in NOT_TIMED and set(names) <= set(given):
            address = reverse(route.name, kwargs={name: given[name] for name in names})
            yield from (address + query for query in queries.get(route.name, [""]))


def time_address(client, address):
    from django.db import connection, reset_queries
    from django.test.utils import CaptureQueriesContext

    def request():
        started = time.perf_counter()
        return client.get(address, follow=True).status_code, 1000 * (time.perf_counter() - started)

    status, first = request()
    if status == 405:
        return
    if status == 404:  # it needs something that this dataset lacks, such as a challenge
        print(f"  {address:64}not timed")
        return
    assert status == 200, (address, status)
    times = [request()[1] for _ in range(REPEATS)]
    reset_queries()
    with CaptureQueriesContext(connection) as queries:  # apart, since recording them takes time
        request()
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    print(f"  {address:64}{first:8.0f}{p95:8.1f}{len(queries):9}", flush=True)


def time_pages(sizes):
    client, owner = start_in_process(is_superuser=True)
    from benchmarks.busy_dataset import add_runs, fill, release_twice

    for clips, runs in sizes:
        dataset = fill(clips, owner)
        before, release = release_twice(dataset)
        print(f"\n{f'{clips:,} clips, {runs} runs':66}first ms  p95 ms  queries")
        for address in addresses(dataset, before, release, *add_runs(release, runs)):
            time_address(client, address)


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
        time_pages([size for size in SIZES if not sys.argv[1:] or str(size[0]) in sys.argv[1:]])
