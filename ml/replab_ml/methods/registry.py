"""The methods by name: ours, and those that other packages offer as `replab.methods` entry points."""

from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any

from replab_core.errors import UserError
from replab_ml.methods.base import Method

BUILT_IN = {
    "gmfl-net": "replab_ml.methods.gmfl:GmflNet",
    "phasenet": "replab_ml.methods.phasenet:PhaseNet",
    "racnet": "replab_ml.methods.racnet:RacNet",
    "racnet-pose": "replab_ml.methods.racnet:RacNetPose",
    "poserac": "replab_ml.methods.poserac:PoseRac",
    "constant": "replab_ml.methods.constant:Constant",
}


@cache
def _locations() -> dict[str, str]:
    added = {point.name: point.value for point in entry_points(group="replab.methods")}
    return BUILT_IN | {name: location for name, location in added.items() if name not in BUILT_IN}


def method_names() -> list[str]:
    return list(_locations())


def get_method(name: str) -> Method[Any]:
    if name not in _locations():
        raise UserError(f"There is no method “{name}”. The methods are: {', '.join(method_names())}.")
    return resolve_name(_locations()[name])()
