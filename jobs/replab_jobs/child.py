"""The process that does one job: `python -m replab_jobs.child JOB CLAIM DEVICE PARENT`."""

import os
import signal
import sys

import django

from replab_jobs.lifeline import when_parent_dies


def main(job_id: str, claim_number: str, device: str, parent: str) -> None:
    when_parent_dies(int(parent), lambda: os.killpg(0, signal.SIGKILL))
    django.setup()
    from replab_jobs.claims import Claim
    from replab_jobs.execution import execute

    execute(Claim(int(job_id), int(claim_number)), device)


if __name__ == "__main__":
    main(*sys.argv[1:])
