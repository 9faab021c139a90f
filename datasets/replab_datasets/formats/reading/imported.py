"""What reading a folder, archive or table gives, and the builder that the formats' readers fill."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import PurePosixPath
from typing import Self

from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec, names_by_spelling, spelling_key
from replab_datasets.formats.reading.table import Row
from replab_datasets.formats.releases.snapshot import About
from replab_datasets.records import ClipRecord, Collection, Source, Split

MAX_ACTION_NAME = 80
MAX_ACTIONS = 2_000
MAX_CLIPS = 1_000_000

PRESETS = {
    # The eight classes of Countix that Countix-Fitness-pose took.
    "fitness": (
        "bench pressing",
        "front raises",
        "lunge",
        "pull ups",
        "push up",
        "rope pushdown",
        "situp",
        "squat",
    ),
}

ClipKey = tuple[Split, str, int]
KineticsLabels = Mapping[tuple[str, float], str]
"""A YouTube id and the start of its Kinetics window, to the class."""

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training"), Split.TRAIN),
    **dict.fromkeys(("val", "valid", "validate", "validation"), Split.VALID),
    **dict.fromkeys(("test", "testing"), Split.TEST),
}


class Span(StrEnum):
    """The part of its YouTube video that a Countix row's clip shows."""

    REPETITION = "repetition"
    KINETICS = "kinetics"
    WHOLE = "whole"


@dataclass(frozen=True)
class ReadOptions:
    actions: Sequence[ActionSpec] = STANDARD_ACTIONS  # those that the dataset has already
    split: Split | None = None  # for a table whose name does not say
    classes: Sequence[str] = ()  # keep only these; empty for all
    span: Span = Span.REPETITION
    videos_on_demand: bool = False  # a zip's videos stay packed until they are asked for

    @classmethod
    def chosen(
        cls,
        actions: Sequence[ActionSpec],
        split: str | None = None,
        classes: str = "",
        preset: str | None = None,
        span: str = Span.REPETITION,
    ) -> Self:
        """From the choices of the command, the page or the API. `classes` has commas between."""
        named = [*filter(None, map(str.strip, classes.split(","))), *(PRESETS[preset] if preset else ())]
        return cls(actions, Split(split) if split else None, named, Span(span))


@dataclass(frozen=True)
class Imported:
    layout: str
    collection: Collection
    notes: tuple[str, ...] = ()
    """What was odd or left out."""
    without_row: frozenset[ClipKey] = frozenset()
    """Clips that only the table of key poses knows of."""
    youtube_ids: Mapping[str, str] = field(default_factory=dict)
    """For clips that the dataset has already, by the stem of their name."""
    kinetics_labels: KineticsLabels = field(default_factory=dict)
    """For clips that the dataset has already."""
    about: About = field(default_factory=About)

    @property
    def has_lookups(self) -> bool:
        return bool(self.youtube_ids or self.kinetics_labels)

    def rows_by_split(self) -> dict[str, int]:
        rows = Counter(clip.split for clip in self.collection.clips if key_of(clip) not in self.without_row)
        return {split.value: rows[split] for split in Split if rows[split]}


def key_of(clip: ClipRecord) -> ClipKey:
    return clip.split, clip.name, clip.occurrence


def kinetics_label(labels: KineticsLabels, source: Source | None) -> str:
    if source is None or source.kinetics_span is None:
        return ""
    return labels.get((source.youtube_id, source.kinetics_span[0]), "")


def stem_of(name: str) -> str:
    """Without a file's ending. `v1.2 squat` has none."""
    return re.sub(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z0-9]{2,4}$", "", name)


def split_named(text: str) -> Split | None:
    """The split that a file's or folder's name says, if it says exactly one."""
    found = {_SPLIT_WORDS.get(word) for word in _words(text)} - {None}
    return found.pop() if len(found) == 1 else None


def some(names: Sequence[str], shown: int = 3) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def _words(text: str) -> list[str]:
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", text)).casefold()
    # Letters, digits and marks, which are the vowels of many scripts.
    return "".join(each if unicodedata.category(each)[0] in "LNM" else " " for each in text).split()


class Vocabulary:
    """Gives each spelling its action's name, and makes an action of one that it has not met."""

    def __init__(self, known: Sequence[ActionSpec], offered: Sequence[ActionSpec] = ()) -> None:
        """The `known` actions go before those that an import has `offered`, and those before the standard."""
        ranked = (*STANDARD_ACTIONS, *offered, *known)
        self._specs = {action.name: action for action in ranked}
        self._names = names_by_spelling(ranked)
        self._seen: dict[str, str] = {}

    def name_of(self, spelling: str) -> str:
        if spelling not in self._seen:
            key = spelling_key(spelling)
            if key not in self._names:
                key = spelling_key("_".join(_words(spelling)))
            if key and key not in self._names:
                name = self._names[key] = "_".join(_words(spelling))
                self._specs[name] = ActionSpec(name)
            self._seen[spelling] = self._names.get(key, "")
        return self._seen[spelling]

    def specs(self, names: set[str]) -> tuple[ActionSpec, ...]:
        return tuple(spec for name, spec in self._specs.items() if name in names)


class ImportBuilder:
    def __init__(self, options: ReadOptions, is_one_table: bool) -> None:
        self.options, self._is_one_table = options, is_one_table
        self.vocabulary = Vocabulary(options.actions)
        self.clips: dict[ClipKey, ClipRecord] = {}
        self.without_row: set[ClipKey] = set()
        self.youtube_ids: dict[str, str] = {}
        self.kinetics_labels: dict[tuple[str, float], str] = {}
        self._oddities: dict[str, list[str]] = {}

    def note(self, oddity: str, where: str) -> None:
        """Like oddities become one line, with their number and the first few places."""
        self._oddities.setdefault(oddity, []).append(where)

    def notes(self) -> tuple[str, ...]:
        return tuple(f"{what} ({len(where):,}): {some(where)}." for what, where in self._oddities.items())

    def action_in(self, row: Row, column: str | int) -> tuple[str, str]:
        """The action's name, and its spelling in the table."""
        spelling = row.text(column)
        name = self.vocabulary.name_of(spelling)
        if max(len(name), len(spelling)) > MAX_ACTION_NAME:
            raise row.error(column, f"an action's name can have {MAX_ACTION_NAME} characters at most.")
        return name, spelling if name else ""

    def split_of(self, table_name: str, otherwise: Split | None = None) -> Split:
        """Among several tables a name goes before the chosen split, which would otherwise merge them all."""
        named, chosen = split_named(PurePosixPath(table_name).name), self.options.split
        split = (chosen or named if self._is_one_table else named or chosen) or otherwise
        if split is None:
            raise UserError(
                f"{table_name} does not say which split it holds. Choose one (--split), "
                "or put train, valid or test in the file's name."
            )
        return split
