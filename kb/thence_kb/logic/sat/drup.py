"""Turns a SAT solver's log of learned clauses into chains of resolutions."""

from collections import defaultdict
from itertools import chain

import numpy as np

from thence.errors import Reason, error
from thence_kb.budget import check
from thence_kb.logic.sat.propagation import reasons_for, watch


def derivations(inputs: list[list[int]], log: list[str]) -> list[tuple[int, list[int], list[int]]]:
    """The lemmas that the refutation needs, in order, each as its number, its literals and its reasons.

    Inputs and then lemmas are numbered from 0. No input may be empty or repeat a literal.
    """
    clauses, deaths = _read_log(inputs, log)
    signed = np.fromiter(chain.from_iterable(clauses), np.int64)
    literals = 2 * np.abs(signed) + (signed < 0)
    sizes = np.fromiter(map(len, clauses), np.int64)
    starts, units = np.concatenate(([0], np.cumsum(sizes))), np.flatnonzero(sizes == 1)
    first = np.full(int(literals.max()) + 2, -1, np.int64)
    following = np.empty(2 * len(clauses), np.int64)
    scratch = np.zeros((3, len(first)), np.int64)
    is_watched = sizes > 1
    is_watched[list(chain.from_iterable(deaths.values()))] = False
    reviving = np.flatnonzero(is_watched).tolist()
    needed, found = {len(clauses) - 1}, []
    for lemma in range(len(clauses) - 1, len(inputs) - 1, -1):
        if lemma in needed:
            check()
            watch(np.array(reviving, np.int64), literals, starts, first, following)
            reviving = []
            reasons = reasons_for(lemma, literals, starts, first, following, units, scratch).tolist()
            if not reasons:
                raise error(Reason.INTERNAL, "the SAT solver's proof does not replay")
            needed.update(reasons)
            found.append((lemma, clauses[lemma], reasons))
        reviving += deaths.get(lemma, ())
    return found[::-1]


def _read_log(inputs: list[list[int]], log: list[str]) -> tuple[list[list[int]], dict[int, list[int]]]:
    """All clauses up to the empty one, and those that were deleted just before each lemma."""
    clauses = list(inputs)
    alive: dict[frozenset[int], list[int]] = defaultdict(list)
    deaths: dict[int, list[int]] = defaultdict(list)
    for number, clause in enumerate(inputs):
        alive[frozenset(clause)].append(number)
    for line in log:
        check()
        clause = list(map(int, line.removeprefix("d").split()[:-1]))
        copies = alive[frozenset(clause)]
        if not clause:
            break
        if line[0] != "d":
            copies.append(len(clauses))
            clauses.append(clause)
        elif copies and len(clause) > 1:
            deaths[len(clauses)].append(copies.pop())
    return [*clauses, []], deaths
