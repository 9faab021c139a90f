import io
import zipfile

import pytest

from replab_datasets.labels import Labels
from replab_datasets.services.clips import accept_labels
from replab_jobs.models import Job
from replab_ml.models import Run, Sweep
from tests.support.confirming import confirm


def uploaded_rows(board):
    return [row for row in board()["entries"] if row["kind"] == "uploaded"]


def test_one_call_puts_a_method_on_the_leaderboard(board, upload, answers):
    rows = [row.replace(",", ";") for row in reversed(answers)]
    upload(rows, header="Name;Count", description="Density maps.", link="https://example.org/code")
    (first,) = board()["entries"]
    assert (first["rank"], first["method"], first["all"]["mae"]["mean"]) == (1, "mine", 0)
    assert (first["description"], first["link"]) == ("Density maps.", "https://example.org/code")


def test_fractional_counts_are_scored_as_they_are(api, upload, answers):
    run = upload([f"{row}.5" for row in answers]).json()
    assert run["scores"]["blind"]["all"]["mae"] == pytest.approx((2 * 0.25 + 2 * 0.125 + 0.0625) / 5)
    assert api.get(f"/api/runs/{run['id']}/clips/").json()["results"][0]["counts"] == {"blind": 0.5}


@pytest.mark.parametrize(
    ("header", "cycles"),
    [
        ("cycles", "0-10 10-20 50-60"),
        ("cycles", '"[[0, 10], [10.0, 20], [50, 60]]"'),
        ("L1,L2,L3,L4,L5,L6", "0,10,10,20,50,60"),
    ],
)
def test_cycles_are_scored_with_f1(demo, upload, answers, cut_again, header, cycles):
    for clip in demo.clips.filter(split="test"):
        accept_labels(clip, Labels(cycles=((0, 10), (10, 20))))
    cut_again()
    rows = [f"{row.partition(',')[0]},,{cycles}" for row in answers]
    score = upload(rows, header=f"name,count,{header}").json()["scores"]["blind"]["all"]
    # Two of three found cycles match the two labelled ones, and they give the count where it is empty.
    assert (score["f1"], score["mae"]) == (pytest.approx(4 / 5), pytest.approx(0.5))


def test_the_names_in_our_own_export_are_taken(api, demo, release, cut_again, upload):
    names = ["-dash.mp4", "twin.mp4", "TWIN.mp4", "a:b.mp4", "=sum.mp4", "plain.mp4"]
    for clip, name in zip(demo.clips.filter(split="test"), names, strict=True):
        demo.clips.filter(pk=clip.pk).update(name=name)
    cut_again()
    export = api.post(f"/api/releases/{release.pk}/exports/", {"format": "repcount-pose"}).json()
    archive = zipfile.ZipFile(io.BytesIO(b"".join(api.get(f"/api/exports/{export['id']}/file/"))))
    (table,) = [name for name in archive.namelist() if name.endswith("annotation/test.csv")]
    header, *rows = archive.read(table).decode().splitlines()
    assert "_-dash.mp4" in rows[0]
    answer = upload(reversed(rows), header=header)
    assert answer.status_code == 201, answer.json()
    assert answer.json()["scores"]["blind"]["all"]["mae"] == 0


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows[1:], "has no row for 1 of the test clips"),
        (lambda rows: [*rows, rows[0]], "row 8, column name"),
        (lambda rows: [*rows, "stranger.mp4,3"], "no test clip called stranger.mp4"),
        (lambda rows: [rows[0] + "x", *rows[1:]], "row 2, column count"),
        (lambda rows: [rows[0] + "e9", *rows[1:]], "not a count from 0 to 100,000"),
        (lambda rows: [rows[0] + ",0-5 9", *rows[1:]], "one frame is left over"),
        (lambda rows: [rows[0] + ",9-5", *rows[1:]], "ends before it starts"),
        (lambda rows: [rows[0] + ",0.4-1.7", *rows[1:]], "is not a frame number"),
    ],
)
def test_predictions_that_do_not_fit_the_release_are_refused(upload, answers, change, said):
    assert said in upload(change(answers), header="name,count,cycles").json()["detail"]
    assert not Run.objects.exists()


def test_a_link_must_be_a_web_address(upload, answers):
    assert "link" in upload(answers, link="javascript:alert(1)").json()
    assert not Run.objects.exists()


def test_a_preview_shows_its_score_and_what_did_not_match_before_it_ranks(api, site, board, upload, answers):
    run = upload([*answers[1:], "stranger.mp4,3"], preview=True).json()
    assert run["scores"]["blind"]["all"]["mae"] == pytest.approx(1 / 5)
    assert (run["unmatched"]["rows"], run["unmatched"]["clip_names"]) == (1, [answers[0].partition(",")[0]])
    assert uploaded_rows(board) == []
    page = site.get(f"/entries/{run['id']}/").text
    assert "no test clip called stranger.mp4" in page
    assert "0.200" in page
    api.patch(f"/api/runs/{run['id']}/", {"ranked": True})
    assert [row["runs"] for row in uploaded_rows(board)] == [[run["id"]]]


def test_an_entry_can_be_renamed_replaced_and_withdrawn(api, board, upload, answers):
    first = upload([f"{row}.5" for row in answers], description="Kept.").json()["id"]
    assert uploaded_rows(board)[0]["method"] == "mine"
    api.patch(f"/api/runs/{first}/", {"method": "renamed"}, format="multipart")
    assert uploaded_rows(board)[0]["method"] == "renamed"

    second = upload(answers, "renamed", replaces=first, preview=True).json()["id"]
    assert [row["runs"] for row in uploaded_rows(board)] == [[first]]
    api.patch(f"/api/runs/{second}/", {"ranked": True})
    assert [(row["runs"], row["description"]) for row in uploaded_rows(board)] == [([second], "Kept.")]

    api.patch(f"/api/runs/{second}/", {"ranked": False})
    assert uploaded_rows(board) == []


def test_a_run_that_trained_here_cannot_be_renamed_or_replaced(api, train, upload, answers):
    (run,) = train()
    assert api.patch(f"/api/runs/{run.pk}/", {"method": "other"}).status_code == 400
    assert "is no entry" in upload(answers, replaces=run.pk).json()["detail"]


def test_any_run_can_be_deleted_with_its_job_and_its_emptied_sweep(api, site, release, train, board):
    first, second = train(table="Table 1")
    queued = api.post(f"/api/releases/{release.pk}/train/", {"method": "probe"}).json()[0]
    assert api.delete(f"/api/runs/{first.pk}/").status_code == 204
    assert api.delete(f"/api/runs/{queued['id']}/").status_code == 204
    assert len(board()["entries"]) == 2
    asked = site.post(f"/runs/{second.pk}/delete/")
    assert Sweep.objects.exists()
    confirm(site, asked)
    assert [row["method"] for row in board()["entries"]] == ["constant"]
    assert (Sweep.objects.count(), Job.objects.filter(kind="run").count()) == (0, 1)
