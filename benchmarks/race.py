"""Timing ours and the literal form in turns, so that both meet the same machine."""

import time
from collections.abc import Callable
from statistics import median


def race(
    title: str, ours: Callable[[], object], literal: Callable[[], object], target: float, turns: int
) -> None:
    """By CPU time, so call it with one thread."""

    def seconds(work: Callable[[], object]) -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    times = [(seconds(ours), seconds(literal)) for _ in range(turns)]
    fast, slow = (median(column) for column in zip(*times, strict=True))
    print(
        f"{title}: {fast * 1e3:,.1f} ms against {slow * 1e3:,.1f} ms, {slow / fast:.2f}× (target {target:g}×)"
    )
