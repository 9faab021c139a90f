"""The workbench's help on a video with nobody in it."""

import pytest

from tests.support.people import marks
from tests.support.stores import home  # noqa: F401
from tests.support.workbench_data import add_clip, two_pistons

RIGHT = [0.6, 0, 1, 1]
IN_RIGHT = "".join(f"&box={side}" for side in RIGHT)


@pytest.fixture
def clip(dataset, home):  # noqa: F811
    return add_clip(dataset, "pistons", two_pistons(home / "pistons.mp4"))


def starts(offer):
    return sum(mark["kind"] == "start" for mark in offer["marks"])


def test_all_help_comes_from_the_pixels_and_follows_a_box(boss, clip, run_jobs):
    def get(route, query=""):
        return boss.api.get(f"/api/clips/{clip.pk}/{route}/?{query}").json()

    whole, boxed = get("movement"), get("movement", IN_RIGHT)
    assert whole["follows"] == "pixels"
    assert min(whole["curve"]) >= 0, "a gap in the curve"
    inner = [frame for frame in boxed["turning_points"] if 8 < frame < 184]
    assert inner == pytest.approx(range(16, 177, 16), abs=2)
    assert starts(get("suggestions", IN_RIGHT)) == 6

    assert get("suggestions")["state"] == "waiting"
    assert run_jobs() == []
    assert (get("suggestions")["model"].endswith("+cadence"), starts(get("suggestions"))) == (True, 9)
    assert not any(mark["doubtful"] for mark in get("suggestions")["marks"][8:-8])

    found = boss.post(clip, "find-the-rest", marks=marks(start=[32], end=[64]), box=RIGHT).json()
    assert starts(found) == 6
    one_too_long = marks(start=[0, 32, 64, 96], end=[192])
    odd = boss.post(clip, "odd-cycles", marks=one_too_long, box=RIGHT).json()["odd"]
    assert [one["start"] for one in odd] == [96]

    speck = "box=0.5&box=0.5&box=0.5001&box=0.5001"
    assert (len(get("movement", speck)["curve"]), get("suggestions", speck)["state"]) == (193, "ready")

    boss.rule(suggestions="none")
    assert get("suggestions", IN_RIGHT)["state"] == "off"


@pytest.mark.parametrize(
    ("box", "complaint"),
    [
        ([0.5, 0, 0.5, 1], "Left must be less than right"),
        ([0, 0, 1], "at least 4"),
        ([0, 0, 1, 2], "less than or equal to 1"),
        (RIGHT, "A box needs the movement of a video's pixels"),
    ],
)
def test_a_bad_box_is_refused_with_the_cause(boss, clips, box, complaint):
    answer = boss.post(clips[0], "find-the-rest", marks=marks(start=[1], end=[9]), box=box)
    assert (answer.status_code, complaint in answer.content.decode()) == (400, True)
