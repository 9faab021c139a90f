"""The process that does one job: `python -m replab_jobs.child JOB CLAIM DEVICE PARENT NICENESS`."""

import os
import signal
import sys
import threading
import time

import django


def _end_with(parent: int) -> None:
    """A worker that is killed outright cannot stop this process, or those that the job has started."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os.killpg(0, signal.SIGKILL)


def main(job_id: str, claim_number: str, device: str, parent: str, niceness: str) -> None:
    os.nice(int(niceness))
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    django.setup()
    from replab_jobs.claims import Claim
    from replab_jobs.execution import execute

    execute(Claim(int(job_id), int(claim_number)), device)


if __name__ == "__main__":
    main(*sys.argv[1:])
