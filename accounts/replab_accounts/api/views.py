"""What every API view shares."""

from typing import Any, cast

from django.contrib.auth.models import User
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer


class Endpoint(GenericAPIView):
    """Checks input, checks access, and calls a service."""

    @property
    def user(self) -> User:
        return cast(User, self.request.user)  # nobody gets this far without signing in

    def checked(self, serializer_type: type[BaseSerializer], data: Any = None, **options: Any) -> Any:
        serializer = serializer_type(data=self.request.data if data is None else data, **options)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def paged(self, rows: Any, serializer_type: type[BaseSerializer]) -> Response:
        return self.get_paginated_response(serializer_type(self.paginate_queryset(rows), many=True).data)
