"""Writes UCFRep: a MATLAB file for each clip, whose cycle bounds count frames from 1."""

import io
from collections import defaultdict
from itertools import pairwise

import numpy as np
lazy from scipy.io import savemat

from replab_datasets.formats.reading.imported import stem_of
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing import dialects
from replab_datasets.formats.writing.exporting import Output, Writing
from replab_datasets.formats.writing.metadata import write_metadata
from replab_datasets.formats.writing.names import file_names, safe_name
from replab_datasets.labels import Labels
from replab_datasets.records import Split
from replab_vision.pose.npy import MAX_FRAMES

_FOLDERS = {Split.TRAIN: "train", Split.TEST: "val"}
_HEADER = b"MATLAB 5.0 MAT-file, written by RepLab".ljust(116)  # a MAT-file starts with 116 bytes of text


def write_ucfrep(writing: Writing) -> Output:
    dialect = dialects.Dialect(dialects.UCFREP_POSE, writing.snapshot.actions)
    clips = [clip for clip in writing.snapshot.clips if _holds(writing, clip)]
    named = writing.name(clips, file_names(clips, lambda clip: True))
    lists: dict[str, list[str]] = defaultdict(list)
    list_names: dict[str, str] = {}
    for done, (clip, name) in enumerate(named):
        writing.progress(done / len(named), "Writing MATLAB files")
        cycles = (clip.labels or Labels()).cycles
        bounds = [cycles[0][0] + 1, *(end + 1 for _, end in cycles)]
        yield f"annotations/{_FOLDERS[clip.split]}/{stem_of(name)}.mat", _mat_bytes(bounds)
        if clip.action:
            list_name = list_names.setdefault(
                clip.action, safe_name(dialect.spelling(clip.action, clip.spelling))
            )
            lists[list_name].append(f"{stem_of(name)}\n{' '.join(map(str, bounds))}\n\n\n")
        if clip.count != len(cycles):
            writing.leave_out("Stated counts that differ from the cycles left out", clip)
    for list_name, entries in sorted(lists.items()):
        yield f"annotations/repetition_label/{list_name}.txt", "".join(entries).encode()
    writing.cannot_hold(clips, "pose marks", "poses", "key poses", "source", "credits")
    yield from write_metadata(named)
    yield from writing.videos(named)


def _holds(writing: Writing, clip: StoredClip) -> bool:
    cycles = clip.labels.cycles if clip.labels else ()
    are_joined = all(end == next_start for (_, end), (next_start, _) in pairwise(cycles))
    if clip.split not in _FOLDERS:
        writing.leave_out("Validation clips left out, since the format's val is the test set", clip)
    elif not cycles:
        writing.leave_out("Clips left out, since they have no cycles", clip)
    elif not are_joined or any(end < start for start, end in cycles):
        writing.leave_out("Clips left out, since a cycle does not start where the one before ends", clip)
    elif sum(end - start for start, end in cycles) > MAX_FRAMES:
        writing.leave_out(f"Clips left out, since their cycles span over {MAX_FRAMES:,} frames", clip)
    else:
        return True
    return False


def _mat_bytes(bounds: list[int]) -> bytes:
    following, preceding = _offsets(np.array(bounds))
    label = {
        "duration": bounds[-1] - bounds[0] + 1,
        "start_frame": bounds[0],
        "end_frame": bounds[-1],
        "temporal_bound_num": len(bounds),
        "temporal_bound": np.array(bounds, np.int32).reshape(-1, 1),
        "offset_next_estimate": following,
        "offset_pre_estimate": preceding,
    }
    file = io.BytesIO()
    savemat(file, {"label": label}, do_compression=True)
    return _HEADER + file.getvalue()[len(_HEADER) :]  # SciPy's header has the time of day in it


def _offsets(bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each labelled frame, how far on and how far back the same phase lies, or -1."""
    following, preceding = np.full((2, bounds[-1] - bounds[0] + 1), -1, np.int32)
    starts, lengths = bounds - bounds[0], np.diff(bounds)
    for cycle, (length, next_length) in enumerate(pairwise(lengths)):
        shorter, longer = sorted((length, next_length))
        if 10 * longer > 13 * shorter and longer - shorter > 2:
            continue  # The published files match no cycles that differ by over 30% and over 2 frames.
        start, next_start, next_end = starts[cycle : cycle + 3]
        # From one cycle's start to the next, the offset goes evenly from the one's length to the other's.
        following[start:next_start] = _ramp(length, next_length, steps=length)
        preceding[next_start:next_end] = _ramp(length, next_length, steps=next_length)
        if cycle == len(lengths) - 2:  # the last frame starts no cycle, so no ramp covers it
            preceding[-1] = next_length
    return following, preceding


def _ramp(first: int, last: int, steps: int) -> np.ndarray:
    """`steps` whole values that stop one step short of `last`. Halves round up, as in MATLAB."""
    return np.floor(first + (last - first) * np.arange(steps) / max(steps, 1) + 0.5)
