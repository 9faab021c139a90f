"""`python -m replab_ml.counting.shipped FOLDER` makes the shipped model again."""

from pathlib import Path

import click
lazy import torch

from replab_ml.counting.counter import SHIPPED_MODEL
from replab_ml.counting.shipped.recipe import SPEEDS, Answer, Trainer, cross_validate, read_sets
from replab_ml.methods.base import Context, Prediction
from replab_ml.methods.phasenet.settings import PhaseNetSettings
from replab_ml.metrics import cycle_f1, intervals, score


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=SHIPPED_MODEL)
@click.option("--cross-validate", "validate", is_flag=True, help="Also print cross-validated scores.")
def main(folder: Path, out: Path, validate: bool) -> None:
    """FOLDER holds the releases countix-fitness-pose and repcount-pose."""
    torch.set_num_threads(1)  # sums come out a little differently on more
    sets = read_sets(folder)
    clips = [clip for each in sets.values() for clip in each]
    trainer = Trainer(Context(log=click.echo), PhaseNetSettings())
    out.write_bytes(trainer.train(clips))
    click.echo(f"Wrote {out}.")
    if validate:
        answers = list(cross_validate(trainer, clips))
        for name, members in sets.items():
            for title, speed in SPEEDS.items():
                chosen = [answer for answer in answers if answer.clip in members and answer.speed == speed]
                _report(f"{name}, {title}", chosen, speed)


def _report(name: str, answers: list[Answer], speed: float) -> None:
    counts = [each.blind.count for each in answers]
    true = [each.labels.count or 0 for each in answers]
    right = sum(each.blind.action == each.clip.action for each in answers)
    click.echo(f"{name}: {score(counts, true)}, 95% {intervals(counts, true)}, {right} actions right")
    true_cycles = [each.labels.cycles for each in answers]
    if any(true_cycles):
        for protocol in ("blind", "told"):
            cycles = [_cycles_in_clip(getattr(each, protocol), speed) for each in answers]
            click.echo(f"{name}, {protocol}: {cycle_f1(cycles, true_cycles)}")


def _cycles_in_clip(prediction: Prediction, speed: float) -> list[tuple[int, int]]:
    return [(round(each.start * speed), round(each.end * speed)) for each in prediction.repetitions]


if __name__ == "__main__":
    main()
