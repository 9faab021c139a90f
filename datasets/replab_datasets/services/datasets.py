"""Create and change datasets and their actions."""

from collections.abc import Iterable
from dataclasses import asdict

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.db.models import Count

from replab_accounts.services import require_own_work
from replab_core.errors import Conflict, UserError
from replab_datasets.actions import STANDARD_ACTIONS, ActionSpec, names_by_spelling, spelling_key
from replab_datasets.formats.fields import field_name
from replab_datasets.models import Action, ClipState, Dataset, Member, Release, Role
from replab_datasets.models.transfers import Export
from replab_datasets.services.clips import lock_dataset

MAX_NAME_LENGTH = 80


def check_name(name: str, of: str) -> str:
    """Such a name is safe in a path, a spreadsheet and `NAME@1`."""
    name = " ".join(name.split())
    if not name[:1].isalnum() or not name.isprintable() or set(name) & set("@/\\"):
        raise UserError(
            f"{of}'s name starts with a letter or digit and holds no @, / or \\, unlike “{name}”."
        )
    if len(name) > MAX_NAME_LENGTH:
        raise UserError(f"{of}'s name has at most {MAX_NAME_LENGTH} characters.")
    return name


def create_dataset(
    name: str,
    owner: User | None = None,
    *,
    description: str = "",
    synthetic: bool = False,
    actions: Iterable[ActionSpec] = STANDARD_ACTIONS,
) -> Dataset:
    if owner:
        require_own_work(owner)
    name = check_name(name, "A dataset")
    try:
        with transaction.atomic():
            dataset = Dataset.objects.create(name=name, description=description, synthetic=synthetic)
            Action.objects.bulk_create(Action(dataset=dataset, **asdict(spec)) for spec in actions)
            if owner:
                Member.objects.create(dataset=dataset, user=owner, role=Role.OWNER)
    except IntegrityError as error:
        raise _name_taken(name) from error
    return dataset


def free_name(wanted: str) -> str:
    taken = set(Dataset.objects.filter(name__startswith=wanted).values_list("name", flat=True))
    candidates = (wanted, *(f"{wanted}-{number}" for number in range(2, len(taken) + 2)))
    return next(name for name in candidates if name not in taken)


def find_dataset(name: str) -> Dataset:
    if dataset := Dataset.objects.filter(name=name).first():
        return dataset
    known = ", ".join(Dataset.objects.values_list("name", flat=True)[:20]) or "none yet"
    raise UserError(f"There is no dataset called {name}. The datasets are: {known}.")


def find_release(label: str) -> Release:
    name, _, number = label.partition("@")
    dataset = find_dataset(name)
    releases = {str(release.number): release for release in dataset.releases.defer("clip_ids", "summary")}
    if number not in releases:
        known = ", ".join(map(str, releases.values())) or f"none yet; cut one with `replab release {name}`"
        raise UserError(f"There is no release {label}. The releases are: {known}.")
    return releases[number]


def describe_dataset(dataset: Dataset, **changes: str) -> None:
    """Sets any of `name`, `description`, `credit`, `licence` and `split_by`. No release's hash changes."""
    if "name" in changes:
        changes["name"] = check_name(changes["name"], "A dataset")
    if changes.get("split_by"):
        changes["split_by"] = field_name(changes["split_by"])
    try:
        with transaction.atomic():
            lock_dataset(dataset)
            if changes.get("name", dataset.name) != dataset.name:
                # Finished archives hold the old name.
                Export.objects.filter(release__dataset=dataset).exclude(sha256="").delete()
            Dataset.objects.filter(pk=dataset.pk).update(**changes)
    except IntegrityError as error:
        raise _name_taken(changes["name"]) from error
    dataset.refresh_from_db()


def _name_taken(name: str) -> Conflict:
    return Conflict(f"There is already a dataset called {name}. Choose another name.")


def state_counts(datasets: Iterable[Dataset]) -> dict[int, dict[str, int]]:
    """For each dataset's id, how many clips are in each state, and `all`."""
    counts = {dataset.pk: dict.fromkeys([*ClipState.values, "all"], 0) for dataset in datasets}
    rows = Dataset.objects.filter(pk__in=counts, clips__isnull=False).order_by()
    for dataset_id, state, clips in rows.values_list("pk", "clips__state").annotate(Count("clips")):
        counts[dataset_id][state] = clips
        counts[dataset_id]["all"] += clips
    return counts


def find_action(dataset: Dataset, spelling: str) -> Action:
    actions = {action.name: action for action in dataset.actions.all()}
    name = names_by_spelling(action.spec for action in actions.values()).get(spelling_key(spelling))
    if name is None:
        raise UserError(f"{dataset} has no action “{spelling}”. Its actions are: {', '.join(actions)}.")
    return actions[name]


def save_action(dataset: Dataset, spec: ActionSpec, action: Action | None = None) -> Action:
    """Adds an action, or changes the one given."""
    action = action or Action(dataset=dataset)
    name = check_name(spec.name, "An action")
    others = names_by_spelling(other.spec for other in dataset.actions.exclude(pk=action.pk))
    for spelling in (name, *spec.spellings):
        if other := others.get(spelling_key(spelling)):
            raise Conflict(f"“{spelling}” already means the action {other}.")
    action.name, action.spellings = name, list(spec.spellings)
    action.pose1, action.pose2 = spec.pose1, spec.pose2
    action.save()
    return action


def delete_action(action: Action) -> None:
    if clips := action.clips.count():
        raise Conflict(f"{clips} clips show {action}. Give them another action first.")
    action.delete()
