"""Open a release to outsiders. All that an entrant or a visitor learns of a release passes through here."""

import secrets
from dataclasses import replace
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from replab_core.errors import UserError
from replab_datasets.access import visible_datasets
from replab_datasets.formats.writing.exporting import ExportOptions
from replab_datasets.models import Release, Role
from replab_datasets.models.transfers import Export
from replab_datasets.records import Split
from replab_datasets.services.clips import lock_dataset
from replab_datasets.services.exports import request_export
from replab_datasets.services.releases import snapshot_of
from replab_ml.evaluation import cycle_f1, plain_score
from replab_ml.models import Challenge, Run
from replab_ml.protocols import Protocol
from replab_ml.services.leaderboards import Row, give_ranks, leaderboard
from replab_ml.services.results import lock_unchanged, read_results
from replab_ml.services.runs import plan_baseline, queue_runs
from replab_ml.services.suitability import cannot_score

DATA_FORMAT = "replab"
SHOWN_DECIMALS = 3  # with more, one well-chosen table would give several labels away


class LimitReached(UserError):
    """The entrant has no submission left today."""


def challenge_of(release: Release) -> Challenge | None:
    return Challenge.objects.filter(release=release).first()


def challenges_of(user: Any) -> QuerySet[Challenge]:
    """Those of every dataset in which the user has a role."""
    datasets = visible_datasets(user, Role.ENTRANT)
    challenges = Challenge.objects.filter(release__dataset__in=datasets).select_related("release__dataset")
    return challenges.defer("held_back", "release__clip_ids", "release__summary").order_by("-pk")


def open_challenge_of(release: Release) -> Challenge:
    challenge = challenge_of(release)
    if challenge is None or not challenge.is_open:
        raise UserError(f"The challenge on {release} is closed, and takes no more entries.")
    return challenge


def set_challenge(release: Release, by: User, *, is_open: bool, **rules: Any) -> Challenge | None:
    """Opens, changes or closes it. `rules` are fields of `Challenge`; those left out stay as they are."""
    if challenge_of(release) is None and not is_open:
        return None
    if is_open and (problem := cannot_score(release)):
        raise UserError(problem)
    tested = _test_positions(release)
    with transaction.atomic():
        lock_unchanged(release)
        challenge = challenge_of(release) or Challenge(release=release)
        if challenge.pk is None:
            _refuse_shared_labels(release, tested)
        percent = rules.get("held_back_percent", challenge.held_back_percent)
        if percent != challenge.held_back_percent:
            _hold_back(challenge, tested, percent)
        for field, value in {"is_open": is_open, **rules}.items():
            setattr(challenge, field, value)
        challenge.save()
        if is_open and (baseline := plan_baseline(release)):
            queue_runs(baseline, by)
    return challenge


def remove_challenge(release: Release) -> None:
    """The release is private again. Its entries stay on the members' leaderboard."""
    Challenge.objects.filter(release=release).delete()


def takes_anyone(challenge: Challenge) -> bool:
    return challenge.is_open and challenge.anyone_may_join


def join(challenge: Challenge, user: User) -> None:
    """A member keeps the role that they have."""
    if not takes_anyone(challenge):
        raise UserError("Ask this challenge's organisers for an invitation.")
    challenge.release.dataset.members.get_or_create(user=user, defaults={"role": Role.ENTRANT})


def submissions_left(challenge: Challenge, user: User) -> int:
    """Today, by the server's time zone."""
    if not challenge.is_open:
        return 0
    used = challenge.submissions.filter(user=user, created_at__date=timezone.localdate()).count()
    return max(challenge.daily_limit - used, 0)


def check_submission(release: Release, user: User) -> Challenge:
    challenge = open_challenge_of(release)
    if not submissions_left(challenge, user):
        raise LimitReached(
            f"You have used today's submissions, which are limited to {challenge.daily_limit}. "
            f"The next day begins at midnight {timezone.localtime():%Z}."
        )
    return challenge


@transaction.atomic
def count_submission(release: Release, user: User) -> None:
    lock_dataset(release.dataset)  # so that two uploads at once cannot both take the last one
    check_submission(release, user).submissions.create(user=user)


def public_rows(challenge: Challenge) -> list[Row]:
    """The leaderboard for people who may not read the test labels."""
    known = dict(challenge.release.runs.values_list("pk", "open_score"))

    def public(run: dict[str, Any]) -> dict[str, Any]:
        score = _public_score(challenge, run["results"], run["all"], known.get(run["id"]))
        return run | {"all": score, "usable": None}

    members_rows = leaderboard(challenge.release, Protocol.BLIND).entries
    rows = [replace(row, runs=list(map(public, row.runs))) for row in members_rows]
    # Ties go by age, since the members' order rests on the clips that are held back.
    rows.sort(key=lambda row: (row.order(), row.run["id"]))
    give_ranks(rows)
    return rows


def public_score(run: Run) -> dict[str, Any] | None:
    """`clips`, `mae`, `obo` and `f1`."""
    challenge = challenge_of(run.release)
    if challenge is None or not run.results:
        return None
    return _public_score(challenge, run.results, run.scores[Protocol.BLIND]["all"], run.open_score)


def request_data(release: Release, videos: bool) -> Export:
    """The training and validation clips with their labels, and the test clips without."""
    return request_export(release, DATA_FORMAT, ExportOptions(videos=videos, for_entrants=True))


def requested_data(release: Release, videos: bool) -> Export | None:
    exports = release.exports.filter(format=DATA_FORMAT, videos=videos, for_entrants=True)
    return exports.select_related("job").first()


def data_problem(export: Export | None) -> str:
    """Not the job's own error, which is written for members."""
    if export and (export.sha256 or (export.job and export.job.is_active)):
        return ""
    return "The archive has not been made. Ask for it again, and tell the organisers if this goes on."


def _public_score(
    challenge: Challenge, results: str, whole: dict[str, Any], open_score: dict[str, Any] | None
) -> dict[str, Any]:
    score = whole
    if challenge.is_open and challenge.held_back:
        score = open_score or _score_open_part(challenge, results)
    shown = {"clips": score["clips"]}
    for metric in ("mae", "obo", "f1"):
        shown[metric] = None if score.get(metric) is None else round(score[metric], SHOWN_DECIMALS)
    return shown


def _score_open_part(challenge: Challenge, results: str) -> dict[str, Any]:
    held_back = set(challenge.held_back)
    shown = [result for result in read_results(results) if result.position not in held_back]
    score = plain_score(shown) | {"f1": cycle_f1(shown)}
    challenge.release.runs.filter(results=results).update(open_score=score)
    return score


def _test_positions(release: Release) -> list[int]:
    return [position for position, clip in enumerate(snapshot_of(release).clips) if clip.split == Split.TEST]


def _hold_back(challenge: Challenge, tested: list[int], percent: int) -> None:
    if challenge.pk and challenge.submissions.exists():
        raise UserError("Entrants have been scored already, so the share that is held back cannot change.")
    wanted = max(round(len(tested) * percent / 100), 1) if percent else 0
    held = min(wanted, len(tested) - 1)  # at least one clip is left to score
    challenge.held_back = sorted(secrets.SystemRandom().sample(tested, held))
    challenge.release.runs.update(open_score=None)


def _refuse_shared_labels(release: Release, tested: list[int]) -> None:
    """An entrant can download the data of every challenge in the dataset."""

    def test_and_training(each: Release, positions: list[int]) -> tuple[set[int], set[int]]:
        test = {each.clip_ids[position] for position in positions}
        return test, set(each.clip_ids) - test

    test, training = test_and_training(release, tested)
    for other in release.dataset.releases.filter(challenge__isnull=False):
        other_test, other_training = test_and_training(other, _test_positions(other))
        if test & other_training or training & other_test:
            raise UserError(
                f"{other} is a challenge too, and some test clips of the one are training clips of the "
                f"other, so entrants could read their labels. Make {other} private first."
            )
