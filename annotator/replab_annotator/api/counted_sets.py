from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_annotator.services.counted_sets import add_sets
from replab_datasets.access import dataset_for
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.models import Role
from replab_ml.services.counting import counts_of


class AddSetsSerializer(serializers.Serializer):
    dataset = serializers.IntegerField(min_value=1, max_value=2**31 - 1, help_text="The dataset's id.")


class CountedClips(Endpoint):
    @extend_schema(operation_id="counts_add_clips", request=AddSetsSerializer, responses={202: JobSerializer})
    def post(self, request: Request, job_id: int) -> Response:
        """Add a clip for each set to a dataset. When the job is done, its `result` has the clips' ids."""
        count = get_object_or_404(counts_of(self.user), pk=job_id)
        dataset = dataset_for(self.user, self.checked(AddSetsSerializer)["dataset"], Role.REVIEWER)
        return Response(JobSerializer(add_sets(count, dataset)).data, status=202)


urlpatterns = [path("counts/<id:job_id>/clips/", CountedClips.as_view(), name="api-count-clips")]
