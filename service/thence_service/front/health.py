"""Standard gRPC health: serving while the store answers and the server is not shutting down."""

import threading

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from thence.errors import Error
from thence_service.store.database import Database
from thence_service.store.schema import check_format

_PROBE_SECONDS = 1.0
_Status = health_pb2.HealthCheckResponse


class Health:
    def __init__(self, server: grpc.Server, services: list[str], database: Database) -> None:
        self.store_is_up = True
        self._services = [health.OVERALL_HEALTH, *services]
        self._database = database
        self._servicer = health.HealthServicer()
        self._report()
        health_pb2_grpc.add_HealthServicer_to_server(self._servicer, server)

    def probe(self, stop: threading.Event) -> None:
        while not stop.wait(_PROBE_SECONDS):
            was_up, self.store_is_up = self.store_is_up, self._store_answers()
            if was_up != self.store_is_up:
                self._report()

    def shut_down(self) -> None:
        self._servicer.enter_graceful_shutdown()

    def _store_answers(self) -> bool:
        try:
            check_format(self._database)
        except Error:
            return False
        return True

    def _report(self) -> None:
        for service in self._services:
            self._servicer.set(service, _Status.SERVING if self.store_is_up else _Status.NOT_SERVING)
