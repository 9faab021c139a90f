"""The job's side of `HoldingInstallation`. Python runs this at start-up where it is on PYTHONPATH."""

import os
import sys
import time
from pathlib import Path

HELD_FROM = 0.3  # of the job


def hold_at(progress):
    gate = Path(os.environ["HOLD_FOLDER"], "step")

    def report(done, step):
        progress(done, step)
        if done >= HELD_FROM and gate.exists() and step.startswith(gate.read_text()):
            gate.with_name(f"{os.getpid()}.held").touch()
            while gate.exists():
                time.sleep(0.05)

    return report


if "replab_jobs.child" in sys.orig_argv:
    from replab_jobs import kinds

    running_job = kinds.RunningJob

    def noted_and_held(job_id, progress, device):
        Path(os.environ["HOLD_FOLDER"], f"{job_id}.pid").write_text(str(os.getpid()))
        return running_job(job_id, hold_at(progress), device)

    kinds.RunningJob = noted_and_held
