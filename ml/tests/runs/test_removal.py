import pytest

from replab_datasets import storage
from replab_datasets.services import erasing
from replab_datasets.services.deleting import delete_release
from replab_datasets.services.erasing import erasure_job, plan_erasure
from replab_datasets.services.releases import cut_release, open_release
from replab_jobs.models import Job
from replab_jobs.services import enqueue
from replab_ml.evaluation import Evaluation
from replab_ml.models import Challenge, Run, Sweep
from replab_ml.services import removal
from replab_ml.services.results import ClipsWithdrawn, clip_results, picture, set_evaluation, store_evaluation


@pytest.fixture
def erase(demo, run_jobs):
    def clips(*names):
        enqueue(erasure_job(plan_erasure(demo, names=names)))
        assert run_jobs() == []

    return clips


def test_erased_clips_leave_every_score_and_picture(api, site, release, train, board, erase):
    (before,) = train()
    curves = {each.name: picture(before, "curve", each.position) for each in clip_results(before)}
    api.put(f"/api/releases/{release.pk}/challenge/", {"open": True, "held_back_percent": 90})
    names = [clip.name for clip in open_release(release).clips]
    held = {names[position] for position in Challenge.objects.get().held_back}

    erase("synthetic_squat_1.mp4", "synthetic_front_raise_4.mp4")
    release.refresh_from_db()
    after, names = Run.objects.get(pk=before.pk), [clip.name for clip in open_release(release).clips]
    assert after.scores["blind"]["all"]["mae"] == pytest.approx((1 + 0 + 0 + 0.5) / 4)
    assert {row["all"]["clips"] for row in board()["entries"]} == {5}
    assert "which every score leaves out: 2." in site.get(f"/runs/{after.pk}/").text
    assert b"front_raise_4" not in storage.read_bytes(after.results)
    assert storage.read_bytes(after.pictures).count(b'"curve/') == 5
    for result in clip_results(after):
        assert names[result.position] == result.name
        assert (picture(after, "curve", result.position) == curves[result.name]).all()
    still_held = {names[position] for position in Challenge.objects.get().held_back}
    assert still_held == held - {"synthetic_front_raise_4.mp4"}
    assert train(seeds=[1])[0].scores["blind"]["all"]["clips"] == 5


def test_runs_are_scored_again_before_the_lock_and_a_latecomer_under_it(monkeypatch, train, erase):
    early, late = train(seeds=[0, 1])
    Run.objects.filter(pk=late.pk).update(results="")
    rescored, under_the_lock = [], []

    def note(run, evaluation):
        rescored.append(run.pk)
        set_evaluation(run, evaluation)

    def lock_just_after_it_is_scored(dataset):
        Run.objects.filter(pk=late.pk).update(results=late.results)
        under_the_lock.append(len(rescored))

    monkeypatch.setattr(removal, "set_evaluation", note)
    monkeypatch.setattr(erasing, "lock_dataset", lock_just_after_it_is_scored)
    erase("synthetic_squat_4.mp4")
    assert early.pk in rescored and rescored[under_the_lock[0] :] == [late.pk]
    assert {run.scores["blind"]["all"]["clips"] for run in Run.objects.all()} == {5}


def test_scores_from_before_an_erasure_cannot_be_stored_after_it(train, erase):
    (run,) = train()
    evaluation = Evaluation(clip_results(run))
    assert not run.release.withdrawn
    erase("synthetic_squat_4.mp4")
    with pytest.raises(ClipsWithdrawn):
        store_evaluation(run, evaluation)


def test_erasing_every_test_clip_leaves_the_runs_without_scores(site, demo, train, board, erase):
    (run,) = train()
    erase(*demo.clips.filter(split="test").values_list("name", flat=True))
    assert (board()["entries"], site.get(f"/runs/{run.pk}/").status_code) == ([], 200)


def test_a_release_goes_with_its_runs_but_their_scores_elsewhere_stay(api, demo, release, train, run_jobs):
    origin = train(table="Table 1")[0]
    api.put(f"/api/releases/{release.pk}/challenge/", {"open": True})
    later = cut_release(demo)
    api.post(f"/api/runs/{origin.pk}/evaluate/", {"release": later.pk})
    run_jobs()
    delete_release(release)
    assert not Sweep.objects.exists()
    assert Job.objects.filter(kind="run").count() == Run.objects.count() == 2
    (transfer,) = api.get(f"/api/releases/{later.pk}/leaderboard/").json()["transfers"]
    assert transfer["trained_on"] is None
