"""YouTube ids and spans out of pasted text. A link gives up its id, and is itself never opened."""

import re
from urllib.parse import parse_qs, urlsplit

from replab_core.errors import UserError
from replab_datasets.formats.reading.countix import YOUTUBE_ID
from replab_datasets.records import Source
from replab_vision.video.limits import MAX_SECONDS

MAX_PASTED = 10_000
_LINK = re.compile(
    r"(?:https?://)?(?:(?:www|m|music)\.)?(youtu\.be|youtube(?:-nocookie)?\.com)/", re.IGNORECASE
)
_ID_IN_PATH = ("shorts", "embed", "live", "v")
_TIME = re.compile(r"(?:\d{1,6}:){0,2}\d{1,9}(?:\.\d+)?s?")
_DASH = re.compile("[-–—]")


def parse_sources(text: str) -> list[Source]:
    """Each id or link may be followed by a start and an end, in seconds or as m:ss. Repeats are dropped."""
    sources = []
    for number, line in enumerate(text.splitlines(), start=1):
        try:
            sources += _parse_line(line)
        except ValueError as error:
            raise UserError(f"Line {number}: {error}") from error
        if len(sources) > MAX_PASTED:
            raise UserError(f"Paste at most {MAX_PASTED:,} videos at a time.")
    if not sources:
        raise UserError("Paste at least one YouTube id or link.")
    return list(dict.fromkeys(sources))


def _parse_line(line: str) -> list[Source]:
    entries: list[tuple[Source, list[float]]] = []
    for written in re.split(r"[\s,;]+", line):
        word = written.strip("\"'<>\ufeff\u200b")  # as spreadsheets, mail and chat wrap them
        if word in ("", "to") or _DASH.fullmatch(word):
            continue
        times = [part for part in _DASH.split(word) if part]
        if entries and word[0].isdigit() and all(map(_TIME.fullmatch, times)):
            _, times_so_far = entries[-1]
            times_so_far.extend(map(_seconds, times))
        else:
            entries.append((_source(word), []))
    return [_with_span(source.youtube_id, times) if times else source for source, times in entries]


def _source(word: str) -> Source:
    if YOUTUBE_ID.fullmatch(word):
        return Source(word)
    link = _LINK.match(word)
    if not link:
        raise ValueError(f"“{word[:80]}” is not a YouTube link or an id of 11 characters.")
    address = urlsplit("//host/" + word[link.end() :])
    query = {name: values[0] for name, values in parse_qs(address.query).items()}
    first, _, rest = address.path.removeprefix("/").partition("/")
    if link[1].lower() == "youtu.be":
        found = first
    elif first in _ID_IN_PATH:
        found, _, _ = rest.partition("/")
    else:
        found = query.get("v", "")
    if not YOUTUBE_ID.fullmatch(found) or found == "videoseries":
        raise ValueError(f"“{word[:80]}” is not a link to one video.")
    # `t=` alone is only where someone had got to, so the whole video is taken.
    bounds = query.get("start", "0"), query.get("end", "")
    if all(map(_TIME.fullmatch, bounds)):
        return _with_span(found, [_seconds(bound) for bound in bounds])
    return Source(found)


def _seconds(text: str) -> float:
    parts = reversed(text.removesuffix("s").split(":"))
    return round(sum(float(part) * 60**place for place, part in enumerate(parts)), 6)


def _with_span(youtube_id: str, times: list[float]) -> Source:
    if len(times) != 2:
        raise ValueError(f"give {youtube_id} a start and an end, such as 12.5 1:30, or no times.")
    start, end = times
    if start >= end:
        raise ValueError(f"the span of {youtube_id} must end after it starts.")
    if end > MAX_SECONDS:
        raise ValueError(f"the span of {youtube_id} ends past the limit of {MAX_SECONDS // 60} minutes.")
    return Source(youtube_id, (start, end))
