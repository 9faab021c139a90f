from replab_datasets import storage
from replab_datasets.services.clips import accept_labels


def add_clip(dataset, name, poses, labels=None):
    """With poses and no video."""
    clip = dataset.clips.create(name=name, poses=storage.put_bytes(poses.to_bytes()), frame_count=len(poses))
    if labels:
        accept_labels(clip, labels)
    return clip
