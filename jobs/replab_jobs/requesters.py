"""Who asks for the jobs that are queued now. No service has to pass that on, so none can forget to."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


@dataclass(frozen=True)
class Requester:
    """The default is a command on the server, which belongs to no account."""

    user_id: int | None = None
    is_limited: bool = False
    """Whether the limit on waiting jobs applies. It never does to what a running job queues."""


_find_requester: ContextVar[Callable[[], Requester]] = ContextVar("requester", default=Requester)


@contextmanager
def asked_by(find: Callable[[], Requester]) -> Iterator[None]:
    """It takes a function, since an API request's account is known only once its view has begun."""
    token = _find_requester.set(find)
    try:
        yield
    finally:
        _find_requester.reset(token)


def current_requester() -> Requester:
    return _find_requester.get()()
