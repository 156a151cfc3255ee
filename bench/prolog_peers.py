"""The other ways to call SWI-Prolog from Python."""

import http.client
import json
import multiprocessing
import socket
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

_PENGINES_SERVER = """
:- use_module(library(http/thread_httpd)).
:- use_module(library(http/http_dispatch)).
:- use_module(library(pengines)).
:- use_module(library(pengines_sandbox)).
:- pengine_application(facts).
:- set_setting(facts:program_space, 1 000 000 000).
:- facts:consult('{facts}').
:- http_server(http_dispatch, [port('127.0.0.1':{port}), silent(true)]).
"""


class Pengines:
    """Over HTTP with keep-alive. The facts are in the server beforehand, which is its quickest use."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self._last_used = 0.0

    def ask(self, goal: str, text: str = "") -> list[Any]:
        request = {"ask": goal, "format": "json", "chunk": 1_000_000, "destroy": True}
        request |= {"src_text": text} if text else {"application": "facts"}
        if time.monotonic() - self._last_used > 1:
            self._connection.close()  # The server drops an idle connection.
        self._connection.request(
            "POST", "/pengine/create", json.dumps(request).encode(), {"Content-Type": "application/json"}
        )
        answer = json.load(self._connection.getresponse())["answer"]
        self._last_used = time.monotonic()
        result = answer["data"] if answer["event"] == "destroy" else answer
        assert result["event"] == "success", result
        return list(result["data"])


@contextmanager
def pengines(facts: Path) -> Iterator[Pengines]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    script = facts.with_name("pengines_server.pl")
    script.write_text(_PENGINES_SERVER.format(facts=facts, port=port))
    command = ["swipl", "-q", "-g", "writeln(ready), flush_output, read(_)", "-t", "halt", str(script)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline()
            yield Pengines(port)
        finally:
            server.kill()


@contextmanager
def mqi(facts: Path) -> Iterator[Any]:
    """A thread of the machine query interface, on a Unix socket."""
    from swiplserver import PrologMQI

    with (
        PrologMQI(unix_domain_socket=str(facts.with_name("mqi"))) as server,
        server.create_thread() as thread,
    ):
        thread.query(f"consult('{facts}')")
        yield thread


def pyswip_seconds(facts: Path, goal: str) -> float:
    """The time that pyswip takes to pull a goal's answers, in a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_pull_with_pyswip, facts, goal).result()


def _pull_with_pyswip(facts: Path, goal: str) -> float:
    from pyswip import Prolog

    Prolog.consult(str(facts))
    started = time.perf_counter()
    for _ in Prolog.query(goal):
        pass
    return time.perf_counter() - started


class Swipl:
    """A bare swipl that has a program loaded, and runs goals from a pipe."""

    def __init__(self, program: Path) -> None:
        loop = "repeat, read(G), (G == end_of_file -> halt ; once(G), writeln(done), flush_output, fail)"
        command = ["swipl", "-q", "-g", f"prompt(_, ''), {loop}", str(program)]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def run(self, goal: str) -> None:
        assert self._process.stdin and self._process.stdout
        self._process.stdin.write(f"{goal}.\n".encode())
        assert self._process.stdout.readline() == b"done\n"

    def close(self) -> None:
        self._process.communicate()


def swipl(program: Path) -> closing[Swipl]:
    return closing(Swipl(program))
