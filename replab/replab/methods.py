"""What a plug-in needs. docs/adding-a-method.md describes each name."""

from replab_datasets.labels import Labels
from replab_datasets.records import ClipRecord, Split
from replab_ml.methods.base import (
    ClipInput,
    Context,
    Method,
    Model,
    Prediction,
    Predictions,
    Repetition,
    Weights,
)
from replab_ml.methods.holdout import validation_mask
from replab_ml.methods.pose_level import PoseLevelMethod, PoseLevelSettings
from replab_ml.methods.salient import lacks_salient_poses, salient_poses
from replab_ml.methods.settings import setting, with_default
from replab_ml.motion.angles import ANGLE_NAMES, body_angles
from replab_ml.motion.consistency import measure_repetitions
from replab_ml.motion.curve import movement_curve, turning_points
from replab_ml.motion.repeats import find_the_rest
from replab_vision.pose.sequence import PoseSequence, PoseSpace
from replab_vision.video.frames import Frames
lazy from replab_ml.methods.training import Training, build, fit, restore, tensors_of

__all__ = [
    "ANGLE_NAMES",
    "ClipInput",
    "ClipRecord",
    "Context",
    "Frames",
    "Labels",
    "Method",
    "Model",
    "PoseLevelMethod",
    "PoseLevelSettings",
    "PoseSequence",
    "PoseSpace",
    "Prediction",
    "Predictions",
    "Repetition",
    "Split",
    "Training",
    "Weights",
    "body_angles",
    "build",
    "find_the_rest",
    "fit",
    "lacks_salient_poses",
    "measure_repetitions",
    "movement_curve",
    "restore",
    "salient_poses",
    "setting",
    "tensors_of",
    "turning_points",
    "validation_mask",
    "with_default",
]
