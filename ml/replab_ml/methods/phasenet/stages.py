"""Several trainings in a row, which the run sees as one: one progress bar, loss curve and checkpoint."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np
import torch
from safetensors import numpy as safetensors
from torch import Tensor, nn

from replab_core.progress import within
from replab_ml.methods.base import Context
from replab_ml.methods.phasenet.networks import part

Tensors = dict[str, np.ndarray]
EPOCHS = 10  # of each stage
_RUNNING = "checkpoint"


class Trainable(nn.Module):
    """Named arrays as torch parameters."""

    def __init__(self, tensors: Mapping[str, np.ndarray]) -> None:
        super().__init__()
        self.names = list(tensors)
        self.values = nn.ParameterList(torch.tensor(array) for array in tensors.values())

    def named(self) -> dict[str, Tensor]:
        return dict(zip(self.names, self.values, strict=True))

    def arrays(self) -> Tensors:
        return {name: value.detach().cpu().numpy().copy() for name, value in self.named().items()}


class Stages:
    def __init__(self, context: Context, costs: Mapping[str, float]) -> None:
        """`costs` names the stages in order, each with its rough duration in any unit."""
        self._context, self._names = context, list(costs)
        self._edges = np.cumsum([0, *costs.values()]) / sum(costs.values())
        checkpoint = context.load_checkpoint()
        self._finished = safetensors.load(checkpoint) if checkpoint else {}
        running = self._finished.pop(_RUNNING, np.empty(0))  # empty between two stages
        self._running = running.tobytes() if running.size else None

    def run(self, name: str, train: Callable[[Context], Tensors]) -> Tensors:
        if done := part(self._finished, name):
            return done
        index, outer = self._names.index(name), self._context
        running, self._running = self._running, None  # it belongs to the first stage that is not finished
        progress = within(outer.progress, float(self._edges[index]), float(self._edges[index + 1]))
        inner = replace(
            outer,
            progress=lambda share, step: progress(share, f"Learning {name}"),
            record=lambda epoch, figures: outer.record(index * EPOCHS + epoch, figures),
            load_checkpoint=lambda: running,
            save_checkpoint=lambda saved: outer.save_checkpoint(self.checkpoint(saved)),
        )
        outer.log(f"From epoch {index * EPOCHS + 1}: learning {name}.")
        tensors = train(inner)
        self._finished |= {f"{name}/{key}": array for key, array in tensors.items()}
        outer.save_checkpoint(self.checkpoint())
        return tensors

    def checkpoint(self, running: bytes = b"") -> bytes:
        """The finished stages' weights, and the training loop's checkpoint of the running one."""
        return safetensors.save(self._finished | {_RUNNING: np.frombuffer(running, np.uint8)})
