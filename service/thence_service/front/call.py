"""One RPC in progress."""

import math
import re
import secrets
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing

import grpc

from thence.errors import Error, Reason, error
from thence.v1.common_pb2 import ACCESS_ADMIN
from thence.wire.methods import Method
from thence_service.store.tokens import Token

# Whoever calls a server that asks for no tokens.
ANYONE = Token("", "", ACCESS_ADMIN, [], 0)
_REQUEST_ID = re.compile(r"[\w.:-]{1,64}", re.ASCII)


class Call:
    def __init__(self, method: Method, context: grpc.ServicerContext) -> None:
        self.method = method
        self.context = context
        self.started = time.monotonic()
        self.headers = dict(context.invocation_metadata())
        given = str(self.headers.get("x-request-id", ""))
        self.id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        self.token = ANYONE
        self.base_name = ""
        self.stalled_since = math.inf  # since when the caller has been due to send or to read

    def check(self) -> None:
        """Raise if the caller has gone or its deadline has passed."""
        if not self.context.is_active():
            raise self.why_gone()

    def why_gone(self) -> Error:
        if self.context.time_remaining() < 0.01:
            return error(Reason.DEADLINE_EXCEEDED, "the call's deadline passed")
        return error(Reason.CANCELLED, "the request was cancelled")

    def receive(self, requests: Iterator[bytes]) -> Iterator[bytes]:
        self.stalled_since = time.monotonic()
        for request in requests:
            yield request
            self.stalled_since = time.monotonic()
        self.stalled_since = math.inf

    def send(self, responses: Generator[bytes, None, None]) -> Iterator[bytes]:
        with closing(responses):
            for response in responses:
                self.stalled_since = time.monotonic()
                yield response
                self.stalled_since = math.inf

    def when_over(self, callback: Callable[[], None]) -> None:
        if not self.context.add_callback(callback):
            callback()
