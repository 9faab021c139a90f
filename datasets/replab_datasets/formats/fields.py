"""A clip's fields: what its owner knows of it, such as who is in it. Names and values are text."""

import re
import unicodedata
from collections.abc import Mapping

from replab_core.errors import UserError
from replab_datasets.actions import spelling_key

MAX_FIELDS = 100
MAX_FIELD_NAME = 80
MAX_FIELD_VALUE = 255

# Exports set the fields as columns beside these.
_RESERVED = (
    "name",
    "file_name",
    "video",
    "split",
    "occurrence",
    "action",
    "count",
    "cycles",
    "pose1",
    "pose2",
)
_RESERVED_KEYS = frozenset(map(spelling_key, _RESERVED))

Fields = Mapping[str, str]

_NOT_TEXT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def field_name(title: str) -> str:
    """`Person` and ` person ` are one field."""
    name = " ".join(unicodedata.normalize("NFC", title).lower().split())
    if not name or len(name) > MAX_FIELD_NAME or _NOT_TEXT.search(name):
        raise UserError(f"A field's name is plain text of 1 to {MAX_FIELD_NAME} characters.")
    return name


def is_reserved(name: str) -> bool:
    """In any spelling, since a table's reader takes `file name` for `file_name`."""
    return spelling_key(name) in _RESERVED_KEYS


def clean_fields(given: Fields) -> dict[str, str]:
    """As they are stored: sorted, and without those that are empty."""
    fields = {}
    for title, text in given.items():
        name, value = field_name(title), unicodedata.normalize("NFC", text).strip()
        if is_reserved(name):
            raise UserError(f"A field cannot be called {name}, which every clip has already.")
        if len(value) > MAX_FIELD_VALUE or _NOT_TEXT.search(value):
            raise UserError(f"The field {name} takes one line of at most {MAX_FIELD_VALUE} characters.")
        if value:
            fields[name] = value
    if len(fields) > MAX_FIELDS:
        raise UserError(f"A clip can have {MAX_FIELDS} fields at most.")
    return dict(sorted(fields.items()))


def value_key(value: str) -> str:
    """`Ana` and `ana` are one person, as far as a split goes."""
    return " ".join(value.casefold().split())
