from collections import Counter

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.http import require_POST

from replab_datasets.access import dataset_for, upload_for
from replab_datasets.formats.reading.imported import Span
from replab_datasets.formats.reading.merging import OnConflict
from replab_datasets.models import Role
from replab_datasets.models.clips import SPLIT_CHOICES
from replab_datasets.models.transfers import Upload
from replab_datasets.services import uploads
from replab_datasets.services.importing import ImportReport
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, form_errors, page_of, posted, render_in

SPANS = (
    (Span.REPETITION.value, "The repetition span, with its count"),
    (Span.KINETICS.value, "The Kinetics window, to be labelled"),
    (Span.WHOLE.value, "The whole video, to be labelled"),
)
OPTIONS_OF_SOME_LAYOUTS = {"span": ("countix",), "fps": ("label-studio", "folder")}


class OptionsForm(forms.Form):
    split = forms.ChoiceField(choices=[("", "As the files say"), *SPLIT_CHOICES], required=False)
    preset = forms.ChoiceField(
        label="Classes",
        choices=[("", "All, or those named below"), ("fitness", "The eight of Countix-Fitness-pose")],
        required=False,
    )
    classes = forms.CharField(label="Keep only", required=False, help_text="Classes, with commas between.")
    span = forms.ChoiceField(label="A Countix clip shows", choices=SPANS)
    fps = forms.FloatField(
        label="Label Studio's frame rate",
        required=False,
        min_value=1,
        max_value=1000,
        help_text="Its frameRate setting (24 unless set), if that was not the video's own.",
    )


def imports(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    if request.method == "POST":
        return redirect("preview", uploads.start_fetch(dataset, "countix-fitness-pose").pk)
    page = page_of(request, dataset.uploads.select_related("job"), 20)
    return render_in(request, dataset, "imports/list.html", {"tab": "import", "page": page})


def preview(request: Request, import_id: int) -> HttpResponse:
    upload = upload_for(request.user, import_id)
    form = _options_form(request, upload)
    if form.is_valid():
        with form_errors(form):
            uploads.change_upload(upload, [], form.cleaned_data)
            return redirect("preview", upload.pk)
    report = ImportReport(**upload.report) if upload.report else None
    actions = Counter(report.actions).most_common() if report else []
    context = {"tab": "import", "upload": upload, "report": report, "actions": actions, "form": form}
    return render_in(request, upload.dataset, "imports/preview.html", context)


@require_POST
def confirm(request: Request, import_id: int) -> HttpResponse:
    """Imports only what was previewed. If the posted options differ, they are previewed first."""
    upload = upload_for(request.user, import_id)
    form = _options_form(request, upload)
    if "span" in request.POST and form.has_changed():
        if not form.is_valid():
            return preview(request, import_id)
        uploads.change_upload(upload, [], form.cleaned_data)
        messages.warning(
            request, "Nothing was imported yet, since the options changed. Check the new preview."
        )
        return redirect("preview", import_id)
    choices = {choice.value: choice for choice in OnConflict}
    on_conflict = choices.get(request.POST.get("on_conflict", ""), OnConflict.ASK)
    if on_conflict is OnConflict.REPLACE and upload.report:
        question = f"Overwrite what the dataset has for {upload.report['conflicting']:,} of its clips?"
        if asking := ask_first(request, question, button="Replace", detail="Releases keep their copies."):
            return asking
    previewed_by = request.POST.get("previewed_by", "")[:18]  # a job's id has no more digits
    uploads.confirm_upload(upload, on_conflict, int(previewed_by) if previewed_by.isdecimal() else None)
    return redirect("preview", import_id)


def _options_form(request: Request, upload: Upload) -> OptionsForm:
    form = OptionsForm(posted(request), initial={"span": Span.REPETITION.value} | upload.options)
    for name, layouts in OPTIONS_OF_SOME_LAYOUTS.items():
        if upload.report and upload.report["layout"] not in layouts:
            form.fields[name].widget = forms.HiddenInput()
    return form


@require_POST
def discard(request: Request, import_id: int) -> HttpResponse:
    upload = upload_for(request.user, import_id)
    uploads.discard_upload(upload)
    return redirect("import", upload.dataset_id)


urlpatterns = [
    path("datasets/<id:dataset_id>/import/", imports, name="import"),
    path("imports/<id:import_id>/", preview, name="preview"),
    path("imports/<id:import_id>/confirm/", confirm, name="confirm-import"),
    path("imports/<id:import_id>/discard/", discard, name="discard-import"),
]
