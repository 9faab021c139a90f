from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from django.views.decorators.http import require_POST

from replab_core.errors import UserError
from replab_datasets.access import dataset_for
from replab_datasets.actions import ActionSpec
from replab_datasets.models import Role
from replab_datasets.models.datasets import MAX_TEXT
from replab_datasets.services import datasets as services
from replab_datasets.services import deleting
from replab_datasets.services.splitting import split_anew
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, form_errors, posted, render_in

FEW_LINES = forms.Textarea({"rows": 3})


class NewDatasetForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    description = forms.CharField(required=False, max_length=MAX_TEXT, widget=FEW_LINES)


class AboutForm(forms.Form):
    name = forms.CharField(
        required=False, help_text="Its releases take a new name too, and keep their hashes."
    )
    description = forms.CharField(required=False, max_length=MAX_TEXT, widget=FEW_LINES)
    credit = forms.CharField(
        required=False, max_length=MAX_TEXT, widget=FEW_LINES, help_text="Who made the videos and labels."
    )
    licence = forms.CharField(required=False, max_length=200)
    split_by = forms.CharField(
        label="Field that splits must keep apart",
        required=False,
        help_text="The audit and each release check that none of its values is in two splits.",
    )


class SplitForm(forms.Form):
    test = forms.IntegerField(label="Test, %", initial=30, min_value=1, max_value=99)
    valid = forms.IntegerField(label="Validation, %", initial=0, min_value=0, max_value=98)
    seed = forms.IntegerField(initial=0)
    by = forms.CharField(
        label="By field",
        required=False,
        help_text="Such as person. None of its values will be in two splits.",
    )


class ActionForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    pose1 = forms.CharField(
        label="Pose I", max_length=200, required=False, help_text="Such as: arms straight."
    )
    pose2 = forms.CharField(label="Pose II", max_length=200, required=False, help_text="Such as: arms bent.")
    spellings = forms.CharField(
        label="Other spellings", required=False, help_text="With commas between. Imports recognise them."
    )

    def clean_spellings(self) -> tuple[str, ...]:
        spellings = (part.strip() for part in self.cleaned_data["spellings"].split(","))
        return tuple(spelling for spelling in spellings if spelling)


def new_dataset(request: Request) -> HttpResponse:
    form = NewDatasetForm(posted(request))
    imports_next = request.GET.get("then") == "import"
    if form.is_valid():
        with form_errors(form):
            dataset = services.create_dataset(owner=request.user, **form.cleaned_data)
            return redirect("import" if imports_next else "clips", dataset.pk)
    return render(request, "datasets/new.html", {"form": form, "imports_next": imports_next})


def dataset_settings(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = AboutForm(posted(request), initial=vars(dataset))
    if form.is_valid():
        with form_errors(form):
            changes = {name: text for name, text in form.cleaned_data.items() if name in request.POST}
            services.describe_dataset(dataset, **changes)
            messages.success(request, "Saved.")
            return redirect("dataset-settings", dataset.pk)
    split_form = SplitForm(initial={"by": dataset.split_by})
    context = {"tab": "settings", "form": form, "split_form": split_form}
    return render_in(request, dataset, "datasets/settings.html", context)


@require_POST
def split_dataset(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = SplitForm(request.POST)
    if not form.is_valid():
        raise UserError("The shares and the seed are whole numbers, and the shares add up to less than 100.")
    detail = "Later releases will not count as the official split." if dataset.official_split else ""
    if asking := ask_first(request, "Replace every clip's split?", button="Split the dataset", detail=detail):
        return asking
    given = form.cleaned_data
    shares = {name: given[name] / 100 for name in ("test", "valid")}
    sizes = split_anew(dataset, seed=given["seed"], by=given["by"], **shares)
    listed = ", ".join(f"{size} {split}" for split, size in sizes.items())
    messages.success(request, f"The split is now {listed}.")
    return redirect("clips", dataset.pk)


@require_POST
def delete_dataset(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    if request.POST.get("name", "").strip() != dataset.name:
        messages.error(request, f"Nothing was deleted: type the name, {dataset}, to confirm.")
        return redirect("dataset-settings", dataset.pk)
    deleting.delete_dataset(dataset)
    messages.success(request, f"{dataset} is deleted.")
    return redirect("dashboard")


def edit_action(request: Request, dataset_id: int, action_id: int | None = None) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    action = None if action_id is None else get_object_or_404(dataset.actions, pk=action_id)
    initial = {**vars(action), "spellings": ", ".join(action.spellings)} if action else {}
    form = ActionForm(posted(request), initial=initial)
    if action and "delete" in request.POST:
        if asking := ask_first(request, f"Delete the action {action}?", button="Delete"):
            return asking
        services.delete_action(action)
        return redirect("dataset-settings", dataset.pk)
    if form.is_valid():
        with form_errors(form):
            services.save_action(dataset, ActionSpec(**form.cleaned_data), action)
            return redirect("dataset-settings", dataset.pk)
    return render_in(
        request, dataset, "datasets/action.html", {"form": form, "action": action, "tab": "settings"}
    )


urlpatterns = [
    path("datasets/new/", new_dataset, name="new-dataset"),
    path("datasets/<id:dataset_id>/settings/", dataset_settings, name="dataset-settings"),
    path("datasets/<id:dataset_id>/split/", split_dataset, name="split-dataset"),
    path("datasets/<id:dataset_id>/delete/", delete_dataset, name="delete-dataset"),
    path("datasets/<id:dataset_id>/actions/new/", edit_action, name="new-action"),
    path("datasets/<id:dataset_id>/actions/<id:action_id>/", edit_action, name="edit-action"),
]
