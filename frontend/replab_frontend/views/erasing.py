from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from replab_core.errors import UserError
from replab_datasets.access import dataset_for
from replab_datasets.formats.reading.imported import some
from replab_datasets.models import Role
from replab_datasets.services.erasing import OUT_OF_REACH, Erasure, erasure_job, plan_erasure
from replab_frontend.confirming import ask_first
from replab_frontend.pages import Request, form_errors, ids_in, posted, render_in
from replab_jobs.models import Job
from replab_jobs.services import enqueue


class ErasureForm(forms.Form):
    where = forms.CharField(
        label="Every clip with this field", required=False, help_text="FIELD=VALUE, such as person=p03."
    )
    clip = forms.CharField(label="Or every clip of this name", required=False)


def erase(request: Request, dataset_id: int) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.OWNER)
    form = ErasureForm(posted(request))
    if form.is_valid():
        with form_errors(form):
            where, clip = form.cleaned_data["where"], form.cleaned_data["clip"]
            if where and clip:
                raise UserError("Give a field or a name, and not both.")
            return ask_then_erase(request, plan_erasure(dataset, where=where, names=[clip] if clip else []))
    jobs = Job.objects.filter(scope=dataset.scope, kind="erase", pk__in=ids_in(request.GET.getlist("job")))
    context = {"tab": "settings", "form": form, "job": jobs.first(), "out_of_reach": OUT_OF_REACH}
    return render_in(request, dataset, "datasets/erase.html", context)


def ask_then_erase(request: Request, erasure: Erasure) -> HttpResponse:
    first, *effects = erasure.describe()
    detail = "\n\n".join([f"{first} The clips: {some(erasure.clip_names, 20)}.", *effects])
    if asking := ask_first(request, "Erase for good?", button="Erase", detail=detail):
        return asking
    job = enqueue(erasure_job(erasure))
    return redirect(f"{reverse('erase', args=[erasure.dataset.pk])}?job={job.pk}")
