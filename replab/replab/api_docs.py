"""The OpenAPI document, and the page that shows it."""

from functools import cache
from typing import Any

from csp.decorators import csp_update
from django.urls import path
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.renderers import OpenApiJsonRenderer
from drf_spectacular.utils import extend_schema
from drf_spectacular.views import SpectacularSwaggerSplitView
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView


@cache
def _schema() -> dict[str, Any]:
    return SchemaGenerator().get_schema(public=True)


class Schema(APIView):
    renderer_classes = [OpenApiJsonRenderer]

    @extend_schema(exclude=True)
    def get(self, request: Request) -> Response:
        return Response(_schema())


swagger = SpectacularSwaggerSplitView.as_view(url_name="api-schema")

urlpatterns = [
    path("schema/", Schema.as_view(), name="api-schema"),
    path("docs/", csp_update({"style-src": ["'self'", "'unsafe-inline'"]})(swagger), name="api-docs"),
]
