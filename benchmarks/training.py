"""Every method through `replab train`, by the clock. A model from a GPU is then scored on the CPU too.

python -m benchmarks.training [cpu|cuda] [RUN ...]
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.racnet_scenes import scene_of
from tests.support import SHARED_DATA
from tests.support.installation import Installation

# Each is a dataset, a method and the command's options.
RUNS = {
    "constant": ("fitness", "constant"),
    "gmfl-net": ("fitness", "gmfl-net"),
    "gmfl-net-paper": ("fitness", "gmfl-net", "--preset", "paper"),
    "phasenet": ("fitness", "phasenet"),
    "poserac": ("repcount", "poserac"),
    "racnet-pose": ("repcount", "racnet-pose"),
    "cadence": ("quva", "cadence"),
    "racnet-small": ("quva", "racnet", "--preset", "small"),
    "racnet": ("quva", "racnet"),
    "racnet-paper": ("quva", "racnet", "--preset", "paper"),
}
HOURS_ON_A_CPU = ("racnet", "racnet-paper")


def import_quva(installation):
    """Split by scene, so that no test video looks like a training video."""
    videos = sorted((SHARED_DATA / "quva/videos").iterdir())
    largest_first = [scene for scene, _ in Counter(map(scene_of, videos)).most_common()]
    for split, scenes in (("train", largest_first[::2]), ("test", largest_first[1::2])):
        folder = installation.home / split
        for video in (video for video in videos if scene_of(video) in scenes):
            for part in (f"videos/{video.name}", f"annotations/{video.stem}.npy"):
                (folder / part).parent.mkdir(parents=True, exist_ok=True)
                (folder / part).write_bytes((SHARED_DATA / "quva" / part).read_bytes())
        installation.json("import", folder, "--dataset", "quva", "--split", split)


def release(installation, dataset):
    if dataset == "quva":
        import_quva(installation)
    elif dataset == "fitness":
        installation.json("import", SHARED_DATA / "countix-fitness-pose", "--dataset", dataset)
    else:
        installation.json("import", SHARED_DATA / "repcount-pose", "--dataset", dataset)
        installation.json("split", dataset)
    installation.json("release", dataset)


def score_of(result):
    return "{mae:.3f} / {obo:.3f} on {clips} clips".format(**result["all"])


def time_run(installation, name, device):
    dataset, method, *options = RUNS[name]
    started = time.perf_counter()
    result = installation.json("train", method, f"{dataset}@1", *options, "--device", device)
    line = f"{name:16}{device:5}{time.perf_counter() - started:6.1f} s   {score_of(result)}"
    if device != "cpu":
        again = installation.json("evaluate", result["model"], f"{dataset}@1", "--device", "cpu")
        line += f"; scored on the CPU {score_of(again)}"
    print(line, flush=True)


def main(device="cpu", *names):
    names = names or [name for name in RUNS if device != "cpu" or name not in HOURS_ON_A_CPU]
    with tempfile.TemporaryDirectory() as scratch:
        installation = Installation(Path(scratch))
        for dataset in dict.fromkeys(RUNS[name][0] for name in names):
            release(installation, dataset)
        for name in names:
            time_run(installation, name, device)


if __name__ == "__main__":
    if SHARED_DATA.is_dir():
        main(*sys.argv[1:])
    else:
        print("Not run: it needs the datasets in ../shared/data.")
