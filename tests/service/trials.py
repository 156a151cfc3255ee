"""Trials of faults and load, each bounded. The tests run them briefly, and bench/operations.py in full."""

import itertools
import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

import psutil

import thence
from tests.service.servers import eventually, is_running


@contextmanager
def crowd(size, work):
    """Runs `work(number, stop)` in threads until the block ends, and raises what they raise."""
    stop = threading.Event()
    with ThreadPoolExecutor(size) as threads:
        outcomes = [threads.submit(work, number, stop) for number in range(size)]
        try:
            yield outcomes
        finally:
            stop.set()
    for outcome in outcomes:
        outcome.result()


def writes_under_faults(server, fault, times, writers=4):
    """A write of three parts must be there once if acknowledged, and otherwise whole or not at all."""
    acknowledged, failures = [], Counter()
    with server.connect() as client:
        kb = client.create("faults")
        kb.tell("debit(none). credit(none). last(none, none).")

        def write(writer, stop):
            for number in itertools.takewhile(lambda _: not stop.is_set(), itertools.count()):
                entry = {"Id": f"{writer}-{number}", "Writer": writer}
                edits = thence.Edits().tell("debit(Id).", {"Id": entry["Id"]})
                edits.retract("last(Writer, _)", {"Writer": writer}).tell(
                    "credit(Id). last(Writer, Id).", entry
                )
                try:
                    kb.write(edits)
                    acknowledged.append(entry["Id"])
                except (thence.Unavailable, thence.LimitExceeded) as failure:
                    failures[str(failure.reason)] += 1
                    stop.wait(0.02)

        chance = random.Random(0)
        with crowd(writers, write) as outcomes:
            for _ in range(times + 1):
                so_far = len(acknowledged)
                eventually(lambda: len(acknowledged) > so_far or any(o.done() for o in outcomes), 90)  # noqa: B023
                time.sleep(chance.uniform(0, 0.1))
                if _ < times:
                    fault(chance)
        # A fresh server has nothing but the store.
        server.kill()
        server.start()
        debits, credits = ([row["X"] for row in kb.ask(f"{name}(X)")][1:] for name in ("debit", "credit"))
        lasts = {row["W"]: row["X"] for row in kb.ask("last(W, X), integer(W)")}
        assert debits == credits, "a write was half applied"
        assert lasts == {int(id.split("-")[0]): id for id in debits}, "a write was half applied"
        assert len(set(debits)) == len(debits) == kb.revision - 1, "a write was applied twice"
        assert set(acknowledged) <= set(debits), "an acknowledged write was lost"
    return len(acknowledged), failures


def kill_server_or_workers(server):
    def fault(chance):
        workers = server.workers()
        if chance.random() < 0.5:
            server.kill()
            server.start()
        else:
            for worker in workers:
                with suppress(psutil.NoSuchProcess):
                    worker.kill()
        eventually(lambda: not any(map(is_running, workers)))

    return fault


def restart_postgres(postgres):
    def fault(_):
        postgres.crash()
        postgres.start()

    return fault


def guarded_increments(servers, clients, each):
    """Clients add one to a counter, reading on one server and writing on the next. Returns the conflicts."""
    with ExitStack() as stack:
        connections = [stack.enter_context(server.connect()) for server in servers]
        connections[0].create("counter").tell("count(0).")
        kbs = [connection.kb("counter") for connection in connections]
        watches = [stack.enter_context(kb.watch()) for kb in kbs]
        conflicts = []

        def increment(number, _):
            done, written, turns = 0, 0, itertools.islice(itertools.cycle(kbs), number, None)
            while done < each:
                answers = next(turns).ask("count(N)")
                [row] = answers
                assert answers.revision >= written, "a client did not read its own write"
                edits = thence.Edits().retract("count(_)").tell("count(N).", {"N": row["N"] + 1})
                try:
                    written = next(turns).write(edits, expected_revision=answers.revision).revision
                    done += 1
                except thence.Conflict:
                    conflicts.append(number)
                next(turns)

        with crowd(clients, increment):
            pass
        total = clients * each
        for kb, watch in zip(kbs, watches, strict=True):
            assert [row["N"] for row in kb.ask("count(N)")] == [total], "an increment was lost"
            assert [commit.revision for commit in itertools.islice(watch, total)] == list(range(2, total + 2))
    return len(conflicts)


def mixed_load(server, seconds, clients, bases):
    """Checked lookups and writes, among clients that loop or vanish. Returns latencies and memory."""
    latencies, memory, counts = [], [], Counter()
    with server.connect() as client:
        for base in range(bases):
            client.create(f"load-{base}").tell(
                "".join(f"value({key}, {base * key}).\n" for key in range(100))
            )

    def act(number, stop):
        chance = random.Random(number)
        with server.connect() as client:
            kbs = [client.kb(f"load-{base}") for base in range(bases)]
            while not stop.wait(chance.expovariate(1 / 0.05)):
                base, key = chance.randrange(bases), chance.randrange(100)
                [action] = chance.choices([look_up, write, loop, vanish], [94.5, 5, 0.25, 0.25])
                action(kbs[base], base, key)
                counts[action.__name__] += 1

    def look_up(kb, base, key):
        started = time.perf_counter()
        rows = list(kb.ask("value(Key, X)", bind={"Key": key}))
        latencies.append(time.perf_counter() - started)
        assert [row["X"] for row in rows] == [base * key], "a wrong answer"

    def write(kb, base, key):
        pair = {"Key": key, "X": base * key}
        written = kb.write(thence.Edits().retract("value(Key, _)", {"Key": key}).tell("value(Key, X).", pair))
        assert (written.retracted, written.told) == (1, 1)

    def loop(kb, *_):
        with suppress(thence.Timeout):
            list(kb.ask("repeat, fail", timeout=0.2))
            raise AssertionError("a loop ended")

    def vanish(kb, *_):
        with server.connect() as passing:
            assert next(passing.kb(kb.name).ask("between(1, inf, X)"))["X"] == 1

    with crowd(clients, act):
        for _ in range(10):
            time.sleep(seconds / 10)
            front = psutil.Process(server.process.pid).memory_info().rss
            workers = server.workers()
            memory.append((front >> 20, sum(map(_proportional_memory, workers)) >> 20, len(workers)))
    percentiles = statistics.quantiles(latencies, n=100)
    return percentiles[49], percentiles[98], memory, counts


def _proportional_memory(process):
    with suppress(psutil.Error):
        usage = process.memory_full_info()
        return getattr(usage, "pss", usage.rss)
    return 0
