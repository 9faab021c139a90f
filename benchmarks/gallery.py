"""Time on the server for the sorted gallery and table, and for accepting many suggestions at once.

python -m benchmarks.gallery [10] [8611] [100000]
"""

import os
import sys
import tempfile

from benchmarks.pages import time_address
from benchmarks.running import start_in_process
from benchmarks.timing import timed
from tests.support.confirming import confirm

SIZES = (10, 8_611, 100_000)
ACCEPTED = 1000
ORDERS = ("-disagreement", "confidence", "-count", "name", "action", "has", "field:person")
QUERIES = (
    "",
    "?view=gallery",
    *(f"?view=gallery&order={order}" for order in ORDERS),
    "?order=-disagreement",
    "?where=person%3Dp7",
    "?search=clip+99",
)


def time_accepting(client, dataset):
    from replab_annotator.models import Annotation

    waiting = dataset.clips.filter(split="train", frame_count__gt=0).order_by("pk")[:ACCEPTED]
    chosen = dataset.clips.filter(pk__in=list(waiting.values_list("pk", flat=True)))
    chosen.update(state="todo", labels=None, count=None, fields={"batch": "1"})
    Annotation.objects.filter(clip__in=chosen).delete()
    number = chosen.count()  # a small dataset has fewer
    address = f"/datasets/{dataset.pk}/clips/change/?where=batch%3D1"
    with timed("page", f"accept the suggestions of {number:,} clips"):
        confirm(client, client.post(address, {"everything": "on", "change": "accept"}))
    assert chosen.filter(state="submitted").count() == number


def main(sizes):
    client, owner = start_in_process()
    from benchmarks.busy_dataset import fill

    for size in sizes:
        dataset = fill(size, owner)
        print(f"\n{f'{size:,} clips':66}first ms  p95 ms  queries")
        for query in QUERIES:
            time_address(client, f"/datasets/{dataset.pk}/{query}")
        time_accepting(client, dataset)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["REPLAB_HOME"] = folder
        main(list(map(int, sys.argv[1:])) or SIZES)
