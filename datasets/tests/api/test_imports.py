from datetime import timedelta

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from replab_datasets.labels import Labels
from replab_datasets.models import Role
from replab_datasets.services.clips import accept_labels
from tests.support.tables import COUNTIX, COUNTIX_TEST, KINETICS, REPCOUNT, pose_layout, zipped


def table(name, text):
    return SimpleUploadedFile(name, text.encode())


def upload(api, dataset, *files, **options):
    response = api.post(
        f"/api/datasets/{dataset.pk}/imports/", {"file": files, **options}, format="multipart"
    )
    assert response.status_code == 202, response.json()
    return f"/api/imports/{response.json()['id']}/"


def confirm(api, address, **choice):
    return api.post(f"{address}confirm/", choice, format="json").status_code


def test_an_archive_is_previewed_then_imported_and_its_upload_is_deleted(api, dataset, tmp_path, run_jobs):
    with zipped(pose_layout(tmp_path / "release")).open("rb") as file:
        address = upload(api, dataset, file)
    assert confirm(api, address) == 409
    assert run_jobs() == []
    assert api.get(address).json()["report"]["clips"] == {"train": 2, "test": 2}
    assert not dataset.clips.exists()
    assert (confirm(api, address), confirm(api, address), api.delete(address).status_code) == (202, 409, 409)
    assert (run_jobs(), dataset.clips.count(), api.get(address).json()["imported"]) == ([], 5, True)
    assert not default_storage.exists(dataset.uploads.get().files[0]["stored"])


def test_tables_and_options_can_be_added_to_a_preview(api, dataset, run_jobs):
    address = upload(
        api, dataset, table("countix_train.csv", COUNTIX), table("countix_test.csv", COUNTIX_TEST)
    )
    api.post(address, {"file": table("kinetics.csv", KINETICS), "preset": "fitness"}, format="multipart")
    assert run_jobs() == []
    assert api.get(address).json()["report"]["actions"] == {"pull_up": 1, "squat": 1}


def test_a_broken_table_fails_its_preview_with_the_name_that_its_owner_knows(api, dataset, run_jobs):
    address = upload(api, dataset, table("my train.csv", REPCOUNT.replace(",41", ",x")))
    run_jobs()
    assert api.get(address).json()["job"]["error"] == "my train.csv, row 2, column L4: “x” is not a number."


def test_a_conflict_needs_a_choice(api, dataset, run_jobs):
    clip = dataset.clips.create(name="a.mp4")
    accept_labels(clip, Labels(stated_count=9))
    address = upload(api, dataset, table("train.csv", REPCOUNT))
    run_jobs()
    assert api.get(address).json()["report"]["conflicts"][0]["id"] == clip.pk
    assert (confirm(api, address), confirm(api, address, on_conflict="replace")) == (409, 202)
    assert (run_jobs(), dataset.clips.get(pk=clip.pk).count) == ([], 2)


def test_an_upload_that_nobody_confirmed_goes_after_a_week(api, dataset):
    upload(api, dataset, table("train.csv", REPCOUNT))
    stored = dataset.uploads.get().files[0]["stored"]
    dataset.uploads.update(created_at=timezone.now() - timedelta(days=8))
    upload(api, dataset, table("test.csv", REPCOUNT))
    assert (str(dataset.uploads.get()), default_storage.exists(stored)) == ("test.csv", False)


def test_only_a_reviewer_imports(api, api_as, make_user, dataset):
    address = upload(api, dataset, table("train.csv", REPCOUNT))
    imports = f"/api/datasets/{dataset.pk}/imports/"
    for user, status in ((make_user("labeller", dataset, Role.LABELLER), 403), (make_user("stranger"), 404)):
        client = api_as(user)
        answers = [client.get(imports), client.get(address), client.delete(address)]
        answers += [
            client.post(path) for path in (imports, f"{imports}fetch/", address, f"{address}confirm/")
        ]
        assert {answer.status_code for answer in answers} == {status}
    assert api_as(make_user("reviewer", dataset, Role.REVIEWER)).get(address).status_code == 200
