"""Three people do things in a random order, often from pages that are out of date."""

import random
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from replab_annotator.models import Annotation
from replab_datasets.models import Role
from tests.support.people import marks

STEPS = 150
RULES = [
    {"review": "team", "double_percent": 0},
    {"review": "always", "double_percent": 100},
    {"review": "never", "double_percent": 50},
]


def frames_of(shown):
    return sorted((mark["frame"], mark["kind"]) for mark in shown)


class Team:
    def __init__(self, people, clips, seed):
        self.people, self.clips, self.dice = people, clips, random.Random(seed)
        self.pages = {}  # what each person last saw of each clip, by route and tab
        self.done = Counter()

    def page(self, name, clip, route):
        """One of two tabs, which half of the time is not loaded anew."""
        tab = (name, clip, route, self.dice.randrange(2))
        if tab not in self.pages or self.dice.random() < 0.5:
            self.pages[tab] = self.people[name].read(clip, route)
        return self.pages[tab]

    def save(self, name, clip, route="annotation"):
        page = self.page(name, clip, route)
        *starts, end = sorted(self.dice.sample(range(100), self.dice.randint(2, 5)))
        given, action = marks(start=starts, end=[end]), self.dice.choice(["squat", "lunge"])
        if "version" not in page:  # she is labelling it herself, and may not review it yet
            return None
        saved = self.people[name].save(clip, given, page["version"], route, action=action)
        if saved.status_code == 200:
            page.update(saved.json(), marks=given, action=action)
        return saved

    def submit(self, name, clip, route="annotation"):
        page, before = self.page(name, clip, route), (clip.state, clip.labels)
        if "version" not in page:
            return None
        in_review = clip.annotations.filter(state="submitted").exists()
        # A program may send the version alone, once it has saved.
        seen = {} if page["version"] and self.dice.random() < 0.5 else {"marks": page["marks"]}
        answer = self.people[name].post(clip, f"{route}/submit", version=page["version"], **seen)
        if answer.status_code == 200 and clip.state == "accepted":
            stored = [mark.to_json() for mark in clip.accepted_labels.marks()]
            assert frames_of(stored) == frames_of(page["marks"]), "labels that their accepter did not see"
            assert str(clip.action) == page["action"]
            assert route != "review" or in_review or before[0] == "accepted", "marks that had left review"
        else:
            assert clip.labels == before[1]
        return answer

    def step(self):
        name = self.dice.choice(list(self.people))
        person, clip = self.people[name], self.dice.choice(self.clips)
        reviewer = self.dice.choice(["owner", "rita"])
        comment = {"frame": 1, "text": "Again", "send_back": True}
        deeds = {
            "save": (5, lambda: self.save(name, clip)),
            "submit": (5, lambda: self.submit(name, clip)),
            "edit in review": (2, lambda: self.save(reviewer, clip, "review")),
            "accept": (3, lambda: self.submit(reviewer, clip, "review")),
            "send back": (2, lambda: self.people[reviewer].post(clip, "review/comments", **comment)),
            "skip": (2, lambda: person.post(clip, "skip", reason="No")),
            "take back": (3, lambda: person.post(clip, "reopen")),
            "next": (1, lambda: person.of_dataset("next-clip", "post")),
            "next review": (1, lambda: self.people[reviewer].of_dataset("next-review", "post")),
            "assign": (1, lambda: self.people["owner"].of_dataset("assignments", "post", labellers=[name])),
            "free": (1, lambda: self.free(name)),
            "time passes": (1, expire_leases),
        }
        (deed,) = self.dice.choices(list(deeds), [weight for weight, _ in deeds.values()])
        clip.refresh_from_db()
        answer = deeds[deed][1]()
        if answer is not None:
            assert answer.status_code in (200, 400, 403, 409), deed
            self.done[deed] += answer.status_code == 200

    def free(self, name):
        owner = self.people["owner"]
        return owner.api.delete(f"/api/datasets/{owner.dataset.pk}/assignments/?labeller={name}")

    def check_states(self):
        for clip in self.clips:
            clip.refresh_from_db()
            work = list(clip.annotations.filter(is_review=False))
            states = {one.state for one in work}
            if clip.state == "submitted":
                assert "submitted" in states, "in review with nothing to review"
            elif clip.state != "draft":
                assert "submitted" not in states, "a submission that nobody will see"
            if clip.state == "skipped":
                assert not any(one.assigned for one in work), "skipped out of its labeller's hands"
            if states == {"submitted", "skipped"}:
                assert clip.state == "submitted", "waiting for a labeller who has given up"

    def finish(self):
        """Everyone does only what the queues hand them, until those are empty."""
        by_id = {clip.pk: clip for clip in self.clips}
        expire_leases()
        for _ in range(3):
            for person in self.people.values():
                while clip_id := person.next():
                    person.label(by_id[clip_id])
            for person in (self.people["owner"], self.people["rita"]):
                while clip_id := person.of_dataset("next-review", "post").json()["clip"]:
                    assert person.submit(by_id[clip_id], "review").status_code == 200


def expire_leases():
    Annotation.objects.exclude(held_until=None).update(held_until=timezone.now() - timedelta(seconds=1))


@pytest.mark.parametrize("rules", RULES, ids=lambda rules: rules["review"])
@pytest.mark.parametrize("seed", range(2))
def test_no_clip_is_stranded_and_labels_are_what_their_accepter_saw(boss, join, dataset, rules, seed):
    people = {"owner": boss, "rita": join("rita", Role.REVIEWER), "ada": join("ada")}
    clips = [dataset.clips.create(name=f"clip{number}", frame_count=100) for number in range(2)]
    boss.rule(**rules)
    team = Team(people, clips, seed)
    for _ in range(STEPS):
        team.step()
        team.check_states()
    team.finish()
    assert set(dataset.clips.values_list("state", flat=True)) <= {"accepted", "skipped"}
    assert min(team.done[deed] for deed in ("save", "submit", "take back")) > 0
