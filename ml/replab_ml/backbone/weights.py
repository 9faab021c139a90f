"""The backbones' weights, brought to the names and shapes that `Swin` takes."""

import re
from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import Tensor
lazy from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

from replab_core.errors import UserError
from replab_ml.backbone.swin import WINDOW

HUB_MODEL = "microsoft/swin-tiny-patch4-window7-224"
KINETICS_CHECKPOINT = (
    "https://github.com/SwinTransformer/storage/releases/download/v1.0.4/"
    "swin_tiny_patch244_window877_kinetics400_1k.pth"
)
_HUB_NAMES = (
    (r"^swin\.embeddings\.patch_embeddings\.projection", "patch_embed.proj"),
    (r"^swin\.embeddings\.norm", "patch_embed.norm"),
    (r"^swin\.layernorm", "norm"),
    (r"^swin\.encoder\.", ""),
    (r"layernorm_before", "norm1"),
    (r"layernorm_after", "norm2"),
    (r"attention\.self", "attn"),
    (r"attention\.output\.dense", "attn.proj"),
    (r"intermediate\.dense", "mlp.fc1"),
    (r"output\.dense", "mlp.fc2"),
)
_UNUSED = re.compile(r"^classifier|^cls_head|relative_position_index|attn_mask")
_TINY_PARAMETERS = 27_519_354


def load_weights(backbone: str, folder: Path) -> dict[str, Tensor]:
    """A file `NAME.safetensors` in the folder comes first. Failing that, Swin-T is fetched from the hub."""
    path = folder / f"{backbone}.safetensors"
    if not path.exists():
        if backbone != "swin-t":
            raise UserError(
                f"The backbone {backbone} needs its weights at {path}. They are in {KINETICS_CHECKPOINT}, "
                "and docs/methods.md shows how to convert that file."
            )
        path = _download(path)
    try:
        given = {name: value for name, value in load_file(path).items() if not _UNUSED.search(name)}
        weights = from_hub(given) if backbone == "swin-t" else from_video_swin(given)
    except (SafetensorError, OSError, KeyError, IndexError, RuntimeError) as error:
        raise UserError(f"{path} does not hold the weights of {backbone}: {error}") from error
    if sum(value.numel() for value in weights.values()) != _TINY_PARAMETERS:
        raise UserError(f"{path} does not hold the weights of {backbone}: it has other layers or sizes.")
    return weights


def _download(instead: Path) -> Path:
    constants.HF_HUB_DISABLE_TELEMETRY = True
    cached = try_to_load_from_cache(HUB_MODEL, "model.safetensors")
    if isinstance(cached, str):
        return Path(cached)
    try:
        return Path(hf_hub_download(HUB_MODEL, "model.safetensors"))
    except OSError as error:
        raise UserError(
            f"{HUB_MODEL} could not be fetched from the model hub. Check the connection, "
            f"or put its model.safetensors at {instead}."
        ) from error


def from_hub(given: Mapping[str, Tensor]) -> dict[str, Tensor]:
    weights = {}
    for name, value in given.items():
        for pattern, ours in _HUB_NAMES:
            name = re.sub(pattern, ours, name)
        weights[name] = value
    for name in [name for name in weights if ".query." in name]:
        parts = [weights.pop(name.replace("query", part)) for part in ("query", "key", "value")]
        weights[name.replace("query", "qkv")] = torch.cat(parts)
    return weights


def from_video_swin(given: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Video Swin pads a single frame with an empty one, and its windows are then one frame deep.

    That is a 2D Swin with the first slice of the patch kernel, and each position table's slice for no offset.
    """
    weights = {name.removeprefix("backbone."): value for name, value in given.items()}
    weights["patch_embed.proj.weight"] = weights["patch_embed.proj.weight"][:, :, 0].contiguous()
    for name in [name for name in weights if name.endswith("relative_position_bias_table")]:
        by_offset = weights[name].unflatten(0, (-1, (2 * WINDOW - 1) ** 2))
        weights[name] = by_offset[len(by_offset) // 2]
    return weights
