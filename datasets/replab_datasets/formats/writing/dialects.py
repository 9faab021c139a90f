"""Each published format's actions, in its own spelling."""

from collections.abc import Sequence

from replab_datasets.actions import ActionSpec
from replab_datasets.formats.reading.imported import PRESETS, Vocabulary

REPCOUNT_POSE = (
    "front_raise",
    "pull_up",
    "squat",
    "bench_pressing",
    "jump_jack",
    "situp",
    "push_up",
    "pommelhorse",
)
REPCOUNT = (*REPCOUNT_POSE, "squant", "frontraise", "pullups", "pushups", "jumpjacks", "benchpressing")
COUNTIX_FITNESS_POSE = (
    "bench_pressing",
    "front_raise",
    "push_up",
    "pull_ups",
    "sit_up",
    "squat",
    "lunge",
    "rope_pushdown",
)
UCFREP_POSE = ("BenchPress", "BodyWeightSquats", "JumpingJack", "PommelHorse", "HandStandPushups")
COUNTIX = (*PRESETS["fitness"], "jumping jacks")


class Dialect:
    """How a format writes a release's actions. Where it has several spellings, the first is the usual one."""

    def __init__(self, spellings: Sequence[str], actions: Sequence[ActionSpec]) -> None:
        self._vocabulary = Vocabulary(actions)
        self._own = frozenset(spellings)
        self.listed: dict[str, str] = {}
        """Our name for each of its actions, to its usual spelling, in its order."""
        for spelling in spellings:
            self.listed.setdefault(self._vocabulary.name_of(spelling), spelling)

    def spelling(self, action: str, imported_as: str) -> str:
        """A row that came from this format goes back as it came, unless its action was changed since."""
        fits_format = imported_as in self._own or action not in self.listed
        if imported_as and fits_format and self._vocabulary.name_of(imported_as) == action:
            return imported_as
        return self.listed.get(action, action)
