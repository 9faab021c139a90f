import csv
import io
import re
import shutil
import subprocess
from dataclasses import replace

import pytest

from replab_datasets.formats.reading.imported import ReadOptions
from replab_datasets.formats.reading.reader import read
from replab_datasets.labels import Labels, Origin
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.importing import import_into
from replab_datasets.services.releases import cut_release
from replab_ml.models import Run
from tests.support import SHARED_DATA, needs_shared_data


def downloads(api, release):
    address = f"/api/releases/{release.pk}/leaderboard"
    return {
        suffix: api.get(f"{address}.{suffix}").content.decode("utf-8-sig") for suffix in ("csv", "md", "tex")
    }


def test_test_marks_from_a_model_are_stated_and_flag_its_rows(
    api, site, demo, release, cut_again, train, board
):
    for clip in demo.clips.filter(split="test"):
        marks = Labels(cycles=((0, 10), (10, 20), (20, 30))).marks()
        suggested = [replace(mark, origin=Origin.ACCEPTED, model="probe@3fa2c81b") for mark in marks[:3]]
        accept_labels(clip, Labels.from_marks([*suggested, marks[3]]))
    assert not any("suggestions" in warning for warning in board()["warnings"])
    cut_again()
    train()
    said = "75% of the test marks began as suggestions from probe."
    assert said in board()["warnings"]
    assert said in site.get(f"/releases/{release.pk}/leaderboard/").text
    flags = {row["method"]: row["warnings"] for row in board()["entries"]}
    assert flags == {"probe": ["suggested test marks"], "constant": []}
    for text in downloads(api, release).values():
        assert "suggested test marks" in text
        assert "began as suggestions" in text


def test_our_recipe_is_named_as_ours(api, site, release, train, board):
    (run,) = train(method="gmfl-net", settings={"epochs": 1, "width": 8})
    (row,) = [row for row in board()["entries"] if row["method"] == "gmfl-net"]
    assert row["title"].startswith("GMFL-Net (RepLab's recipe)")
    pages = (
        f"/runs/{run.pk}/",
        f"/releases/{release.pk}/leaderboard/",
        f"/datasets/{release.dataset_id}/runs/",
        "/results/",
    )
    for address in pages:
        assert "GMFL-Net (RepLab&#x27;s recipe)" in site.get(address).text, address


def test_a_comparison_takes_every_seed_and_the_protocol(api, site, release, train):
    # The probe answers 2, 3 and 4 here. Its newest seed alone is worse than the other row's 3.
    seeds = train(settings={"answer": 2}, seeds=[0, 1, 2])
    (other,) = train(settings={"answer": 3})
    pair = f"/api/runs/{seeds[-1].pk}/against/{other.pk}/"
    alone, pooled = (api.get(pair, {"all_seeds": each}).json()["mae"]["difference"] for each in (False, True))
    assert (alone, pooled) == (pytest.approx(0.5 - 0.425), pytest.approx(0))
    asked = {"run": [seeds[-1].pk, other.pk]}
    page = site.get(f"/releases/{release.pk}/leaderboard/compare/", asked).text
    assert re.findall(r'<td class="number">(0\.\d+)', page)[:2] == ["0.425", "0.425"]
    oracle = site.get(f"/releases/{release.pk}/leaderboard/compare/", asked | {"protocol": "oracle"}).text
    assert f"{other.scores['oracle']['all']['mae']:.3f}" in oracle
    assert "0.425" not in oracle


def test_an_entry_can_be_compared_under_the_blind_protocol_alone(api, train, upload, answers):
    pair = f"/api/runs/{upload(answers).json()['id']}/against/{train()[0].pk}/"
    assert api.get(pair).json()["mae"]["difference"] == pytest.approx(-0.5)
    assert "no score under the oracle" in api.get(pair, {"protocol": "oracle"}).json()["detail"]


def test_scores_break_down_by_any_field(site, demo, release, cut_again, train, board):
    for clip in demo.clips.filter(split="test").exclude(count=0):
        demo.clips.filter(pk=clip.pk).update(fields={"person": "p1" if clip.count == 2 else "p2"})
    cut_again()
    train()
    (row,) = [row for row in board(by="Person")["entries"] if row["method"] == "probe"]
    errors = {
        value: (score["clips"], score["mae"] and score["mae"]["mean"])
        for value, score in row["breakdown"].items()
    }
    assert errors == {"": (1, None), "p1": (2, 1), "p2": (3, pytest.approx(0.5 / 3))}
    assert "0.167 / 0.667" in site.get(f"/releases/{release.pk}/leaderboard/?by=person").text
    assert "Choose from: action, person" in board(by="age")["detail"]


def test_downloads_keep_the_intervals_and_the_rows_trained_on_other_data(api, demo, train, run_jobs):
    origin = train()[0]
    demo.clips.filter(name="synthetic_squat_1.mp4").update(split="test")
    later = cut_release(demo)
    transfer = api.post(f"/api/runs/{origin.pk}/evaluate/", {"release": later.pk}).json()["id"]
    run_jobs()
    low, high = Run.objects.get(pk=transfer).scores["blind"]["all"]["mae_interval"]
    files = downloads(api, later)
    last = list(csv.DictReader(io.StringIO(files["csv"])))[-1]
    assert (last["Rank"], last["MAE low"], last["MAE high"]) == ("", f"{low:.3f}", f"{high:.3f}")
    assert f"{low:.2f}–{high:.2f}" in files["md"]
    assert f"{low:.2f}--{high:.2f}" in files["tex"]
    for text in files.values():
        assert "trained on demo@1; trained on 1 of these test clips" in text
        assert "synthetic" in text


def test_downloads_keep_a_methods_name_as_text(api, release, upload, answers):
    upload(answers, method="a _b_ | 50% <i>")
    files = downloads(api, release)
    assert '"1","a _b_ | 50% <i> (ran elsewhere)","1","0.000","1.000"' in files["csv"]
    assert r"| a \_b\_ \| 50% \<i\> (ran elsewhere) |" in files["md"]
    assert r"a \_b\_ $|$ 50\% $<$i$>$" in files["tex"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("options", ["10pt", "12pt"])
def test_the_latex_table_compiles_and_fits_the_text_width(
    api, release, train, upload, answers, tmp_path, options
):
    train(settings={"answer": 30, "faithful": True}, seeds=[0, 1])
    names = [
        "β-Net ΔΩ ά µ²",
        "W" * 80,
        "a_b & 5% $x$ #1 {y} ~^ [z] <|>",
        'Müller’s “Łódź” "net"',
        "重复计数网络" * 4,
        "x\U0001f600",
    ]
    for name in [*names, *(f"method {number}" for number in range(8))]:
        assert upload(answers, name).status_code == 201
    table = downloads(api, release)["tex"]
    document = f"\\documentclass[{options}]{{article}}\n\\begin{{document}}\n{table}\\end{{document}}\n"
    (tmp_path / "paper.tex").write_text(document)
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout
    log = (tmp_path / "paper.log").read_text(errors="replace")
    assert not re.findall("Overfull.*|Float too large.*|Missing character.*", log)
    assert r"$\beta$-Net" in table


@needs_shared_data
@pytest.mark.parametrize(
    ("folder", "split", "remedy", "is_tuned"),
    [
        ("repcount-pose", "104 of the published 152 test clips", "github.com/MiracleDance/PoseRAC", True),
        (
            "ucfrep/ucf526_annotations.zip",
            "all of the published 105 test clips",
            "crcv.ucf.edu/data/UCF101.php",
            False,
        ),
    ],
)
def test_a_published_set_says_how_much_of_it_is_here_and_what_training_lacks(
    api, dataset, folder, split, remedy, is_tuned, tmp_path
):
    import_into(dataset, read(SHARED_DATA / folder, ReadOptions(), tmp_path))
    address = f"/api/releases/{cut_release(dataset).pk}"
    board = api.get(f"{address}/leaderboard/").json()
    assert board["split"].endswith(split)
    assert any("development figures" in warning for warning in board["warnings"]) == is_tuned
    refusal = api.post(f"{address}/train/", {"method": "gmfl-net"}).json()["detail"]
    assert remedy in refusal
    assert "replab attach lab FOLDER" in refusal
