"""Where an owner sets a dataset's rules for labelling, and assigns clips."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from replab_annotator.models import Policy
from replab_annotator.services import queue
from replab_annotator.services.policy import labellers, policy_of, trained_runs
from replab_annotator.services.rules import save_policy
from replab_datasets.access import dataset_for
from replab_datasets.models import Dataset, Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.services.searching import search_clips
from replab_frontend.pages import Request, posted, render_in
from replab_ml.models import Run

MOST_RUNS = 50


class PolicyForm(forms.ModelForm):
    class Meta:
        model = Policy
        fields = ["suggestions", "run", "order", "review", "double_percent", "tolerance"]

    def __init__(self, dataset: Dataset, data: Any = None) -> None:
        super().__init__(data, instance=policy_of(dataset))
        field: Any = self.fields["run"]
        newest = trained_runs(dataset).values_list("pk", flat=True)[:MOST_RUNS]
        offered = Run.objects.filter(pk__in=[*newest, self.instance.run_id])
        field.queryset = offered.only("kind", "method", "settings", "variant")
        field.empty_label = "RepLab’s own counter"
        field.label_from_instance = lambda run: f"Run {run.pk}: {run}"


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
    context = {"tab": "labelling", "rules": PolicyForm(dataset), "assignment": AssignForm(dataset)}
    return render_in(request, dataset, "labelling/rules.html", context | bound_forms)


def change_rules(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = PolicyForm(dataset, posted(request))
    if not form.is_valid():
        return _show(request, dataset, rules=form)
    save_policy(form.save(commit=False))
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


urlpatterns = [
    path("datasets/<id:dataset_id>/labelling/rules/", change_rules, name="labelling-rules"),
    path("datasets/<id:dataset_id>/labelling/assign/", assign, name="assign"),
]
