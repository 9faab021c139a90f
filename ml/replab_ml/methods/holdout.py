"""Validation clips: the release's own, or else some of its training clips. Never its test clips."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from replab_datasets.records import ClipRecord, Split


def validation_mask(clips: Sequence[ClipRecord], share: float, seed: int) -> np.ndarray:
    """(clips,) bool. Clips of one source stay together, and an action with few sources gives up none."""
    given = np.array([clip.split == Split.VALID for clip in clips], bool)
    if given.any() and not given.all():
        return given
    sources = [_source(clip) for clip in clips]
    action_of_source = {_source(clip): clip.action for clip in clips}
    by_action = defaultdict(list)
    for source, action in action_of_source.items():
        by_action[action].append(source)
    random = np.random.default_rng(seed)
    held: set[str] = set()
    for action in sorted(by_action):
        own = sorted(by_action[action])
        count = int(share * len(own))
        held.update(own[index] for index in random.permutation(len(own))[:count])
    return np.array([source in held for source in sources], bool)


def _source(clip: ClipRecord) -> str:
    return clip.source.youtube_id if clip.source else clip.name
