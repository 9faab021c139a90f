"""The temporal self-similarity matrix, and the tReCo loss on it."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def _negative_hamming(embeddings: Tensor) -> Tensor:
    """Counting unequal bits has no gradient. So a bit is soft: how far a feature is above its mean."""
    bits = (embeddings - embeddings.mean(dim=0)).tanh()
    return (bits @ bits.T - bits.shape[1]) / 2


def _negative_euclidean(embeddings: Tensor) -> Tensor:
    return -torch.cdist(embeddings, embeddings)


def _correlation(embeddings: Tensor) -> Tensor:
    unit = functional.normalize(embeddings - embeddings.mean(dim=1, keepdim=True), dim=1)
    return unit @ unit.T


def _self_attention(embeddings: Tensor) -> Tensor:
    return (embeddings @ embeddings.T / embeddings.shape[1] ** 0.5).softmax(dim=1)


MEASURES: dict[str, Callable[[Tensor], Tensor]] = {
    "hamming": _negative_hamming,
    "euclidean": _negative_euclidean,
    "correlation": _correlation,
    "self-attention": _self_attention,
}


def self_similarity(embeddings: Tensor, measure: str) -> Tensor:
    """(steps, features) to (steps, steps), each row min-max scaled."""
    with torch.autocast(embeddings.device.type, enabled=False):
        similarity = MEASURES[measure](embeddings.float())
    low, high = similarity.min(dim=1, keepdim=True).values, similarity.max(dim=1, keepdim=True).values
    return (similarity - low) * (high - low).clamp(min=1e-3).reciprocal()


def treco_loss(similarity: Tensor, reference: Tensor) -> Tensor:
    """Equation 1: the sum of squared errors, wherever the reference is not 0."""
    return functional.mse_loss(similarity * reference.sign(), reference, reduction="sum")
