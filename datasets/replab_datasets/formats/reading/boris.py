"""Reads BORIS's aggregated events. Its times run on through all the videos of an observation."""

import re
from collections import defaultdict
from pathlib import PureWindowsPath

from replab_datasets.actions import spelling_key
from replab_datasets.formats.reading.imported import ImportBuilder
from replab_datasets.formats.reading.mention import Interval, Mention, Playlist
from replab_datasets.formats.reading.repetitions import bounds_in
from replab_datasets.formats.reading.table import Row, Table

COLUMNS = ("Observation id", "Behavior", "Start (s)", "Stop (s)")

_NO_SUBJECT = ("", "no focal subject")


def read_boris(table: Table, builder: ImportBuilder) -> None:
    # From version 8 on, the table lists each observation's videos with their lengths.
    lists_videos = table.has("Media file name")
    observations: dict[str, dict[str, Mention]] = defaultdict(dict)
    lengths: dict[str, float] = {}
    subjects: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for row in table:
        observation = row.text("Observation id")
        video = row.text("Media file name" if lists_videos else "Media file", required=True)
        bounds = bounds_in(row, "Start (s)", "Stop (s)", row.seconds)
        if bounds is None:
            raise row.error("Start (s)", "the cell has no number.")
        video_start = _start_of(row, video) if lists_videos else 0
        start, end = (seconds - video_start for seconds in bounds)
        is_point = row.text("Behavior type").upper() == "POINT"
        mention = observations[observation].setdefault(
            video, Mention(video, row.place, in_seconds=True, has_other_events=True)
        )
        _, behaviour = builder.action_in(row, "Behavior")
        mention.intervals.append(Interval(start, None if is_point else end, behaviour))
        subject = row.text("Subject")
        if subject.casefold() not in _NO_SUBJECT:
            subjects[observation, video].setdefault(spelling_key(subject), subject)
        if not lists_videos:
            lengths[observation] = row.seconds("Total length") or 0
    for observation, mentions in observations.items():
        in_order = sorted(mentions, key=lambda video: min(each.start for each in mentions[video].intervals))
        for video, mention in mentions.items():
            if not lists_videos:
                mention.playlist = Playlist(tuple(in_order), lengths[observation])
            own = list(subjects[observation, video].values())
            if len(own) == 1:
                mention.fields = {"subject": own[0]}
            elif own:
                builder.note("Videos with events of several subjects, all taken as one's", video)
            builder.mentions.append(mention)


def _start_of(row: Row, video: str) -> float:
    """When the video starts on the observation's clock. Events are timed by the first player."""

    def of_first_player(column: str) -> list[str]:
        """From a cell such as `player #1:a.mp4;b.mp4|player #2:c.mp4`."""
        at = row.table.position(column)
        cell = row.cells[at] if at is not None and at < len(row.cells) else ""
        return re.sub(r"^player #\d+:\s*", "", cell.split("|")[0]).split(";")

    start = row.decimal("Time offset (s)") or 0
    paths = [path.strip() for path in of_first_player("Source")]
    names = [PureWindowsPath(path).name for path in paths]
    if len(paths) == 1:
        return start
    try:
        place = paths.index(video) if video in paths else names.index(PureWindowsPath(video).name)
        lengths = [float(length) for length in of_first_player("Media duration (s)")]
    except ValueError as error:
        raise row.error("Source", f"it does not list {video} with the lengths of its videos.") from error
    return start + sum(lengths[:place])
