"""RepLab's public names. docs/python.md describes them. Each is imported when it is first used."""

from replab_core.errors import UserError
lazy from replab import methods
lazy from replab.analysis import compare, count, poses
lazy from replab.client import Client
lazy from replab.releases import load_release

__all__ = ["Client", "UserError", "compare", "count", "load_release", "methods", "poses"]
