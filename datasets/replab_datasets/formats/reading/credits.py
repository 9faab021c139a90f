"""The published datasets' authors, so that a release of their labels names them."""

from collections.abc import Sequence

from replab_datasets.records import ClipRecord

REPCOUNT = "Labels from RepCount (Hu et al.)."
REPCOUNT_POSE = (
    "Labels and poses from RepCount-pose (the authors of PoseRAC), on the videos of RepCount (Hu et al.)."
)
COUNTIX = "Labels from Countix (Dwibedi et al.), on videos of Kinetics."
COUNTIX_FITNESS_POSE = "Labels and poses from Countix-Fitness-pose (the authors of GMFL-Net)."
UCFREP = "Labels from UCFRep (Zhang et al.), on videos of UCF101."


def credit_for(layout: str, clips: Sequence[ClipRecord]) -> str:
    """Anyone may use a published layout, so the clips must also be named as that dataset's are."""

    def any_named(*starts: str) -> bool:
        return any(clip.name.startswith(starts) for clip in clips)

    if layout == "countix" and all(clip.source and clip.source.kinetics_span for clip in clips):
        return COUNTIX
    if layout in ("ucfrep", "pose") and any_named("v_BenchPress_g", "v_BabyCrawling_g"):
        return UCFREP
    if layout in ("repcount", "pose") and any_named("stu1_", "stu10_"):
        return REPCOUNT_POSE if layout == "pose" else REPCOUNT
    if layout == "pose" and any_named("raises0") and any_named("bench_pressing"):
        return COUNTIX_FITNESS_POSE
    return ""
