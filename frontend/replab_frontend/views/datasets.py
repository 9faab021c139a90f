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
from replab_datasets.services import datasets as services
from replab_datasets.services.splitting import split_anew
from replab_frontend.pages import Request, form_errors, posted, render_in

FEW_LINES = forms.Textarea({"rows": 3})


class NewDatasetForm(forms.Form):
    name = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    description = forms.CharField(required=False, widget=FEW_LINES)


class TextsForm(forms.Form):
    description = forms.CharField(required=False, widget=FEW_LINES)
    credit = forms.CharField(required=False, widget=FEW_LINES, help_text="Who made the videos and labels.")
    licence = forms.CharField(required=False, max_length=200)


class SplitForm(forms.Form):
    test = forms.IntegerField(label="Test, %", initial=30, min_value=1, max_value=99)
    valid = forms.IntegerField(label="Validation, %", initial=0, min_value=0, max_value=98)
    seed = forms.IntegerField(initial=0)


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
        return tuple(filter(None, map(str.strip, self.cleaned_data["spellings"].split(","))))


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
    form = TextsForm(posted(request), initial=vars(dataset))
    if form.is_valid():
        services.describe_dataset(dataset, **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect("dataset-settings", dataset.pk)
    context = {"tab": "settings", "form": form, "split_form": SplitForm()}
    return render_in(request, dataset, "datasets/settings.html", context)


@require_POST
def split_dataset(request: Request, dataset_id: int) -> HttpResponse:
    dataset, form = dataset_for(request.user, dataset_id, Role.OWNER), SplitForm(request.POST)
    if not form.is_valid():
        raise UserError("The shares and the seed are whole numbers, and the shares add up to less than 100.")
    test, valid, seed = form.cleaned_data.values()
    sizes = split_anew(dataset, test=test / 100, valid=valid / 100, seed=seed)
    messages.success(request, f"The split is now {', '.join(f'{n} {split}' for split, n in sizes.items())}.")
    return redirect("clips", dataset.pk)


@require_POST
def delete_dataset(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    if request.POST.get("name", "").strip() != dataset.name:
        messages.error(request, f"Nothing was deleted: type the name, {dataset}, to confirm.")
        return redirect("dataset-settings", dataset.pk)
    services.delete_dataset(dataset)
    messages.success(request, f"{dataset} is deleted.")
    return redirect("dashboard")


def edit_action(request: Request, dataset_id: int, action_id: int | None = None) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    action = None if action_id is None else get_object_or_404(dataset.actions, pk=action_id)
    initial = {**vars(action), "spellings": ", ".join(action.spellings)} if action else {}
    form = ActionForm(posted(request), initial=initial)
    if form.is_valid():
        with form_errors(form):
            if action and "delete" in request.POST:
                services.delete_action(action)
            else:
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
