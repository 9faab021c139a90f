from typing import Any

from rest_framework.response import Response
from rest_framework.views import exception_handler

from replab_core.errors import Conflict, UserError


def handle_error(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, status=409 if isinstance(error, Conflict) else 400)
    return exception_handler(error, context)
