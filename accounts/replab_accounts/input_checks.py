"""What no request may hold, whichever field it is in: a database, a file name or `int()` would fail on it."""

import math
import re
from typing import Any

from django.utils.datastructures import MultiValueDict

from replab_core.errors import UserError

MAX_DEPTH = 20
MAX_DIGITS = 300
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")


def check_input(value: Any, name: str = "The request", depth: int = 0) -> None:
    """Takes parsed JSON, a form's fields, or the query of an address."""
    if depth > MAX_DEPTH:
        raise UserError(f"{name} is nested more than {MAX_DEPTH} deep.")
    if isinstance(value, dict):
        items = value.lists() if isinstance(value, MultiValueDict) else value.items()
        for key, inner in items:
            _check_text(key, "A field's name")
            check_input(inner, f"“{key[:50]}”", depth + 1)
    elif isinstance(value, list):
        for inner in value:
            check_input(inner, name, depth + 1)
    elif isinstance(value, str):
        _check_text(value, name)
    elif _is_too_large(value):
        raise UserError(f"{name} holds a number that is too large.")


def _check_text(text: str, name: str) -> None:
    if found := _UNSTORABLE.search(text):
        raise UserError(f"{name} holds U+{ord(found[0]):04X}, which is not a character that text may have.")
    if len(text) > MAX_DIGITS and text.strip().lstrip("+-").isdigit():
        raise UserError(f"{name} holds a number that is too large.")


def _is_too_large(value: Any) -> bool:
    if isinstance(value, float):
        return not math.isfinite(value)
    return isinstance(value, int) and abs(value) >= 2**63
