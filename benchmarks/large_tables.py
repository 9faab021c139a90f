"""Small files that unpack to huge tables, each read by `replab import` with its memory capped."""

import os
import resource
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from tests.support.workbooks import styled_empty_rows, workbook

MEMORY_CAP = 500 * 10**6
TARGET_SECONDS = 2
MILLION = 10**6
TABLE = "type,name,count,L1,L2\nsquat,a.mp4,1,3,20\nsquat,b.mp4,1,5,12\n"


def zipped_commas(path: Path) -> Path:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("train.csv", "w") as table:
        table.writelines([b"," * MILLION] * 250)
    return path


def import_capped(file: Path, home: Path) -> tuple[bool, str]:
    """Whether it was imported, and a line of figures."""
    started = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, "-m", "replab", "import", file, "--dataset", file.stem, "--split", "train"],
        env=os.environ | {"REPLAB_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    ) as process:
        assert process.stderr
        said = process.stderr.read().strip()
        _, status, usage = os.wait4(process.pid, 0)
    seconds, cpu = time.perf_counter() - started, usage.ru_utime + usage.ru_stime
    return status == 0, f"{seconds:5.2f} s, {cpu:5.2f} CPU-s, {usage.ru_maxrss / 1024:4.0f} MB  {said[-160:]}"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        import_capped(workbook(folder / "first.xlsx", TABLE), folder / "home")  # makes the database
        long_row = [b"<row>", *[b"<c/>" * MILLION] * 60, b"</row>"]
        files = {
            "A workbook of two rows": workbook(folder / "small.xlsx", TABLE),
            "One row of 60 million cells": workbook(folder / "row.xlsx", TABLE, *long_row),
            "A zip of 250 MB of commas": zipped_commas(folder / "commas.zip"),
            "10,000 rows styled at XFD": workbook(folder / "styled.xlsx", TABLE, *styled_empty_rows(10_000)),
        }
        print(f"The whole command, under {MEMORY_CAP // MILLION} MB (target {TARGET_SECONDS} s)")
        for title, file in files.items():
            is_imported, figures = import_capped(file, folder / "home")
            fate = "imported" if is_imported else "refused"
            print(f"  {title:29}{file.stat().st_size / 1000:4.0f} KB  {fate:9}{figures}")


if __name__ == "__main__":
    main()
