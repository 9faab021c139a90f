"""A dataset's Labelling tab: progress, the review queue, agreement, assignment and its rules."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from annotator.models import Annotation, AnnotationState, Policy
from annotator.services import queue, statistics
from annotator.services.policy import labellers, needs_review, policy_of, save_policy, trained_runs
from annotator.services.review import review_queue
from annotator.services.suggestions import suggest_ahead
from datasets.access import dataset_for
from datasets.models import ClipState, Dataset, Role
from datasets.models.clips import SPLIT_CHOICES
from datasets.services.clips import search_clips
from datasets.services.datasets import state_counts
from frontend.pages import Request, page_of, render_in


class PolicyForm(forms.ModelForm):
    class Meta:
        model = Policy
        fields = ["suggestions", "run", "order", "review", "double_percent", "tolerance"]

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(data, instance=policy_of(dataset))
        models: Any = self.fields["run"]
        models.queryset, models.empty_label = trained_runs(dataset), "PhaseNet, as it comes with RepLab"
        models.label_from_instance = lambda run: f"Run {run.pk}: {run}"


class AssignForm(forms.Form):
    labellers = forms.MultipleChoiceField(widget=forms.CheckboxSelectMultiple)
    split = forms.ChoiceField(choices=[("", "Any"), *SPLIT_CHOICES], required=False)
    action = forms.ChoiceField(required=False)
    most = forms.IntegerField(label="Clips in all", min_value=1, required=False, help_text="Empty for all.")

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(data)
        fields: Any = self.fields
        fields["labellers"].choices = (
            labellers(dataset).order_by("username").values_list("username", "username")
        )
        fields["action"].choices = [("", "Any"), *dataset.actions.values_list("name", "name")]


def _show(request: Request, dataset: Dataset, **bound_forms: forms.BaseForm) -> HttpResponse:
    submitted = Annotation.objects.filter(state=AnnotationState.SUBMITTED).select_related("author", "action")
    waiting = review_queue(dataset).select_related("action")
    counts = state_counts([dataset])[dataset.pk]
    context = {
        "tab": "labelling",
        "total": counts.get("all", 0),
        "accepted": counts.get(ClipState.ACCEPTED, 0),
        "states": [(state.value, state.label, counts.get(state, 0)) for state in ClipState],
        "people": statistics.progress(dataset),
        "agreement": statistics.agreement(dataset),
        "needs_review": needs_review(dataset),
        "page": page_of(
            request, waiting.prefetch_related(Prefetch("annotations", submitted, "submitted")), 10
        ),
        "rules": PolicyForm(dataset),
        "assignment": AssignForm(dataset),
        **bound_forms,
    }
    return render_in(request, dataset, "labelling/page.html", context)


def labelling(request: Request, dataset_id: int) -> HttpResponse:
    return _show(request, dataset_for(request.user, dataset_id))


@require_POST
def change_rules(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = PolicyForm(dataset, request.POST)
    if not form.is_valid():
        return _show(request, dataset, rules=form)
    save_policy(form.save(commit=False))
    suggest_ahead(dataset)
    messages.success(request, "Saved the rules for labelling.")
    return redirect("labelling", dataset_id)


@require_POST
def assign(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = AssignForm(dataset, request.POST)
    if not form.is_valid():
        return _show(request, dataset, assignment=form)
    given = form.cleaned_data
    clips = search_clips(dataset, split=given["split"], action=given["action"])
    dealt = queue.assign(dataset, clips, given["labellers"], given["most"])
    messages.success(request, f"Assigned {dealt:,} of the clips." if dealt else "No matching clip was free.")
    return redirect("labelling", dataset_id)


@require_POST
def free_clips(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    freed = queue.release(dataset, request.POST.get("labeller", "").replace("\0", ""))
    messages.success(request, f"Freed {freed:,} of the clips. Their drafts are kept.")
    return redirect("labelling", dataset_id)


urlpatterns = [
    path("datasets/<id:dataset_id>/labelling/", labelling, name="labelling"),
    path("datasets/<id:dataset_id>/labelling/rules/", change_rules, name="labelling-rules"),
    path("datasets/<id:dataset_id>/labelling/assign/", assign, name="assign"),
    path("datasets/<id:dataset_id>/labelling/free/", free_clips, name="free-clips"),
]
