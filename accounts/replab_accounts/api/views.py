"""What every API view shares."""

from typing import Any, cast

from django.contrib.auth.models import User
from django.http import QueryDict
from rest_framework.generics import GenericAPIView
from rest_framework.response import Response
from rest_framework.serializers import BaseSerializer

from replab_accounts.input_checks import check_input


class Endpoint(GenericAPIView):
    """Checks input, checks access, and calls a service."""

    @property
    def user(self) -> User:
        return cast(User, self.request.user)  # nobody gets this far without signing in

    def checked(self, serializer_type: type[BaseSerializer], data: Any = None, **options: Any) -> Any:
        data = self.request.data if data is None else data
        if isinstance(data, QueryDict):  # JSON is checked as it is parsed
            check_input(data)
        serializer = serializer_type(data=data, **options)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def paged(self, rows: Any, serializer_type: type[BaseSerializer]) -> Response:
        return self.get_paginated_response(serializer_type(self.paginate_queryset(rows), many=True).data)
