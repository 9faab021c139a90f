"""Training RACnet on windows of clips."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np
import torch
from torch import Tensor

from replab_core.errors import UserError
from replab_core.progress import within
from replab_datasets.records import ClipRecord, Split
from replab_ml.methods.base import ClipInput, Context, Weights
from replab_ml.methods.racnet.inputs import Inputs, Track
from replab_ml.methods.racnet.model import RacModel
from replab_ml.methods.racnet.network import RacNetwork
from replab_ml.methods.racnet.reference import reference_matrix, target_curve
from replab_ml.methods.racnet.settings import RacSettings
from replab_ml.methods.racnet.similarity import self_similarity, treco_loss
from replab_ml.methods.training import Training, build, device_of, fit, tensors_of
from replab_ml.metrics import score

_TEMPO = 1.8  # an augmented window runs up to this many times as fast, or as slowly
_WHOLE = 0.8  # of a cycle, or of half the window if that is less
_SHIFT_COST = 0.4  # a shifted target must fit this much better, for each cycle of shift
_LEAST_AUGMENTED_STEPS = 4
_SYNTHETIC_PERIODS = (6, 90)  # steps
_PAUSE_CHANCE = 0.04  # after each made-up cycle


@dataclass(frozen=True)
class TrainingClip:
    track: Track
    cycles: np.ndarray  # (cycles, 2) frames


@dataclass(frozen=True)
class Window:
    features: np.ndarray
    cycles: np.ndarray  # (cycles, 2) steps from the window's first


def cut_window(
    example: TrainingClip, settings: RacSettings, augment: bool, random: np.random.Generator
) -> Window:
    """A window is taught as a clip of its own: as in the labels, a cycle that is cut short does not count."""
    pace = settings.stride * (_TEMPO ** random.uniform(-1, 1) if augment else 1)
    last = len(example.track) - 1
    steps = min(settings.window, int(last / pace) + 1)
    spare = int(last - (steps - 1) * pace)
    # Drawn past both ends and pulled back, or a long clip's first and last frames would hardly ever be seen.
    overhang = int(steps * pace) // 4
    first = np.clip(random.integers(-overhang, spare + overhang + 1), 0, spare)
    frames = first + pace * np.arange(steps)
    cycles = (example.cycles - first) / pace
    return Window(example.track.read(frames, random if augment else None), _whole(cycles, steps))


def synthetic_window(
    example: TrainingClip, settings: RacSettings, augment: bool, random: np.random.Generator
) -> Window:
    """Any stretch of the clip, played to and fro at a tempo that drifts, with a pause now and then."""
    steps, last = settings.window, len(example.track) - 1
    period = np.exp(random.uniform(*np.log(_SYNTHETIC_PERIODS)))
    count = int(2 * steps / period) + 2
    periods = period * np.exp(random.normal(0, 0.06, count).cumsum() + random.normal(0, 0.06, count))
    outward = periods * random.uniform(0.35, 0.65)
    pauses = period * random.exponential(1, count) * (random.random(count) < _PAUSE_CHANCE)
    # Each row is a cycle, and the columns are its way out, its way back and its rest.
    durations = np.column_stack([outward, periods - outward, pauses])
    times = np.append(0, durations.cumsum()) - random.uniform(0, period)
    levels = np.zeros_like(durations)  # at the end of each
    levels[:, 0] = random.uniform(0.8, 1, count)
    away = np.interp(np.arange(steps), times, np.append(0, levels))
    # A stretch longer than half of a real cycle would repeat within itself.
    usual = np.median(np.diff(example.cycles)) if len(example.cycles) else last
    length = min(usual * random.uniform(0.25, 0.6), last)
    frames = random.uniform(0, last - length) + length * (1 - np.cos(np.pi * away)) / 2
    leaves, _, is_back = times[:-1].reshape(count, 3).T
    cycles = np.column_stack([leaves, is_back])
    return Window(example.track.read(frames, random if augment else None), _whole(cycles, steps))


def _whole(cycles: np.ndarray, steps: int) -> np.ndarray:
    """The cycles of which a window of so many steps shows enough to count."""
    shown = np.diff(cycles.clip(0, steps - 1))[:, 0]
    return cycles[shown >= _WHOLE * np.minimum(np.diff(cycles)[:, 0], steps / 2)]


def window_losses(network: RacNetwork, windows: Sequence[Window], settings: RacSettings) -> dict[str, Tensor]:
    """Equations 1 to 3, as the mean over the windows."""

    def tensor(array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(device_of(network)).float()

    embeddings = network.aggregator([tensor(window.features) for window in windows])
    curves = network(embeddings)
    may_shift = settings.any_phase and settings.target == "periodicity"
    furthest = settings.phases // 2 if may_shift else 0
    shifts = np.arange(-furthest, furthest + 1) / settings.phases  # of a cycle
    targets = np.zeros((len(shifts), *curves.shape[1:]), np.float32)  # (shifts, windows, steps)
    for index, window in enumerate(windows):
        steps = len(window.features)
        for option, shift in enumerate(shifts):
            cycles = window.cycles + shift * np.diff(window.cycles)
            targets[option, index, :steps] = target_curve(cycles, steps, settings.target, settings.sigma)
    errors = (curves - tensor(targets)[:, None]).square().sum(dim=-1)  # (shifts, stages, windows)
    # Each window takes the shift that suits its last stage best.
    best = (errors[:, -1] * tensor(1 + _SHIFT_COST * np.abs(shifts))[:, None]).argmin(dim=0)
    by_stage = errors.take_along_dim(best[None, None], dim=0)[0].mean(dim=1)
    sse = by_stage.mean() if settings.every_stage else by_stage[-1]
    if not settings.treco_weight:
        return {"loss": sse, "sse": sse}
    treco = torch.stack(
        [
            treco_loss(
                self_similarity(embedding, settings.similarity),
                tensor(reference_matrix(window.cycles, len(embedding))),
            )
            for embedding, window in zip(embeddings, windows, strict=True)
        ]
    ).mean()
    return {"loss": sse + settings.treco_weight * treco, "sse": sse, "treco": settings.treco_weight * treco}


def train(inputs: Inputs, clips: Sequence[ClipRecord], settings: RacSettings, context: Context) -> Weights:
    examples, held_out = _training_clips(inputs, clips, settings, context)
    context.log(
        f"{sum(len(example.cycles) for example in examples):,} cycles in {len(examples)} clips; "
        f"{len(held_out)} clips for validation."
    )
    step_shape = list(examples[0].track.read(np.arange(1)).shape[1:])
    network = build(lambda: RacNetwork(step_shape, settings), context)
    # A clip gives as many windows in an epoch as it takes to cover it.
    covers = [math.ceil(len(example.track) / (settings.window * settings.stride)) for example in examples]
    turns = np.repeat(np.arange(len(examples)), covers)
    if inputs.augment:
        turns = np.resize(turns, max(len(turns), _LEAST_AUGMENTED_STEPS * settings.batch_size))
    steps = math.ceil(len(turns) / settings.batch_size)

    def window_of(example: TrainingClip, random: np.random.Generator) -> Window:
        if settings.synthetic > 0 and random.random() < settings.synthetic:
            return synthetic_window(example, settings, inputs.augment, random)
        return cut_window(example, settings, inputs.augment, random)

    def batches(random: np.random.Generator) -> Iterator[list[Window]]:
        for batch in np.array_split(random.permutation(turns), steps):
            yield [window_of(examples[index], random) for index in batch]

    def validate() -> dict[str, float]:
        model = RacModel(network, inputs, settings)
        counts = [model.count(check.track).count for check in held_out]
        found = score(counts, [len(check.cycles) for check in held_out])
        figures = {"validation_mae": found.mae, "validation_obo": found.obo}
        return {name: value for name, value in figures.items() if value is not None}

    training: Training[list[Window]] = Training(
        settings.epochs,
        settings.learning_rate,
        steps,
        batches,
        lambda windows: window_losses(network, windows, settings),
        validate,
        settings.schedule,
        max_gradient_norm=50,
    )
    fit(network, training, replace(context, progress=within(context.progress, inputs.reading_share, 1)))
    return Weights({"settings": asdict(settings), "step_shape": step_shape}, tensors_of(network))


def _training_clips(
    inputs: Inputs, clips: Sequence[ClipRecord], settings: RacSettings, context: Context
) -> tuple[list[TrainingClip], list[TrainingClip]]:
    """To learn from, and to validate on. No choice rests on validation, so no training clip is given up."""
    examples: list[TrainingClip] = []
    held_out: list[TrainingClip] = []
    for index, clip in enumerate(clips):
        assert clip.labels is not None
        context.progress(
            inputs.reading_share * index / len(clips), f"Reading clip {index + 1} of {len(clips)}"
        )
        track = inputs.track(ClipInput(clip.poses() if clip.poses else None, clip.video))
        if len(track) <= 2 * _TEMPO * settings.stride:
            context.log(f"{clip.name} is left out: it has too few usable frames.")
            continue
        cycles = np.array([(start, end) for start, end in clip.labels.cycles if end > start], float)
        group = held_out if clip.split == Split.VALID else examples
        group.append(TrainingClip(track, cycles.reshape(-1, 2)))
    if not any(len(example.cycles) for example in examples):
        examples, held_out = examples + held_out, []
    if not any(len(example.cycles) for example in examples):
        raise UserError("No training clip has both cycles and usable frames.")
    return examples, held_out
