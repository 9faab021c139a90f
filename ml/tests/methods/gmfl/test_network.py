import math
from copy import deepcopy

import pytest
import torch

from replab_ml.methods.gmfl import GmflNet, GmflSettings
from replab_ml.methods.gmfl.geometry import geometric_features, nearest_joints, squared_distances
from replab_ml.methods.gmfl.global_features import BILINEARS, GLOBAL_MODULES
from replab_ml.methods.gmfl.network import GmflNetwork
from replab_vision.pose.skeleton import JOINT
from tests.support.literal import gmfl as literal


@pytest.fixture
def poses():
    torch.manual_seed(0)
    return torch.rand(12, 33, 3)


def test_the_cheap_form_equals_the_equations_in_outputs_gradients_and_statistics(poses):
    ours = GmflNetwork(GmflSettings(width=32), 4)
    for name, value in ours.named_parameters():
        if "norm" in name:  # a negative scale turns the maximum into a minimum
            value.data.normal_()
    theirs = deepcopy(ours)
    outputs = ours(poses)[0], literal.forward(theirs, poses)[0]
    torch.testing.assert_close(*outputs, atol=1e-3, rtol=1e-3)
    sum(each.square().sum() for each in outputs).backward()
    for edges in ("places", "shapes"):
        first, second = (getattr(network.mia, edges) for network in (ours, theirs))
        gap = first.linear.weight.grad - second.linear.weight.grad
        assert gap.norm() < 1e-2 * second.linear.weight.grad.norm()
        torch.testing.assert_close(first.norm.running_var, second.norm.running_var)
    with torch.no_grad():
        torch.testing.assert_close(
            ours.eval()(poses), literal.forward(theirs.eval(), poses), atol=1e-4, rtol=1e-4
        )


def test_a_joint_is_not_its_own_neighbour_and_ties_go_to_the_lower_number():
    line = torch.arange(33.0)[None, :, None].expand(1, 33, 3)
    assert nearest_joints(squared_distances(line), 3)[:, 0, [0, 10]].T.tolist() == [[1, 2, 3], [9, 11, 8]]


def test_an_elbow_has_its_distances_and_its_turn(poses):
    for joint, place in (("shoulder", [0, 0, 0]), ("elbow", [3, 4, 0]), ("wrist", [3, 5, 0])):
        poses[0, JOINT[f"left_{joint}"]] = torch.tensor(place)
    elbow = geometric_features(squared_distances(poses), "both")[0, JOINT["left_elbow"]]
    assert elbow[[0, 1, 2, 12]].tolist() == pytest.approx([5, 0, 1, math.acos(4 / 5)])


def test_the_means_of_table_five():
    means = {name: mean(torch.tensor(3.0), torch.tensor(4.0)).item() for name, mean in BILINEARS.items()}
    assert list(means.values()) == pytest.approx([7, 12, 3.5, 5, 24 / 7, 12**0.5])


@pytest.mark.parametrize(
    ("module", "count"), [("gbfl", 6560), ("self-attention", 49_280), ("offset-attention", 41_472)]
)
def test_the_global_modules_have_the_sizes_in_table_six(module, count):
    assert sum(value.numel() for value in GLOBAL_MODULES[module](GmflSettings()).parameters()) == count


@pytest.mark.parametrize("table", GmflNet.sweeps)
def test_each_row_of_a_table_is_another_network_that_can_learn(table, poses):
    poses[0] = 0  # every joint in one place
    outputs = set()
    for settings in GmflNet.sweeps[table].values():
        torch.manual_seed(0)
        network = GmflNetwork(GmflSettings(width=16, **settings), 4)
        output = network(poses)[0].square().sum()
        output.backward()
        assert all(value.grad.isfinite().all() for value in network.parameters())
        outputs.add(output.item())
    assert len(outputs) == len(GmflNet.sweeps[table])
