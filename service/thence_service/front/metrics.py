"""Prometheus metrics. Knowledge bases are not a label, since there is no bound on their number."""

import time
from collections.abc import Callable
from functools import partial

from prometheus_client import Counter, Gauge, Histogram, start_http_server

from thence.errors import Error, Reason, error
from thence_service.front.call import Call
from thence_service.front.pool import Pool

_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 2.5, 10, 60)


class Metrics:
    def __init__(self, address: str, pool: Pool, store_is_up: Callable[[], bool]) -> None:
        self._requests = Counter("thence_requests", "Finished requests.", ["method", "outcome"])
        self._seconds = Histogram("thence_request_seconds", "Their duration.", ["method"], buckets=_SECONDS)
        workers = Gauge("thence_workers", "Workers that hold a knowledge base.", ["state"])
        for state in ("idle", "busy"):
            workers.labels(state).set_function(partial(_count, pool, state))
        Gauge("thence_queued", "Requests waiting for a worker.").set_function(
            partial(_count, pool, "waiting")
        )
        Gauge("thence_store_up", "1 if the store answers.").set_function(store_is_up)
        host, _, port = address.rpartition(":")
        try:
            start_http_server(int(port), host.strip("[]") or "127.0.0.1")
        except (OSError, ValueError, OverflowError) as fault:
            raise error(Reason.INVALID_ARGUMENT, f"cannot serve metrics on {address}: {fault}") from None

    def observe(self, call: Call, failure: Error | None) -> None:
        self._requests.labels(call.method.name, failure.reason if failure else "OK").inc()
        self._seconds.labels(call.method.name).observe(time.monotonic() - call.started)


def _count(pool: Pool, state: str) -> int:
    return pool.counts()[state]
