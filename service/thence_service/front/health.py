"""Standard gRPC health: serving while the store answers and the server is not shutting down."""

import threading

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from thence.errors import Error
from thence_service.store.database import Database
from thence_service.store.schema import check_format

_PROBE_SECONDS = 1.0
_ANSWER_SECONDS = 5.0
_Status = health_pb2.HealthCheckResponse


class Health:
    def __init__(self, server: grpc.Server, services: list[str], database: Database) -> None:
        self.store_is_up = True
        self._services = [health.OVERALL_HEALTH, *services]
        self._database = database
        self._lock = threading.Lock()
        self._servicer = health.HealthServicer()
        self._report()
        health_pb2_grpc.add_HealthServicer_to_server(self._servicer, server)

    def probe(self, stop: threading.Event) -> None:
        while not stop.wait(_PROBE_SECONDS):
            # A frozen store neither answers nor fails, so the question gets a thread that can be left.
            asking = threading.Thread(target=self._ask_store, daemon=True)
            asking.start()
            asking.join(_ANSWER_SECONDS)
            while asking.is_alive() and not stop.is_set():
                self._note(False)
                asking.join(_PROBE_SECONDS)

    def shut_down(self) -> None:
        self._servicer.enter_graceful_shutdown()

    def _ask_store(self) -> None:
        try:
            check_format(self._database)
        except Error:
            self._note(False)
        else:
            self._note(True)

    def _note(self, store_is_up: bool) -> None:
        with self._lock:
            if store_is_up != self.store_is_up:
                self.store_is_up = store_is_up
                self._report()

    def _report(self) -> None:
        for service in self._services:
            self._servicer.set(service, _Status.SERVING if self.store_is_up else _Status.NOT_SERVING)
