"""The one file of cases on which the server's and the workbench's rules for marks both run."""

import json
import re

from replab_datasets.labels import Mark, MarkKind, Origin
from tests.support import ROOT

CASES = json.loads((ROOT / "annotator" / "tests" / "mark_cases.json").read_text())
KINDS = {"I": MarkKind.POSE1, "II": MarkKind.POSE2, "S": MarkKind.START, "E": MarkKind.END}


def written(text):
    """From such as "S10 I10 II25 E40"."""
    return [
        Mark(KINDS[kind], int(frame), Origin.PLACED) for kind, frame in re.findall(r"([ISE]+)(\d+)", text)
    ]
