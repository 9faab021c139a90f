"""The papers' figures, as their authors reported them. RepLab did not measure them, and they never rank."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Figures:
    mae: float
    obo: float


@dataclass(frozen=True, slots=True)
class Row:
    method: str
    figures: tuple[Figures | None, ...]  # one for each of the table's datasets; None where none was reported


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    paper: str
    note: str
    datasets: tuple[str, ...]
    rows: tuple[Row, ...]


def _row(method: str, *pairs: tuple[float, float] | None) -> Row:
    return Row(method, tuple(Figures(*pair) if pair else None for pair in pairs))


_GMFL_NET = "GMFL-Net: A Global Multi-geometric Feature Learning Network for Repetitive Action Counting"
_RACNET = "Rethinking temporal self-similarity for repetitive action counting"
_DENSITY = "* Scored against a density map made from the labels, not against the count."

TABLES = (
    Table(
        "GMFL-Net, Table VIII",
        _GMFL_NET,
        "The paper does not say how the action's curve was chosen. The last two methods work on poses.",
        ("RepCount-pose", "UCFRep-pose", "Countix-Fitness-pose"),
        (
            _row("RepNet", (0.995, 0.013), (0.981, 0.018), (0.432, 0.393)),
            _row("X3D", (0.911, 0.106), (0.982, 0.331), (0.956, 0.126)),
            _row("Zhang et al.", (0.879, 0.155), (0.762, 0.412), (0.457, 0.377)),
            _row("TANet", (0.662, 0.099), (0.892, 0.129), (0.507, 0.369)),
            _row("Video Swin Transformer", (0.576, 0.132), (1.122, 0.033), (0.706, 0.205)),
            _row("Huang et al.", (0.527, 0.159), (1.035, 0.015), (1.029, 0.041)),
            _row("TransRAC", (0.443, 0.291), (0.581, 0.329), (0.478, 0.283)),
            _row("PoseRAC", (0.236, 0.560), (0.312, 0.452), (0.387, 0.497)),
            _row("GMFL-Net", (0.216, 0.586), (0.259, 0.650), (0.269, 0.594)),
        ),
    ),
    Table(
        "RACnet, Table 1",
        _RACNET,
        _DENSITY,
        ("RepCount-A",),
        (
            _row("TransRAC*", (0.4431, 0.2913)),
            _row("Li et al.*", (0.4103, 0.3267)),
            _row("ME-RAC*", (0.3529, 0.4018)),
            _row("RepNet", (0.9950, 0.0134)),
            _row("Zhang et al.", (0.8786, 0.1554)),
            _row("TransRAC", (0.6099, 0.2763)),
            _row("RACnet", (0.4441, 0.3933)),
        ),
    ),
    Table(
        "RACnet, Table 2",
        _RACNET,
        f"Every model was trained on RepCount-A. {_DENSITY}",
        ("UCFRep", "Countix"),
        (
            _row("Li et al.*", (0.4608, 0.3333), None),
            _row("RepNet", (0.9985, 0.0090), (0.8441, 0.1600)),
            _row("TransRAC", (0.6401, 0.3240), (0.5804, 0.3782)),
            _row("RACnet", (0.5260, 0.3714), (0.5278, 0.3924)),
        ),
    ),
)

COLUMN_TITLES = {
    "countix-fitness-pose": "Countix-Fitness-pose",
    "repcount-pose": "RepCount-pose",
    "repcount": "RepCount-A",
    "ucfrep": "UCFRep",
    "countix": "Countix",
}
"""What the tables above call each published set, by its key."""

TUNED_ON = frozenset({"countix-fitness-pose", "repcount-pose", "repcount", "quva"})
"""The sets some of whose test clips were in view when the built-in methods' defaults were chosen."""

_ATTACH = "Add them with: replab attach {dataset} FOLDER."
REMEDIES = {
    "countix-fitness-pose": (
        "Countix-Fitness-pose is published without videos, YouTube ids or the training clips' pose sequences "
        f"(https://github.com/Wantong66/Countix-Fitness), so ask its authors for the videos. {_ATTACH}"
    ),
    "repcount-pose": (
        "RepCount-pose's tables come without the training clips' videos and poses. PoseRAC's authors link "
        f"the videos from https://github.com/MiracleDance/PoseRAC. {_ATTACH}"
    ),
    "repcount": (
        "RepCount's tables come without the videos. Its authors offer them at "
        f"https://svip-lab.github.io/dataset/RepCount_dataset.html. {_ATTACH}"
    ),
    "ucfrep": (
        "UCFRep's files hold labels alone. The videos are UCF101's, at "
        f"https://www.crcv.ucf.edu/data/UCF101.php. {_ATTACH}"
    ),
    "countix": (
        "Countix's tables name YouTube videos and give counts, but no cycles or poses. "
        "Fetch the videos with: replab download {dataset}. Mark some of them to train on."
    ),
    "quva": (
        "QUVA is published as a test set. Score a model from another release on it, "
        "or make a split of your own with: replab split {dataset}."
    ),
}
"""What each published set lacks for training, where its authors offer that, and the command that adds it."""


def reported_on(key: str) -> dict[str, Figures]:
    """The papers' figures on a published set, by the method and the table that reports it."""
    reported = {}
    for table in TABLES:
        if COLUMN_TITLES.get(key) in table.datasets:
            column = table.datasets.index(COLUMN_TITLES[key])
            for row in table.rows:
                if figures := row.figures[column]:
                    reported[f"{row.method} ({table.title})"] = figures
    return reported
