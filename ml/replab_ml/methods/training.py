"""The one training loop: seeded, resumable, and in mixed precision on CUDA."""

import json
import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass

import numpy as np
import torch
from safetensors import torch as safetensors
from torch import Tensor, nn

from replab_core.errors import UserError
from replab_ml.methods.base import Context

PLATEAU_EPOCHS = 6
PLATEAU_FACTOR = 0.1
_WARM_UP = 0.05  # of a cosine schedule
_SEARCH_RATES = np.geomspace(1e-6, 1, 60)
_SEARCH_SPAN = 5  # steps that are judged together
_DIVERGED = 4  # times the worst of the search's first losses
_CHECKPOINT_SHARE = 0.02  # of the training time, at most


@dataclass(frozen=True)
class Training[Batch]:
    epochs: int
    learning_rate: float  # 0 searches for one
    steps: int  # batches in an epoch
    batches: Callable[[np.random.Generator], Iterable[Batch]]
    """One epoch's batches. All chance must come from this generator or torch's, or a resume is not exact."""
    losses: Callable[[Batch], Mapping[str, Tensor]]
    """Moves the batch to the device. `loss` is minimised, and every figure is averaged for the curves."""
    validate: Callable[[], Mapping[str, float]] | None = None
    """Called after each epoch, without gradients. `plateau` follows its `validation_loss`."""
    schedule: str = "cosine"  # or "plateau", or "constant"
    weight_decay: float = 0.0
    max_gradient_norm: float = 0.0  # 0 clips nothing


@dataclass
class _State:
    rate: float
    epoch: int = 0  # how many are done
    best_loss: float = math.inf
    stale_epochs: int = 0


def build[Network: nn.Module](make: Callable[[], Network], context: Context) -> Network:
    """A new network on the run's device, with starting weights that depend on the seed alone."""
    torch.manual_seed(context.seed)
    return make().to(context.device)


def tensors_of(network: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.cpu().contiguous().numpy().copy() for name, value in network.state_dict().items()}


def restore[Network: nn.Module](
    network: Network, tensors: Mapping[str, np.ndarray], context: Context
) -> Network:
    """The network with these weights, on the run's device and ready to predict."""
    try:
        network.load_state_dict({name: torch.tensor(value) for name, value in tensors.items()})
    except RuntimeError as error:
        raise UserError("The model's weights do not fit the network that its settings describe.") from error
    return network.to(context.device).eval().requires_grad_(False)


def device_of(network: nn.Module) -> torch.device:
    return next(network.parameters()).device


def fit[Batch](network: nn.Module, training: Training[Batch], context: Context) -> None:
    """Trains in place, from the context's checkpoint if it has one, and leaves the network in eval mode."""
    stepper = _Stepper(network, training)
    if checkpoint := context.load_checkpoint():
        state = stepper.load(checkpoint)
        context.log(f"Resuming after epoch {state.epoch}.")
    else:
        state = _State(training.learning_rate or _search_rate(network, training, context))
    next_save = 0.0
    while state.epoch < training.epochs:
        figures = _run_epoch(stepper, state, context)
        network.eval()
        if training.validate:
            with torch.no_grad():
                figures |= training.validate()
        if not math.isfinite(figures["loss"]):
            raise UserError(f"Training diverged in epoch {state.epoch + 1}. Lower the learning rate.")
        if training.schedule == "plateau":
            _follow_plateau(state, figures.get("validation_loss", figures["loss"]))
        state.epoch += 1
        context.record(state.epoch, figures)
        now = time.monotonic()
        if state.epoch < training.epochs and now >= next_save:
            context.save_checkpoint(stepper.save(state))
            saving_took = time.monotonic() - now
            next_save = now + saving_took / _CHECKPOINT_SHARE
    network.eval()


class _Stepper[Batch]:
    """A network with its optimiser."""

    def __init__(self, network: nn.Module, training: Training[Batch]) -> None:
        self.network, self.training = network, training
        self.on_cuda = device_of(network).type == "cuda"
        self.optimiser = torch.optim.AdamW(
            network.parameters(), weight_decay=training.weight_decay, fused=True
        )
        self.scaler = torch.amp.GradScaler("cuda", enabled=self.on_cuda)

    def step(self, batch: Batch, rate: float) -> dict[str, Tensor]:
        self.optimiser.param_groups[0]["lr"] = rate
        with torch.autocast("cuda", enabled=self.on_cuda):
            losses = self.training.losses(batch)
        self.optimiser.zero_grad()
        self.scaler.scale(losses["loss"]).backward()
        if self.training.max_gradient_norm:
            self.scaler.unscale_(self.optimiser)
            nn.utils.clip_grad_norm_(self.network.parameters(), self.training.max_gradient_norm)
        self.scaler.step(self.optimiser)
        self.scaler.update()
        return {name: value.detach().float() for name, value in losses.items()}

    def save(self, state: _State) -> bytes:
        tensors = {f"network/{name}": value for name, value in self.network.state_dict().items()}
        for index, moments in self.optimiser.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in moments.items()}
        facts = json.dumps({"state": asdict(state), "scaler": self.scaler.state_dict()})
        tensors["facts/json"] = torch.tensor(list(facts.encode()), dtype=torch.uint8)
        return safetensors.save({name: value.cpu().contiguous() for name, value in tensors.items()})

    def load(self, checkpoint: bytes) -> _State:
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, value in safetensors.load(checkpoint).items():
            part, name = key.split("/", 1)
            parts[part][name] = value.clone()
        facts = json.loads(bytes(parts.pop("facts")["json"].tolist()))
        self.network.load_state_dict(parts.pop("network"))
        moments = {int(index): values for index, values in parts.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
        if facts["scaler"]:  # empty in a checkpoint from a CPU
            self.scaler.load_state_dict(facts["scaler"])
        return _State(**facts["state"])


def _seeded(seed: int, stream: int) -> np.random.Generator:
    """Each epoch is seeded afresh, so a checkpoint needs no generator's state."""
    random = np.random.default_rng([seed, stream])
    torch.manual_seed(int(random.integers(2**63)))
    return random


def _run_epoch[Batch](stepper: _Stepper[Batch], state: _State, context: Context) -> dict[str, float]:
    training, rate = stepper.training, state.rate
    stepper.network.train()
    seen = defaultdict(list)
    for step, batch in enumerate(training.batches(_seeded(context.seed, state.epoch + 1))):
        done = min((state.epoch + (step + 0.5) / training.steps) / training.epochs, 1)
        if training.schedule == "cosine":
            rate = state.rate * min(done / _WARM_UP, (1 + math.cos(math.pi * done)) / 2)
        for name, value in stepper.step(batch, rate).items():
            seen[name].append(value)
        context.progress(done, f"Epoch {state.epoch + 1} of {training.epochs}")
    means = {name: torch.stack(values).mean().item() for name, values in seen.items()}
    return means | {"learning_rate": rate}


def _follow_plateau(state: _State, loss: float) -> None:
    state.stale_epochs = 0 if loss < state.best_loss else state.stale_epochs + 1
    state.best_loss = min(loss, state.best_loss)
    if state.stale_epochs == PLATEAU_EPOCHS:
        state.rate, state.stale_epochs = state.rate * PLATEAU_FACTOR, 0


def _search_rate[Batch](network: nn.Module, training: Training[Batch], context: Context) -> float:
    """One step at each of a rising row of rates. The answer is a tenth of the one with the least loss."""
    start = {name: value.clone() for name, value in network.state_dict().items()}
    stepper, random = _Stepper(network.train(), training), _seeded(context.seed, 0)
    # As many epochs as there are rates, so that the batches never run out first.
    batches = (batch for _ in _SEARCH_RATES for batch in training.batches(random))
    losses: list[float] = []
    for rate, batch in zip(_SEARCH_RATES, batches, strict=False):
        context.progress(0, "Searching for a learning rate")
        losses.append(stepper.step(batch, float(rate))["loss"].item())
        if math.isnan(losses[-1]) or losses[-1] >= _DIVERGED * max(losses[:_SEARCH_SPAN]):
            break
    network.load_state_dict(start)
    # Single batches are noisy, so each rate is judged together with the few before it.
    recent = [np.mean(losses[max(step + 1 - _SEARCH_SPAN, 0) : step + 1]) for step in range(len(losses))]
    found = float(_SEARCH_RATES[np.nan_to_num(recent, nan=math.inf).argmin()]) / 10
    context.log(f"The search chose a learning rate of {found:.2g}.")
    return found
