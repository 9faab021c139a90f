"""Actions, and the ten of the GMFL-Net paper's Table I that every dataset starts with."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

_NOT_ALPHANUMERIC = re.compile(r"[^a-z0-9]+")


@dataclass(frozen=True, slots=True)
class ActionSpec:
    name: str
    pose1: str = ""
    pose2: str = ""
    spellings: tuple[str, ...] = ()


STANDARD_ACTIONS = (
    ActionSpec(
        "bench_press",
        "Lying flat, arms pushed up",
        "Lying flat, arms lowered",
        ("bench_pressing",),
    ),
    ActionSpec("front_raise", "Arms down", "Arms raised", ("front raises",)),
    ActionSpec("push_up", "Face down, arms straight", "Face down, arms bent", ("pushups",)),
    ActionSpec("pull_up", "Hanging from straight arms", "Pulled up", ("pull_ups",)),
    ActionSpec("sit_up", "Lying down", "Sitting up", ("situps",)),
    ActionSpec("squat", "Standing upright", "Squatting", ("squant", "squats", "BodyWeightSquats")),
    ActionSpec(
        "jumping_jack",
        "Upright, arms down",
        "In the jump, arms up",
        ("jump_jack", "jumpjacks", "jumping jacks"),
    ),
    ActionSpec("pommel_horse", "Body leaning to the left", "Body leaning to the right"),
    ActionSpec("lunge", "One leg bent, the other stretched", "Standing upright", ("lunges",)),
    ActionSpec("rope_pushdown", "Arms bent", "Arms straight"),
)


@lru_cache(maxsize=4096)
def spelling_key(spelling: str) -> str:
    """Letter case, spaces and punctuation never tell two actions apart."""
    if spelling.isascii():  # Every cell near a table's top is tried as a title.
        return _NOT_ALPHANUMERIC.sub("", spelling.lower())
    folded = unicodedata.normalize("NFKC", spelling).casefold()
    return "".join(char for char in folded if unicodedata.category(char)[0] in "LMN")


def names_by_spelling(actions: Iterable[ActionSpec]) -> dict[str, str]:
    """Look a spelling up by its `spelling_key` to get the action's name."""
    return {
        spelling_key(spelling): action.name
        for action in actions
        for spelling in (action.name, *action.spellings)
    }
