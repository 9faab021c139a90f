"""Writes QUVA's layout: for each clip, an array of the frames at which its cycles end."""

import io
from itertools import pairwise

import numpy as np

from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.exporting import Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import names_in_one_folder
from replab_datasets.labels import Labels


def write_quva(writing: Writing) -> Output:
    clips = [clip for clip in writing.snapshot.clips if _holds(writing, clip)]
    named = writing.name(clips, names_in_one_folder(clips))
    for clip, name in named:
        cycles = (clip.labels or Labels()).cycles
        ends = [end for _, end in cycles]
        file = io.BytesIO()
        np.save(file, np.array(ends, np.int64))
        yield f"annotations/{stem_of(name)}.npy", file.getvalue()
        if cycles != tuple(pairwise([0, *ends])):
            writing.leave_out("Pauses before and between cycles left out, since only ends are kept", clip)
        if clip.count != len(cycles):
            writing.leave_out("Stated counts that differ from the cycles left out", clip)
    writing.cannot_hold(clips, "pose marks", "poses", "key poses", "source", "credits")
    yield from write_metadata(named, ["action"])  # The layout itself has no splits and no actions.
    yield from writing.videos(named, folder="videos")


def _holds(writing: Writing, clip: StoredClip) -> bool:
    ends = [end for _, end in clip.labels.cycles] if clip.labels else []
    if not ends and clip.count != 0:
        writing.leave_out("Clips left out, since they have no cycles", clip)
    elif ends != sorted(ends):
        writing.leave_out("Clips left out, since their cycles are out of order", clip)
    else:
        return True
    return False
