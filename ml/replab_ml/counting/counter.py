"""The counter that users get, and any model file made ready to count."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from os import PathLike
from pathlib import Path
from typing import Any

from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS, names_by_spelling, spelling_key
from replab_ml.counting.result import POSES, Count, Footage, Set
from replab_ml.counting.workout import Workout
from replab_ml.methods.base import ClipInput, Context, Method, Model, Prediction, Predictions, Weights
from replab_ml.methods.model_file import MAX_BYTES, unpack_model
from replab_ml.methods.registry import get_method
from replab_vision.pose.sequence import Joints, PoseSequence

SHIPPED_MODEL = Path(__file__).parent / "shipped" / "phasenet.model"
PHASENET, CADENCE = "phasenet", "cadence"


@dataclass(frozen=True)
class Counter:
    name: str  # the method and the start of its file's hash, such as phasenet@3fa2c81b; then any +cadence
    actions: tuple[str, ...]
    method: Method[Any]
    model: Model
    uses_poses: bool = True  # of a video
    uses_pixels: bool = False

    def find_action(self, spelling: str) -> str | None:
        """The model's own name for an action, or None if it did not learn it."""
        own = {spelling_key(action): action for action in self.actions}
        standard = names_by_spelling(STANDARD_ACTIONS).get(spelling_key(spelling), "")
        return own.get(spelling_key(spelling)) or own.get(spelling_key(standard))

    def predict(self, poses: PoseSequence, action: str | None = None) -> Prediction:
        """The model's own answer. With no `action`, or one that it did not learn, it chooses."""
        clip = ClipInput(poses)
        if not self.method.can_use(clip):
            return Prediction(0)
        answers = self.model.predict(clip)
        learned = self.find_action(action or "")
        return answers.by_action.get(learned or "", answers.blind)

    def count(self, footage: Footage, action: str | None = None) -> Count:
        """The sets in a recording. With an `action` that the model learned, only that action's."""
        count = self._counting(footage)
        return count(self.find_action(action or ""))

    def answers(self, clip: ClipInput) -> Predictions:
        """Like a model's `predict`, for a clip with or without poses and flow. Answers are `Count`s."""
        has_same_frames = clip.poses is None or clip.flow is None or len(clip.poses) == len(clip.flow)
        flow = clip.flow if self.uses_pixels and has_same_frames else None
        count = self._counting(Footage(clip.poses, flow))
        return Predictions(count(None), _ByAction(self.actions, cache(count)))

    def _counting(self, footage: Footage) -> Callable[[str | None], Count]:
        """A function from an action, or None for all, to its count. Its calls share their work."""
        if self.method.name == CADENCE or isinstance(footage.poses, Joints):
            return Workout(footage, None).count
        if self.method.name == PHASENET:
            return Workout(footage, self.model).count
        return partial(self._count_whole, footage)

    def _count_whole(self, footage: Footage, action: str | None) -> Count:
        """Other methods count as they do on a leaderboard, and some give no repetitions to cut into sets."""
        answer = self.predict(footage.body, action) if footage.body else Prediction(0)
        sets = (Set(answer.action, answer.repetitions, (POSES,)),) if answer.repetitions else ()
        return Count(**vars(answer), sets=sets, used=(POSES,), footage=footage)


class _ByAction(Mapping[str, Prediction]):
    """Counts an action only once it is asked for."""

    def __init__(self, actions: tuple[str, ...], count: Callable[[str], Count]) -> None:
        self._actions, self._count = actions, count

    def __getitem__(self, action: str) -> Count:
        if action not in self._actions:
            raise KeyError(action)
        return self._count(action)

    def __iter__(self) -> Iterator[str]:
        return iter(self._actions)

    def __len__(self) -> int:
        return len(self._actions)


def load_counter(model: str | PathLike[str] | None = None) -> Counter:
    """By default, RepLab's PhaseNet and cadence together. `model` names one of the two, or a model file."""
    if model is None:
        return replace(_shipped(), name=f"{_shipped().name}+{CADENCE}", uses_pixels=True)
    if model == PHASENET:
        return _shipped()
    if model == CADENCE:
        method = get_method(CADENCE)
        return _counter(CADENCE, method, method.train([], method.settings_type(), Context()))
    return _from_file(Path(model))


def _from_file(model: Path) -> Counter:
    if not model.is_file():
        raise UserError(
            f"There is no model file at {model}. Give phasenet, cadence, or a path from `replab train`."
        )
    if model.stat().st_size > MAX_BYTES:
        raise UserError(f"{model.name} is larger than a model may be, which is {MAX_BYTES >> 30} GB.")
    return counter_from_bytes(model.read_bytes(), model.name)


def counter_from_bytes(data: bytes, shown_as: str) -> Counter:
    method_name, weights = unpack_model(data, shown_as)
    method = get_method(method_name)
    if method.needs_video:
        raise UserError(f"{shown_as} is a {method.title} model, which needs pictures. Choose a pose model.")
    try:
        return _counter(f"{method_name}@{hashlib.sha256(data).hexdigest()[:8]}", method, weights)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{shown_as} does not hold a whole {method.title} model: {error}") from error


def _counter(name: str, method: Method[Any], weights: Weights) -> Counter:
    actions = tuple(action for action in weights.config.get("actions", ()) if action)
    uses_pixels = method.name == CADENCE and weights.config["inputs"] != "joints"
    model = method.load(weights, Context())
    return Counter(name, actions, method, model, uses_poses=not uses_pixels, uses_pixels=uses_pixels)


@cache
def _shipped() -> Counter:
    return _from_file(SHIPPED_MODEL)
