"""A clip's own fields: text by name, such as who is in it."""

from collections.abc import Mapping

from replab_core.errors import UserError

MAX_FIELDS = 100
MAX_NAME = 80
MAX_VALUE = 2_000


def field_name(name: str) -> str:
    """As it is kept: in lower case, with single spaces."""
    kept = " ".join(name.split()).lower()
    if not kept:
        raise UserError("A field needs a name.")
    if len(kept) > MAX_NAME:
        raise UserError(f"A field's name has {MAX_NAME} letters at most, and “{kept[:30]}…” has more.")
    if "=" in kept or not kept.isprintable():
        raise UserError(f"A field's name cannot hold “=” or a control character, as {kept!r} does.")
    return kept


def clean_fields(fields: Mapping[str, str]) -> dict[str, str]:
    """As they are kept: in order of name, trimmed, and without the empty ones."""
    cleaned: dict[str, str] = {}
    for given_name, given_value in fields.items():
        name, value = field_name(given_name), given_value.strip()
        if name in cleaned:
            raise UserError(f"The field “{name}” is given twice.")
        if len(value) > MAX_VALUE:
            raise UserError(f"The field “{name}” holds more than {MAX_VALUE:,} letters.")
        if "\0" in value:
            raise UserError(f"The field “{name}” holds a NUL character.")
        cleaned[name] = value
    kept = {name: value for name, value in sorted(cleaned.items()) if value}
    if len(kept) > MAX_FIELDS:
        raise UserError(f"A clip has {MAX_FIELDS} fields at most, and this one would have {len(kept):,}.")
    return kept


def parse_condition(text: str) -> tuple[str, str]:
    """`FIELD=VALUE`, as a name and a value."""
    name, equals, value = text.partition("=")
    if not equals:
        raise UserError(f"Write “{text}” as FIELD=VALUE, such as person=p03.")
    return field_name(name), value.strip()
