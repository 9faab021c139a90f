from collections import Counter

from replab_core.errors import UserError
from replab_datasets.audit import registry
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.models import ClipState
from replab_datasets.services.audits import audit_dataset, kept_findings
from tests.support import SHARED_DATA, needs_shared_data
from tests.support.tables import load, pose_layout


def audited(dataset, *folders):
    for folder in folders:
        load(dataset, SHARED_DATA / folder)
    result = audit_dataset(dataset, with_model=False)
    return Counter(each["code"] for each in result.findings), result


def clips_with(result, code):
    return {each["clip"] for each in result.findings if each["code"] == code}


def splits_with(result, code):
    return Counter(each["split"] for each in result.findings if each["code"] == code)


def test_the_audit_finds_nothing_in_the_demo_even_with_the_model(demo):
    assert "replab_ml.audit.check_labels" in registry.MODEL_CHECKS
    result = audit_dataset(demo)
    assert result.findings == []
    assert not any("not run" in sentence for sentence in result.overview)


def test_a_new_audit_replaces_the_last_and_leaves_out_rejected_clips(dataset, tmp_path):
    load(dataset, pose_layout(tmp_path))
    audit_dataset(dataset, with_model=False)
    assert [finding.clip.name for finding in kept_findings(dataset, "empty-poses")] == ["d.mp4"]
    dataset.clips.filter(name="d.mp4").update(state=ClipState.REJECTED)
    audit_dataset(dataset, with_model=False)
    assert not kept_findings(dataset, "empty-poses")
    assert kept_findings(dataset, "unpaired-mark").count() == 1


def check_without_a_model(clips, progress):
    raise UserError("There is no model file.")


def test_a_model_that_cannot_load_is_reported_and_the_other_findings_stay(dataset, tmp_path, monkeypatch):
    monkeypatch.setattr("replab_datasets.services.audits.MODEL_CHECKS", ["replab_ml.audit.check_labels"])
    monkeypatch.setattr("replab_ml.audit.check_labels", check_without_a_model)
    load(dataset, pose_layout(tmp_path))
    result = audit_dataset(dataset)
    assert result.overview[-1] == "A check by the model was not run: There is no model file."
    assert clips_with(result, "empty-poses") == {"d.mp4"}


@needs_shared_data
def test_the_audit_finds_what_is_wrong_in_countix_fitness_pose(dataset):
    counts, result = audited(dataset, "countix-fitness-pose")
    del counts["pose-gap"]
    assert counts == {
        "empty-poses": 9,
        "unpaired-mark": 29,
        "marks-out-of-order": 4,
        "name-twice": 1,
        "name-in-two-splits": 31,
        "key-poses-without-labels": 2,
        "no-key-poses": 46,
    }
    assert dataset.clips.filter(findings__code="no-key-poses", action__name="pull_up").count() == 43
    for fact in (
        "no validation split",
        "11.0% of",
        "475 of 475 clips have no YouTube id",
        "do not match the marks",
    ):
        assert fact in " ".join(result.overview)


@needs_shared_data
def test_the_audit_finds_what_is_wrong_in_repcount(dataset):
    counts, result = audited(dataset, "repcount", "repcount-sources")
    spellings = {
        each["message"].split("”")[0][1:] for each in result.findings if each["code"] == "spelling-varies"
    }
    assert spellings == {"squant", "frontraise", "pullups", "pushups", "jumpjacks", "benchpressing"}
    assert (counts["no-count"], counts["count-mismatch"]) == (1, 1)
    assert splits_with(result, "zero-count") == {"valid": 1, "test": 1}
    assert clips_with(result, "empty-cycle") == {"stu6_5.mp4", "stu4_3.mp4", "stu4_5.mp4"}
    assert splits_with(result, "source-in-two-splits")["test"] == 22
    assert dataset.clips.filter(split="test").exclude(youtube_id="").count() == 109


@needs_shared_data
def test_the_audit_finds_what_is_wrong_in_repcount_pose(dataset):
    _, result = audited(dataset, "repcount-pose")
    assert clips_with(result, "marks-out-of-order") == {"stu12_23.mp4"}
    assert clips_with(result, "empty-poses") == {"test534.mp4"}
    assert splits_with(result, "unknown-action") == {"test": 1}
    # The two disagree on one clip's action.
    assert load(dataset, SHARED_DATA / "repcount", OnConflict.KEEP).conflicting == 1
    _, result = audited(dataset)
    assert "Pose marks cover only some repetitions: 2,942 pairs for 6,889 cycles." in result.overview


@needs_shared_data
def test_the_audit_finds_what_is_wrong_in_countix(dataset):
    counts, result = audited(dataset, "countix")
    shared = {
        (each["split"], each["message"].split()[8], each["clip"][:11])
        for each in result.findings
        if each["code"] == "source-in-two-splits"
    }
    assert Counter(pair[:2] for pair in shared) == {("valid", "train"): 2, ("valid", "test"): 2}
    assert counts["span-outside-window"] == 1
    assert splits_with(result, "span-twice") == {"valid": 4}
