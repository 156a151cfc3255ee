"""A thread that interrupts a running goal at short intervals, so that it can stop or send what it has."""

import threading
import time

from thence_prolog.bridge import Bridge

INTERVAL = 0.005
# SWI-Prolog 9.2 now and then loses a signal.
_RESEND_SECONDS = 0.2


class Ticker:
    """Ticks arrive while a `with` block is open. Blocks may nest."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._depth = 0
        self._entries = 0
        self._quiet_until = 0.0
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
        """Say that the last tick was handled. Until then few more are sent."""
        self._quiet_until = 0.0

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
            elif time.monotonic() >= self._quiet_until:
                self._quiet_until = time.monotonic() + _RESEND_SECONDS
                self._bridge.signal()
