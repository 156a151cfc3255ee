"""Turns a SAT solver's log of learned clauses into chains of resolutions.

The log is binary DRAT: "a" or "d", then literals as base-128 numbers, then 0. As in propagation.py, literal
2v is variable v and 2v + 1 its negation.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thence.errors import Reason, error
from thence_kb.budget import check, reserve
from thence_kb.logic.sat.propagation import Ints, reasons_for, watch

_CHUNK_BYTES = 1 << 20
_BYTES_PER_LOG_BYTE = 12


class Lemma(NamedTuple):
    number: int
    literals: list[int]
    reasons: list[int]


def derivations(inputs: list[list[int]], log: bytes) -> list[Lemma]:
    """The lemmas that the refutation needs, in order, with their literals signed as the inputs' are.

    Inputs and then lemmas are numbered from 0. No input may be empty or repeat a literal.
    """
    reserve(len(log) * _BYTES_PER_LOG_BYTE, "replaying the SAT solver's proof", "allow more memory")
    literals, sizes, deaths = _history(inputs, log)
    starts, units = np.concatenate(([0], np.cumsum(sizes))), np.flatnonzero(sizes == 1)
    first = np.full(int(literals.max()) + 2, -1, np.int64)
    following = np.empty(2 * len(sizes), np.int64)
    scratch = np.zeros((3, len(first)), np.int64)
    is_watched = sizes > 1
    is_watched[list(chain.from_iterable(deaths.values()))] = False
    reviving = np.flatnonzero(is_watched).tolist()
    needed, found = {len(sizes) - 1}, []
    for lemma in range(len(sizes) - 1, len(inputs) - 1, -1):
        if lemma in needed:
            check()
            watch(np.array(reviving, np.int64), literals, starts, first, following)
            reviving = []
            reasons = reasons_for(lemma, literals, starts, first, following, units, scratch).tolist()
            if not reasons:
                raise error(Reason.INTERNAL, "the SAT solver's proof does not replay")
            needed.update(reasons)
            own = literals[starts[lemma] : starts[lemma + 1]].tolist()
            found.append(Lemma(lemma, [-(code >> 1) if code & 1 else code >> 1 for code in own], reasons))
        reviving += deaths.get(lemma, ())
    return found[::-1]


def _history(inputs: list[list[int]], log: bytes) -> tuple[Ints, Ints, dict[int, list[int]]]:
    """The literals and sizes of all clauses up to the empty one, and those deleted just before each lemma."""
    signed = np.fromiter(chain.from_iterable(inputs), np.int64)
    given = (
        2 * np.abs(signed) + (signed < 0),
        np.fromiter(map(len, inputs), np.int64),
        np.ones(len(inputs), bool),
    )
    alive: dict[int, list[int]] = defaultdict(list)
    deaths: dict[int, list[int]] = defaultdict(list)
    count, all_literals, all_sizes = 0, [], []
    for literals, sizes, is_added in chain([given], _records(log)):
        check()
        for key, size, adds in zip(_hashes(literals, sizes), sizes.tolist(), is_added.tolist(), strict=True):
            if adds and size > 1:
                alive[key].append(count)
            elif not adds and alive.get(key):
                deaths[count].append(alive[key].pop())
            count += adds
        all_literals.append(literals[np.repeat(is_added, sizes)])
        all_sizes.append(sizes[is_added])
    sizes = np.append(np.concatenate(all_sizes), 0)
    last = int(sizes.argmin())
    return (
        np.concatenate(all_literals),
        sizes[: last + 1],
        {n: dead for n, dead in deaths.items() if n <= last},
    )


def _records(log: bytes) -> Iterator[tuple[Ints, Ints, NDArray[np.bool_]]]:
    """A piece of the log at a time: the literals, each clause's size, and whether it is added."""
    start = 0
    while start < len(log):
        end = log.find(0, start + _CHUNK_BYTES) + 1 or len(log)
        octets = np.frombuffer(log, np.uint8, end - start, start).astype(np.int64)
        lasts = np.flatnonzero(octets < 128)
        lengths = np.diff(lasts, prepend=-1)
        firsts = lasts - lengths + 1
        numbers = np.add.reduceat(
            (octets & 127) << 7 * (np.arange(len(octets)) - np.repeat(firsts, lengths)), firsts
        )
        zeros = np.flatnonzero(numbers == 0)
        marks = np.concatenate(([0], zeros[:-1] + 1))
        yield (
            np.delete(numbers, np.concatenate((marks, zeros))),
            zeros - marks - 1,
            numbers[marks] == ord("a"),
        )
        start = end


def _hashes(literals: Ints, sizes: Ints) -> list[int]:
    """Whatever the order of the literals. Arithmetic wraps, and a collision could only fail the replay."""
    mixed = literals * 0x5851F42D4C957F2D
    mixed = (mixed ^ (mixed >> 29)) * 0x2545F4914F6CDD1D
    totals = np.concatenate(([0], np.cumsum(mixed ^ (mixed >> 32))))
    hashes: list[int] = np.diff(totals[np.cumsum(sizes)], prepend=0).tolist()
    return hashes
