"""The workbench's rules for marks, run in the browser with no page round them."""

import random

import pytest

from replab_annotator.marks import count_of
from replab_annotator.services.workbench import marks_json
from replab_datasets.formats.writing.pairing import whole_pairs
from replab_datasets.labels import Labels
from tests.support.mark_cases import CASES, KINDS, written

LOAD = """
const folder = "/static/workbench/";
const { countOf, cyclesOf, inOrder, repetitionsOf } = await import(`${folder}marks.js`);
const { Editor } = await import(`${folder}editor.js`);
const editorOf = (marks) => new Editor({ marks, dismissed: [] }, 999, true);
"""
READ = """
const poses = (marks) => marks.filter(({ kind }) => kind.startsWith("pose")).length;
return given.map(inOrder).map((marks) => {
  const editor = editorOf([]);
  for (const { kind, frame } of marks) editor.place(kind, frame);
  const pairs = repetitionsOf(marks).filter((one) => one.pose1 && one.pose2);
  return {
    refused: poses(editor.work.marks) < poses(marks),
    count: countOf(marks),
    cycles: cyclesOf(marks).map(({ start, end }) => [start, end]),
    pairs: pairs.map(({ pose1, pose2 }) => [pose1.frame, pose2.frame]),
  };
});
"""
ACCEPT_ALL = """
const editor = editorOf(given.own);
editor.work.dismissed = given.dismissed;
editor.offer({ marks: given.offered, model: "model" });
editor.accept(editor.suggestions);
return { marks: editor.work.marks, left: editor.suggestions.length };
"""
THREE = "S10 I10 II25 S40 I40 II55 S70 I70 II85 E100"


@pytest.fixture
def run(served, page):
    page.goto(f"{served.installation.url}/sign-in/")
    return lambda body, given: page.evaluate(f"async (given) => {{ {LOAD}{body} }}", given)


def test_the_workbench_follows_the_shared_cases(run):
    answers = run(READ, [marks_json(written(case["marks"])) for case in CASES])
    for case, answer in zip(CASES, answers, strict=True):
        expected = {"refused": False} | {key: case[key] for key in answer if key in case}
        assert {key: answer[key] for key in expected} == expected, case["name"]


def test_the_workbench_and_the_server_agree_on_random_marks(run):
    dice = random.Random(0)
    texts = [
        " ".join(f"{dice.choice(list(KINDS))}{frame}" for frame in dice.sample(range(90), dice.randrange(14)))
        for _ in range(500)
    ]
    for text, answer in zip(texts, run(READ, [marks_json(written(text)) for text in texts]), strict=True):
        labels = Labels.from_marks(written(text))
        assert answer["count"] == count_of(written(text)), text
        assert answer["cycles"] == labels.to_json()["cycles"], text
        assert answer["pairs"] == list(map(list, whole_pairs(labels))), text


def test_own_marks_win_and_suggestions_follow_them(run):
    cases = {
        "nothing of her own": ("", THREE),
        "her pose I is the model's pose II": ("I25", "S10 II10 I25 S40 II40 I55 S70 II70 I85 E100"),
        "one pose against the rest": ("I10 I40 I56", "S10 I10 II25 S40 I40 I56 S70 I70 II85 E100"),
        "she starts at the other turning point": ("S26", "II25 S26 I40 S55 II55 I70 E85"),
        "all her cycles do": ("S25 I25 II40 S55 I55 II70 E85", "S25 I25 II40 S55 I55 II70 E85"),
        "the next cycle starts at her end": ("S10 E43", "S10 I10 II25 I40 S43 II55 S70 I70 II85 E100"),
        "two corrections far apart": ("S12 E98", "I10 S12 II25 S40 I40 II55 S70 I70 II85 E98"),
        "the model counts her cycle twice": ("S10 S70", "S10 I10 II25 I40 II55 S70 I70 II85 E100"),
    }
    offered = marks_json(written(THREE))
    for name, (own, expected) in cases.items():
        answer = run(ACCEPT_ALL, {"own": marks_json(written(own)), "offered": offered, "dismissed": []})
        stored = sorted((mark["frame"], mark["kind"]) for mark in answer["marks"])
        assert stored == sorted((mark.frame, mark.kind) for mark in written(expected)), name
        assert sum(mark["origin"] == "placed" for mark in answer["marks"]) == len(written(own)), name
        assert answer["left"] == 0, name

    dismissed = [f"{mark['kind']}:{mark['frame']}" for mark in offered]
    own = marks_json(written("S25 I25 E55"))
    assert len(run(ACCEPT_ALL, {"own": own, "offered": offered, "dismissed": dismissed})["marks"]) == 3
