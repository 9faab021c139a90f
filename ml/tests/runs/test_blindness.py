import pytest

from replab_datasets import storage
from replab_datasets.labels import Labels
from replab_datasets.models import Video
from replab_datasets.services.clips import accept_labels
from replab_ml.methods.registry import BUILT_IN
from replab_ml.services.results import clip_results
from replab_vision.flow.extract import extract_flow
from tests.support.videos import write_bar_coded

BRIEF_TRAINING = {
    "gmfl-net": {"epochs": 1, "width": 8},
    "poserac": {"epochs": 1},
    "phasenet": {"rhythm_steps": 8, "pose_steps": 8, "tuning_steps": 0},
    "racnet": {"epochs": 1, "backbone": "flow", "embedding": 16, "stages": 1, "layers": 2, "window": 64},
    "racnet-pose": {"epochs": 1, "embedding": 16, "stages": 1, "layers": 2, "window": 64},
}


@pytest.fixture(scope="module")
def flow(tmp_path_factory):
    path = tmp_path_factory.mktemp("flow") / "film.mp4"
    write_bar_coded(path, 260)
    return extract_flow(path)


@pytest.mark.parametrize("method", BUILT_IN)
def test_changing_the_test_labels_changes_no_blind_prediction(demo, cut_again, train, flow, method):
    for clip in demo.clips.all():
        stored_flow = storage.put_bytes(flow[: clip.frame_count].to_bytes())
        never_decoded = storage.put_bytes(clip.name.encode())
        clip.video = Video.objects.create(
            sha256=never_decoded, flow=stored_flow, frame_count=clip.frame_count
        )
        clip.save()
    cut_again()
    (before,) = train(method=method, settings=BRIEF_TRAINING.get(method, {}))
    for clip in demo.clips.filter(split="test"):
        clip.action = demo.actions.first()
        clip.save()
        accept_labels(clip, Labels(pose1=(3,), pose2=(6,), cycles=((3, 9),), stated_count=50))
    cut_again()
    (after,) = train(method=method, settings=BRIEF_TRAINING.get(method, {}))

    def said(run):
        return {
            each.name: (each.counts["blind"], each.predicted_action, each.cycles)
            for each in clip_results(run)
        }

    assert (before.state, after.state) == ("done", "done"), before.job.error
    assert before.scores["blind"]["usable"]["clips"] == 6
    assert (before.model, before.pictures, said(before)) == (after.model, after.pictures, said(after))
    assert before.scores != after.scores
