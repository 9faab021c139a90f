"""The process that does a worker's jobs: `python -m replab_jobs.child PIPE DEVICE PARENT NICENESS`."""

import json
import os
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import django


def _end_with(parent: int) -> None:
    """A worker that is killed outright cannot stop this process, or those that the job has started."""
    while os.getppid() == parent:
        time.sleep(0.25)
    os.killpg(0, signal.SIGKILL)


def _next_order(pipe: Connection) -> bytes:
    """Empty once the worker has hung up."""
    try:
        return pipe.recv_bytes()
    except EOFError, ConnectionError:
        return b""


def main(descriptor: str, device: str, parent: str, niceness: str) -> None:
    os.nice(int(niceness))
    threading.Thread(target=_end_with, args=[int(parent)], daemon=True).start()
    django.setup()
    from replab_jobs.claims import Claim
    from replab_jobs.execution import execute

    pipe = Connection(int(descriptor))
    while order := _next_order(pipe):
        job_id, claim_number, scratch = json.loads(order)
        os.environ["TMPDIR"] = tempfile.tempdir = scratch
        execute(Claim(job_id, claim_number), device)
        with suppress(ConnectionError):  # the worker has seen from the job's row that it is over
            pipe.send_bytes(b"ended")


if __name__ == "__main__":
    main(*sys.argv[1:])
