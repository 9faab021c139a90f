"""UCFRep: a MATLAB file for each clip, whose cycle bounds count frames from 1."""

import io
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, zip_longest

import numpy as np

from replab_core.errors import UserError
from replab_datasets.formats import dialects
from replab_datasets.formats.entry import Entry
from replab_datasets.formats.exporting import Output, Writing
from replab_datasets.formats.imported import MAX_ACTION_NAME, Notepad, split_named, stem_of
from replab_datasets.formats.mat_reader import read_bounds
from replab_datasets.formats.names import file_names, safe_name
from replab_datasets.formats.snapshot import StoredClip
from replab_datasets.formats.table import MAX_WHOLE
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_vision.pose.npy import MAX_FRAMES

MAX_MAT_BYTES = 256 * 1024  # the published ones have 1 KB

_FOLDERS = {Split.TRAIN: "train", Split.TEST: "val"}
_UCF_NAME = re.compile(r"v_([A-Za-z]{1,60})_g\d+_c\d+")
_HEADER = b"MATLAB 5.0 MAT-file, written by RepLab".ljust(116)


def mat_files(folder: Entry) -> list[tuple[Entry, Entry]]:
    """Each file with the folder that names its split."""
    if folder.name.lower().endswith(".mat") and folder.path.is_file():
        return [(folder, folder)]
    top = folder.find("annotations") or folder
    places = [top, *(child for name, child in top.children.items() if split_named(name))]
    return [
        (place, file)
        for place in places
        for name, file in place.children.items()
        if name.lower().endswith(".mat")
    ]


def read_ucfrep(root: Entry, notepad: Notepad) -> None:
    actions = _listed_actions(root)
    files = mat_files(root)
    for (folder, file), bounds in zip(files, _bounds([file for _, file in files]), strict=True):
        split = notepad.split_of(folder.shown_as)
        if folder.name.casefold() == "val":
            split = Split.TEST
            notepad.note("Clips of UCFRep's val, which is the papers' test set, put in test", file.name)
        stem = file.name[: -len(".mat")]
        match = _UCF_NAME.fullmatch(stem)
        spelling = actions.get(stem, "")
        if match and notepad.vocabulary.name_of(spelling) in ("", notepad.vocabulary.name_of(match[1])):
            spelling = match[1]
        cycles = tuple(pairwise(int(bound) - 1 for bound in bounds))
        labels = Labels(cycles=cycles, stated_count=len(cycles))
        action = notepad.vocabulary.name_of(spelling)
        if max(len(action), len(spelling)) > MAX_ACTION_NAME:
            raise UserError(f"The action of {file.shown_as} has a name of over {MAX_ACTION_NAME} characters.")
        clip = ClipRecord(split, f"{stem}.avi", action=action, labels=labels, spelling=spelling)
        if notepad.clips.setdefault((split, clip.name, 0), clip) != clip:
            raise UserError(f"{file.shown_as} has a namesake in the same split. Import one folder at a time.")


def _listed_actions(root: Entry) -> dict[str, str]:
    """`repetition_label/ACTION.txt` names each of that action's clips on a line of its own."""
    folder = (root.find("annotations") or root).find("repetition_label")
    return {
        line.strip(): stem_of(file.name)
        for name, file in (folder.children.items() if folder else ())
        if name.endswith(".txt") and file.path.is_file()
        for line in file.path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    }


def _bounds(files: Sequence[Entry]) -> list[list[float]]:
    for file in files:
        if file.path.stat().st_size > MAX_MAT_BYTES:
            raise UserError(
                f"{file.shown_as} is larger than {MAX_MAT_BYTES // 1024} KB, the limit for a .mat file."
            )
    found = read_bounds([file.path for file in files])
    for file, bounds in zip_longest(files, found):
        if bounds is None:
            raise UserError(
                f"{file.shown_as} is not a MATLAB file (version 7 or older) with label.temporal_bound."
            )
        if not bounds or not all(1 <= bound <= MAX_WHOLE and bound.is_integer() for bound in bounds):
            raise UserError(
                f"{file.shown_as}: temporal_bound must hold whole frame numbers that count from 1."
            )
    return found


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
    yield from writing.videos(named)


def _holds(writing: Writing, clip: StoredClip) -> bool:
    cycles = clip.labels.cycles if clip.labels else ()
    if clip.split not in _FOLDERS:
        writing.leave_out("Validation clips left out, since the format's val is the test set", clip)
    elif not cycles:
        writing.leave_out("Clips left out, since they have no cycles", clip)
    elif any(a[1] != b[0] for a, b in pairwise(cycles)) or any(end < start for start, end in cycles):
        writing.leave_out("Clips left out, since a cycle does not start where the one before ends", clip)
    elif cycles[-1][1] - cycles[0][0] > MAX_FRAMES:
        writing.leave_out(f"Clips left out, since their cycles span over {MAX_FRAMES:,} frames", clip)
    else:
        return True
    return False


def _mat_bytes(bounds: list[int]) -> bytes:
    from scipy.io import savemat  # slow to import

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
    for k, (this, next_) in enumerate(pairwise(lengths)):
        shorter, longer = sorted((this, next_))
        if 10 * longer > 13 * shorter and longer - shorter > 2:
            continue  # The published files match no cycles that are so unlike.
        following[starts[k] : starts[k + 1]] = _ramp(this, next_, this)[:-1]
        preceding[starts[k + 1] : starts[k + 2]] = _ramp(this, next_, next_)[:-1]
        if k == len(lengths) - 2:
            preceding[-1] = next_
    return following, preceding


def _ramp(first: int, last: int, steps: int) -> np.ndarray:
    """Halves round up, as in MATLAB."""
    return np.floor(first + (last - first) * np.arange(steps + 1) / max(steps, 1) + 0.5)
