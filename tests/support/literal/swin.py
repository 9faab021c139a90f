"""The backbone as transformers runs it: in single precision, one frame at a time."""

import numpy as np
import torch
from torch import nn
from transformers.utils.constants import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD


@torch.inference_mode()
def features_of(swin: nn.Module, pictures: np.ndarray) -> np.ndarray:
    pixels = torch.from_numpy((pictures / 255 - IMAGENET_DEFAULT_MEAN) / IMAGENET_DEFAULT_STD).float()
    features = [swin(frame.permute(2, 0, 1)[None]).last_hidden_state for frame in pixels]
    return torch.cat(features).unflatten(1, (7, 7)).numpy()
