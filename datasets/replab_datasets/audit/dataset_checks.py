"""What shows only when clips are set beside each other."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence

from replab_datasets.actions import ActionSpec
from replab_datasets.audit.clip_facts import Subject
from replab_datasets.audit.codes import Found
from replab_datasets.records import Split

# A finding goes to the first split's clip. Validation takes all of its own, so that the findings on test
# clips are exactly those that training has seen.
_SPLIT_PAIRS = ((Split.TEST, Split.TRAIN), (Split.VALID, Split.TRAIN), (Split.VALID, Split.TEST))

Key = Callable[[Subject], Hashable]
"""Clips with the same key belong together. One whose key is false belongs with none."""


def _content(subject: Subject) -> str:
    # All empty sequences are one file, but they are not one video.
    has_poses = subject.coverage is not None and subject.coverage.found > 0
    return subject.clip.video or (subject.clip.poses if has_poses else "")


def _listed_name(subject: Subject) -> str:
    """Loose key poses with no row are a finding of their own."""
    return "" if subject.clip.key_poses and subject.clip.labels is None else subject.clip.name


def _youtube_id(subject: Subject) -> str:
    return subject.clip.source.youtube_id if subject.clip.source else ""


def _span(subject: Subject) -> Hashable:
    source = subject.clip.source
    span = source and (source.repetition_span or source.span)
    return span and (_youtube_id(subject), span)


def _across_splits(subjects: Sequence[Subject], key: Key) -> Iterator[tuple[int, Subject]]:
    """The position of each clip that has a match in another split, with that match."""
    first = {
        (subject.clip.split, value): subject for subject in reversed(subjects) if (value := key(subject))
    }
    for position, subject in enumerate(subjects):
        for own, other in _SPLIT_PAIRS:
            if subject.clip.split is own and (match := first.get((other, key(subject)))):
                yield position, match
                break


def _repeats(subjects: Sequence[Subject], key: Key) -> Iterator[tuple[int, Subject]]:
    """The position of each clip that repeats an earlier one of its split, with that one."""
    first: dict[Hashable, Subject] = {}
    for position, subject in enumerate(subjects):
        if (value := key(subject)) and first.setdefault((subject.clip.split, value), subject) is not subject:
            yield position, first[subject.clip.split, value]


def shared_sources(subjects: Sequence[Subject]) -> list[Found]:
    messages = {
        position: f"It is the same video as the {match.clip.split} clip {match.clip.name}."
        for position, match in _across_splits(subjects, _content)
    } | {
        position: f"It shares the YouTube video {_youtube_id(match)} with the {match.clip.split} clip "
        f"{match.clip.name}."
        for position, match in _across_splits(subjects, _youtube_id)
    }
    return [Found(position, "source-in-two-splits", message) for position, message in messages.items()]


def check_twins(subjects: Sequence[Subject]) -> Iterator[Found]:
    yield from shared_sources(subjects)
    for position, match in _across_splits(subjects, _listed_name):
        yield Found(position, "name-in-two-splits", f"A {match.clip.split} clip has the same name.")
    spans = dict(_repeats(subjects, _span))
    for position, match in spans.items():
        counts = f"{match.clip.count} there and {subjects[position].clip.count} here"
        yield Found(position, "span-twice", f"{match.clip.name} has the same span. The count is {counts}.")
    for position, _ in _repeats(subjects, lambda subject: subject.clip.name):
        if position not in spans:
            yield Found(position, "name-twice", "An earlier clip of its split has the same name.")
    for position, match in _repeats(subjects, _content):
        # Several rows of Countix may rightly share one uncut video.
        if _span(match) == _span(subjects[position]):
            yield Found(position, "same-video", f"It is the same video as {match.clip.name}.")


def check_key_poses(subjects: Sequence[Subject]) -> Iterator[Found]:
    """Only where the dataset has key poses at all. They are published by name, not by row."""
    names = {(subject.clip.split, subject.clip.name) for subject in subjects if subject.clip.key_poses}
    splits = {split for split, _ in names}
    for position, subject in enumerate(subjects):
        clip = subject.clip
        is_marked = clip.labels is not None and bool(clip.labels.pose1 or clip.labels.pose2)
        if is_marked and clip.split in splits and not clip.poses and (clip.split, clip.name) not in names:
            yield Found(position, "no-key-poses", "It has pose marks, but no key poses and no pose sequence.")


def check_actions(subjects: Sequence[Subject], actions: Sequence[ActionSpec]) -> Iterator[Found]:
    """One finding for each action or spelling, on the first clip that has it."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    first: dict[tuple[str, str], int] = {}
    for position, subject in enumerate(subjects):
        spellings[subject.clip.action][subject.clip.spelling] += 1
        first.setdefault((subject.clip.action, subject.clip.spelling), position)
    for action in actions:
        used = spellings[action.name]
        if used and not (action.pose1 or action.pose2):
            message = (
                f"“{action.name}” is no known action and has no poses described. Clips: {used.total():,}."
            )
            yield Found(first[action.name, next(iter(used))], "unknown-action", message)
        written = [(spelling, clips) for spelling, clips in used.most_common() if spelling]
        for spelling, clips in written[1:]:
            message = (
                f"“{spelling}” is read as {action.name}, mostly written “{written[0][0]}”. Clips: {clips:,}."
            )
            yield Found(first[action.name, spelling], "spelling-varies", message)
