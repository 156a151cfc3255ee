"""How far a learner has got. Reporting is also where it learns that it must stop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from thence_kb import budget


class Progress(NamedTuple):
    stage: str
    done: int
    total: int = 0  # 0 if it is not known
    value: float | None = None  # the log-likelihood or score so far


_listener: ContextVar[Callable[[Progress], None] | None] = ContextVar("progress", default=None)


@contextmanager
def listening(listener: Callable[[Progress], None] | None) -> Iterator[None]:
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(stage: str, done: int, total: int = 0, value: float | None = None) -> None:
    budget.check()
    if listener := _listener.get():
        listener(Progress(stage, done, total, value))
