"""RepLab's public names. docs/python.md describes them. Each is imported when it is first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from replab_core.errors import UserError

if TYPE_CHECKING:
    from replab import methods
    from replab.analysis import compare, count, poses
    from replab.client import Client
    from replab.releases import load_release

__all__ = ["Client", "UserError", "compare", "count", "load_release", "methods", "poses"]

_MODULES = {
    "count": "replab.analysis",
    "compare": "replab.analysis",
    "poses": "replab.analysis",
    "load_release": "replab.releases",
    "Client": "replab.client",
}


def __getattr__(name: str) -> Any:
    if name == "methods":
        return import_module("replab.methods")
    if name not in _MODULES:
        raise AttributeError(f"module 'replab' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return __all__
