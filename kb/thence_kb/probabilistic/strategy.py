"""The decisions of greatest expected utility.

Each utility's probability depends on few of the decisions, so expected utility is a sum of small tables.
Decisions that share no table are varied together, which fills all of the tables in few runs of the
compiled formula. The best entry of their sum is then found by eliminating one decision at a time.
"""

import math
import time
from collections.abc import Sequence
from itertools import count, product

import numpy as np

from thence.errors import Reason, error
from thence_kb import budget
from thence_kb.probabilistic.compilation import Method
from thence_kb.probabilistic.formula import Floats, Formula, Outcome

Scope = tuple[int, ...]  # decisions, ascending
_RUNS_BEFORE_PRICING = 8
_MOST_RUNS = 1 << 24


def decisions_behind(formula: Formula, decisions: Sequence[int]) -> list[int]:
    """For each node, the decisions that it depends on, as bits numbered by their place in `decisions`."""
    bits = {choice: 1 << index for index, choice in enumerate(decisions)}
    loops = {loop.stop - 1: loop for loop in formula.loops}
    masks = [0] * len(formula.nodes)
    for number, node in enumerate(formula.nodes):
        if isinstance(node, Outcome):
            masks[number] = bits.get(node.choice, 0)
            continue
        for body in node:
            for literal in body:
                masks[number] |= masks[literal >> 1]
        if loop := loops.get(number):
            for member in loop:
                masks[number] |= masks[member]
            masks[loop.start : loop.stop] = [masks[number]] * len(loop)
    return masks


class Planner:
    """The targets of `method` must begin with the literals of the `utilities`."""

    def __init__(
        self,
        formula: Formula,
        method: Method,
        decisions: Sequence[int],
        utilities: Sequence[tuple[int, float]],
    ) -> None:
        self._formula = formula
        self._method = method
        self._decisions = decisions
        self._sizes = [formula.sizes[choice] for choice in decisions]
        self._utilities = utilities
        self._masks = decisions_behind(formula, decisions)

    def best(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, list[int]]:
        """The expected utility and each decision's state. It is -inf if no strategy allows the evidence."""
        observed = 0
        for literal in evidence:
            observed |= self._masks[literal >> 1]
        shared = self._scope(observed)
        scopes = [self._scope(self._masks[literal >> 1] | observed) for literal, _ in self._utilities]
        members: dict[Scope, list[int]] = {shared: []}
        for index, scope in enumerate(scopes):
            members.setdefault(scope, []).append(index)
        return _maximise(self._tabulate(members, weights.copy(), evidence), self._sizes)

    def is_observable(self, literal: int, evidence: Sequence[int]) -> bool:
        """Whether the literal's chances are the same under every strategy that the evidence allows."""
        fixed = 0
        for given in evidence:
            if self._formula.states_allowed(given):
                fixed |= self._masks[given >> 1]
        return not any(self._masks[other >> 1] & ~fixed for other in (literal, *evidence))

    def fix(self, weights: Floats, states: Sequence[int]) -> Floats:
        """Overwrite the decisions' weights so that they take these states."""
        offsets = self._formula.offsets
        for choice, state in zip(self._decisions, states, strict=True):
            weights[offsets[choice] : offsets[choice + 1]] = 0
            weights[offsets[choice] + state] = 1
        return weights

    def _scope(self, mask: int) -> Scope:
        return tuple(index for index in range(mask.bit_length()) if mask >> index & 1)

    def _tabulate(
        self, members: dict[Scope, list[int]], weights: Floats, evidence: Sequence[int]
    ) -> dict[Scope, Floats]:
        colours = _colour(list(members), len(self._sizes))
        ranges = [1] * (max(colours, default=-1) + 1)
        for colour, size in zip(colours, self._sizes, strict=True):
            ranges[colour] = max(ranges[colour], size)
        runs, started = math.prod(ranges), time.monotonic()
        _afford(runs, 0 if runs <= _MOST_RUNS else math.inf)
        tables = {scope: np.empty([self._sizes[index] for index in scope]) for scope in members}
        values = np.array([value for _, value in self._utilities])
        for run, picks in enumerate(product(*map(range, ranges))):
            budget.check()
            if run == _RUNS_BEFORE_PRICING:
                _afford(runs, (time.monotonic() - started) / run * (runs - run) / 2)
            states = [min(picks[colour], size - 1) for colour, size in zip(colours, self._sizes, strict=True)]
            log_evidence, probabilities = self._method.marginals(self.fix(weights, states), evidence)
            gains = (probabilities[: len(values)] * values).tolist()
            for scope, indices in members.items():
                gain = sum(gains[index] for index in indices) if log_evidence > -math.inf else -math.inf
                tables[scope][tuple([states[index] for index in scope])] = gain
        return tables


def _afford(runs: int, seconds: float) -> None:
    if seconds >= budget.current().remaining():
        message = f"the decisions interact so much that 2^{math.log2(runs):.0f} strategies need trying"
        raise error(Reason.TOO_LARGE, f"{message}; fix some by evidence, or allow more time")


def _colour(scopes: list[Scope], decisions: int) -> list[int]:
    """A number for each decision that no other in any of its scopes has."""
    around: list[list[Scope]] = [[] for _ in range(decisions)]
    for scope in scopes:
        for index in scope:
            around[index].append(scope)
    colours: list[int] = []
    for index in range(decisions):
        taken = {colours[other] for scope in around[index] for other in scope if other < index}
        colours.append(next(colour for colour in count() if colour not in taken))
    return colours


def _maximise(tables: dict[Scope, Floats], sizes: list[int]) -> tuple[float, list[int]]:
    pending = list(tables.items())
    choices = []
    for index in _elimination_order(list(tables), sizes):
        budget.check()
        bucket = [(scope, table) for scope, table in pending if index in scope]
        pending = [(scope, table) for scope, table in pending if index not in scope]
        axes = sorted({index}.union(*(scope for scope, _ in bucket)))
        budget.reserve(
            16 * math.prod(sizes[axis] for axis in axes), "the best strategy", "fix some decisions"
        )
        total = np.zeros([sizes[axis] for axis in axes])
        for scope, table in bucket:
            total += table.reshape([sizes[axis] if axis in scope else 1 for axis in axes])
        rest, axis = tuple(other for other in axes if other != index), axes.index(index)
        # A tie goes to the last state, which for a lone decision is not to act.
        choices.append((index, rest, sizes[index] - 1 - np.flip(total, axis).argmax(axis)))
        pending.append((rest, total.max(axis)))
    states = [0] * len(sizes)
    for index, rest, best in reversed(choices):
        states[index] = int(best[tuple(states[other] for other in rest)])
    return float(sum(table for _, table in pending)), states


def _elimination_order(scopes: list[Scope], sizes: list[int]) -> list[int]:
    if math.prod(sizes) <= 1 << 16:
        return list(range(len(sizes)))
    from thence_kb.bayes.factors import FactorGraph, elimination_order

    order: list[int] = elimination_order(FactorGraph.of(sizes, scopes)).tolist()
    return order
