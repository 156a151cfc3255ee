"""What the front and a worker say to each other. Requests and responses pass through serialized."""

import pickle
from multiprocessing.connection import Connection
from typing import Any, NamedTuple

from thence.errors import Error
from thence_kb.edits import Change

JOB_NUMBER_BYTES = 8


class CatchUp(NamedTuple):
    """To the worker: move to this revision. It answers `Done` or `Failed`."""

    revision: int
    change: Change


class Job(NamedTuple):
    """To the worker: handle a request. If the method takes a stream, a file with the rest of it follows."""

    number: int
    path: str
    request: bytes
    seconds: float
    renews: bool  # whether each page starts the clock again
    assumable: list[str] | None


class Precompile(NamedTuple):
    """To a worker of its own: compile every kernel, and end."""


class Page(NamedTuple):
    """To the front: one response of several."""

    response: bytes


class Paused(NamedTuple):
    """To the front: the request's clock has stopped, or runs again."""

    is_paused: bool


class WantsToWrite(NamedTuple):
    """To the front: take the turn to write. It answers with a `CatchUp`, or the `Failed` that prevents it."""


class Pending(NamedTuple):
    """A write that the worker has made and the front must commit."""

    change: Change
    edits: list[str]


class Done(NamedTuple):
    """To the front: the job is over. The last response must wait for the commit, if there is one."""

    response: bytes | None = None
    pending: Pending | None = None


class Failed(NamedTuple):
    """The job is over. If the worker is spoiled, its state can no longer be trusted."""

    error: Error
    is_spoiled: bool = False
    trace: str = ""  # for the log, if the fault is ours


def send(connection: Connection, message: object) -> None:
    connection.send_bytes(pickle.dumps(message, pickle.HIGHEST_PROTOCOL))


def receive(connection: Connection) -> Any:
    return pickle.loads(connection.recv_bytes())
