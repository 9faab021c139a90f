"""The OpenAPI document, and the page that shows it."""

from functools import cache
from typing import Any

from django.conf import settings
from django.urls import path
from django.utils.csp import CSP
from django.views.decorators.csp import csp_override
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


_policy: dict[str, Any] = settings.SECURE_CSP
with_inline_styles = csp_override(_policy | {"style-src": [CSP.SELF, CSP.UNSAFE_INLINE]})
swagger = SpectacularSwaggerSplitView.as_view(url_name="api-schema")

urlpatterns = [
    path("schema/", Schema.as_view(), name="api-schema"),
    path("docs/", with_inline_styles(swagger), name="api-docs"),
]
