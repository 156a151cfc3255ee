"""A thread that interrupts a running goal at short intervals, so that it can stop or send what it has."""

import threading
import time

from thence_prolog.bridge import Bridge

INTERVAL = 0.005


class Ticker:
    """Ticks arrive while a `with` block is open. Blocks may nest."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._depth = 0
        self._entries = 0
        self._is_pending = False
        self._wanted = threading.Event()
        threading.Thread(target=self._run, name="prolog-ticker", daemon=True).start()

    def __enter__(self) -> None:
        if not self._depth:
            self._entries += 1
        self._depth += 1
        if not self._wanted.is_set():
            self._wanted.set()

    def __exit__(self, *exception: object) -> None:
        self._depth -= 1

    def acknowledge(self) -> None:
        """Say that the last tick was handled. Until then no more are sent."""
        self._is_pending = False

    def _run(self) -> None:
        while self._wanted.wait():
            entries = self._entries
            time.sleep(INTERVAL)
            if entries != self._entries:
                continue  # A run of short goals needs no ticks.
            if not self._depth:
                self._wanted.clear()
                if self._depth:
                    self._wanted.set()
            elif not self._is_pending:
                self._is_pending = True
                self._bridge.signal()
