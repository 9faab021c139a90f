import pytest

from replab_ml.methods.base import Prediction, Predictions
from replab_ml.protocols import Protocol, choose

ANSWERS = Predictions(
    Prediction(3), {"squat": Prediction(3), "lunge": Prediction(7), "sit_up": Prediction(12)}
)


@pytest.mark.parametrize(
    ("protocol", "action", "true", "expected"),
    [
        (Protocol.BLIND, "lunge", 12, 3),
        (Protocol.KNOWN_ACTION, "lunge", 12, 7),
        (Protocol.KNOWN_ACTION, "juggling", 12, 3),
        (Protocol.ORACLE, "lunge", 11, 12),
    ],
)
def test_each_protocol_uses_only_what_it_is_allowed_to_know(protocol, action, true, expected):
    assert choose(ANSWERS, protocol, action, true).count == expected


@pytest.mark.parametrize("protocol", Protocol)
def test_a_model_with_one_answer_gives_it_under_every_protocol(protocol):
    assert choose(Predictions(Prediction(4)), protocol, "squat", 9).count == 4
