import pytest

from replab_annotator.services.workbench import marks_json
from replab_datasets.formats.writing.pairing import whole_pairs
from tests.support.mark_cases import CASES, written


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_what_is_stored_and_exported_follows_the_shared_cases(boss, dataset, case):
    clip = dataset.clips.create(name="clip", frame_count=200)
    saved = boss.save(clip, marks_json(written(case["marks"])))
    if case.get("refused"):
        assert (saved.status_code, clip.state) == (400, "todo")
        return
    boss.submit(clip, empty=not case["marks"])
    labels = clip.accepted_labels
    assert labels.count == case["count"]
    assert labels.to_json()["cycles"] == case["cycles"]
    assert list(map(list, whole_pairs(labels))) == case["pairs"]
