import numpy as np
import pytest
import torch
from safetensors.torch import save_file
from transformers import SwinConfig, SwinForImageClassification

from replab_core.errors import UserError
from replab_ml.backbone.swin import Swin, best_precision
from replab_ml.backbone.weights import from_video_swin, load_weights
from tests.support.literal.swin import features_of


def test_it_gives_the_features_that_transformers_does(tmp_path):
    torch.manual_seed(0)
    theirs = SwinForImageClassification(SwinConfig()).eval()
    for name, value in theirs.named_parameters():
        if "bias" in name:  # they start at zero, which would hide a misplaced one
            value.data.normal_(std=1 if "table" in name else 0.1)
    theirs.save_pretrained(tmp_path)
    (tmp_path / "model.safetensors").rename(tmp_path / "swin-t.safetensors")
    pictures = np.random.default_rng(0).integers(0, 256, (2, 224, 224, 3), np.uint8)
    weights, expected = load_weights("swin-t", tmp_path), features_of(theirs.swin, pictures)
    np.testing.assert_allclose(Swin(weights, "cpu", torch.float32)(pictures), expected, atol=5e-3)
    default = Swin(weights, "cpu", best_precision("cpu"))(pictures)
    assert np.corrcoef(default.ravel(), expected.ravel())[0, 1] > 0.999


def test_a_video_swin_gives_its_first_patch_slice_and_its_table_for_no_offset():
    kernel, table = torch.rand(96, 3, 2, 4, 4), torch.rand(15, 169, 3)
    name = "layers.0.blocks.0.attn.relative_position_bias_table"
    weights = from_video_swin(
        {"backbone.patch_embed.proj.weight": kernel, f"backbone.{name}": table.flatten(0, 1)}
    )
    assert torch.equal(weights["patch_embed.proj.weight"], kernel[:, :, 0])
    assert torch.equal(weights[name], table[7])


def test_missing_or_wrong_weights_are_named(tmp_path):
    path = tmp_path / "video-swin-t-k400.safetensors"
    with pytest.raises(UserError, match=f"needs its weights at {path}"):
        load_weights("video-swin-t-k400", tmp_path)
    path.write_bytes(b"not weights")
    with pytest.raises(UserError, match="does not hold the weights"):
        load_weights("video-swin-t-k400", tmp_path)
    save_file({"patch_embed.proj.weight": torch.zeros(128, 3, 2, 4, 4)}, path)
    with pytest.raises(UserError, match="other layers or sizes"):
        load_weights("video-swin-t-k400", tmp_path)
