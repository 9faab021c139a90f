"""GMFL-Net: a global multi-geometric feature learning network for repetitive action counting."""

from dataclasses import dataclass

lazy from torch import nn

from replab_ml.methods.pose_level import PoseLevelMethod, PoseLevelSettings
from replab_ml.methods.settings import setting
lazy from replab_ml.methods.gmfl.network import GmflNetwork

_GEOMETRIES = {
    "none": "Coordinates only",
    "distances": "With distances",
    "angles": "With angles",
    "both": "With angles and distances",
}
_POOLINGS = ("max", "avg")
_RESIDUALS = ("product", "sum", "difference")
_BILINEARS = {
    "sum": "Summation",
    "product": "Product",
    "mean": "Grand mean",
    "quadratic": "Quadratic mean",
    "harmonic": "Harmonic mean",
    "geometric": "Geometric mean",
}
_GLOBAL_MODULES = {
    "self-attention": "Self attention",
    "offset-attention": "Offset attention",
    "point-transformer": "Point Transformer",
    "gbfl": "GBFL",
}
_HEAD_POOLINGS = ("max+max", "avg+avg", "avg+max")


@dataclass(frozen=True)
class GmflSettings(PoseLevelSettings):
    neighbours: int = setting(5, "k, the nearest joints that each joint looks at.", low=1, high=32)
    width: int = setting(128, "M, the features of each joint.", low=8, high=1024)
    reduction: int = setting(8, "r, by which the GBFL module divides the width.", low=1, high=64)
    geometry: str = setting("both", "What joins the coordinates (Table III).", choices=tuple(_GEOMETRIES))
    pooling: str = setting("avg", "The pooling in equations 8 and 9 (Table IV).", choices=_POOLINGS)
    residual: str = setting(
        "difference", "How equation 12 joins global and local features (Table IV).", choices=_RESIDUALS
    )
    bilinear: str = setting("geometric", "The mean in equation 10 (Table V).", choices=tuple(_BILINEARS))
    global_module: str = setting(
        "gbfl", "What learns the global features (Table VI).", choices=tuple(_GLOBAL_MODULES)
    )
    head_pooling: str = setting("avg+max", "The poolings in equation 13 (Table VII).", choices=_HEAD_POOLINGS)


class GmflNet(PoseLevelMethod[GmflSettings]):
    name = "gmfl-net"
    title = "GMFL-Net"
    summary = (
        "Scores each frame by its joints' places, distances and angles. Learns from salient poses. "
        "The defaults are RepLab's own recipe, and the preset paper is the authors'."
    )
    settings_type = GmflSettings
    papers_recipe = {"augment": False, "scored_poses": "pose1", "thresholds": "training"}
    presets = {"paper": papers_recipe | {"learning_rate": 0.0, "schedule": "plateau"}}
    sweeps = {
        "Table III: geometric information": {row: {"geometry": key} for key, row in _GEOMETRIES.items()},
        "Table IV: pooling and regularisation": {
            f"{pooling} pooling, {residual}": {"pooling": pooling, "residual": residual}
            for pooling in _POOLINGS
            for residual in _RESIDUALS
        },
        "Table V: bilinear learning": {row: {"bilinear": key} for key, row in _BILINEARS.items()},
        "Table VI: GBFL and attention": {row: {"global_module": key} for key, row in _GLOBAL_MODULES.items()},
        "Table VII: pooling in the head": {key: {"head_pooling": key} for key in _HEAD_POOLINGS},
    }

    def network(self, settings: GmflSettings, outputs: int) -> nn.Module:
        return GmflNetwork(settings, outputs)
