"""Reads UCFRep: a MATLAB file for each clip, whose cycle bounds count frames from 1."""

import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

from replab_core.errors import UserError
from replab_datasets.formats.reading.entry import Entry
from replab_datasets.formats.reading.imported import MAX_ACTION_NAME, ImportBuilder, split_named, stem_of
from replab_datasets.formats.reading.mat_reader import read_bounds
from replab_datasets.formats.reading.table import MAX_WHOLE
from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split

MAX_MAT_BYTES = 256 * 1024  # the published ones have 1 KB

_UCF_NAME = re.compile(r"v_([A-Za-z]{1,60})_g\d+_c\d+")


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


def read_ucfrep(root: Entry, builder: ImportBuilder) -> None:
    actions = _listed_actions(root)
    files = mat_files(root)
    for (folder, file), bounds in zip(files, _bounds([file for _, file in files]), strict=True):
        split = builder.split_of(folder.shown_as)
        if folder.name.casefold() == "val":
            split = Split.TEST
            builder.note("Clips of UCFRep's val, which is the papers' test set, put in test", file.name)
        stem = file.name[: -len(".mat")]
        match = _UCF_NAME.fullmatch(stem)
        spelling = actions.get(stem, "")
        # The spelling in the file's name is kept, unless a list gives the clip another action.
        if match and builder.vocabulary.name_of(spelling) in ("", builder.vocabulary.name_of(match[1])):
            spelling = match[1]
        cycles = tuple(pairwise(int(bound) - 1 for bound in bounds))
        labels = Labels(cycles=cycles, stated_count=len(cycles))
        action = builder.vocabulary.name_of(spelling)
        if max(len(action), len(spelling)) > MAX_ACTION_NAME:
            raise UserError(f"The action of {file.shown_as} has a name of over {MAX_ACTION_NAME} characters.")
        clip = ClipRecord(split, f"{stem}.avi", action=action, labels=labels, spelling=spelling)
        if builder.clips.setdefault((split, clip.name, 0), clip) != clip:
            raise UserError(f"{file.shown_as} has a namesake in the same split. Import one folder at a time.")


def _listed_actions(root: Entry) -> dict[str, str]:
    """`repetition_label/ACTION.txt` names each of that action's clips on a line of its own."""
    folder = (root.find("annotations") or root).find("repetition_label")
    if folder is None:
        return {}
    actions: dict[str, str] = {}
    for name, file in folder.children.items():
        if name.endswith(".txt") and file.path.is_file():
            lines = file.path.read_text(encoding="utf-8-sig", errors="replace").splitlines()
            actions |= dict.fromkeys(map(str.strip, lines), stem_of(file.name))
    return actions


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
