import re
import shutil
from dataclasses import dataclass, replace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone
from django.utils.html import strip_tags

from replab_core.errors import UserError
from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.services.clips import accept_labels
from replab_datasets.services.releases import cut_release, open_release
from replab_jobs import services as jobs
from replab_jobs.kinds import CUDA_QUEUE
from replab_jobs.models import Worker
from replab_ml.evaluation import evaluate, summarise
from replab_ml.methods import registry
from replab_ml.methods.base import Method, Model, Prediction, Predictions, Weights
from replab_ml.methods.settings import setting
from replab_ml.models import Run
from replab_ml.services import suitability
from replab_ml.services.results import clip_results


@dataclass(frozen=True)
class ProbeSettings:
    answer: int = setting(4, "Added to the seed.", low=0, high=99)
    breaks: bool = setting(False, "Fails after its first checkpoint.")


@dataclass
class ProbeModel(Model):
    answer: int

    def predict(self, clip):
        by_action = {"squat": Prediction(self.answer + 1), "other": Prediction(1)}
        return Predictions(Prediction(self.answer, curve=np.linspace(0, 1, len(clip.poses))), by_action)


class Probe(Method):
    """Stands in for a method from another package, and notes what it is shown."""

    name = title = summary = "probe"
    settings_type = ProbeSettings
    presets = {"low": {"answer": 1}}
    cpu_preset = "low"
    sweeps = {"Table 1": {"Three": {"answer": 3}, "Five": {"answer": 5}}}

    def lacks(self, clips):
        return None

    def train(self, clips, settings, context):
        context.log(f"saw {sorted({str(clip.split) for clip in clips})}")
        if settings.breaks and context.load_checkpoint() != b"epoch 1":
            context.save_checkpoint(b"epoch 1")
            raise UserError("It broke.")
        context.record(1, {"loss": 0.25, "diverged": float("nan")})
        return Weights({"answer": settings.answer + context.seed})

    def load(self, weights, context):
        return ProbeModel(weights.config["answer"])


@pytest.fixture(autouse=True)
def probe(monkeypatch):
    known = registry.BUILT_IN | {"probe": f"{__name__}:Probe"}
    monkeypatch.setattr(registry, "_locations", lambda: known)


@pytest.fixture
def release(demo):
    """Its six test clips have the counts 2, 2, 4, 4, 8 and 0."""
    for clip, count in zip(demo.clips.filter(split="test").order_by("name"), (2, 2, 4, 4, 8, 0), strict=True):
        accept_labels(clip, replace(clip.accepted_labels, stated_count=count))
    return cut_release(demo)


@pytest.fixture
def train(api, release, run_jobs):
    def run(**asked):
        response = api.post(f"/api/releases/{release.pk}/train/", {"method": "probe", **asked})
        assert response.status_code == 202, response.json()
        run_jobs()
        return [Run.objects.get(pk=run["id"]) for run in response.json()]

    return run


@pytest.fixture
def board(api, release):
    return lambda **query: api.get(f"/api/releases/{release.pk}/leaderboard/", query).json()


@pytest.fixture
def upload(api, release):
    def send(text, method="mine"):
        data = {"method": method, "file": SimpleUploadedFile("counts.csv", text.encode())}
        return api.post(f"/api/releases/{release.pk}/predictions/", data, format="multipart")

    return send


@pytest.fixture
def answers(release):
    return [
        f"{clip.name},{clip.labels.count}" for clip in open_release(release).clips if clip.split == "test"
    ]


def test_a_run_sees_no_test_clip_and_records_what_it_takes_to_repeat_it(api, release, train):
    run = api.get(f"/api/runs/{train()[0].pk}/").json()
    assert run["log"] == "saw ['train']\n"
    assert (run["release_sha256"], run["settings"]) == (release.sha256, {"answer": 4, "breaks": False})
    assert run["history"] == {"1": {"loss": 0.25}}
    assert {"python", "torch"} <= set(run["versions"])
    assert run["device"]


def test_scores_match_those_worked_out_on_paper(train):
    scores = train()[0].scores
    assert scores["blind"]["all"]["mae"] == pytest.approx((1 + 1 + 0 + 0 + 0.5) / 5)
    assert scores["blind"]["all"]["obo"] == pytest.approx(2 / 6)
    assert scores["known-action"]["all"]["mae"] == pytest.approx((1 + 1 + 0 + 0 + 3 / 8) / 5)
    assert scores["oracle"]["all"]["obo"] == pytest.approx(5 / 6)


def test_a_clip_without_poses_counts_as_zero_in_all_and_is_left_out_of_usable(release):
    clips = [
        replace(clip, poses=None) if clip.labels.count == 8 else clip for clip in open_release(release).clips
    ]
    scores = summarise(evaluate(Probe(), ProbeModel(4), clips).results)["blind"]
    assert (scores["all"]["clips"], scores["all"]["mae"]) == (6, pytest.approx(3 / 5))
    assert (scores["usable"]["clips"], scores["usable"]["mae"]) == (5, pytest.approx(2 / 4))


def test_changing_the_test_labels_changes_no_blind_prediction(api, demo, release, run_jobs):
    for clip in demo.clips.filter(split="test"):
        clip.action = demo.actions.first()
        clip.save()
        accept_labels(clip, Labels(stated_count=50))
    asked = {"method": "gmfl-net", "settings": {"epochs": 2, "augment": False}}
    ids = [
        api.post(f"/api/releases/{each.pk}/train/", asked).json()[0]["id"]
        for each in (release, cut_release(demo))
    ]
    assert run_jobs() == []
    before, after = (Run.objects.get(pk=pk) for pk in ids)
    assert (before.model, before.pictures) == (after.model, after.pictures)
    blind = [{each.name: each.counts["blind"] for each in clip_results(run)} for run in (before, after)]
    assert blind[0] == blind[1]
    assert before.scores != after.scores


def test_the_leaderboard_ranks_blind_runs_beside_the_baseline_and_pools_seeds(train, board):
    train(settings={"answer": 2}, seeds=[0, 2])
    train(settings={"answer": 2}, seeds=[0])
    train(settings={"answer": 30})
    entries = board()["entries"]
    assert [entry["rank"] for entry in entries] == [1, 2, 3]
    assert {entry["method"] for entry in entries} == {"probe", "constant"}
    assert entries[-1]["variant"] == "answer=30"
    pooled = next(entry for entry in entries if entry["variant"] == "answer=2")
    assert len(pooled["runs"]) == 2
    assert pooled["all"]["mae"]["mean"] == pytest.approx((0.35 + 0.5) / 2)
    assert pooled["all"]["mae"]["spread"] == pytest.approx(0.15 / 2**0.5)
    assert {entry["rank"] for entry in board(protocol="oracle")["entries"]} == {None}


def test_a_score_stands_apart_from_its_interval_without_the_stylesheet(site, release, train):
    train(settings={"answer": 2})
    text = strip_tags(site.get(f"/releases/{release.pk}/leaderboard/").text)
    assert re.search(r"0\.350 0\.\d{3} to 0\.\d{3}", text)


def test_a_model_from_another_release_never_ranks_and_its_overlap_is_stated(api, demo, train, run_jobs):
    origin = train()[0]
    demo.clips.filter(name="synthetic_squat_1.mp4").update(split="test")
    later = cut_release(demo)
    run = api.post(f"/api/runs/{origin.pk}/evaluate/", {"release": later.pk}).json()
    run_jobs()
    board = api.get(f"/api/releases/{later.pk}/leaderboard/").json()
    assert [entry["method"] for entry in board["entries"]] == ["constant"]
    assert [(entry["runs"], entry["rank"]) for entry in board["transfers"]] == [([run["id"]], None)]
    assert Run.objects.get(pk=run["id"]).seen_clips == 1


def test_a_failed_run_resumes_from_its_checkpoint_and_then_drops_it(train, run_jobs):
    (run,) = train(settings={"breaks": True})
    assert (run.state, run.job.error) == ("failed", "It broke.")
    jobs.retry(run.job)
    assert run_jobs() == []
    assert not storage.exists(run.checkpoint)


def test_a_table_queues_a_run_for_each_row_and_shows_them(site, train):
    runs = train(table="Table 1")
    assert [run.settings["answer"] for run in runs] == [3, 5]
    page = site.get(f"/sweeps/{runs[0].sweep_id}/").text
    assert page.index("Three") < page.index("0.425") < page.index("Five")


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ({"method": "nothing"}, "There is no method"),
        ({"settings": {"answer": 100}}, "answer must be a whole number from 0 to 99"),
        ({"settings": {"anser": 1}}, "There is no setting “anser”"),
        ({"preset": "high"}, "It has: low"),
        ({"method": "racnet"}, "cannot train on demo@1"),
        ({"device": "cuda"}, "no running worker has it"),
        ({"seeds": []}, "Give 1 to 20 seeds"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_anything_is_queued(api, release, asked, said):
    assert (
        said in api.post(f"/api/releases/{release.pk}/train/", {"method": "probe", **asked}).json()["detail"]
    )
    assert not Run.objects.exists()


def test_the_form_says_what_a_release_lacks_and_keeps_what_was_typed(site, demo, release):
    page = site.post(
        f"/releases/{release.pk}/train/?method=probe", {"seeds": "7", "set_answer": "x", "device": "cpu"}
    )
    assert "must be a whole number" in page.text
    assert 'value="7"' in page.text
    demo.clips.update(split="train")
    assert "has no test clip" in site.get(f"/releases/{cut_release(demo).pk}/train/").text


@pytest.mark.parametrize(
    ("queues", "asked", "answer"), [([], "", 1), ([], "&preset=", 4), ([CUDA_QUEUE], "", 4)]
)
def test_without_a_gpu_the_form_starts_from_the_preset_for_a_cpu(site, release, queues, asked, answer):
    Worker.objects.create(name="worker", queues=queues, seen_at=timezone.now())
    page = site.get(f"/releases/{release.pk}/train/?method=probe{asked}").text
    assert f'name="set_answer" value="{answer}"' in page


def test_the_form_does_not_open_a_release_that_was_cut_here(site, release, monkeypatch):
    monkeypatch.setattr(suitability, "open_release", None)
    assert "Start training" in site.get(f"/releases/{release.pk}/train/").text


def test_the_form_works_when_the_cache_is_gone(site, release, settings):
    shutil.rmtree(settings.REPLAB_CACHE / "surveys")
    assert "Start training" in site.get(f"/releases/{release.pk}/train/").text


def test_a_leaderboard_that_was_read_shows_the_next_run(board, train):
    train()
    before = len(board()["entries"])
    train(preset="low")
    assert len(board()["entries"]) == before + 1


def test_uploaded_predictions_rank_and_can_be_compared(api, site, release, train, board, upload, answers):
    uploaded = upload("\n".join(["Name;Count", *reversed(answers)]).replace(",", ";")).json()
    trained = train()[0]
    first = board()["entries"][0]
    assert (first["method"], first["kind"], first["all"]["mae"]["mean"]) == ("mine", "uploaded", 0)
    gap = api.get(f"/api/runs/{uploaded['id']}/against/{trained.pk}/").json()
    assert gap["mae"]["difference"] == pytest.approx(-0.5)
    page = site.get(f"/releases/{release.pk}/leaderboard/compare/", {"run": [uploaded["id"], trained.pk]})
    assert "-0.500" in page.text


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda rows: rows[1:], "has no row for 1 of the test clips"),
        (lambda rows: [*rows, rows[0]], "row 8, column name"),
        (lambda rows: [*rows, "stranger.mp4,3"], "no test clip called stranger.mp4"),
        (lambda rows: [rows[0] + "x", *rows[1:]], "row 2, column count"),
    ],
)
def test_predictions_that_do_not_fit_the_release_are_refused(upload, answers, change, said):
    assert said in upload("\n".join(["name,count", *change(answers)])).json()["detail"]
    assert not Run.objects.exists()


def test_exported_tables_keep_a_methods_name_as_text(api, release, upload, answers):
    upload("\n".join(["name,count", *answers]), method="a _b_ | 50% <i>")
    files = {
        end: api.get(f"/api/releases/{release.pk}/leaderboard.{end}").text for end in ("csv", "md", "tex")
    }
    assert '"1","a _b_ | 50% <i> (ran elsewhere)","1","0.000","1.000"' in files["csv"]
    assert r"| a \_b\_ \| 50% \<i\> (ran elsewhere) |" in files["md"]
    assert r"1 & a \_b\_ \textbar{} 50\% \textless{}i\textgreater{}" in files["tex"]


def test_a_runs_clips_come_worst_first_and_link_to_their_labels(api, site, release, train):
    (run,) = train()
    assert [row["true"] for row in api.get(f"/api/runs/{run.pk}/clips/").json()["results"]] == [
        0,
        2,
        2,
        8,
        4,
        4,
    ]
    position = clip_results(run)[0].position
    page = site.get(f"/runs/{run.pk}/clips/{position}/").text
    assert f'href="/clips/{release.clip_ids[position]}/"' in page
    assert 'class="strip"' in page
