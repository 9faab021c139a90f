from dataclasses import replace

from django.shortcuts import get_object_or_404
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import dataset_for, visible_datasets
from replab_datasets.actions import ActionSpec
from replab_datasets.api.jobs import JobSerializer
from replab_datasets.models import Action, Dataset, Role
from replab_datasets.models.datasets import MAX_TEXT
from replab_datasets.services import datasets as services
from replab_datasets.services.deleting import delete_dataset
from replab_datasets.services.demo import start_demo
from replab_datasets.services.splitting import split_anew


class DatasetSerializer(serializers.ModelSerializer):
    class Meta:
        model = Dataset
        fields = [
            "id",
            "name",
            "description",
            "credit",
            "licence",
            "synthetic",
            "official_split",
            "split_by",
            "created_at",
        ]
        read_only_fields = fields


class NewDatasetSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True, max_length=MAX_TEXT)


class DatasetTextsSerializer(serializers.ModelSerializer):
    name = serializers.CharField()

    class Meta:
        model = Dataset
        fields = ["name", "description", "credit", "licence", "split_by"]


class SharesSerializer(serializers.Serializer):
    test = serializers.FloatField(required=False)
    valid = serializers.FloatField(required=False)
    seed = serializers.IntegerField(required=False)
    by = serializers.CharField(required=False, help_text="A field, of which no value will be in two splits.")


class ActionSerializer(serializers.ModelSerializer):
    spellings = serializers.ListField(
        child=serializers.CharField(max_length=80), required=False, max_length=50
    )

    class Meta:
        model = Action
        fields = ["id", "name", "pose1", "pose2", "spellings"]


class Datasets(Endpoint):
    @extend_schema(operation_id="datasets_list", responses=DatasetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.paged(visible_datasets(request.user), DatasetSerializer)

    @extend_schema(request=NewDatasetSerializer, responses={201: DatasetSerializer})
    def post(self, request: Request) -> Response:
        """Create a dataset with the ten standard actions. You become its owner."""
        dataset = services.create_dataset(owner=self.user, **self.checked(NewDatasetSerializer))
        return Response(DatasetSerializer(dataset).data, status=201)


class Demo(Endpoint):
    @extend_schema(request=None, responses={202: JobSerializer})
    def post(self, request: Request) -> Response:
        """Make a small synthetic dataset. The job's result holds its id."""
        _, job = start_demo(self.user)
        return Response(JobSerializer(job).data, status=202)


class OneDataset(Endpoint):
    serializer_class = DatasetSerializer

    def get(self, request: Request, dataset_id: int) -> Response:
        return Response(DatasetSerializer(dataset_for(request.user, dataset_id)).data)

    @extend_schema(request=DatasetTextsSerializer)
    def patch(self, request: Request, dataset_id: int) -> Response:
        dataset = dataset_for(request.user, dataset_id, Role.OWNER)
        services.describe_dataset(dataset, **self.checked(DatasetTextsSerializer, partial=True))
        return Response(DatasetSerializer(dataset).data)

    def delete(self, request: Request, dataset_id: int) -> Response:
        """Delete its releases first. It is gone at once, and a job then frees the disk."""
        delete_dataset(dataset_for(request.user, dataset_id, Role.OWNER))
        return Response(status=204)


class NewSplit(Endpoint):
    @extend_schema(request=SharesSerializer, responses=OpenApiTypes.OBJECT)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Split the clips anew, by action, keeping those of one source together. Gives each split's size."""
        dataset = dataset_for(request.user, dataset_id, Role.OWNER)
        return Response(split_anew(dataset, **self.checked(SharesSerializer)))


class Actions(Endpoint):
    serializer_class = ActionSerializer

    @extend_schema(responses=ActionSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        return self.paged(dataset_for(request.user, dataset_id).actions.all(), ActionSerializer)

    @extend_schema(responses={201: ActionSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        dataset = dataset_for(request.user, dataset_id, Role.OWNER)
        action = services.save_action(dataset, ActionSpec(**self.checked(ActionSerializer)))
        return Response(ActionSerializer(action).data, status=201)


class OneAction(Endpoint):
    serializer_class = ActionSerializer

    def action_for(self, dataset_id: int, action_id: int) -> Action:
        return get_object_or_404(dataset_for(self.user, dataset_id, Role.OWNER).actions, pk=action_id)

    def patch(self, request: Request, dataset_id: int, action_id: int) -> Response:
        action = self.action_for(dataset_id, action_id)
        spec = replace(action.spec, **self.checked(ActionSerializer, partial=True))
        return Response(ActionSerializer(services.save_action(action.dataset, spec, action)).data)

    def delete(self, request: Request, dataset_id: int, action_id: int) -> Response:
        services.delete_action(self.action_for(dataset_id, action_id))
        return Response(status=204)


urlpatterns = [
    path("datasets/", Datasets.as_view(), name="api-datasets"),
    path("demo/", Demo.as_view(), name="api-demo"),
    path("datasets/<id:dataset_id>/", OneDataset.as_view(), name="api-dataset"),
    path("datasets/<id:dataset_id>/split/", NewSplit.as_view(), name="api-split"),
    path("datasets/<id:dataset_id>/actions/", Actions.as_view(), name="api-actions"),
    path("datasets/<id:dataset_id>/actions/<id:action_id>/", OneAction.as_view(), name="api-action"),
]
