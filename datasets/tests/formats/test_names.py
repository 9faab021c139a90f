import pytest

from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.formats.writing.names import file_names, safe_name
from replab_datasets.formats.writing.pairing import whole_pairs
from replab_datasets.labels import Labels
from replab_datasets.records import Split
from tests.support.tables import marked


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Kniebeuge ü 1.mp4", "Kniebeuge ü 1.mp4"),
        ("../../etc.mp4", "_.._.._etc.mp4"),
        ("=cmd|x.mp4", "_=cmd_x.mp4"),
        ("a;=1+1.mp4", "a_=1+1.mp4"),
        ("CON.mp4", "_CON.mp4"),
        ("..", "_._"),
        ("é" * 250 + ".mp4", "é" * 100 + ".mp4"),
    ],
)
def test_a_name_is_changed_only_as_far_as_it_is_unsafe(name, expected):
    assert safe_name(name) == expected


def test_clips_are_renamed_only_where_their_files_would_collide():
    names = ["a.mp4", "A.avi", "a_2.mp4", "b.mp4", "b.mp4"]
    clips = [StoredClip(Split.TRAIN, name, poses="" if name == "b.mp4" else "hash") for name in names]
    clips.append(StoredClip(Split.TEST, "a.mp4", poses="hash"))
    expected = ["a.mp4", "A_3.avi", "a_2.mp4", "b.mp4", "b.mp4", "a.mp4"]
    assert file_names(clips, lambda clip: bool(clip.poses)) == expected


def test_a_missing_mark_takes_only_its_own_partner_with_it():
    assert whole_pairs(marked(pose1=[10, 50, 90], pose2=[70, 110])) == [(50, 70), (90, 110)]
    assert whole_pairs(Labels((55, 126, 200), (18, 18))) == [(55, 18), (126, 18)]
