"""Entries: methods that ran elsewhere, and rank from a table of their counts."""

from collections.abc import Sequence
from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet

from replab_core.errors import UserError
from replab_datasets.formats.releases.snapshot import StoredClip
from replab_datasets.models import Release
from replab_datasets.records import Split
from replab_datasets.services.datasets import check_name
from replab_datasets.services.releases import snapshot_of
from replab_ml.access import is_entrant
from replab_ml.evaluation import ClipResult, Evaluation
from replab_ml.models import Run, RunKind
from replab_ml.protocols import Protocol
from replab_ml.services import challenges
from replab_ml.services.predictions import Answer, Matched, read_predictions
from replab_ml.services.results import lock_unchanged, set_evaluation
from replab_ml.services.runs import plan_baseline, queue_runs
from replab_ml.services.suitability import cannot_score

MOST_LISTED = 100
_NO_ANSWER = Answer(None, [])


def own_entries(release: Release, user: User) -> QuerySet[Run]:
    return release.runs.filter(kind=RunKind.UPLOADED, created_by=user)


def submit_entry(
    release: Release,
    table: Path,
    shown_as: str,
    by: User,
    *,
    method: str,
    description: str = "",
    link: str = "",
    preview: bool = False,
    replaces: Run | None = None,
) -> Run:
    """A preview is scored and lists what did not match, but does not rank. Otherwise all must match."""
    by_entrant = is_entrant(by, release)
    if by_entrant:
        challenges.check_submission(release, by)
    if problem := cannot_score(release):
        raise UserError(problem)
    run = Run(release=release, kind=RunKind.UPLOADED, created_by=by, ranked=not preview, replaces=replaces)
    run.method, run.description, run.link = check_name(method, "A method"), description, link
    if replaces:
        if replaces.release_id != release.pk or replaces.kind != RunKind.UPLOADED:
            raise UserError(f"Run {replaces.pk} is no entry of {release}, so this cannot replace it.")
        run.description, run.link = description or replaces.description, link or replaces.link

    clips = snapshot_of(release).clips
    matched = read_predictions(table, shown_as, clips)
    # Which test clips have a count is a fact about the labels, so an entrant answers for them all.
    missing = [
        clip.name
        for position, clip in enumerate(clips)
        if clip.split == Split.TEST
        and position not in matched.answers
        and (by_entrant or clip.count is not None)
    ]
    _check_match(matched, missing, shown_as, preview)
    run.unmatched = {
        "rows": len(matched.strays),
        "row_problems": matched.strays[:MOST_LISTED],
        "clips": len(missing),
        "clip_names": missing[:MOST_LISTED],
    }
    set_evaluation(run, Evaluation(_results(clips, matched)))

    with transaction.atomic():
        lock_unchanged(release)
        if by_entrant:
            challenges.count_submission(release, by)
        run.save()
        _withdraw_replaced(run)
    if not by_entrant and (baseline := plan_baseline(release)):
        queue_runs(baseline, by)
    return run


@transaction.atomic
def edit_entry(
    run: Run,
    by: User,
    *,
    method: str | None = None,
    description: str | None = None,
    link: str | None = None,
    ranked: bool | None = None,
) -> None:
    """None leaves a part as it is. `ranked` puts the entry on the leaderboard, or withdraws it."""
    if run.kind != RunKind.UPLOADED:
        raise UserError(f"Run {run.pk} ran here, so it is no entry. It can be deleted, but not changed.")
    if ranked and not run.ranked and is_entrant(by, run.release):
        challenges.open_challenge_of(run.release)  # or entrants could choose by the final scores
    name = None if method is None else check_name(method, "A method")
    given = {"method": name, "description": description, "link": link, "ranked": ranked}
    changes = {field: value for field, value in given.items() if value is not None}
    for field, value in changes.items():
        setattr(run, field, value)
    run.save(update_fields=list(changes))
    _withdraw_replaced(run)


def _check_match(matched: Matched, missing: Sequence[str], shown_as: str, preview: bool) -> None:
    if preview and matched.answers:
        return  # its page lists what did not match
    if matched.strays:
        raise UserError(matched.strays[0])
    if missing:
        raise UserError(
            f"{shown_as} has no row for {len(missing):,} of the test clips, such as {missing[0]}. "
            "Give each a row, with an empty count where the method has no answer."
        )


def _results(clips: Sequence[StoredClip], matched: Matched) -> list[ClipResult]:
    results = []
    for position, clip in enumerate(clips):
        if clip.split == Split.TEST and clip.labels and clip.labels.count is not None:
            answer = matched.answers.get(position, _NO_ANSWER)
            result = ClipResult(
                position=position,
                name=clip.name,
                action=clip.action,
                true=clip.labels.count,
                usable=answer.count is not None,
                counts={Protocol.BLIND: answer.count or 0},
                cycles=answer.cycles,
                true_cycles=clip.labels.cycles,
            )
            results.append(result)
    return results


def _withdraw_replaced(run: Run) -> None:
    if run.ranked and run.replaces_id:
        Run.objects.filter(pk=run.replaces_id).update(ranked=False)
        run.replaces = None
        run.save(update_fields=["replaces"])
