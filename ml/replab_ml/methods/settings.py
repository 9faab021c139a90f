"""A method's settings: declared once as dataclass fields, then shown, parsed and checked from that."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from replab_core.errors import UserError

Value = bool | int | float | str
_SWITCH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}


@dataclass(frozen=True)
class Setting:
    default: Value
    help: str
    choices: tuple[str, ...] = ()
    low: float = -1e9
    high: float = 1e9

    def parse(self, name: str, given: object) -> Value:
        """`given` is a value of the default's type, or its text."""
        text = str(given).strip()
        if isinstance(self.default, bool):
            if text.lower() not in _SWITCH:
                raise UserError(f"{name} must be true or false, not “{text}”.")
            return _SWITCH[text.lower()]
        if isinstance(self.default, str):
            if self.choices and text not in self.choices:
                raise UserError(f"{name} must be one of {', '.join(self.choices)}, not “{text}”.")
            return text
        whole = isinstance(self.default, int)
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        is_in_range = self.low <= number <= self.high  # never true of NaN
        if not is_in_range or (whole and not number.is_integer()):
            kind = "a whole number" if whole else "a number"
            raise UserError(f"{name} must be {kind} from {self.low:g} to {self.high:g}, not “{text}”.")
        return int(number) if whole else number


def setting(default: Value, help: str, **limits: Any) -> Any:
    """A dataclass field. `limits` are `choices` for text, or `low` and `high` for numbers."""
    return field(default=default, metadata={"setting": Setting(default, help, **limits)})


def describe(settings_type: type) -> dict[str, Setting]:
    return {each.name: each.metadata["setting"] for each in fields(settings_type)}


def with_default(settings_type: type, name: str, default: Value) -> Any:
    """For a method that shares a setting with another, but not its default."""
    return setting(**asdict(replace(describe(settings_type)[name], default=default)))


def parse_settings(settings_type: type, given: Mapping[str, object]) -> Any:
    known = describe(settings_type)
    for name in given:
        if name not in known:
            raise UserError(f"There is no setting “{name}”. The settings are: {', '.join(known) or 'none'}.")
    return settings_type(**{name: known[name].parse(name, value) for name, value in given.items()})
