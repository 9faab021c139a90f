from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.db.models import Count
from django.http import Http404, HttpResponse, JsonResponse
from django.shortcuts import render
from django.urls import path
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from replab_datasets.access import dataset_for, job_for, visible_jobs
from replab_datasets.models import Role
from replab_frontend.pages import Request, go_back, page_of, render_in
from replab_frontend.templatetags.replab import activity_of, status_of
from replab_jobs import services
from replab_jobs.kinds import CUDA_QUEUE, Queue
from replab_jobs.models import ACTIVE, Job, JobState
from replab_jobs.workers import live_workers, served_queues


def jobs(request: Request) -> HttpResponse:
    active = Job.objects.filter(state__in=ACTIVE).values_list("queue", "state").annotate(Count("pk"))
    sizes = {(queue, state): size for queue, state, size in active}
    served = served_queues()
    queues = [
        (name, sizes.get((name, JobState.RUNNING), 0), sizes.get((name, JobState.QUEUED), 0), name in served)
        for name in (*Queue, CUDA_QUEUE)
    ]
    page = page_of(request, visible_jobs(request.user).defer("payload", "result").order_by("-pk"))
    context = {"workers": live_workers(), "queues": queues, "served": served, "page": page}
    return render(request, "jobs/list.html", context)


def job_status(request: Request, job_id: int) -> HttpResponse:
    """Polled by `{% job_status job %}`, which reloads its page when the job ends."""
    job = job_for(request.user, job_id)
    return (
        render(request, "jobs/status.html", status_of(job)) if job.is_active else HttpResponseClientRefresh()
    )


def activity(request: Request, dataset_id: int) -> HttpResponse:
    """Polled by `{% dataset_activity %}`."""
    dataset = dataset_for(request.user, dataset_id)
    response = render_in(request, dataset, "jobs/activity.html", (found := activity_of(dataset)))
    if found["mark"] != request.GET.get("mark"):
        response["HX-Trigger"] = "clips-changed"
    return response


@require_POST
def change_job(request: Request, job_id: int, change: str) -> HttpResponse:
    job = job_for(request.user, job_id, Role.REVIEWER)
    row = Job.objects.filter(pk=job.pk)
    if change == "retry":
        services.retry(job)
    elif change == "cancel":
        services.cancel(row)
    elif change == "dismiss":
        services.dismiss(row)
    else:
        raise Http404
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
    path("health/", health, name="health"),
]
