from replab_annotator.services.policy import policy_of
from tests.support.confirming import confirm

RULES = {"suggestions": "none", "order": "listed", "review": "team", "double_percent": 10, "tolerance": 3}


def test_the_next_clip_link_leads_to_a_clip_or_says_that_none_is_free(site, dataset):
    address = f"/datasets/{dataset.pk}/next-clip/"
    assert "No clip is free" in site.get(address, follow=True).text
    dataset.clips.create(name="bare")
    assert "Waiting for a prepared video or poses: 1." in site.get(address, follow=True).text
    clip = dataset.clips.create(name="one", frame_count=9)
    assert site.get(address).url == f"/clips/{clip.pk}/"


def test_when_others_hold_every_clip_the_page_says_so(site, dataset, join):
    dataset.clips.create(name="one", frame_count=9)
    join("ada").next()
    page = site.get(f"/datasets/{dataset.pk}/next-clip/", follow=True).text
    assert "No clip is free for you to label. With other labellers, or left to them: 1." in page


def test_work_in_review_is_listed_with_the_action_that_its_labeller_chose(site, dataset, join, clip):
    join("ada").label(clip, action="lunge")
    assert "<td>lunge</td>" in site.get(f"/datasets/{dataset.pk}/labelling/").text


def test_the_owner_changes_the_rules_and_hears_of_a_bad_value(site, dataset):
    address = f"/datasets/{dataset.pk}/labelling/rules/"
    assert "less than or equal to 100" in site.post(address, RULES | {"double_percent": 101}).text
    site.post(address, RULES)
    assert (policy_of(dataset).suggestions, policy_of(dataset).double_percent) == ("none", 10)


def test_the_owner_assigns_clips_and_frees_them(site, dataset, clips, join):
    join("ada")
    address = f"/datasets/{dataset.pk}/labelling"
    assert (
        "Assigned 3 of" in site.post(f"{address}/assign/", {"labellers": "ada", "most": 3}, follow=True).text
    )
    asked = site.post(f"{address}/free/", {"labeller": "ada"})
    assert "Free 3 of the clips that ada holds?" in asked.text
    assert "Freed 3 of" in confirm(site, asked, follow=True).text


def test_the_review_queue_links_to_each_waiting_clip(site, dataset, clip, join):
    join("ada").label(clip)
    assert f'href="/clips/{clip.pk}/review/"' in site.get(f"/datasets/{dataset.pk}/labelling/").text
    assert site.get(f"/datasets/{dataset.pk}/next-review/").url == f"/clips/{clip.pk}/review/"
