"""The demo's clips as a release would give them to a method."""

from functools import cache

from replab_datasets.demo.clips import demo_clips
from replab_datasets.records import ClipRecord, Split


@cache
def demo_records(split=Split.TRAIN):
    return tuple(
        ClipRecord(
            made.split, made.name, action=made.action, labels=made.labels, poses=lambda made=made: made.poses
        )
        for made in demo_clips()
        if made.split == split
    )
