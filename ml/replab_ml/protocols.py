"""A pose-level model answers once for each action. A protocol says which answer is scored."""

from enum import StrEnum

from replab_ml.methods.base import Prediction, Predictions


class Protocol(StrEnum):
    BLIND = "blind"  # the model's own choice
    KNOWN_ACTION = "known-action"  # its answer for the clip's true action
    ORACLE = "oracle"  # its answer nearest the true count: this uses the answer


def choose(predictions: Predictions, protocol: Protocol, action: str, true_count: int) -> Prediction:
    """For an action that the model never learned, `known-action` takes the model's own choice."""
    if protocol == Protocol.KNOWN_ACTION:
        return predictions.by_action.get(action, predictions.blind)
    if protocol == Protocol.ORACLE:
        answers = (predictions.blind, *predictions.by_action.values())
        return min(answers, key=lambda answer: abs(answer.count - true_count))
    return predictions.blind
