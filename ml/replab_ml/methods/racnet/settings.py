"""RACnet's settings, on video and on poses."""

from dataclasses import dataclass

from replab_ml.methods.settings import setting, with_default

IMAGENET_BACKBONE, PAPERS_BACKBONE, FLOW = "swin-t", "video-swin-t-k400", "flow"
SIMILARITIES = {
    "euclidean": "Euclidean distance",
    "correlation": "Correlation",
    "self-attention": "Self-attention",
    "hamming": "Hamming distance",
}
TRECO_WEIGHT = 1e-5


@dataclass(frozen=True)
class RacSettings:
    epochs: int = setting(100, "Passes over the training clips.", low=1, high=10_000)
    batch_size: int = setting(4, "Windows in each step.", low=1, high=256)
    learning_rate: float = setting(0.001, "Adam's learning rate. 0 searches for one.", low=0, high=1)
    schedule: str = setting("cosine", "How the learning rate changes.", choices=("cosine", "constant"))
    window: int = setting(512, "Longer clips train in windows of this many steps.", low=16, high=4096)
    stride: int = setting(1, "Frames in each step (Table 5).", low=1, high=16)
    embedding: int = setting(512, "Features that the aggregator gives each step.", low=8, high=2048)
    stages: int = setting(4, "Stages of the temporal network.", low=1, high=8)
    layers: int = setting(10, "Dilated layers in each stage.", low=1, high=12)
    dropout: float = setting(0.1, "Share of the embedding that is dropped in training.", low=0, high=0.9)
    every_stage: bool = setting(True, "Take the loss at every stage. The paper takes it at the last alone.")
    target: str = setting(
        "start",
        "A narrow peak at each cycle's start, or a bell over the whole cycle (Table 7).",
        choices=("start", "periodicity"),
    )
    any_phase: bool = setting(
        True,
        "With periodicity, accept bells up to half a cycle off: clips differ in where their cycles start.",
    )
    phases: int = setting(4, "With any_phase, places in a cycle at which the bell may lie.", low=2, high=32)
    synthetic: float = setting(
        0.0, "Share of the windows that are made up, by playing a stretch to and fro.", low=0, high=1
    )
    sigma: float = setting(1.0, "Width of the peak at a start, in steps.", low=0.1, high=100)
    treco_weight: float = setting(
        TRECO_WEIGHT, "λ, the weight of the tReCo loss. 0 leaves it out (Table 3).", low=0, high=1
    )
    similarity: str = setting(
        "hamming", "How the tReCo loss compares two frames (Table 4).", choices=tuple(SIMILARITIES)
    )
    prominence: float = setting(0.2, "How far a peak must stand out to count.", low=0.01, high=1)
    least_range: float = setting(
        0.25,
        "A flatter curve is not stretched to full height, so noise is not counted. 0 always stretches.",
        low=0,
        high=1,
    )


@dataclass(frozen=True)
class VideoSettings(RacSettings):
    backbone: str = setting(
        IMAGENET_BACKBONE,
        "Swin-T from the model hub, the paper's Video Swin-T, whose weights you supply, "
        "or optical flow, which learns from far fewer videos.",
        choices=(IMAGENET_BACKBONE, PAPERS_BACKBONE, FLOW),
    )


@dataclass(frozen=True)
class PoseSettings(RacSettings):
    epochs: int = with_default(RacSettings, "epochs", 40)
    batch_size: int = with_default(RacSettings, "batch_size", 8)
    learning_rate: float = with_default(RacSettings, "learning_rate", 0.002)
    window: int = with_default(RacSettings, "window", 160)
    stride: int = with_default(RacSettings, "stride", 2)
    embedding: int = with_default(RacSettings, "embedding", 128)
    stages: int = with_default(RacSettings, "stages", 2)
    layers: int = with_default(RacSettings, "layers", 6)
    target: str = with_default(RacSettings, "target", "periodicity")
    prominence: float = with_default(RacSettings, "prominence", 0.5)
    least_range: float = with_default(RacSettings, "least_range", 0.4)
    augment: bool = setting(True, "Change each window's tempo, and mirror, rotate and jitter its poses.")
