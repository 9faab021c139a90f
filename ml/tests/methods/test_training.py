import numpy as np
import pytest
import torch
from torch import nn

from replab_core.errors import UserError
from replab_ml.methods.base import Context
from replab_ml.methods.training import Training, build, fit, tensors_of


def run(context, **options):
    network = build(lambda: nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)), context)

    def batches(random):
        return (torch.tensor(random.normal(size=(32, 3))).float() for _ in range(4))

    def losses(batch):
        return {"loss": (network(batch)[:, 0] - batch.sum(dim=1)).square().mean()}

    given = {"epochs": 6, "learning_rate": 0.05, "steps": 4, "batches": batches, "losses": losses}
    fit(network, Training(**given | options), context)
    return tensors_of(network)


def history(**options):
    figures = []
    run(Context(record=lambda epoch, each: figures.append(each)), **options)
    return figures


def test_the_seed_alone_decides_the_weights():
    np.testing.assert_equal(run(Context(seed=1)), run(Context(seed=1)))
    assert not np.array_equal(run(Context(seed=1))["0.weight"], run(Context(seed=2))["0.weight"])


@pytest.mark.parametrize("options", [{}, {"schedule": "plateau", "learning_rate": 0}])
def test_a_resumed_run_ends_with_the_very_same_weights(options):
    saved, epochs = [], []
    whole = run(Context(save_checkpoint=saved.append), **options)
    resumed = Context(load_checkpoint=lambda: saved[0], record=lambda epoch, _: epochs.append(epoch))
    np.testing.assert_equal(run(resumed, **options), whole)
    assert epochs == [2, 3, 4, 5, 6]


def test_the_rate_falls_after_six_epochs_with_no_better_validation_loss():
    losses = iter([3, 2, 2, 2, 2, 2, 2, 2, 1])
    figures = history(epochs=9, schedule="plateau", validate=lambda: {"validation_loss": next(losses)})
    assert [each["learning_rate"] for each in figures] == pytest.approx([0.05] * 8 + [0.005])


def test_the_search_finds_a_rate_that_learns():
    figures = history(learning_rate=0, schedule="constant")
    assert 1e-3 < figures[0]["learning_rate"] < 0.2
    assert figures[-1]["loss"] < figures[0]["loss"] / 2


def test_a_run_that_diverges_says_so():
    with pytest.raises(UserError, match="diverged in epoch 1"):
        run(Context(), batches=lambda random: [torch.full((4, 3), torch.inf)])
