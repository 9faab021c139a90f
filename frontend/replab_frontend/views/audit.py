from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import path

from replab_datasets.access import dataset_for
from replab_datasets.audit.codes import CODES
from replab_datasets.models import Role
from replab_datasets.services import audits
from replab_frontend.pages import Request, page_of, render_in


def audit(request: Request, dataset_id: int) -> HttpResponse:
    if request.method == "POST":
        audits.start_audit(dataset_for(request.user, dataset_id, Role.REVIEWER))
        return redirect("audit", dataset_id)
    dataset = dataset_for(request.user, dataset_id)
    latest = audits.latest_audit(dataset)
    counts = latest["counts"]
    code = request.GET.get("code", "")
    code = code if code in counts else next(iter(counts), "")
    context = {
        "tab": "audit",
        "audit": latest,
        "job": audits.latest_audit_job(dataset),
        "kinds": [(each, CODES[each].title, number) for each, number in counts.items()],
        "code": code,
        "kind": CODES.get(code),
        "page": page_of(request, audits.kept_findings(dataset, code).select_related("clip")),
    }
    return render_in(request, dataset, "audit/audit.html", context)


urlpatterns = [path("datasets/<id:dataset_id>/audit/", audit, name="audit")]
