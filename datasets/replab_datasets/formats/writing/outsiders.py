"""What people outside a dataset's team may see of a release."""

from dataclasses import replace

from replab_datasets.formats.releases.snapshot import Snapshot, StoredClip
from replab_datasets.records import Source, Split


def for_entrants(snapshot: Snapshot) -> Snapshot:
    """The training data and the test inputs. It is the same whatever the test labels are."""
    clips = tuple(
        _input_alone(clip) if clip.split is Split.TEST else replace(without_user_names(clip), fields={})
        for clip in snapshot.clips
    )
    used = {clip.action for clip in clips}
    actions = tuple(action for action in snapshot.actions if action.name in used)
    # Whether a split is the official one is told from its labels.
    return Snapshot(replace(snapshot.about, official_split=False, split_by=""), actions, clips)


def without_user_names(clip: StoredClip) -> StoredClip:
    if clip.labels is None or not clip.labels.credits:
        return clip
    credits = tuple(replace(mark, by="") for mark in clip.labels.credits)
    return replace(clip, labels=replace(clip.labels, credits=credits))


def _input_alone(clip: StoredClip) -> StoredClip:
    """Built from the parts that may be seen, so that a part added later stays hidden."""
    source = clip.source and Source(clip.source.youtube_id, clip.source.span, clip.source.kinetics_span)
    return StoredClip(*clip.key, source=source, video=clip.video, poses=clip.poses)
