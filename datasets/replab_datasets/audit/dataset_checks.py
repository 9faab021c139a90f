"""What shows only when clips are set beside each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from replab_datasets.actions import ActionSpec
from replab_datasets.audit.clip_facts import ClipFacts
from replab_datasets.audit.codes import Found
from replab_datasets.formats.fields import value_key
from replab_datasets.labels import has_pose_marks
from replab_datasets.records import Split

# A match between validation and test is the validation clip's finding, so that the test clips with findings
# are exactly those that training has seen.
_COMPARED_WITH = {Split.TRAIN: [], Split.VALID: [Split.TRAIN, Split.TEST], Split.TEST: [Split.TRAIN]}

Key = Callable[[ClipFacts], Hashable]
"""Clips with the same key belong together. One whose key is false belongs with none."""


def _content(facts: ClipFacts) -> str:
    # All empty sequences are one file, but they are not one video.
    has_poses = facts.coverage is not None and facts.coverage.found > 0
    return facts.clip.video or (facts.clip.poses if has_poses else "")


def _listed_name(facts: ClipFacts) -> str:
    """Loose key poses with no row are a finding of their own."""
    return "" if facts.clip.key_poses and facts.clip.labels is None else facts.clip.name


def _youtube_id(facts: ClipFacts) -> str:
    return facts.clip.source.youtube_id if facts.clip.source else ""


def _span(facts: ClipFacts) -> Hashable:
    source = facts.clip.source
    if source is None:
        return None
    span = source.repetition_span or source.span
    return (source.youtube_id, span) if span else None


def _across_splits(audited: Sequence[ClipFacts], key: Key) -> Iterator[tuple[int, ClipFacts]]:
    """The position of each clip that has a match in another split, with that match."""
    # Reversed, so that the first clip with a value is the one that stays.
    first = {(facts.clip.split, value): facts for facts in reversed(audited) if (value := key(facts))}
    for position, facts in enumerate(audited):
        for other_split in _COMPARED_WITH[facts.clip.split]:
            if match := first.get((other_split, key(facts))):
                yield position, match
                break


def _repeats(audited: Sequence[ClipFacts], key: Key) -> Iterator[tuple[int, ClipFacts]]:
    """The position of each clip that repeats an earlier one of its split, with that one."""
    first: dict[Hashable, ClipFacts] = {}
    for position, facts in enumerate(audited):
        if value := key(facts):
            earliest = first.setdefault((facts.clip.split, value), facts)
            if earliest is not facts:
                yield position, earliest


def shared_sources(audited: Sequence[ClipFacts]) -> list[Found]:
    messages = {
        position: f"It is the same video as the {match.clip.split} clip {match.clip.name}."
        for position, match in _across_splits(audited, _content)
    } | {
        position: f"It shares the YouTube video {_youtube_id(match)} with the {match.clip.split} clip "
        f"{match.clip.name}."
        for position, match in _across_splits(audited, _youtube_id)
    }
    return [Found(position, "source-in-two-splits", message) for position, message in messages.items()]


def seen_test_clips(audited: Sequence[ClipFacts], split: Split) -> list[int]:
    """The positions of the test clips whose source video a clip of `split` has too."""
    others = [facts for facts in audited if facts.clip.split is split]
    sources = {source for facts in others for source in (_content(facts), _youtube_id(facts)) if source}
    return [
        position
        for position, facts in enumerate(audited)
        if facts.clip.split is Split.TEST and (_content(facts) in sources or _youtube_id(facts) in sources)
    ]


def shared_values(audited: Sequence[ClipFacts], split_by: str) -> list[Found]:
    """Where the dataset is split by a field, the clips whose value of it is in another split too."""
    if not split_by:
        return []
    return [
        Found(
            position,
            "field-in-two-splits",
            f"Its {split_by}, {match.clip.fields[split_by]}, is also that of the {match.clip.split} clip "
            f"{match.clip.name}.",
        )
        for position, match in _across_splits(
            audited, lambda facts: value_key(facts.clip.fields.get(split_by, ""))
        )
    ]


def check_twins(audited: Sequence[ClipFacts]) -> Iterator[Found]:
    yield from shared_sources(audited)
    for position, match in _across_splits(audited, _listed_name):
        yield Found(position, "name-in-two-splits", f"A {match.clip.split} clip has the same name.")
    spans = dict(_repeats(audited, _span))
    for position, match in spans.items():
        counts = f"{match.clip.count} there and {audited[position].clip.count} here"
        yield Found(position, "span-twice", f"{match.clip.name} has the same span. The count is {counts}.")
    for position, _ in _repeats(audited, lambda facts: facts.clip.name):
        if position not in spans:
            yield Found(position, "name-twice", "An earlier clip of its split has the same name.")
    for position, match in _repeats(audited, _content):
        # Several rows of Countix may rightly share one uncut video.
        if _span(match) == _span(audited[position]):
            yield Found(position, "same-video", f"It is the same video as {match.clip.name}.")


def check_key_poses(audited: Sequence[ClipFacts]) -> Iterator[Found]:
    """Only where the dataset has key poses at all. They are published by name, not by row."""
    names = {(facts.clip.split, facts.clip.name) for facts in audited if facts.clip.key_poses}
    splits = {split for split, _ in names}
    for position, facts in enumerate(audited):
        clip = facts.clip
        has_poses = clip.poses or (clip.split, clip.name) in names
        if clip.split in splits and has_pose_marks(clip.labels) and not has_poses:
            yield Found(position, "no-key-poses", "It has pose marks, but no key poses and no pose sequence.")


def check_actions(audited: Sequence[ClipFacts], actions: Sequence[ActionSpec]) -> Iterator[Found]:
    """One finding for each action or spelling, on the first clip that has it."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    first: dict[tuple[str, str], int] = {}
    for position, facts in enumerate(audited):
        spellings[facts.clip.action][facts.clip.spelling] += 1
        first.setdefault((facts.clip.action, facts.clip.spelling), position)
    for action in actions:
        used = spellings[action.name]
        if used and not (action.pose1 or action.pose2):
            message = (
                f"“{action.name}” is no known action and has no poses described. Clips: {used.total():,}."
            )
            yield Found(first[action.name, next(iter(used))], "unknown-action", message)
        written = [(spelling, clips) for spelling, clips in used.most_common() if spelling]
        if not written:
            continue
        (usual, _), *rarer = written
        for spelling, clips in rarer:
            message = f"“{spelling}” is read as {action.name}, mostly written “{usual}”. Clips: {clips:,}."
            yield Found(first[action.name, spelling], "spelling-varies", message)
