"""Training samples from salient poses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from replab_ml.methods.augment import centred, viewed_anew
from replab_ml.methods.salient import SalientPoses
from replab_vision.pose.sequence import min_max_scale

_JITTER = 0.08  # of a pose's spread
_BLEND = (-0.25, 1.25)  # clipped to 0 to 1, so a third of the samples are salient poses themselves


@dataclass(frozen=True)
class Samples:
    poses: np.ndarray  # (samples, 33, 3) scaled
    actions: np.ndarray  # (samples,) indices
    phases: np.ndarray  # (samples,) from pose II (0) to pose I (1)

    def __len__(self) -> int:
        return len(self.poses)

    def __getitem__(self, rows: np.ndarray | slice) -> Self:
        return type(self)(self.poses[rows], self.actions[rows], self.phases[rows])

    def targets(self, action_count: int, outputs_per_action: int) -> np.ndarray:
        """(samples, actions × outputs): zero for every other action."""
        targets = np.zeros((len(self), action_count, 2), np.float32)
        targets[np.arange(len(self)), self.actions] = np.stack([self.phases, 1 - self.phases], axis=1)
        return targets[..., :outputs_per_action].reshape(len(self), -1)

    def classes(self) -> np.ndarray:
        """(samples,): one class for each salient pose of each action."""
        return 2 * self.actions + (self.phases < 0.5)


class PosePool:
    """Some clips' salient poses in one array: clip after clip, pose I before pose II."""

    def __init__(self, clips: Sequence[SalientPoses], actions: Sequence[str]) -> None:
        self.poses = centred(np.concatenate([poses for clip in clips for poses in (clip.pose1, clip.pose2)]))
        self.sizes = np.array([(len(clip.pose1), len(clip.pose2)) for clip in clips])
        self.offsets = self.sizes.cumsum().reshape(-1, 2) - self.sizes  # (clips, 2): where each kind starts
        self.actions = np.array([actions.index(clip.action) for clip in clips])

    def plain(self) -> Samples:
        phases = np.repeat(np.tile(np.array([1, 0], np.float32), len(self.sizes)), self.sizes.ravel())
        return Samples(min_max_scale(self.poses), np.repeat(self.actions, self.sizes.sum(axis=1)), phases)

    def augmented(self, count: int, random: np.random.Generator) -> Samples:
        """Blends of a pose I and a pose II of one clip. Every action is as likely, and each of its clips."""
        chance = 1 / np.bincount(self.actions)[self.actions]
        clips = random.choice(len(chance), count, p=chance / chance.sum())
        sizes = self.sizes[clips]
        rows = np.where(sizes > 0, self.offsets[clips] + random.integers(np.maximum(sizes, 1)), 0)
        pose1, pose2 = self.poses[rows.T]
        phases = random.uniform(*_BLEND, count).clip(0, 1).astype(np.float32)
        # A clip with only one kind of pose gives that pose unblended.
        lacks_pose1, lacks_pose2 = (sizes == 0).T
        phases[lacks_pose1] = 0
        phases[lacks_pose2] = 1
        share = phases[:, None, None]
        blends = share * pose1 + (1 - share) * pose2
        poses = viewed_anew(blends[:, None], random, _JITTER)[:, 0]
        return Samples(min_max_scale(poses), self.actions[clips], phases)
