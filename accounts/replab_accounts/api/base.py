"""Defaults that DRF loads by name, so this module imports none of its views."""

import io
from collections.abc import Iterable, Mapping
from typing import IO, Any

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.pagination import PageNumberPagination
from rest_framework.parsers import JSONParser
from rest_framework.request import Request

from replab_accounts.input_checks import MAX_DEPTH, check_input
from replab_core.errors import UserError

MAX_JSON_VALUES = 400_000


class CheckedJson(JSONParser):
    def parse(
        self,
        stream: IO[bytes],
        media_type: str | None = None,
        parser_context: Mapping[str, Any] | None = None,
    ) -> Any:
        body = stream.read()
        # Counted first, since each value takes some twenty times its bytes once it is parsed.
        if sum(map(body.count, (b",", b"[", b"{"))) > MAX_JSON_VALUES:
            raise UserError(f"A request's JSON may hold {MAX_JSON_VALUES:,} values at most.")
        try:
            data = super().parse(io.BytesIO(body), media_type, parser_context)
        except RecursionError as error:
            raise UserError(f"The request is nested more than {MAX_DEPTH} deep.") from error
        check_input(data)
        return data


class AlwaysJson(DefaultContentNegotiation):
    """A browser asks for media with an Accept header that allows no JSON, and must still be answered."""

    def select_renderer(self, request: Request, renderers: Iterable[Any], format_suffix: Any = None) -> Any:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class Pages(PageNumberPagination):
    page_size = 100
    page_size_query_param = "page_size"
    max_page_size = 1000
