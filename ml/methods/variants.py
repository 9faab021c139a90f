"""For a method that shares its settings with another, but not all of their defaults."""

from dataclasses import asdict, replace
from typing import Any

from ml.methods.settings import Value, describe, setting


def with_default(settings_type: type, name: str, default: Value) -> Any:
    return setting(**asdict(replace(describe(settings_type)[name], default=default)))
