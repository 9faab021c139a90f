"""Gives what tables say by name to its clips: first to the import's own, and then to the dataset's."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key
from replab_datasets.formats.reading.clock import OVERRUN_SECONDS, Clock
from replab_datasets.formats.reading.finding import Candidate, Finder
from replab_datasets.formats.reading.imported import (
    ImportBuilder,
    Imported,
    Vocabulary,
    check_size,
    key_of,
    some,
)
from replab_datasets.formats.reading.mention import Interval, Mention
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split, free_occurrence

_SUMMARY_ROWS = frozenset({"", "total", "totals", "sum", "mean", "average"})  # they end a spreadsheet
_NO_ACTION = frozenset(
    {"", "rep", "reps", "repetition", "repetitions", "cycle", "cycles", "default", "unknown"}
)


def place_in_import(builder: ImportBuilder) -> None:
    """Leaves in `builder.mentions` those that name none of the import's own clips."""
    if not builder.mentions:
        return
    candidates = {
        key: Candidate(
            clip, frozenset(Split if key in builder.unplaced else [clip.split]), builder.paths.get(key)
        )
        for key, clip in builder.clips.items()
    }
    placer = _Placer(builder, list(candidates.values()))
    labels = {interval.label for mention in builder.mentions for interval in mention.intervals}
    builder.interval_labels = set(map(builder.vocabulary.name_of, labels))
    unfound, splits = [], {}
    for mention in placer.parts(builder.mentions):
        if candidate := placer.finder.find(mention):
            candidate.clip = placer.applied(mention, candidate.clip, to=candidate.clip)
            if mention.split:
                splits[candidate] = mention.split
        else:
            unfound.append(mention)
    builder.mentions = unfound
    builder.clips = {key: candidate.clip for key, candidate in candidates.items()}
    for key in sorted(builder.unplaced):
        if split := splits.get(candidates[key]):
            builder.unplaced.remove(key)
            clip = builder.clips.pop(key)
            moved = replace(clip, split=split, occurrence=free_occurrence(builder.clips, split, clip.name))
            builder.clips[key_of(moved)] = moved


def place_in_dataset(imported: Imported, known: Sequence[Candidate] = ()) -> Imported:
    """With a record for each of the `known` clips that it mentions, and for each clip that it makes."""
    if not imported.mentions:
        return imported
    builder = ImportBuilder(imported.options, is_one_table=False, is_own_export=imported.is_own_export)
    builder.vocabulary = Vocabulary(imported.options.actions, offered=imported.collection.actions)
    placer = _Placer(builder, known)
    said: dict[Candidate, ClipRecord] = {}
    for mention in imported.mentions:
        for part in placer.parts([mention]):
            if candidate := placer.finder.find(part) or placer.make_clip(part):
                so_far = said.get(candidate) or ClipRecord(*key_of(candidate.clip))
                said[candidate] = placer.applied(part, candidate.clip, to=so_far)
            else:
                builder.note("Names that fit no clip, left out", part.written)
    own = imported.collection.clips
    if not (said or own or imported.has_lookups):
        names = some([mention.written for mention in imported.mentions])
        raise UserError(f"No clip has any of these names: {names}. Import their videos first, or with it.")
    for candidate, clip in said.items():
        if candidate.is_made_by_table:
            builder.note("New clips with no video yet", clip.name)
    clips = (*own, *said.values())
    check_size("The import", clips)
    actions = builder.vocabulary.specs({clip.action for clip in clips})
    return replace(
        imported,
        collection=replace(imported.collection, actions=actions, clips=clips),
        notes=imported.notes + builder.notes(),
        mentions=(),
        targets={position: candidate.id for position, candidate in enumerate(said, len(own))},
    )


class _Placer:
    def __init__(self, builder: ImportBuilder, candidates: Sequence[Candidate]) -> None:
        self._builder, self._name_of = builder, builder.vocabulary.name_of
        self._chosen = {self._name_of(spelling) for spelling in builder.options.classes}
        self._seconds: dict[Candidate, float] = {}
        self.finder = Finder(candidates, builder.vocabulary, builder.is_own_export)

    def parts(self, mentions: Sequence[Mention]) -> Iterator[Mention]:
        """With only the chosen classes. Where clips share a name, its rows are told apart by their action."""
        for mention in mentions:
            by_label: dict[str, list[Interval]] = {}
            for interval in mention.intervals:
                by_label.setdefault(self._name_of(interval.label), []).append(interval)
            kept = {label: own for label, own in by_label.items() if self._is_chosen(label)}
            if by_label and not kept:
                self._builder.note("Clips of other classes, left out", mention.written)
            elif len(kept.keys() - {""}) > 1 and self._fits_several_clips(mention):
                yield from (replace(mention, intervals=own) for own in kept.values())
            else:
                yield replace(mention, intervals=[interval for own in kept.values() for interval in own])

    def _fits_several_clips(self, mention: Mention) -> bool:
        return len(self.finder.named(mention.path.name)) > 1

    def _is_chosen(self, label: str) -> bool:
        return not self._chosen or not label or label in self._chosen

    def make_clip(self, mention: Mention) -> Candidate | None:
        is_summary = spelling_key(mention.written) in _SUMMARY_ROWS and not self._builder.is_own_export
        if is_summary or not mention.makes_clip:
            return None
        folders = [part for part in mention.path.parts[:-1] if self._builder.vocabulary.knows(part)]
        if folders and not mention.action:
            mention.action = folders[-1]
        if not self._is_chosen(self._name_of(mention.action)):
            return None
        split = mention.split or mention.default_split
        clip = ClipRecord(split, mention.path.name, mention.occurrence or 0, self._name_of(mention.action))
        candidate = Candidate(clip, frozenset([split]), is_made_by_table=True)
        self.finder.add(candidate)
        return candidate

    def applied(self, mention: Mention, clip: ClipRecord, to: ClipRecord) -> ClipRecord:
        """Adds the mention to `to`, which is what the import has said so far of the `clip` that it names."""
        for name, value in mention.fields.items():
            if to.fields.get(name, value) != value:
                raise _contradiction(mention, f"the {name} {value}", to.fields[name])
        to = replace(to, fields=dict(sorted({**to.fields, **mention.fields}.items())))
        if self._name_of(mention.action):
            to = replace(to, action=self._name_of(mention.action), spelling=mention.action)
        intervals = self._of_one_action(mention, to.action or clip.action)
        spellings = self._spellings(intervals)
        if len(spellings) == 1:
            to = self._with_action(mention, spellings[0], clip, to)
        return replace(to, labels=self._labels(mention, intervals, clip, to.labels))

    def _spellings(self, intervals: Sequence[Interval]) -> list[str]:
        """One for each different label of the intervals, but for plain ones."""
        by_name = {self._name_of(each.label): each.label for each in intervals if not _is_plain(each)}
        return list(by_name.values())

    def _labels(
        self, mention: Mention, intervals: Sequence[Interval], clip: ClipRecord, earlier: Labels | None
    ) -> Labels | None:
        stated_count = mention.count
        if intervals and intervals[0].end is None:  # then all are points, which only give a count
            stated_count, intervals = len(intervals), []
        cycles = self._cycles(mention, intervals, clip)
        if not cycles and stated_count is None:
            return earlier
        labels = earlier or Labels()
        if cycles and labels.cycles not in ((), cycles):
            raise _contradiction(mention, "some repetitions", "others")
        if stated_count is None:
            stated_count = labels.stated_count
        elif labels.stated_count not in (None, stated_count):
            raise _contradiction(mention, f"the count {stated_count}", str(labels.stated_count))
        pose1 = tuple(sorted({each.pose1 for each in intervals if each.pose1 is not None}))
        pose2 = tuple(sorted({each.pose2 for each in intervals if each.pose2 is not None}))
        if pose1 or pose2:
            labels = replace(labels, pose1=pose1, pose2=pose2)
        return replace(labels, cycles=cycles or labels.cycles, stated_count=stated_count)

    def _of_one_action(self, mention: Mention, action: str) -> list[Interval]:
        """A clip shows one action. Intervals go before points, which have no bounds."""
        everything = mention.intervals
        own = [each for each in everything if _is_plain(each) or self._name_of(each.label) == action]
        kept = own if own and mention.has_other_events else everything
        kept = [each for each in kept if each.end is not None] or kept
        labels = self._spellings(kept)
        # Someone may choose several words for a repetition, such as good and poor, but not several actions.
        actions = [label for label in labels if self._builder.vocabulary.knows(label)]
        if len(actions) > 1 or (len(labels) > 1 and not self._chosen):
            listed = some(labels, 8)
            raise UserError(
                f"{mention.where}: {mention.written} has intervals with several labels ({listed}). "
                "Correct them, or choose those that mark repetitions (--classes, or “Keep only”)."
            )
        if len(kept) < len(everything):
            self._builder.note("Clips with other events beside the repetitions, left out", mention.written)
        return kept

    def _with_action(self, mention: Mention, label: str, clip: ClipRecord, to: ClipRecord) -> ClipRecord:
        """An unknown label may be only a code for a repetition, so it replaces no action."""
        action, has_action = self._name_of(label), bool(to.action or clip.action)
        if action == to.action or (has_action and not self._builder.vocabulary.knows(label)):
            return to
        if to.action:
            raise _contradiction(mention, f"the action {label}", to.action)
        return replace(to, action=action, spelling=label)

    def _cycles(
        self, mention: Mention, intervals: Sequence[Interval], clip: ClipRecord
    ) -> tuple[tuple[int, int], ...]:
        bounds = [(each.start, each.end) for each in intervals if each.end is not None]
        if bounds and not self._builder.is_own_export:
            if len(set(bounds)) < len(bounds):
                self._builder.note("Clips with a repetition on two rows, counted once", mention.written)
            bounds = sorted(set(bounds))
        if not (bounds and mention.in_seconds):
            return tuple((int(start), int(end)) for start, end in bounds)
        clock = Clock.of(clip)
        first, last = min(start for start, _ in bounds), max(end for _, end in bounds)
        offset = self._playlist_offset(mention, first)
        if not (clock.holds(first - offset) and clock.holds(last - offset)):
            raise UserError(
                f"{mention.where}: the repetitions of {mention.written} run from {first - offset:g} to "
                f"{last - offset:g} s, and its video lasts {clock.seconds:.2f} s. Are the times in seconds?"
            )
        return tuple((clock.frame_at(start - offset), clock.frame_at(end - offset)) for start, end in bounds)

    def _playlist_offset(self, mention: Mention, first: float) -> float:
        """When this video starts on its playlist's clock."""
        if mention.playlist is None:
            return 0
        names = mention.playlist.names
        lengths = [self._length_of(replace(mention, written=name, intervals=[])) for name in names]
        offset = sum(lengths[: names.index(mention.written)])
        unnamed = mention.playlist.seconds - sum(lengths)
        has_unnamed_videos = unnamed > OVERRUN_SECONDS * len(names)  # a video with no events has no row
        could_follow_them = first - offset >= unnamed
        if has_unnamed_videos and could_follow_them:
            raise UserError(
                f"{mention.where}: the observation lasts {unnamed:.0f} s longer than the videos that it "
                f"names, so where {mention.written} starts in it is unknown. Export it with a newer BORIS."
            )
        return offset

    def _length_of(self, mention: Mention) -> float:
        candidate = self.finder.find(mention)
        if candidate is None:
            raise UserError(
                f"{mention.where}: the observation's times run on through {mention.written}, which is no "
                "clip. Import its video too."
            )
        if candidate not in self._seconds:
            self._seconds[candidate] = Clock.of(candidate.clip).seconds
        return self._seconds[candidate]


def _is_plain(interval: Interval) -> bool:
    """Its label says no more than that it is a repetition."""
    return spelling_key(interval.label) in _NO_ACTION


def _contradiction(mention: Mention, this: str, other: str) -> UserError:
    return UserError(f"{mention.where} gives {mention.written} {this}, and the import also gives it {other}.")
