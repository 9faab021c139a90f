"""The kinds of job. Apps register theirs in `AppConfig.ready()`."""

from contextvars import ContextVar
from dataclasses import dataclass
from enum import StrEnum

from replab_core.errors import UserError
from replab_core.progress import Progress


class Queue(StrEnum):
    INTERACTIVE = "interactive"  # what a person is waiting for, and takes seconds
    LONG = "long"  # what can take minutes: it grows with a dataset, or with a video's length
    DOWNLOAD = "download"
    PREPARE = "prepare"
    TRAIN = "train"


CUDA_QUEUE = "train-cuda"
"""Where jobs wait that insist on CUDA. A `train` worker that has it serves this queue too."""


def videos_at_once(cores: int) -> int:
    """How many a machine prepares. Each holds two database connections, of PostgreSQL's usual 100."""
    return min(cores, 12)


@dataclass(frozen=True)
class JobKind:
    queue: Queue
    handler: str
    """`module:function`, imported only where the job runs. It is called as `handler(job, **payload)`
    with a `RunningJob`, must be safe to run twice, and may return a result that fits in JSON."""
    mostly_writes: bool = False
    """Not run at low priority: on SQLite it would hold the write lock while it waited for a core."""


@dataclass(frozen=True)
class RunningJob:
    id: int
    progress: Progress  # it also ends the handler, by an exception, once the job is cancelled
    device: str  # what the worker was started with: auto, cpu or cuda


current_job: ContextVar[int | None] = ContextVar("current_job", default=None)
"""The id of the job whose handler is running."""


class Later(Exception):
    """Raised by a handler to go back in the queue, with no attempt used up."""

    def __init__(self, seconds: float, reason: str) -> None:
        super().__init__(reason)
        self.seconds = seconds


class FinalError(UserError):
    """Raised by a handler when trying again cannot help, so that no page offers it."""


KINDS: dict[str, JobKind] = {}


def register(name: str, queue: Queue, handler: str, *, mostly_writes: bool = False) -> None:
    KINDS[name] = JobKind(queue, handler, mostly_writes)
