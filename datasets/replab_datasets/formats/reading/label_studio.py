"""Reads Label Studio's JSON export of timeline labels, whose frames count from 1 and include their end."""

import json
import re
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from replab_core.errors import UserError
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import MAX_ACTION_NAME, ImportBuilder
from replab_datasets.formats.reading.mention import Interval, Mention
from replab_datasets.formats.reading.table import MAX_TEXT, MAX_WHOLE
from replab_vision.video.limits import VIDEO_SUFFIXES

MAX_JSON_BYTES = 256 * 1024**2

_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")
_MALFORMED = (ValueError, TypeError, KeyError, IndexError, AttributeError, RecursionError)


def is_timeline_export(file: Entry) -> bool:
    if not (file.name.lower().endswith(".json") and file.path.is_file()):
        return False
    with file.path.open("rb") as opened:
        return b'"timelinelabels"' in opened.read(2**20)


def read_label_studio(file: Entry, builder: ImportBuilder) -> None:
    if file.path.stat().st_size > MAX_JSON_BYTES:
        raise UserError(f"{file.shown_as} is larger than the limit of {MAX_JSON_BYTES // 1024**2} MB.")
    where = file.shown_as
    try:
        tasks = json.loads(file.path.read_bytes())
        for number, task in enumerate(tasks if isinstance(tasks, list) else [tasks], 1):
            where = f"{file.shown_as}, task {number}"
            builder.mentions.append(_mention(task, where, builder))
    except _MALFORMED as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)[:200]
        raise UserError(f"{where} is not as Label Studio's JSON export writes it: {cause}.") from error
    if not builder.options.fps:
        builder.note(
            "Label Studio's frames taken as the video's own. If its frameRate (24 unless set) was not the "
            "video's, give it (--fps)",
            file.shown_as,
        )


def _mention(task: dict[str, Any], where: str, builder: ImportBuilder) -> Mention:
    name, fps = _video_name(task), builder.options.fps
    annotations = [each for each in task["annotations"] if not each.get("was_cancelled")]
    if len(annotations) > 1:
        builder.note("Tasks with several annotations, given the ground truth or else the latest", name)
    annotations.sort(key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""))
    intervals = []
    regions = annotations[-1]["result"] if annotations else ()
    for region in regions:
        if region["type"] == "timelinelabels":
            first_label = "".join(region["value"].get("timelinelabels", [])[:1])
            label = _text(first_label, MAX_ACTION_NAME)
            for frames in region["value"]["ranges"]:
                start, end = sorted((_frame(frames["start"]), _frame(frames["end"])))
                intervals.append(Interval(start / (fps or 1), end / (fps or 1), label))
    return Mention(
        name,
        where,
        builder.options.split,
        intervals=intervals,
        in_seconds=bool(fps),
        has_other_events=True,
        makes_clip=not fps and not builder.paths,
    )


def _video_name(task: dict[str, Any]) -> str:
    """Label Studio serves an upload under a random prefix, and a local file as `?d=PATH`."""
    addresses = [urlsplit(value) for value in task["data"].values() if isinstance(value, str)]
    paths = [parse_qs(address.query).get("d", [unquote(address.path)])[0] for address in addresses]
    videos = [PurePosixPath(path) for path in paths if path.lower().endswith(VIDEO_SUFFIXES)]
    if not videos:
        raise ValueError("its data names no video")
    video = videos[0]
    if "upload" in video.parts or task.get("file_upload"):
        return _text(_UPLOAD_PREFIX.sub("", video.name), MAX_TEXT)
    return _text("/".join(video.parts[-3:]), MAX_TEXT)  # with two folders, which may tell namesakes apart


def _text(text: str, limit: int) -> str:
    if len(text) > limit or not text.isprintable():
        raise ValueError(f"{text!r:.40} is not plain text of at most {limit} characters")
    return text


def _frame(number: object) -> int:
    if type(number) is not int or not 0 <= number <= MAX_WHOLE:
        raise ValueError(f"{number!r:.40} is not a frame number")
    return max(number - 1, 0)
