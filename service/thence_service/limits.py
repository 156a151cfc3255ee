"""The limits that an operator can set. Each field is a flag of `thence serve`."""

import os
from dataclasses import dataclass, field
from typing import Any


def _limit(default: float, help: str) -> Any:
    return field(default=default, metadata={"help": help})


_CORES = os.cpu_count() or 1


@dataclass(frozen=True)
class Limits:
    workers: int = _limit(max(32, 4 * _CORES), "Worker processes in all.")
    workers_per_kb: int = _limit(max(8, _CORES), "Workers that the queries of one knowledge base may use.")
    worker_memory: int = _limit(4096, "MiB for each worker.")
    worker_idle: float = _limit(600.0, "Seconds before a knowledge base's last idle worker ends.")
    requests: int = _limit(1024, "Requests in progress at once, watches included.")
    queue: int = _limit(128, "Requests that may wait for one knowledge base.")
    queue_wait: float = _limit(
        30.0, "Seconds that a request may wait for a busy worker or its turn to write."
    )
    default_timeout: float = _limit(
        30.0, "Seconds that a request with no timeout may work without answering, plus 10 for each MiB sent."
    )
    max_timeout: float = _limit(3600.0, "The longest timeout, in seconds.")
    stall: float = _limit(600.0, "Seconds that a caller may leave a stream unread, or an upload unfed.")
    upload: int = _limit(8192, "MiB in one streamed table or backup.")
    write: int = _limit(1024, "MiB in one write.")
