"""The methods by name: ours, and those that other packages offer as `replab.methods` entry points."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from replab_core.errors import UserError
from replab_ml.methods.base import Method
from replab_ml.methods.settings import describe

BUILT_IN = {
    "gmfl-net": "replab_ml.methods.gmfl:GmflNet",
    "phasenet": "replab_ml.methods.phasenet:PhaseNet",
    "cadence": "replab_ml.methods.cadence:Cadence",
    "racnet": "replab_ml.methods.racnet:RacNet",
    "racnet-pose": "replab_ml.methods.racnet:RacNetPose",
    "poserac": "replab_ml.methods.poserac:PoseRac",
    "constant": "replab_ml.methods.constant:Constant",
}


@cache
def _locations() -> dict[str, str]:
    added = {point.name: point.value for point in entry_points(group="replab.methods")}
    return BUILT_IN | {name: location for name, location in added.items() if name not in BUILT_IN}


@cache
def _load(name: str, location: str) -> Callable[[], Method[Any]] | str:
    """The method's class, or why its plug-in does not load. Another package's fault must not stop RepLab."""
    if name in BUILT_IN:
        return resolve_name(location)
    try:
        method_type = resolve_name(location)
        method = method_type()
        if not isinstance(method, Method):
            raise TypeError("it is no subclass of replab.methods.Method")
        describe(method.settings_type)
    except (Exception, SystemExit) as error:
        return (
            f"The plug-in method “{name}” ({location}) cannot be loaded: {type(error).__name__}: {error}. "
            "A plug-in imports from replab.methods, not from ml, datasets or jobs. "
            "RepLab's changelog lists the old names against the new."
        )
    return method_type


def method_names() -> list[str]:
    """Ours, which are not imported for this, and the plug-ins that load."""
    return [
        name for name, location in _locations().items() if name in BUILT_IN or callable(_load(name, location))
    ]


def plugin_problems() -> list[str]:
    loaded = (_load(name, location) for name, location in _locations().items() if name not in BUILT_IN)
    return [problem for problem in loaded if isinstance(problem, str)]


def get_method(name: str) -> Method[Any]:
    if name not in _locations():
        raise UserError(f"There is no method “{name}”. The methods are: {', '.join(method_names())}.")
    loaded = _load(name, _locations()[name])
    if isinstance(loaded, str):
        raise UserError(loaded)
    return loaded()
