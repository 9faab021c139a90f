"""What the papers' pose methods all have to do."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.utils.flop_counter import FlopCounterMode

from replab_core.errors import UserError
from replab_datasets.labels import Labels
from replab_datasets.records import Split
from replab_ml.evaluation import evaluate, training_clips
from replab_ml.methods.base import ClipInput, Context
from replab_ml.methods.model_file import pack_model, unpack_model
from replab_ml.methods.poserac.network import PoseRacNetwork
from replab_ml.methods.registry import get_method
from replab_ml.methods.settings import parse_settings
from tests.support.demo_records import demo_records

QUICK = {
    "gmfl-net": {"epochs": 2, "width": 16, "batch_size": 8},
    "poserac": {"epochs": 2, "batch_size": 128},
    "racnet-pose": {"epochs": 2, "stages": 1, "layers": 2, "embedding": 16, "window": 32},
}


def trained(name, clips, context=None, **settings):
    method = get_method(name)
    return method.train(clips, parse_settings(method.settings_type, settings), context or Context())


def loaded(name, weights):
    return get_method(name).load(unpack_model(pack_model(name, weights))[1], Context())


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("gmfl-net", {"epochs": 10, "width": 32, "batch_size": 32}),
        ("racnet-pose", {"epochs": 15, "stages": 1, "window": 64}),
    ],
)
def test_it_learns_to_count_the_demo(name, settings):
    model = loaded(name, trained(name, demo_records(), **settings))
    for clip in demo_records(Split.TEST):
        answer = model.predict(ClipInput(clip.poses())).blind
        assert answer.count == clip.labels.count
        assert answer.action in (clip.action, None)
        assert len(answer.curve) == len(clip.poses())


@pytest.mark.parametrize("name", QUICK)
def test_changing_the_test_labels_changes_no_blind_prediction(name):
    def blind(tests):
        clips = [*demo_records(), *tests]
        model = loaded(name, trained(name, training_clips(clips), **QUICK[name] | {"epochs": 1}))
        evaluation = evaluate(get_method(name), model, clips)
        return [(each.counts["blind"], each.cycles) for each in evaluation.results], evaluation.pictures

    tests = demo_records(Split.TEST)[:2]
    changed = [replace(clip, action="lunge", labels=Labels(cycles=((0, 9),))) for clip in tests]
    np.testing.assert_equal(blind(tests), blind(changed))


@pytest.mark.parametrize("name", QUICK)
def test_a_resumed_run_gives_the_same_model_file(name):
    saved = []
    whole = trained(name, demo_records(), Context(save_checkpoint=saved.append), **QUICK[name])
    resumed = trained(name, demo_records(), Context(load_checkpoint=saved.pop), **QUICK[name])
    assert not saved
    assert pack_model(name, whole) == pack_model(name, resumed)


@pytest.mark.parametrize("name", QUICK)
def test_one_clip_is_enough_to_train_on_and_one_frame_to_count(name):
    clip = replace(demo_records()[0], action="")
    model = loaded(name, trained(name, [clip], **QUICK[name]))
    landmarks = np.full((3, 33, 3), np.nan, np.float32)
    landmarks[1] = clip.poses().landmarks[0]
    answer = model.predict(ClipInput(replace(clip.poses(), landmarks=landmarks))).blind
    assert (answer.count, answer.action) == (0, None)
    assert np.isfinite(answer.curve).all()


@pytest.mark.parametrize("name", QUICK)
def test_labels_on_frames_with_nobody_in_them_give_a_clear_error(name):
    clip = demo_records()[0]
    nobody = replace(clip.poses(), landmarks=np.full_like(clip.poses().landmarks, np.nan))
    with pytest.raises(UserError, match="training clip"):
        trained(name, [replace(clip, poses=lambda: nobody)], **QUICK[name])


@pytest.mark.parametrize("name", [*QUICK, "racnet"])
def test_every_preset_and_table_row_is_a_valid_setting(name):
    method = get_method(name)
    rows = [row for table in method.sweeps.values() for row in table.values()]
    for settings in [*method.presets.values(), *rows]:
        assert vars(parse_settings(method.settings_type, settings)).items() >= settings.items()


@pytest.mark.parametrize(
    ("name", "preset", "changes", "title"),
    [
        ("gmfl-net", "", {}, "GMFL-Net (RepLab's recipe)"),
        ("gmfl-net", "paper", {"geometry": "angles"}, "GMFL-Net"),
        ("gmfl-net", "paper", {"augment": True}, "GMFL-Net (RepLab's recipe)"),
        ("poserac", "", {}, "PoseRAC"),
        ("poserac", "augmented", {}, "PoseRAC (RepLab's recipe)"),
        ("racnet", "paper", {}, "RACnet (ImageNet backbone)"),
        ("racnet", "paper", {"backbone": "video-swin-t-k400", "stride": 3}, "RACnet"),
        ("racnet", "small", {}, "RACnet (RepLab's recipe, optical flow)"),
    ],
)
def test_only_a_papers_own_recipe_goes_by_its_plain_name(name, preset, changes, title):
    method = get_method(name)
    settings = parse_settings(method.settings_type, method.presets.get(preset, {}) | changes)
    assert method.title_for(vars(settings)) == title


def test_poserac_equals_torchs_encoder_without_its_batched_products():
    torch.manual_seed(0)
    network, poses = PoseRacNetwork(3).eval(), torch.rand(5, 33, 3)
    for layer in network.encoder.layers:
        layer.self_attn.in_proj_bias.data.normal_()
    torch.testing.assert_close(network(poses)[1], network.encoder(poses.reshape(5, 1, 99))[:, 0])
    with FlopCounterMode(display=False) as counter:
        network.train()(poses)[0].sum().backward()
    assert {str(operator) for operator in counter.get_flop_counts()["Global"]} == {"aten.addmm", "aten.mm"}


def test_describing_the_methods_imports_no_torch():
    modules = ["gmfl", "poserac", "constant", "racnet", "racnet.reference"]
    imports = "".join(f"import replab_ml.methods.{module};" for module in modules)
    script = f"{imports} import sys, replab_ml.backbone.cache; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_model_file_whose_weights_do_not_fit_is_refused():
    weights = trained("gmfl-net", demo_records()[:1], **QUICK["gmfl-net"])
    weights.config["settings"]["width"] = 32
    with pytest.raises(UserError, match="weights do not fit"):
        loaded("gmfl-net", weights)
