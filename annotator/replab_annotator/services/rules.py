"""Change a dataset's rules for labelling, and all that follows from them."""

from django.db import transaction

from replab_annotator.models import Policy
from replab_annotator.services.pairs import compare_labellers
from replab_annotator.services.policy import policy_of, trained_runs
from replab_annotator.services.states import stop_waiting
from replab_annotator.services.suggestions import suggest_ahead
from replab_core.errors import UserError


def save_policy(policy: Policy) -> None:
    if policy.run_id and not trained_runs(policy.dataset).filter(pk=policy.run_id).exists():
        raise UserError(f"Run {policy.run_id} is not a model of {policy.dataset} that can suggest marks.")
    with transaction.atomic():
        if policy.tolerance != policy_of(policy.dataset).tolerance:
            compare_labellers(policy.dataset.clips.all(), policy.tolerance)
        policy.save()
    stop_waiting(policy.dataset)  # clips that waited for a second labeller may need none any more
    suggest_ahead(policy.dataset)
