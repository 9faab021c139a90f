"""Says which of a dataset's clips each of an import's records is about."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from replab_core.errors import Conflict
from replab_datasets.formats.reading.imported import Imported, stem_of
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.records import Split
from replab_datasets.services.live_clips import LiveClip

Matches = list[LiveClip | None]


def row_of(clip: StoredClip) -> str:
    return f"{clip.split}:{clip.occurrence}"


def splits_of(live: LiveClip) -> frozenset[Split]:
    """Where it is, and where it was imported."""
    imported_split, _, _ = live.imported_as.partition(":")
    return frozenset({live.clip.split, Split(imported_split or live.clip.split)})


def match_clips(imported: Imported, incoming: Sequence[StoredClip], existing: Sequence[LiveClip]) -> Matches:
    """None for a clip that is new. The records with a target come last."""
    by_id = {live.id: live for live in existing}
    targets = list(imported.targets.values())
    if any(target is not None and target not in by_id for target in targets):
        raise Conflict("Nothing was imported, since a clip that it names was deleted meanwhile. Try again.")
    own = incoming[: len(incoming) - len(targets)]
    taken = set(targets)
    others = [live for live in existing if live.id not in taken]
    matches = _of_videos(imported, own, others) if imported.layout == "folder" else _of_rows(own, others)
    return matches + [None if target is None else by_id[target] for target in targets]


def _of_rows(incoming: Sequence[StoredClip], existing: Sequence[LiveClip]) -> Matches:
    """A row goes to the clip that it once made, wherever that is now, and else to the clip in its place."""
    made = {(live.imported_as, live.clip.name): live for live in existing}
    matches = [made.get((row_of(clip), clip.name)) for clip in incoming]
    matched = {live.id for live in matches if live}
    in_place = {live.clip.key: live for live in existing if live.id not in matched}
    return [live or in_place.get(clip.key) for clip, live in zip(incoming, matches, strict=True)]


def _of_videos(imported: Imported, incoming: Sequence[StoredClip], existing: Sequence[LiveClip]) -> Matches:
    """Folders are full of namesakes such as `squat/1.mp4` and `lunge/1.mp4`, so their order says nothing."""

    def is_same_file(clip: StoredClip, live: LiveClip) -> bool:
        return bool(clip.video) and clip.video == live.clip.video

    def is_same_place(clip: StoredClip, live: LiveClip) -> bool:
        ours = live.clip
        if ours.video:
            return clip.name == ours.name and clip.action == ours.action and clip.split in splits_of(live)
        # A clip that waits for its video takes any file with its stem, unless the two contradict each other.
        actions_differ = clip.action and ours.action and clip.action != ours.action
        has_no_split = clip.key in imported.unplaced and not imported.options.split
        return not actions_differ and (has_no_split or clip.split in splits_of(live))

    def is_same_clip(clip: StoredClip, live: LiveClip) -> bool:
        return is_same_file(clip, live) and is_same_place(clip, live)

    free = defaultdict(list)
    for live in existing:
        free[stem_of(live.clip.name)].append(live)
    matches: Matches = [None] * len(incoming)
    tests: tuple[Callable[[StoredClip, LiveClip], bool], ...] = (is_same_clip, is_same_file, is_same_place)
    for fits in tests:
        for position, clip in enumerate(incoming):
            if matches[position]:
                continue
            namesakes = free[stem_of(clip.name)]
            if match := next((live for live in namesakes if fits(clip, live)), None):
                matches[position] = match
                namesakes.remove(match)
    return matches
