"""One request to YouTube at a time, with a gap between them, across every worker and command."""

import random
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db.models import QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from replab_core.progress import Progress
from replab_datasets.models.downloads import DownloadGate
from replab_datasets.youtube.trouble import DownloadFailed, Trouble
from replab_jobs.kinds import Later

COOKIES_VARIABLE = "REPLAB_YOUTUBE_COOKIES"
GAP_SECONDS = (5.0, 10.0)
_HOLD = timedelta(minutes=3)  # how long a process that dies in its turn keeps the others waiting
_MINUTE, _HOUR = 60, 3600
# The first wait in seconds, which doubles with each failure in a row; the longest; and what to tell people.
_BACK_OFF = {
    Trouble.RATE_LIMIT: (15 * _MINUTE, 2 * _HOUR, "YouTube is limiting our requests."),
    Trouble.BOT_CHECK: (
        30 * _MINUTE,
        6 * _HOUR,
        f"YouTube asks for proof that we are not a bot. Set {COOKIES_VARIABLE} to a cookie file.",
    ),
    Trouble.SHUT_OUT: (
        5 * _MINUTE,
        6 * _HOUR,
        "YouTube refuses every video to this address or account. If that lasts, upgrade yt-dlp, "
        "or try other cookies or another network.",
    ),
    Trouble.UNREACHABLE: (_MINUTE, _HOUR / 2, "YouTube cannot be reached. Check the network."),
    Trouble.UNKNOWN: (GAP_SECONDS[1], 5 * _MINUTE, "Downloads keep failing. If that lasts, upgrade yt-dlp."),
}
_FAILURES_IN_A_RUN = 3  # fewer, of no known cause, may be one video's own


class Paused(Later):
    """The whole queue waits, through no fault of any one video."""


def current_pause() -> DownloadGate | None:
    return DownloadGate.objects.filter(opens_at__gt=Now()).exclude(pause="").first()


def lift_pause() -> None:
    """Its strikes stay, so if the cause is still there the next pause is longer."""
    DownloadGate.objects.exclude(pause="").update(opens_at=Now(), pause="")


@contextmanager
def turn(progress: Progress) -> Iterator[Progress]:
    """Raises Later if it is not our turn. Gives a `Progress` that also keeps the turn from running out."""
    gate = DownloadGate.objects.get_or_create(pk=1, defaults={"opens_at": Now()})[0]
    row = DownloadGate.objects.filter(pk=1)
    if not row.filter(opens_at__lte=Now()).update(opens_at=Now() + _HOLD, pause=""):
        raise wait_for_turn()
    held_at = time.monotonic()

    def hold(done: float, step: str) -> None:
        nonlocal held_at
        progress(done, step)
        if time.monotonic() - held_at > _HOLD.total_seconds() / 10:
            held_at = time.monotonic()
            row.update(opens_at=Now() + _HOLD)

    trouble = None
    try:
        yield hold
    except DownloadFailed as failure:
        trouble = failure.trouble
        raise
    finally:
        _end_turn(row, trouble, gate.strikes)


def _end_turn(row: QuerySet[DownloadGate], trouble: Trouble | None, strikes: int) -> None:
    if trouble in _BACK_OFF:
        first, longest, pause = _BACK_OFF[trouble]
        doublings = min(strikes, 16)  # by then every wait is at its longest
        seconds = min(first * 2**doublings, longest)
        strikes += 1
        if trouble is Trouble.UNKNOWN and strikes < _FAILURES_IN_A_RUN:
            pause = ""
    else:
        seconds, pause, strikes = random.uniform(*GAP_SECONDS), "", 0
    row.update(opens_at=Now() + timedelta(seconds=seconds), pause=pause, strikes=strikes)


def wait_for_turn() -> Later:
    gate = DownloadGate.objects.get(pk=1)
    seconds = max((gate.opens_at - timezone.now()).total_seconds(), 0)
    if gate.pause:
        return Paused(seconds, f"{gate.pause} Paused until {timezone.localtime(gate.opens_at):%H:%M %Z}.")
    # Someone else's turn may end long before its hold does.
    return Later(min(seconds, GAP_SECONDS[1]), "Waiting between videos")
