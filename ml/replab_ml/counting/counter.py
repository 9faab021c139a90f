"""A model file, ready to count pose sequences."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from replab_core.errors import UserError
from replab_datasets.actions import STANDARD_ACTIONS, names_by_spelling, spelling_key
from replab_ml.methods.base import ClipInput, Context, Method, Model, Prediction
from replab_ml.methods.model_file import MAX_BYTES, unpack_model
from replab_ml.methods.registry import get_method
from replab_vision.pose.sequence import PoseSequence

SHIPPED_MODEL = Path(__file__).parent / "shipped" / "phasenet.model"


@dataclass(frozen=True)
class Counter:
    name: str  # the method and the start of the file's hash, such as phasenet@3fa2c81b
    actions: tuple[str, ...]
    method: Method[Any]
    model: Model

    def find_action(self, spelling: str) -> str | None:
        """The model's own name for an action, or None if it did not learn it."""
        own = {spelling_key(action): action for action in self.actions}
        standard = names_by_spelling(STANDARD_ACTIONS).get(spelling_key(spelling), "")
        return own.get(spelling_key(spelling)) or own.get(spelling_key(standard))

    def predict(self, poses: PoseSequence, action: str | None = None) -> Prediction:
        """With no `action`, or one that the model did not learn, the model chooses."""
        clip = ClipInput(poses)
        if not self.method.can_use(clip):
            return Prediction(0)
        answers = self.model.predict(clip)
        return answers.by_action.get(self.find_action(action or "") or "", answers.blind)


def load_counter(model: Path | None = None) -> Counter:
    """Any pose method's model file; by default, the PhaseNet that comes with RepLab."""
    if model is None:
        return _shipped()
    if not model.is_file():
        raise UserError(f"There is no model file at {model}. Give the path that `replab train` printed.")
    if model.stat().st_size > MAX_BYTES:
        raise UserError(f"{model.name} is larger than a model may be, which is {MAX_BYTES >> 30} GB.")
    return counter_from_bytes(model.read_bytes(), model.name)


def counter_from_bytes(data: bytes, shown_as: str) -> Counter:
    method_name, weights = unpack_model(data, shown_as)
    method = get_method(method_name)
    if method.needs_video:
        raise UserError(f"{shown_as} is a {method.title} model, which needs pictures. Choose a pose model.")
    try:
        model = method.load(weights, Context())
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise UserError(f"{shown_as} does not hold a whole {method.title} model: {error}") from error
    actions = tuple(action for action in weights.config.get("actions", ()) if action)
    return Counter(f"{method_name}@{hashlib.sha256(data).hexdigest()[:8]}", actions, method, model)


@cache
def _shipped() -> Counter:
    return load_counter(SHIPPED_MODEL)
