"""Each module of views lists its own routes; this gathers them."""

from django.urls import include, path, register_converter
from django.urls.converters import IntConverter


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # anything longer would overflow the database's integers


register_converter(IdConverter, "id")

API_MODULES = [
    "replab.api_docs",
    "datasets.api.datasets",
    "datasets.api.clips",
    "datasets.api.subjects",
    "datasets.api.downloads",
    "datasets.api.imports",
    "datasets.api.audits",
    "datasets.api.releases",
    "datasets.api.people",
    "datasets.api.jobs",
    "annotator.api.work",
    "annotator.api.assistance",
    "annotator.api.teams",
    "ml.api.runs",
    "ml.api.leaderboards",
    "ml.api.counting",
    "ml.api.motion",
]
PAGE_MODULES = [
    "accounts",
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
    "counting",
]

urlpatterns = [
    *(path("api/", include(module)) for module in API_MODULES),
    *(path("", include(f"frontend.views.{module}")) for module in PAGE_MODULES),
]
