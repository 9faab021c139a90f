"""`python -m ml.counting.shipped FOLDER` makes the shipped model again."""

from pathlib import Path

import click

from ml.counting.counter import SHIPPED_MODEL
from ml.counting.shipped.recipe import Trainer, cross_validate, read_sets
from ml.methods.base import Context
from ml.metrics import cycle_f1, intervals, score


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", type=click.Path(dir_okay=False, path_type=Path), default=SHIPPED_MODEL)
@click.option("--cross-validate", "validate", is_flag=True, help="Also print cross-validated scores.")
def main(folder: Path, out: Path, validate: bool) -> None:
    """FOLDER holds the releases countix-fitness-pose and repcount-pose."""
    import torch

    torch.set_num_threads(1)  # sums come out a little differently on more
    sets = read_sets(folder)
    clips = [clip for each in sets.values() for clip in each]
    trainer = Trainer(Context(log=click.echo))
    out.write_bytes(trainer.train(clips))
    click.echo(f"Wrote {out}.")
    if not validate:
        return
    results = list(cross_validate(trainer, clips))
    for name, members in sets.items():
        ours = [(clip, clip.labels, answer) for clip, answer in results if clip in members and clip.labels]
        counts = [answer.count for _, _, answer in ours], [labels.count or 0 for _, labels, _ in ours]
        right = sum(answer.action == clip.action for clip, _, answer in ours)
        click.echo(f"{name}: {score(*counts)}, 95% {intervals(*counts)}, {right} actions right")
        if any(cycles := [labels.cycles for _, labels, _ in ours]):
            found = [[(each.start, each.end) for each in answer.repetitions] for _, _, answer in ours]
            click.echo(f"{name}: {cycle_f1(found, cycles)}")


if __name__ == "__main__":
    main()
