"""Each joint's nearest joints, and its distances and angles (equation 4)."""

import torch
from torch import Tensor

from replab_ml.methods.salient import LIMB_JOINTS
from replab_vision.pose.skeleton import JOINT, SIDES

ANCHORS = LIMB_JOINTS[::2] + LIMB_JOINTS[1::2]  # the left ones, then the right
"""Every joint has a distance to each of these."""
ANGLE_ENDS = [
    (JOINT[f"{side}_{first}"], JOINT[f"{side}_{last}"])
    for side in SIDES
    for first, last in (("shoulder", "wrist"), ("elbow", "hip"), ("shoulder", "knee"), ("hip", "ankle"))
]
"""Every joint has an angle between each of these pairs. Among them are the elbow, shoulder, hip and knee."""
FEATURE_COUNTS = {
    "distances": len(ANCHORS),
    "angles": len(ANGLE_ENDS),
    "both": len(ANCHORS) + len(ANGLE_ENDS),
}
COSINE_LIMIT = 0.9999  # arccos is too steep beyond it for single precision
_FIRSTS = [first for first, _ in ANGLE_ENDS]
_LASTS = [last for _, last in ANGLE_ENDS]
_NUMBER_BITS = 0b111111  # enough for a joint's number


def squared_distances(poses: Tensor) -> Tensor:
    """(batch, 33, 3) to (batch, 33, 33)."""
    x, y, z = (axis[:, :, None] - axis[:, None] for axis in poses.permute(2, 0, 1).contiguous())
    return x.square_().add_(y.square_()).add_(z.square_())


def nearest_joints(squared: Tensor, count: int) -> Tensor:
    """(count, batch, 33): each joint's nearest other joints, the lower number first among equals."""
    joints = squared.shape[-1]
    # Non-negative floats order as their bits do. With the joint's number in the last six, a plain minimum
    # finds the joint too, which is several times as fast as topk.
    numbers = torch.arange(joints, dtype=torch.int32, device=squared.device)[:, None, None]
    bits = squared.transpose(0, 1).contiguous().view(torch.int32)  # (other joint, batch, joint)
    keys = bits.bitwise_and(~_NUMBER_BITS).bitwise_or_(numbers)
    taken = torch.iinfo(torch.int32).max
    keys.diagonal(dim1=0, dim2=2).fill_(taken)
    found = []
    for _ in range(count):
        found.append(keys.amin(dim=0, keepdim=True).bitwise_and_(_NUMBER_BITS).long())
        keys.scatter_(0, found[-1], taken)
    return torch.cat(found)


def geometric_features(squared: Tensor, kind: str) -> Tensor:
    """(batch, 33, features). An angle that has an arm of no length is a right angle."""
    parts = []
    if kind != "angles":
        parts.append(squared[:, ANCHORS].sqrt_())
    if kind != "distances":
        first, last, across = squared[:, _FIRSTS], squared[:, _LASTS], squared[:, _FIRSTS, _LASTS, None]
        # The law of cosines, with its sign turned so that a straight limb has the angle 0.
        cosines = (across - first - last) / (2 * (first * last).sqrt_()).clamp_(min=1e-6)
        parts.append(cosines.clamp_(-COSINE_LIMIT, COSINE_LIMIT).acos_())
    return torch.cat(parts, dim=1).transpose(1, 2)
