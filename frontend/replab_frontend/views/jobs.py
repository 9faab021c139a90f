from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.db.models import Count, QuerySet
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from replab_accounts.services import is_guest
from replab_core.errors import UserError
from replab_datasets.access import dataset_for, job_for, job_to_retry, personal_scope, visible_jobs
from replab_datasets.models import Dataset, Role
from replab_datasets.services.activity import retry_stopped, stopped_jobs
from replab_frontend.pages import Request, go_back, ids_in, page_of, render_in
from replab_frontend.templatetags.replab import activity_of, status_of
from replab_jobs import services
from replab_jobs.kinds import CUDA_QUEUE, Queue
from replab_jobs.models import ACTIVE, STOPPED, Job, JobState
from replab_jobs.workers import live_workers, served_queues

STATES = {"active": ACTIVE, "stopped": STOPPED}


def jobs(request: Request) -> HttpResponse:
    active = Job.objects.filter(state__in=ACTIVE).values_list("queue", "state").annotate(Count("pk"))
    sizes = {(queue, state): size for queue, state, size in active}
    served = served_queues()
    queues = [
        (name, sizes.get((name, JobState.RUNNING), 0), sizes.get((name, JobState.QUEUED), 0), name in served)
        for name in (*Queue, CUDA_QUEUE)
    ]
    shown = _chosen_jobs(request).select_related("requested_by").defer("payload", "result")
    page = page_of(request, shown.order_by("-pk"))
    may_change = visible_jobs(request.user, Role.REVIEWER).filter(pk__in=[job.pk for job in page])
    context = {
        "workers": live_workers(),
        "queues": queues,
        "served": served,
        "page": page,
        "may_change": set(may_change.values_list("pk", flat=True)),
        "is_guest": is_guest(request.user),
        "own_scope": personal_scope(request.user),
    }
    return render(request, "jobs/list.html", context)


def _chosen_jobs(request: Request) -> QuerySet[Job]:
    chosen = visible_jobs(request.user)
    if states := STATES.get(request.GET.get("state", "")):
        chosen = chosen.filter(state__in=states)
    if accounts := ids_in(request.GET.getlist("account")):
        chosen = chosen.filter(requested_by__in=accounts)
    if datasets := ids_in(request.GET.getlist("dataset")):
        chosen = chosen.filter(scope__in=[Dataset(pk=pk).scope for pk in datasets])
    return chosen


def job_status(request: Request, job_id: int) -> HttpResponse:
    """Polled by `{% job_status job %}`, which reloads its page when the job ends."""
    job = job_for(request.user, job_id)
    if not job.is_active:
        return HttpResponseClientRefresh()
    return render(request, "jobs/status.html", status_of(job))


def activity(request: Request, dataset_id: int) -> HttpResponse:
    """Polled by `{% dataset_activity %}`."""
    dataset = dataset_for(request.user, dataset_id)
    found = activity_of(dataset)
    has_changed = found["mark"] != request.GET.get("mark")
    if not (has_changed or found["running"] or found["waiting"]):
        return HttpResponse(status=204)
    response = render_in(request, dataset, "jobs/activity.html", found)
    if has_changed:
        response["HX-Trigger"] = "clips-changed"
    return response


@require_POST
def change_job(request: Request, job_id: int, change: str) -> HttpResponse:
    row = Job.objects.filter(pk=job_for(request.user, job_id, Role.REVIEWER).pk)
    if change == "retry":
        services.retry(job_to_retry(request.user, job_id))
    elif change == "cancel":
        services.cancel(row)
    elif change == "dismiss":
        services.dismiss(row)
    else:
        raise Http404
    return go_back(request)


@require_POST
def change_dataset_jobs(request: Request, dataset_id: int, change: str) -> HttpResponse:
    dataset = dataset_for(request.user, dataset_id, Role.REVIEWER)
    if change == "retry":
        retry_stopped(dataset)
    elif change == "dismiss":
        services.dismiss(stopped_jobs(dataset))
    else:
        raise UserError("Stopped jobs can be tried again or dismissed.")
    return go_back(request)


@login_not_required
def health(request: Request) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return JsonResponse({"status": "the database does not answer"}, status=503)
    return JsonResponse({"status": "ok"})


urlpatterns = [
    path("jobs/", jobs, name="jobs"),
    path("jobs/<id:job_id>/", job_status, name="job-status"),
    path("jobs/<id:job_id>/<slug:change>/", change_job, name="change-job"),
    path("datasets/<id:dataset_id>/activity/", activity, name="activity"),
    path("datasets/<id:dataset_id>/jobs/<slug:change>/", change_dataset_jobs, name="change-dataset-jobs"),
    path("health/", health, name="health"),
]
