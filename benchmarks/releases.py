"""Import, audit, release and export: `python -m benchmarks.releases [--label-studio PYTHON]`.

PYTHON is that of an environment with Label Studio 1.23, whose export is then timed in the same run.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tests.support import SHARED_DATA

REPEATS = 3
EXPORT_CLIPS, EXPORT_TARGET = 2_000, 0.5
COUNTIX_TARGET = 0.6
SIZES = (10_000, 100_000)
STEPS = ("import", "audit", "release", "export")


def made_up_cycles(clips: int) -> list[list[tuple[int, int]]]:
    """3 to 20 cycles a clip; RepCount has 15 on average."""
    draw = random.Random(clips)
    periods = ((draw.randint(20, 60), draw.randint(3, 20)) for _ in range(clips))
    return [[(5 + n * period, 5 + (n + 1) * period) for n in range(count)] for period, count in periods]


def write_tables(folder: Path, clips: int) -> Path:
    header = ",type,name,count," + ",".join(f"L{n}" for n in range(1, 41))
    tables = {"train": [header], "test": [header]}
    for n, cycles in enumerate(made_up_cycles(clips)):
        marks = ",".join(f"{start},{end}" for start, end in cycles)
        action = ("squat", "pull_up", "situp")[n % 3]
        tables["train" if n % 5 else "test"].append(f"{n},{action},clip{n}.mp4,{len(cycles)},{marks}")
    folder.mkdir()
    for split, lines in tables.items():
        (folder / f"{split}.csv").write_text("\n".join(lines))
    return folder


def timed(work: Callable[[], Any]) -> tuple[float, float]:
    """CPU seconds, and seconds on the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    work()
    return time.process_time() - cpu, time.perf_counter() - clock


def countix_import() -> None:
    from replab_datasets.formats.reading.reader import read
    from replab_datasets.services.importing import import_into

    imported = read(SHARED_DATA / "countix")
    reading = timed(lambda: read(SHARED_DATA / "countix"))[0]
    cpu, clock = min(timed(lambda n=n: import_into(f"countix-{n}", imported)) for n in range(REPEATS))
    print(f"Countix, {len(imported.collection.clips):,} rows: reading {reading:.2f} CPU-s")
    print(f"  database work {cpu:.2f} CPU-s, {clock:.2f} s on the clock (target {COUNTIX_TARGET} s)")


def label_export(folder: Path, label_studio: str | None) -> None:
    """Through the API, from the request to the archive's last byte, with no archive made before."""
    from django.contrib.auth.models import User
    from rest_framework.test import APIClient

    from replab_datasets.formats.reading.reader import read
    from replab_datasets.services.importing import import_into

    dataset, _ = import_into("labels", read(write_tables(folder / "labels", EXPORT_CLIPS)))
    client = APIClient(HTTP_HOST="localhost")
    client.force_authenticate(User.objects.create(username="benchmark", is_superuser=True))

    def cut() -> int:
        return client.post(f"/api/datasets/{dataset.pk}/releases/").json()["id"]

    def download(release_id: int, format_name: str) -> bytes:
        export = client.post(f"/api/releases/{release_id}/exports/", {"format": format_name}, format="json")
        return b"".join(client.get(export.json()["download"]))

    cutting = min(timed(cut) for _ in range(REPEATS))[0]
    print(f"The labels of {EXPORT_CLIPS:,} clips (target {EXPORT_TARGET} s)")
    print(f"  {'cutting first':<14} {cutting:.3f} CPU-s")
    ours = {}
    for name in ("repcount", "repcount-pose", "replab"):
        releases = [cut() for _ in range(REPEATS)]
        ours[name], clock = min(timed(lambda n=n, name=name: download(n, name)) for n in releases)
        print(f"  {name:<14} {ours[name]:.3f} CPU-s, {clock:.3f} s on the clock")
    if not label_studio:
        print("  Label Studio was not run: pass --label-studio.")
        return
    for (kind, seconds), name in zip(
        label_studio_export(folder, label_studio).items(), ("replab", "repcount"), strict=True
    ):
        ratios = f"{seconds / ours[name]:.1f}× {name}, {seconds / (ours[name] + cutting):.1f}× with the cut"
        print(f"  Label Studio, {kind}: {seconds:.2f} CPU-s, {ratios}")


def label_studio_export(folder: Path, python: str) -> dict[str, float]:
    def region(start: int, end: int) -> dict[str, Any]:
        value = {"ranges": [{"start": start, "end": end}], "timelinelabels": ["cycle"]}
        return {"from_name": "marks", "to_name": "video", "type": "timelinelabels", "value": value}

    tasks = [
        {"data": {"video": f"clip{n}.mp4"}, "annotations": [{"result": [region(*each) for each in cycles]}]}
        for n, cycles in enumerate(made_up_cycles(EXPORT_CLIPS))
    ]
    (folder / "label-studio").mkdir()
    (tasks_file := folder / "label-studio/tasks.json").write_text(json.dumps(tasks))
    command = [python, Path(__file__).with_name("_label_studio_export.py"), tasks_file, str(REPEATS)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def one_step(step: str, folder: Path) -> None:
    """In a process of its own, so that the peak of memory is this step's."""
    from replab_datasets.formats.reading.reader import read
    from replab_datasets.services import audits, exports, importing, releases
    from replab_datasets.services.datasets import find_dataset, find_release

    name = folder.name
    work = {
        "import": lambda: importing.import_into(name, read(folder)),
        "audit": lambda: audits.audit_dataset(find_dataset(name), with_model=False),
        "release": lambda: releases.cut_release(find_dataset(name)),
        "export": lambda: exports.export_release(find_release(f"{name}@1"), "repcount", folder / "out"),
    }
    before = resident_megabytes("VmRSS")
    print(json.dumps([timed(work[step])[0], resident_megabytes("VmHWM") - before]))


def resident_megabytes(kind: str) -> float:
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status[kind].split()[0]) / 1024


def growth(folder: Path) -> None:
    tables = [write_tables(folder / f"clips-{size}", size) for size in SIZES]
    print(f"From {SIZES[0]:,} to {SIZES[1]:,} clips (linear is {SIZES[1] // SIZES[0]}×)")
    for step in STEPS:
        commands = ([sys.executable, "-m", "benchmarks.releases", "--step", step, table] for table in tables)
        (few, small), (many, large) = (json.loads(subprocess.check_output(command)) for command in commands)
        print(
            f"  {step:<8} {few:.2f} to {many:.2f} CPU-s ({many / few:.1f}×), "
            f"{small:.0f} to {large:.0f} MB ({large / small:.1f}×)"
        )


def main() -> None:
    from replab.bootstrap import start

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--label-studio", metavar="PYTHON")
    parser.add_argument("--step", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.step:
        start()
        one_step(arguments.step[0], Path(arguments.step[1]))
        return
    with tempfile.TemporaryDirectory() as name:
        os.environ["REPLAB_HOME"] = f"{name}/home"
        start()
        if SHARED_DATA.is_dir():
            countix_import()
        label_export(Path(name), arguments.label_studio)
        growth(Path(name))


if __name__ == "__main__":
    main()
