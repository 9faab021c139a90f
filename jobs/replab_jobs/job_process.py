"""A worker's handle on the child process that does its jobs, one at a time."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from pathlib import Path

from replab_jobs.claims import Claim

_SECONDS_TO_EXIT = 2


class JobProcess:
    """It starts with its first job, and lives until `stop`. The next job after that starts a new one."""

    _pipe: Connection

    def __init__(self, device: str) -> None:
        self._device = device
        self._child: subprocess.Popen[bytes] | None = None
        self.is_busy = False  # true from `give` until the job's handler has returned

    def give(self, claim: Claim, scratch: Path, niceness: int) -> None:
        if self._child is None or self._child.poll() is not None:
            self.stop()
            self._start(niceness)
        self.is_busy = True
        self._pipe.send_bytes(json.dumps([claim.job_id, claim.number, str(scratch)]).encode())

    def wait(self, seconds: float) -> bool:
        """Whether the job has ended by then, or the process has."""
        if not self._pipe.poll(seconds):
            return self._child is None or self._child.poll() is not None
        with suppress(EOFError, ConnectionError):  # the process has ended
            self._pipe.recv_bytes()
            self.is_busy = False
        return True

    def stop(self) -> int:
        """Ends it, with any process that its job started, and gives its exit status."""
        child, self._child = self._child, None
        if child is None:
            return 0
        has_answered = self._pipe.poll()  # or has hung up, on its way out
        self._pipe.close()  # which tells an idle child to exit
        if has_answered or not self.is_busy:
            with suppress(subprocess.TimeoutExpired):
                child.wait(_SECONDS_TO_EXIT)
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        self.is_busy = False
        return child.wait()

    def _start(self, niceness: int) -> None:
        self._pipe, other_end = Pipe()
        arguments = (other_end.fileno(), self._device, os.getpid(), niceness)
        with other_end:
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", "replab_jobs.child", *map(str, arguments)],
                # A job shares its cores, where torch's threads would lose time spinning for each other.
                env={"OMP_WAIT_POLICY": "PASSIVE", **os.environ},
                stdin=subprocess.DEVNULL,
                pass_fds=[other_end.fileno()],
                # Not a new session: Linux shares the cores equally between sessions, whatever their niceness.
                process_group=0,
            )
