"""Each module of views lists its own routes; this gathers them."""

from django.urls import include, path, register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # anything longer would overflow the database's integers


register_converter(IdConverter, "id")

API_MODULES = [
    "replab.api_docs",
    "replab_datasets.api.datasets",
    "replab_datasets.api.clips",
    "replab_datasets.api.subjects",
    "replab_datasets.api.downloads",
    "replab_datasets.api.imports",
    "replab_datasets.api.audits",
    "replab_datasets.api.releases",
    "replab_datasets.api.people",
    "replab_datasets.api.jobs",
    "replab_annotator.api.work",
    "replab_annotator.api.assistance",
    "replab_annotator.api.teams",
    "replab_annotator.api.counted_sets",
    "replab_ml.api.runs",
    "replab_ml.api.leaderboards",
    "replab_ml.api.entries",
    "replab_ml.api.challenges",
    "replab_ml.api.results",
    "replab_ml.api.counting",
    "replab_ml.api.motion",
]
PAGE_MODULES = [
    "accounts",
    "all_accounts",
    "dashboard",
    "datasets",
    "clips",
    "members",
    "jobs",
    "downloads",
    "imports",
    "audit",
    "releases",
    "workbench",
    "labelling",
    "labelling_rules",
    "review",
    "motion",
    "runs",
    "leaderboards",
    "entries",
    "challenges",
    "results",
    "sweeps",
    "run_comparisons",
    "counting",
]

urlpatterns = [
    *(path("api/", include(module)) for module in API_MODULES),
    *(path("", include(f"replab_frontend.views.{module}")) for module in PAGE_MODULES),
]
