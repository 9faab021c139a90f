import pytest
import torch

from replab_ml.methods.racnet.reference import reference_matrix
from replab_ml.methods.racnet.similarity import MEASURES, self_similarity, treco_loss


def test_on_clear_bits_the_soft_distance_is_the_hamming_distance():
    bits = torch.tensor([[0.0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 1, 1]])
    assert MEASURES["hamming"](100 * bits).tolist() == [[0, -1, -4], [-1, 0, -3], [-4, -3, 0]]
    assert self_similarity(100 * bits, "hamming")[0].tolist() == [1, 0.75, 0]


def test_the_loss_ignores_where_the_reference_is_zero():
    similarity, reference = torch.tensor([[1, 0.9], [0.3, 0.5]]), torch.tensor([[1, 0], [0.8, 1]])
    assert treco_loss(similarity, reference).item() == pytest.approx(0.5**2 + 0.5**2)


@pytest.mark.parametrize("measure", MEASURES)
def test_following_the_gradient_lowers_the_loss(measure):
    torch.manual_seed(0)
    embeddings = torch.rand(24, 8, requires_grad=True)
    reference = torch.from_numpy(reference_matrix([(0, 11), (12, 23)], 24))
    optimiser, losses = torch.optim.Adam([embeddings], 0.05), []
    for _ in range(30):
        optimiser.zero_grad()
        losses.append(treco_loss(self_similarity(embeddings, measure), reference))
        losses[-1].backward()
        optimiser.step()
    assert losses[-1] < losses[0] / 2


@pytest.mark.parametrize("measure", MEASURES)
def test_a_still_clip_has_a_finite_gradient(measure):
    embeddings = torch.ones(30, 4, requires_grad=True)
    treco_loss(self_similarity(embeddings, measure), torch.eye(30)).backward()
    assert embeddings.grad.isfinite().all()
