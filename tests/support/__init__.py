"""What tests and benchmarks share. CI forbids every skip."""

import os
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SOURCES = os.pathsep.join(map(str, [ROOT, *(each.parents[1] for each in ROOT.glob("*/replab*/__init__.py"))]))
"""A PYTHONPATH that gives a child process this checkout, whichever is installed."""
SHARED_DATA = ROOT.parent / "shared" / "data"

needs_shared_data = pytest.mark.skipif(
    not SHARED_DATA.is_dir(), reason="needs the datasets in ../shared/data"
)

PASSWORD = "correct-horse-9"


def wait_until(condition, seconds=120, what="the condition"):
    """Gives the condition's first true value. The limit is generous, since it only guards against a hang."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return value
