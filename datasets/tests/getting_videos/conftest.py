from datetime import timedelta

import pytest
from django.utils import timezone

from replab_datasets.models.downloads import DownloadGate
from replab_jobs.claims import Claim
from replab_jobs.execution import execute
from replab_jobs.services import due_jobs
from tests.support.videos import write_bar_coded
from tests.support.youtube import youtube  # noqa: F401


@pytest.fixture(scope="session")
def four_seconds(tmp_path_factory):
    """120 bar-coded frames."""
    return write_bar_coded(tmp_path_factory.mktemp("video") / "whole.mp4", 120).read_bytes()


@pytest.fixture
def run_due(db):
    """Like a worker, but it leaves the slow preparing undone and never waits for a job that is put off."""

    def run():
        while job := due_jobs().exclude(kind="prepare").first():
            execute(Claim.take(job.pk, "tests"), "cpu")
            # The tests have no gap between videos, so a job at a closed gate is due again at once.
            if DownloadGate.objects.filter(opens_at__gt=timezone.now() + timedelta(minutes=1)).exists():
                break

    return run
