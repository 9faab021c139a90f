from replab_datasets.labels import Labels
from replab_datasets.services.clips import accept_labels
from replab_ml.models import Run


def test_a_table_queues_a_run_for_each_row_from_the_papers_preset(site, train):
    runs = train(table="Table 1")
    assert [(run.settings["answer"], run.settings["faithful"]) for run in runs] == [(3, True), (5, True)]
    page = site.get(f"/sweeps/{runs[0].sweep_id}/").text
    assert page.index("Three") < page.index("0.425") < page.index("Five")


def test_the_form_sends_only_changed_settings_over_the_papers_preset(site, release):
    form = {"seeds": "0", "device": "cpu", "set_answer": "4", "set_breaks": "on", "table": "Table 1"}
    site.post(f"/releases/{release.pk}/train/?method=probe&preset=", form)
    assert Run.objects.first().settings == {"answer": 5, "breaks": True, "faithful": True}


def test_a_table_shows_and_downloads_its_validation_scores(api, site, demo, cut_again, train):
    clip = demo.clips.get(name="synthetic_squat_1.mp4")
    clip.split = "valid"
    clip.save()
    accept_labels(clip, Labels(stated_count=10))
    cut_again()
    sweep = train(table="Table 1")[0].sweep_id
    for text in (site.get(f"/sweeps/{sweep}/").text, api.get(f"/api/sweeps/{sweep}/table.csv").text):
        assert text.index("Three") < text.index("MAE 0.700") < text.index("Five") < text.index("MAE 0.500")


def test_cancelling_a_table_stops_its_own_runs_alone(api, site, release):
    runs = api.post(f"/api/releases/{release.pk}/train/", {"method": "probe", "table": "Table 1"}).json()
    site.post(f"/sweeps/{runs[0]['sweep']}/cancel/")
    assert [run.state for run in Run.objects.all()] == ["cancelled", "cancelled", "queued"]
