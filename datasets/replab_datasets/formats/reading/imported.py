"""What reading a folder, archive or table gives, and the builder that the formats' readers fill."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Self

from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec, names_by_spelling, spelling_key
from replab_datasets.formats.reading.mention import Mention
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
    fps: float | None = None  # the rate at which Label Studio counted frames, if not the video's own

    @classmethod
    def chosen(
        cls,
        actions: Sequence[ActionSpec],
        split: str | None = None,
        classes: str = "",
        preset: str | None = None,
        span: str = Span.REPETITION,
        fps: float | None = None,
    ) -> Self:
        """From the choices of the command, the page or the API. `classes` has commas between."""
        named = [name.strip() for name in classes.split(",") if name.strip()]
        if preset:
            named += PRESETS[preset]
        return cls(actions, Split(split) if split else None, named, Span(span), fps=fps)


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
    options: ReadOptions = field(default_factory=ReadOptions)
    is_own_export: bool = False
    mentions: Sequence[Mention] = ()
    """What its tables say of clips that it does not bring itself."""
    targets: Mapping[int, int | None] = field(default_factory=dict)
    """Once those are placed: a record's position, to the id of its clip, or to None for a new one."""
    unplaced: frozenset[ClipKey] = frozenset()
    """Clips whose split no folder or table says."""

    @property
    def has_lookups(self) -> bool:
        return bool(self.youtube_ids or self.kinetics_labels)

    def rows_by_split(self) -> dict[str, int]:
        rows = Counter(clip.split for clip in self.collection.clips if key_of(clip) not in self.without_row)
        return {split.value: rows[split] for split in Split if rows[split]}


def key_of(clip: ClipRecord) -> ClipKey:
    return clip.split, clip.name, clip.occurrence


def check_size(name: str, clips: Sequence[ClipRecord]) -> None:
    actions = {clip.action for clip in clips}
    for what, number, limit in (("clips", len(clips), MAX_CLIPS), ("actions", len(actions), MAX_ACTIONS)):
        if number > limit:
            raise UserError(f"{name} has {number:,} {what}; the limit is {limit:,}.")


def kinetics_label(labels: KineticsLabels, source: Source | None) -> str:
    if source is None or source.kinetics_span is None:
        return ""
    return labels.get((source.youtube_id, source.kinetics_span[0]), "")


def stem_of(name: str) -> str:
    """Without a file's ending, such as `.mp4` or `.3gp`. `v1.2` has none."""
    return re.sub(r"(?<=.)\.(?=\d?[A-Za-z])[A-Za-z0-9]{2,4}$", "", name)


@lru_cache(maxsize=1024)
def split_named(text: str) -> Split | None:
    """The split that a file's or folder's name says, if it says exactly one."""
    found = {_SPLIT_WORDS.get(word) for word in _words(text)} - {None}
    return found.pop() if len(found) == 1 else None


def split_called(name: str) -> Split | None:
    """The split that the whole name stands for, as `test` or `TestSet` do and `weight training` does not."""
    return _SPLIT_WORDS.get(spelling_key(name).removesuffix("set"))


def split_in(row: Row) -> Split | None:
    text = row.text("split")
    split = split_named(text)
    if text and split is None:
        raise row.error("split", f"“{text}” is not train, valid or test.")
    return split


def some(names: Sequence[str], shown: int = 3) -> str:
    more = f" and {len(names) - shown:,} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more


def note_on(what: str, names: Sequence[str]) -> str:
    """Such as `Clips with no video (5): a, b, c and 2 more.`"""
    return f"{what} ({len(names):,}): {some(names)}."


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
        self._ranked = frozenset(self._specs)
        self._seen: dict[str, str] = {}

    def knows(self, spelling: str) -> bool:
        """It is a spelling of an action that was there before this import."""
        return self.name_of(spelling) in self._ranked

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
    def __init__(self, options: ReadOptions, is_one_table: bool, is_own_export: bool = False) -> None:
        self.options = options
        self.is_own_export = is_own_export
        self._is_one_table = is_one_table
        self.vocabulary = Vocabulary(options.actions)
        self.clips: dict[ClipKey, ClipRecord] = {}
        self.without_row: set[ClipKey] = set()
        self.youtube_ids: dict[str, str] = {}
        self.kinetics_labels: dict[tuple[str, float], str] = {}
        self.mentions: list[Mention] = []
        self.interval_labels: set[str] = set()
        self.tops: list[str] = []  # the folders of someone's own files
        self.paths: dict[ClipKey, PurePosixPath] = {}  # of the videos in those
        self.unplaced: set[ClipKey] = set()
        self._oddities: dict[str, list[str]] = {}

    @property
    def tables_make_clips(self) -> bool:
        """Not beside someone's own videos, where a name that fits none of them is a slip."""
        return self.is_own_export or not self.paths

    def note(self, oddity: str, where: str) -> None:
        """Notes of the same oddity become one line, with their number and the first few places."""
        self._oddities.setdefault(oddity, []).append(where)

    def notes(self) -> tuple[str, ...]:
        return tuple(note_on(what, where) for what, where in self._oddities.items())

    def action_in(self, row: Row, column: str | int) -> tuple[str, str]:
        """The action's name, and its spelling in the table."""
        spelling = row.text(column)
        name = self.vocabulary.name_of(spelling)
        if max(len(name), len(spelling)) > MAX_ACTION_NAME:
            raise row.error(column, f"an action's name can have {MAX_ACTION_NAME} characters at most.")
        return name, spelling if name else ""

    def folder_of(self, table_name: str) -> str:
        """Where a table lies among the videos, if not at the top. The paths in it start from there."""
        folder = PurePosixPath(table_name).parent
        top = next((top for top in self.tops if folder.is_relative_to(top)), None)
        return "/".join(folder.relative_to(top).parts) if top else ""

    def split_of(self, table_name: str, otherwise: Split | None = None) -> Split:
        """Among several tables a name goes before the chosen split, which would otherwise merge them all."""
        named, chosen = split_named(PurePosixPath(table_name).name), self.options.split
        first, second = (chosen, named) if self._is_one_table else (named, chosen)
        split = first or second or otherwise
        if split is None:
            raise UserError(
                f"{table_name} does not say which split it holds. Choose one (--split), "
                "or put train, valid or test in the file's name."
            )
        return split
