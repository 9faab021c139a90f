import re
import shutil
from dataclasses import replace

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from replab_datasets import storage
from replab_datasets.services.releases import cut_release, open_release
from replab_jobs import services as jobs
from replab_jobs.kinds import CUDA_QUEUE
from replab_jobs.models import Job, Worker
from replab_ml.evaluation import evaluate, summarise
from replab_ml.models import Run
from replab_ml.services import running, suitability
from replab_ml.services.results import clip_results
from tests.support.probe import Probe, ProbeModel


def test_a_run_sees_no_test_clip_and_records_what_it_takes_to_repeat_it(api, release, train):
    run = api.get(f"/api/runs/{train()[0].pk}/").json()
    assert run["log"] == "saw ['train']\n"
    assert (run["release_sha256"], run["settings"]) == (
        release.sha256,
        {"answer": 4, "breaks": False, "faithful": False},
    )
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


def test_a_resumed_run_keeps_the_time_and_the_device_of_its_first_part(train, run_jobs):
    (run,) = train(settings={"breaks": True})
    assert run.training_seconds is not None
    Run.objects.filter(pk=run.pk).update(training_seconds=1000, device="A100")
    jobs.retry(run.job)
    run_jobs()
    run.refresh_from_db()
    assert run.training_seconds > 1000
    assert run.device.startswith("A100, then CPU")


def test_a_run_that_stopped_while_it_was_scored_keeps_the_device_that_trained_it(train, run_jobs):
    (run,) = train()
    Run.objects.filter(pk=run.pk).update(training_seconds=1000, device="A100", results="")
    Job.objects.filter(pk=run.job_id).update(state="queued")
    run_jobs()
    run.refresh_from_db()
    assert (run.device, run.training_seconds, bool(run.results)) == ("A100", 1000, True)


def test_a_run_that_is_cancelled_on_its_last_clip_does_not_rank(train, board, monkeypatch):
    def evaluate_then_cancel(method, *arguments):
        evaluation = evaluate(method, *arguments)
        if method.name == "probe":
            jobs.cancel(Job.objects.all())
        return evaluation

    monkeypatch.setattr(running, "evaluate", evaluate_then_cancel)
    assert train()[0].state == "cancelled"
    assert [row["method"] for row in board()["entries"]] == ["constant"]


def test_a_runs_page_plots_its_curves_counts_and_actions(site, train):
    (run,) = train()
    page = site.get(f"/runs/{run.pk}/").text
    assert re.findall(r">([^<]+)</text>", page.split('aria-label="loss"')[1].split("</svg>")[0]) == [
        *("0", "0.05", "0.1", "0.15", "0.2", "0.25"),
        *("0", "1", "epoch", "loss"),
    ]
    points = re.findall(r'href="(/runs/\d+/clips/\d+/)" tabindex="-1"><circle', page)
    assert len(points) == len({2, 4, 8, 0})
    assert site.get(points[0]).status_code == 200
    matrix = strip_tags(
        page.split('aria-label="Confusion matrix">')[1].split("</table>")[0].split("<tbody>")[1]
    )
    assert matrix.strip() == "front_raise2jumping_jack2squat2"


def test_runs_are_overlaid_in_one_plot(site, release, train):
    runs = train(seeds=[0, 1])
    page = site.get(f"/datasets/{release.dataset_id}/runs/overlay/", {"run": [run.pk for run in runs]}).text
    assert (page.count('class="graph"'), re.findall(r'<polyline class="series-(\d)', page)) == (1, ["0", "1"])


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
