"""Finds the clip that a table means by a name or a path."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from replab_core.errors import UserError
from replab_datasets.formats.reading.entry import folded
from replab_datasets.formats.reading.imported import Vocabulary, some, stem_of
from replab_datasets.formats.reading.mention import Mention
from replab_datasets.records import ClipRecord, Split


@dataclass(eq=False)
class Candidate:
    clip: ClipRecord
    splits: frozenset[Split]  # that a table may give for it: where it is, and where it was imported
    path: PurePosixPath | None = None  # of its video, in the folder that is being imported
    id: int | None = None  # of a clip that the dataset has
    is_made_by_table: bool = False


class Finder:
    def __init__(self, candidates: Iterable[Candidate], vocabulary: Vocabulary, is_own_export: bool) -> None:
        self._vocabulary, self._is_own_export = vocabulary, is_own_export
        self._by_words: dict[str, list[Candidate]] = defaultdict(list)
        for candidate in candidates:
            self.add(candidate)

    def add(self, candidate: Candidate) -> None:
        self._by_words[_words(candidate.clip.name)].append(candidate)

    def named(self, name: str) -> list[Candidate]:
        """By its name, or else by what other tools make of a video's name."""
        alike = self._by_words.get(_words(name), [])
        # A table's `a.mp4` and `a.avi` are two clips. Only a bare `a` may loosely fit one that it has made.
        loose = [each for each in alike if not each.is_made_by_table or stem_of(name) == name]
        stem = folded(stem_of(name))
        return (
            [each for each in alike if each.clip.name == name]
            or [each for each in loose if folded(each.clip.name) == folded(name)]
            or [each for each in loose if folded(stem_of(each.clip.name)) == stem]
            or [each for each in loose if each.clip.video and not self._is_own_export]
        )

    def find(self, mention: Mention) -> Candidate | None:
        found = self.named(mention.path.name)
        if mention.occurrence is not None:
            found = [each for each in found if each.clip.occurrence == mention.occurrence]
        at_path = [each for each in found if each.path and _is_same_place(each.path, mention.path)]
        found = at_path or self._of_folders_action(found, mention)
        if mention.split:
            # A video of that name is the one that is meant, wherever it has been put.
            elsewhere = [each for each in found if each.clip.video and not self._is_own_export]
            found = [each for each in found if mention.split in each.splits] or elsewhere
            found = _preferring(found, lambda each: each.clip.split is mention.split)
        spellings = {mention.action, *(interval.label for interval in mention.intervals)}
        actions = {self._vocabulary.name_of(spelling) for spelling in spellings}
        found = _preferring(found, lambda each: each.clip.action in actions)
        if len(found) > 1:
            places = [str(each.path or f"{each.clip.split}/{each.clip.action or '?'}") for each in found]
            raise UserError(
                f"{mention.where}: {mention.written} could be any of {len(found)} clips ({some(places)}). "
                "Put its action's folder before the name, or add a column for the action or the split."
            )
        return found[0] if found else None

    def _of_folders_action(self, found: Sequence[Candidate], mention: Mention) -> list[Candidate]:
        """`lunge/1.mp4` is not the clip that `squat/1.mp4` made."""
        folders = [part for part in mention.path.parts[:-1] if self._vocabulary.knows(part)]
        if not folders:
            return list(found)
        actions = {"", *map(self._vocabulary.name_of, (*folders, mention.action))}
        return [each for each in found if each.clip.action in actions]


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", "_", folded(stem_of(name)))


def _is_same_place(ours: PurePosixPath, theirs: PurePosixPath) -> bool:
    """Their folders agree as far up as both go. Either path may start further up than the other."""
    pairs = list(zip(reversed(ours.parts[:-1]), reversed(theirs.parts[:-1]), strict=False))
    return bool(pairs) and all(folded(one) == folded(other) for one, other in pairs)


def _preferring(found: list[Candidate], is_better: Callable[[Candidate], bool]) -> list[Candidate]:
    return [each for each in found if is_better(each)] or found
