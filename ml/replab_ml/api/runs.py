from dataclasses import asdict

from django.http import Http404
from django.http.response import HttpResponseBase
from django.urls import path
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from replab_accounts.api.views import Endpoint
from replab_datasets.access import release_for
from replab_datasets.models import Role
from replab_datasets.serving import serve
from replab_jobs.devices import DEVICES
from replab_ml.access import run_for, run_or_own_entry
from replab_ml.api.serializers import EntryChangeSerializer, ListedRunSerializer, RunSerializer, shown_run
from replab_ml.methods.registry import get_method, method_names
from replab_ml.methods.settings import describe
from replab_ml.services import runs as services
from replab_ml.services.entries import edit_entry
from replab_ml.services.removal import delete_run
from replab_ml.services.results import clip_results


class MethodSerializer(serializers.Serializer):
    name = serializers.CharField()
    summary = serializers.CharField()
    settings = serializers.DictField()
    presets = serializers.DictField()
    tables = serializers.DictField()


class TrainingSerializer(serializers.Serializer):
    method = serializers.CharField()
    settings = serializers.DictField(default=dict)
    preset = serializers.CharField(default="", allow_blank=True)
    table = serializers.CharField(
        default="", allow_blank=True, help_text="Queues each row of a paper's table."
    )
    seeds = serializers.ListField(child=serializers.IntegerField(), default=[0])
    device = serializers.ChoiceField(DEVICES, default="auto")


class TransferSerializer(serializers.Serializer):
    release = serializers.IntegerField(min_value=1, max_value=2**62)
    device = serializers.ChoiceField(DEVICES, default="auto")


@extend_schema_field(OpenApiTypes.NUMBER)
class CountField(serializers.ReadOnlyField):
    """A whole count stays whole. Only an entry's can be fractional."""


class ClipResultSerializer(serializers.Serializer):
    name = serializers.CharField()
    action = serializers.CharField()
    true = serializers.IntegerField()
    usable = serializers.BooleanField()
    counts = serializers.DictField(child=CountField(), help_text="By protocol.")
    predicted_action = serializers.CharField(allow_null=True)
    cycles = serializers.ListField(child=serializers.ListField(child=serializers.IntegerField()))


class Methods(Endpoint):
    @extend_schema(responses=MethodSerializer(many=True))
    def get(self, request: Request) -> Response:
        described = [
            {
                "name": method.name,
                "summary": method.summary,
                "settings": {name: asdict(each) for name, each in describe(method.settings_type).items()},
                "presets": method.presets,
                "tables": method.sweeps,
            }
            for method in map(get_method, method_names())
        ]
        return self.paged(described, MethodSerializer)


class Runs(Endpoint):
    @extend_schema(responses=ListedRunSerializer(many=True))
    def get(self, request: Request, release_id: int) -> Response:
        runs = (
            release_for(request.user, release_id).runs.select_related("job").defer("history", "log", "scores")
        )
        return self.paged(runs, ListedRunSerializer)


class Training(Endpoint):
    pagination_class = None

    @extend_schema(request=TrainingSerializer, responses={202: ListedRunSerializer(many=True)})
    def post(self, request: Request, release_id: int) -> Response:
        """Queue a run for each seed. Cancel or resume one through its job."""
        release = release_for(request.user, release_id, Role.REVIEWER)
        asked = self.checked(TrainingSerializer)
        method, device = asked.pop("method"), asked.pop("device")
        runs = services.plan_training(release, method, **asked)
        services.queue_runs(runs, self.user, device)
        return Response(ListedRunSerializer(runs, many=True).data, status=202)


class OneRun(Endpoint):
    serializer_class = RunSerializer

    def get(self, request: Request, run_id: int) -> Response:
        """An entrant gets their own entries, with the public score alone."""
        return Response(shown_run(run_or_own_entry(request.user, run_id), self.user))

    @extend_schema(request=EntryChangeSerializer)
    def patch(self, request: Request, run_id: int) -> Response:
        """Rename or describe an entry, rank it, or withdraw it."""
        run = run_or_own_entry(request.user, run_id, Role.REVIEWER)
        edit_entry(run, self.user, **self.checked(EntryChangeSerializer))
        return Response(shown_run(run, self.user))

    def delete(self, request: Request, run_id: int) -> Response:
        """With its scores and its model. A run that is at work stops."""
        delete_run(run_or_own_entry(request.user, run_id, Role.REVIEWER))
        return Response(status=204)


class Transfer(Endpoint):
    @extend_schema(request=TransferSerializer, responses={202: ListedRunSerializer})
    def post(self, request: Request, run_id: int) -> Response:
        """Score this run's model on another release."""
        origin, asked = run_for(request.user, run_id), self.checked(TransferSerializer)
        run = services.plan_transfer(origin, release_for(request.user, asked["release"], Role.REVIEWER))
        services.queue_runs([run], self.user, asked["device"])
        return Response(ListedRunSerializer(run).data, status=202)


class RunClips(Endpoint):
    @extend_schema(responses=ClipResultSerializer(many=True))
    def get(self, request: Request, run_id: int) -> Response:
        """Each test clip's result, worst first."""
        return self.paged(clip_results(run_for(request.user, run_id)), ClipResultSerializer)


class ModelFile(Endpoint):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, run_id: int) -> HttpResponseBase:
        run = run_for(request.user, run_id)
        if not run.model:
            raise Http404
        return serve(request, run.model, "application/zip", run.model_file_name)


urlpatterns = [
    path("methods/", Methods.as_view(), name="api-methods"),
    path("releases/<id:release_id>/runs/", Runs.as_view(), name="api-runs"),
    path("releases/<id:release_id>/train/", Training.as_view(), name="api-train"),
    path("runs/<id:run_id>/", OneRun.as_view(), name="api-run"),
    path("runs/<id:run_id>/evaluate/", Transfer.as_view(), name="api-evaluate"),
    path("runs/<id:run_id>/clips/", RunClips.as_view(), name="api-run-clips"),
    path("runs/<id:run_id>/model/", ModelFile.as_view(), name="api-model"),
]
