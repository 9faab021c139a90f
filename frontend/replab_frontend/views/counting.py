from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import path

from replab_frontend.pages import Request, page_of
from replab_ml.counting import load_counter
from replab_ml.services.counting import counting_runs, counts_of

MOST_RUNS = 50


def drop(request: Request) -> HttpResponse:
    runs = counting_runs(request.user).values("pk", "method", "release__dataset__name", "release__number")
    context = {
        "actions": load_counter().actions,
        "runs": runs[:MOST_RUNS],
        "page": page_of(request, counts_of(request.user), 20),
    }
    return render(request, "counting/drop.html", context)


def result(request: Request, job_id: int) -> HttpResponse:
    job = get_object_or_404(counts_of(request.user), pk=job_id)
    return render(request, "counting/result.html", {"job": job, "result": job.result})


urlpatterns = [
    path("count/", drop, name="count"),
    path("count/<id:job_id>/", result, name="count-result"),
]
