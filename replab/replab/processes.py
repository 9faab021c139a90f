"""Keep a set of child processes running, and stop them all together."""

import logging
import multiprocessing
import os
import signal
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess

from django.db import connections

logger = logging.getLogger(__name__)
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SECONDS_TO_STOP = 8


def supervise(programs: Mapping[str, Callable[[], None]]) -> None:
    """Returns after Ctrl-C or SIGTERM, once every child has ended."""
    received: list[int] = []
    for number in STOP_SIGNALS:
        signal.signal(number, lambda number, frame: received.append(number))
    connections.close_all()  # a forked child must not share this process's connection
    children = {name: _start(program) for name, program in programs.items()}
    while True:
        time.sleep(0.5)
        if received:
            break
        for name, child in children.items():
            if not child.is_alive():
                logger.warning("%s ended with status %s; starting it again.", name, child.exitcode)
                children[name] = _start(programs[name])
    for child in children.values():
        child.terminate()
    deadline = time.monotonic() + SECONDS_TO_STOP
    for child in children.values():
        child.join(max(0, deadline - time.monotonic()))
        child.kill()


def _start(program: Callable[[], None]) -> BaseProcess:
    # Forked, so that Django is imported once however many children there are.
    child = multiprocessing.get_context("fork").Process(target=_run, args=(program, os.getpid()))
    child.start()
    return child


def _run(program: Callable[[], None], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the children through their supervisor
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _end_with(parent)
    try:
        program()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def _end_with(parent: int) -> None:
    """A supervisor that is killed outright cannot stop its children, so they watch for that themselves.

    By a timer and not a thread, since gunicorn forks, and macOS can abort a fork of a process with threads.
    """

    def check(number: int, frame: object) -> None:
        if os.getppid() != parent:
            signal.setitimer(signal.ITIMER_REAL, 0)
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGALRM, check)
    signal.setitimer(signal.ITIMER_REAL, 0.25, 0.25)
