"""The form that starts a run, built from what its method declares."""

from typing import Any

from django import forms

from replab_core.errors import UserError
from replab_jobs.devices import DEVICES
from replab_ml.methods.base import Method
from replab_ml.methods.settings import Setting, describe

PREFIX = "set_"


class RunForm(forms.Form):
    seeds = forms.CharField(
        initial="0", help_text="Several, such as 0 1 2, give a run each and their spread."
    )
    device = forms.ChoiceField(
        choices=[(device, device) for device in DEVICES], help_text="auto takes CUDA if the worker has it."
    )

    def __init__(self, data: Any, method: Method[Any], preset: str) -> None:
        super().__init__(data)
        self.settings = describe(method.settings_type)
        starting = method.presets.get(preset, {})
        for name, setting in self.settings.items():
            field = _field(setting)
            field.label = name.replace("_", " ").capitalize()
            field.help_text = setting.help
            field.initial = starting.get(name, setting.default)
            self.fields[PREFIX + name] = field

    def setting_fields(self) -> list[forms.BoundField]:
        return [self[PREFIX + name] for name in self.settings]

    def chosen_settings(self) -> dict[str, Any]:
        return {name: self.cleaned_data[PREFIX + name] for name in self.settings}

    def changed_settings(self) -> dict[str, Any]:
        """Those that differ from what the form started with."""
        chosen = {
            name: self.settings[name].parse(name, value) for name, value in self.chosen_settings().items()
        }
        return {name: value for name, value in chosen.items() if value != self.fields[PREFIX + name].initial}

    def clean_seeds(self) -> list[int]:
        seeds = self.cleaned_data["seeds"].replace(",", " ").split()
        if not all(seed.isdecimal() and len(seed) < 20 for seed in seeds):
            raise forms.ValidationError("Seeds are whole numbers, with spaces or commas between.")
        return list(map(int, seeds))

    def clean(self) -> None:
        for name, setting in self.settings.items():
            try:
                if PREFIX + name in self.cleaned_data:
                    setting.parse(name, self.cleaned_data[PREFIX + name])
            except UserError as error:
                self.add_error(PREFIX + name, str(error))


def _field(setting: Setting) -> forms.Field:
    if isinstance(setting.default, bool):
        return forms.BooleanField(required=False)
    if setting.choices:
        return forms.ChoiceField(choices=[(choice, choice) for choice in setting.choices])
    return forms.CharField(required=setting.default != "")
