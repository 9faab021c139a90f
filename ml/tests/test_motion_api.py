import pytest

from replab_datasets.labels import Labels
from replab_datasets.models import Role
from replab_datasets.services.audits import audit_dataset, kept_findings
from replab_datasets.services.datasets import create_dataset
from tests.support.movements import mirrored, perform, repetition, retimed, with_knee_bent, without_poses
from tests.support.posed_clips import add_clip

SQUATS, CYCLES = perform([repetition()] * 5)
MERGED = Labels(cycles=(*CYCLES[:3], (90, 150)))


def compare(api, first, second, **options):
    return api.get(f"/api/clips/{first.pk}/compare/{second.pk}/", options)


def test_two_clips_are_compared_with_their_alignment(api, dataset):
    bent = retimed(with_knee_bent(SQUATS, "right", 60, 90), 0.5)
    result = compare(api, add_clip(dataset, "a", SQUATS), add_clip(dataset, "b", bent), window=30).json()
    assert result["worst_joint"] == "right_knee"
    assert [each["start"] for each in result["windows"] if each["distance"] > 1] == [60]
    assert result["alignment"][100] == pytest.approx(200, abs=1)


def test_mirroring_is_on_request(api, dataset):
    lopsided = with_knee_bent(SQUATS, "left", 0, 151)
    clips = add_clip(dataset, "a", lopsided), add_clip(dataset, "b", mirrored(lopsided))
    assert [compare(api, *clips, **asked).json()["mirrored"] for asked in ({}, {"mirror": True})] == [
        False,
        True,
    ]


def test_a_viewer_needs_to_see_both_clips(api_as, make_user, owner, dataset):
    viewer, private = make_user("viewer", dataset, Role.VIEWER), create_dataset("private", owner)
    seen, hidden = add_clip(dataset, "a", SQUATS), add_clip(private, "b", SQUATS)
    api = api_as(viewer)
    pairs = (seen, seen), (seen, hidden), (hidden, seen)
    assert [compare(api, *pair).status_code for pair in pairs] == [200, 404, 404]
    assert api.get(f"/api/clips/{hidden.pk}/repetitions/").status_code == 404


def test_a_clip_without_poses_or_a_person_is_refused_by_name(api, dataset):
    clip, bare = add_clip(dataset, "a", SQUATS), dataset.clips.create(name="bare.mp4")
    empty = add_clip(dataset, "empty.mp4", without_poses(SQUATS, 0, 151))
    for other, message in ((bare, "bare.mp4 has no poses"), (empty, "Nobody was found in empty.mp4")):
        response = compare(api, clip, other)
        assert response.status_code == 400 and message in response.json()["detail"]
    assert compare(api, clip, clip, window=0).status_code == 400


def test_accepted_cycles_are_measured_and_an_unlabelled_clip_has_none(api, dataset):
    clips = add_clip(dataset, "a", SQUATS, MERGED), add_clip(dataset, "b", SQUATS)
    measured, none = (api.get(f"/api/clips/{clip.pk}/repetitions/").json() for clip in clips)
    assert [(each["frames"], bool(each["odd"])) for each in measured] == [*[(30, False)] * 3, (60, True)]
    assert none == []


def test_the_audit_reports_an_odd_repetition(dataset):
    add_clip(dataset, "even", SQUATS, Labels(cycles=tuple(CYCLES)))
    add_clip(dataset, "merged", SQUATS, MERGED)
    audit_dataset(dataset)
    assert [finding.clip.name for finding in kept_findings(dataset, "odd-repetition")] == ["merged"]
