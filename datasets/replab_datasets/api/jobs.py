from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import job_for, job_to_retry, visible_jobs
from replab_datasets.models import Role
from replab_jobs import services
from replab_jobs.models import Job, JobState


class JobSerializer(serializers.ModelSerializer):
    attempts = serializers.IntegerField(source="claim", read_only=True)
    can_retry = serializers.BooleanField(read_only=True)

    class Meta:
        model = Job
        fields = [
            *("id", "kind", "title", "state", "progress", "step", "result", "error"),
            *("worker", "attempts", "can_retry", "created_at", "finished_at"),
        ]
        read_only_fields = fields


class JobFilterSerializer(serializers.Serializer):
    state = serializers.ChoiceField(JobState.choices, required=False)
    kind = serializers.CharField(required=False)


class Jobs(Endpoint):
    @extend_schema(
        operation_id="jobs_list", parameters=[JobFilterSerializer], responses=JobSerializer(many=True)
    )
    def get(self, request: Request) -> Response:
        wanted = self.checked(JobFilterSerializer, request.query_params)
        return self.paged(visible_jobs(request.user).filter(**wanted).order_by("-pk"), JobSerializer)


class OneJob(Endpoint):
    serializer_class = JobSerializer

    def get(self, request: Request, job_id: int) -> Response:
        return Response(JobSerializer(job_for(request.user, job_id)).data)


class Cancel(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, job_id: int) -> Response:
        services.cancel(Job.objects.filter(pk=job_for(request.user, job_id, Role.REVIEWER).pk))
        return Response(status=204)


class Retry(Endpoint):
    @extend_schema(request=None, responses={204: None})
    def post(self, request: Request, job_id: int) -> Response:
        """A run goes on from its last checkpoint."""
        services.retry(job_to_retry(request.user, job_id))
        return Response(status=204)


urlpatterns = [
    path("jobs/", Jobs.as_view(), name="api-jobs"),
    path("jobs/<id:job_id>/", OneJob.as_view(), name="api-job"),
    path("jobs/<id:job_id>/cancel/", Cancel.as_view(), name="api-job-cancel"),
    path("jobs/<id:job_id>/retry/", Retry.as_view(), name="api-job-retry"),
]
