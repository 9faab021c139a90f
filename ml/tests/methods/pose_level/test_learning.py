import numpy as np
import pytest
import torch

from replab_ml.methods.pose_level.learning import triplet_loss
from replab_ml.methods.pose_level.samples import PosePool, Samples
from replab_ml.methods.salient import salient_poses
from tests.support.demo_records import demo_records


def test_the_triplet_loss_wants_positives_near_and_negatives_far():
    features = torch.tensor([[5.0, 0], [3, 4], [0, 2]])
    # The first two are 0.6 alike. The third is 0 and 0.8 like them, and has no positive of its own.
    loss = triplet_loss(features, torch.tensor([0, 0, 1]), margin=0.1)
    assert loss.item() == pytest.approx((0 + (0.8 - 0.6 + 0.1)) / 2)


@pytest.mark.parametrize("classes", [[0, 0], [0, 1]])
def test_a_batch_with_no_triplet_costs_nothing(classes):
    features = torch.eye(2, requires_grad=True)
    loss = triplet_loss(features, torch.tensor(classes), margin=0.1)
    loss.backward()
    assert loss == 0 and not features.grad.any()


def test_targets_are_zero_for_every_other_action():
    samples = Samples(np.zeros((2, 33, 3)), np.array([0, 1]), np.array([1, 0.25]))
    assert samples.targets(2, 2).tolist() == [[1, 0, 0, 0], [0, 0, 0.25, 0.75]]
    assert samples.targets(2, 1).tolist() == [[1, 0], [0, 0.25]]


def test_a_rare_action_is_drawn_as_often_as_a_common_one():
    pool = PosePool(salient_poses(demo_records()[:5]), ["squat", "jumping_jack"])
    assert np.bincount(pool.actions).tolist() == [4, 1]
    assert pool.augmented(1000, np.random.default_rng(0)).actions.mean() == pytest.approx(0.5, abs=0.05)
