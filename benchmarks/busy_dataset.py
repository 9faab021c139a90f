"""A dataset of any size as a team leaves it: downloaded, labelled, audited, released twice and trained on.

Only the first clip's files exist. The others have hashes of their own, and what the audit knows of them.
"""

import random
from dataclasses import replace
from datetime import UTC, datetime

from django.contrib.auth.models import User
from django.db import transaction

from replab_annotator.marks import pack
from replab_annotator.models import Annotation, Policy, Suggest, Suggestion
from replab_annotator.services.pairs import compare_labellers
from replab_annotator.services.policy import policy_of
from replab_annotator.services.suggestions import eligible_clips
from replab_core.digest import sha256_of
from replab_datasets import storage
from replab_datasets.demo.clips import demo_clips
from replab_datasets.labels import Labels, Origin
from replab_datasets.models import Clip, Role, Video
from replab_datasets.models.audits import PoseFacts
from replab_datasets.models.downloads import Download
from replab_datasets.services.audits import audit_dataset
from replab_datasets.services.bulk import insert_rows
from replab_datasets.services.datasets import create_dataset
from replab_datasets.services.releases import cut_release, open_release
from replab_jobs.models import Job
from replab_ml.evaluation import ClipResult, Evaluation, scored_clips
from replab_ml.models import Run, Sweep
from replab_ml.protocols import Protocol
from replab_ml.services.results import store_evaluation

NOW = datetime.now(UTC)
SHEET = {"tile_width": 8, "tile_height": 6, "columns": 1, "count": 1, "step": 1000}
STATES = ("accepted",) * 16 + ("submitted", "draft", "todo", "todo")
SEEDS = 5


def _labels(chance, made, by):
    shift = chance.randrange(-4, 5)
    marks = (replace(each, frame=each.frame + shift, origin=Origin.PLACED, by=by) for each in made.marks())
    return Labels.from_marks(marks)


@transaction.atomic
def fill(size, owner):
    """One clip in twenty is gone from YouTube, and one in ten is labelled twice."""
    chance, made = random.Random(size), next(demo_clips())
    dataset = create_dataset(f"size-{size}", owner)
    people = [User.objects.get_or_create(username=f"labeller-{number}")[0] for number in range(8)]
    for person in people:
        dataset.members.create(user=person, role=Role.LABELLER)
    versions = [_labels(chance, made.labels, person.username) for person in people * 10]
    as_json, packed = [each.to_json() for each in versions], [pack(each.marks()) for each in versions]
    actions, frames = list(dataset.actions.values_list("pk", flat=True)), len(made.poses)
    hashes = [sha256_of(f"{size} {number}".encode()) for number in range(size)]
    hashes[0] = storage.put_bytes(made.poses.to_bytes())

    files = ("sha256", "proxy", "poster", "thumbnails", "poses")
    videos = ((*[sha256] * 5, frames, 480, 360, 24, SHEET, NOW) for sha256 in hashes)
    insert_rows(
        Video, (*files, "frame_count", "width", "height", "rate", "sheet", "created_at"), videos, True
    )
    facts = ((sha256, frames, frames, 0, 70 * (number % 7 == 0)) for number, sha256 in enumerate(hashes))
    insert_rows(PoseFacts, ("sha256", "frames", "found", "gap_start", "gap_length"), facts, True)

    def clip(number):
        state, youtube_id = STATES[number % len(STATES)], f"{number:011}"
        labels = (as_json[number % len(versions)], made.labels.count) if state == "accepted" else (None, None)
        media = (None, "", 0) if number % 20 == 19 else (hashes[number], hashes[number], frames)
        place = (dataset.pk, f"clip{number}.mp4", "train" if number % 3 else "test", chance.choice(actions))
        source = {"youtube_id": youtube_id, "span": [0, 10]}
        return *place, state, *labels, youtube_id, source, *media, {"person": f"p{number % 500}"}

    columns = ("dataset", "name", "split", "action", "state", "labels", "count", "youtube_id", "source")
    insert_rows(Clip, (*columns, "video", "poses", "frame_count", "fields"), map(clip, range(size)))
    ids = list(dataset.clips.order_by("pk").values_list("pk", flat=True))
    insert_rows(Download, ("clip", "state", "reason"), ((pk, "gone", "Private video") for pk in ids[19::20]))
    _suggest(dataset, chance)
    jobs = (
        ("prepare", "prepare", "Prepare", {"sha256": each}, dataset.scope, "done", NOW) for each in hashes
    )
    insert_rows(Job, ("kind", "queue", "title", "payload", "scope", "state", "created_at"), jobs)
    work = (
        (pk, dataset.pk, person.pk, state, marks, marks, chance.randrange(5, 120), NOW)
        for number, pk in enumerate(ids)
        if (state := STATES[number % len(STATES)]) != "todo"
        for person in chance.sample(people, 1 + (number % 10 == 1))
        for marks in [chance.choice(packed)]
    )
    columns = ("clip", "dataset", "author", "state", "marks", "independent", "seconds", "submitted_at")
    insert_rows(Annotation, columns, work)
    compare_labellers(dataset.clips.all(), policy_of(dataset).tolerance)
    return dataset


def _suggest(dataset, chance):
    """Every clip has a current suggestion, as large as a real one for ten actions."""
    told = ["", *dataset.actions.values_list("name", flat=True)]
    inputs = dict(
        eligible_clips(Policy(dataset=dataset, suggestions=Suggest.ALL)).values_list("pk", "inputs")
    )
    curve = [chance.randrange(101) for _ in range(160)]

    def row(pk):
        count = chance.randrange(2, 9)
        found = [[start, start + 12, start, start + 6, 0.9] for start in range(0, 12 * count, 12)]
        return pk, inputs[pk], "phasenet", dict.fromkeys(told, found), count, chance.random(), curve

    columns = ("clip", "inputs", "model", "repetitions", "count", "certainty", "curve")
    insert_rows(Suggestion, columns, map(row, inputs))


def release_twice(dataset):
    """The second has another action for one clip in a hundred."""
    audit_dataset(dataset, with_model=False)
    first = cut_release(dataset)
    changed = list(dataset.clips.values_list("pk", flat=True))[::100]
    dataset.clips.filter(pk__in=changed).update(action=dataset.actions.last())
    return first, cut_release(dataset)


def add_runs(release, runs):
    """Two sets of made-up counts, shared out over so many runs of SEEDS seeds to a recipe."""
    chance, tested = random.Random(0), scored_clips(open_release(release).clips)
    sweep = Sweep.objects.create(release=release, method="gmfl-net", title="Table V: bilinear learning")
    scored = [Run(release=release, trained_on=release, method="gmfl-net", seed=seed) for seed in (0, 1)]
    for run in scored[:runs]:
        counts = (dict.fromkeys(map(str, Protocol), true + chance.randrange(-2, 3)) for _, _, true in tested)
        results = [
            ClipResult(at, clip.name, clip.action, true, True, each, clip.action, *[clip.labels.cycles] * 2)
            for (at, clip, true), each in zip(tested, counts, strict=True)
        ]
        run.model = storage.put_bytes(b"never loaded")
        run.history = {str(epoch): {"loss": 1 / epoch} for epoch in range(1, 41)}
        store_evaluation(run, Evaluation(results))
    shared = ("release", "trained_on", "method", "model", "scores", "results", "pictures", "history")
    Run.objects.bulk_create(
        Run(
            **{field: getattr(scored[number % 2], field) for field in shared},
            settings={"epochs": number // SEEDS, "bilinear": "sum"},
            variant=f"epochs={number // SEEDS}",
            seed=number % SEEDS,
            sweep=sweep if number < 30 else None,
        )
        for number in range(2, runs)
    )
    return scored[0], scored[:runs][-1], sweep
