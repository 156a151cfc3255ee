"""Exact answers from binary decision diagrams, which thrive on what defeats dense tables: loops and logic."""

import math
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np

from thence_kb import budget
from thence_kb.probabilistic import diagram_kernels as kernels
from thence_kb.probabilistic.arrangement import arrangements
from thence_kb.probabilistic.diagram_kernels import FUEL, HIGH, LEVEL, LOW, PAUSED, USED, Ints
from thence_kb.probabilistic.evaluation import (
    Algebra,
    Equation,
    GaveUp,
    TooDense,
    by_elimination,
    by_iteration,
    evaluate,
)
from thence_kb.probabilistic.formula import FALSE, TRUE, Builder, Floats, Formula

_STEPS_BETWEEN_CHECKS = 50_000
_FIRST_TURN = 300_000
_ROWS_BETWEEN_CHECKS = 1_000_000
_ROOMY, _MOST_NODES = 1 << 20, 1 << 25
_BYTES_PER_NODE = 64  # with the tables, and the copy made while growing


class _Full(GaveUp):
    """The diagram has outgrown its memory."""


class _Edges:
    """The algebra in which a value is an edge into one shared diagram."""

    true, flip = TRUE, 1

    def __init__(self, sizes: Sequence[int], order: Sequence[int]) -> None:
        self._sizes = sizes
        ends = np.cumsum([0, *(sizes[choice] - 1 for choice in order)])
        self.levels = int(ends[-1])
        self.firsts = np.empty(len(sizes), np.int32)
        self.firsts[list(order)] = ends[:-1]
        self._stack = np.empty((self.levels + 1, 3), np.int32)
        self._counters = np.array([1, 0, _STEPS_BETWEEN_CHECKS], np.int64)
        self._nodes = np.array([[self.levels, 0, 0, 0]], np.int32)
        self._memo = np.zeros((1 << 12, 3), np.int32)
        self._resize(1 << 12)
        self.allow(0)

    @property
    def bytes(self) -> int:
        return self._nodes.nbytes + self._buckets.nbytes + self._memo.nbytes

    def allow(self, steps: float) -> None:
        """Begin a piece of work, which gives up after about this many steps."""
        self._steps_left = steps
        self._counters[kernels.DEPTH] = 0

    def outcome(self, choice: int, state: int) -> int:
        self._make_room(state + 1)
        table, first = (self._nodes, self._buckets, self._counters), int(self.firsts[choice])
        edge = (
            TRUE if state == self._sizes[choice] - 1 else kernels.branch(*table, first + state, FALSE, TRUE)
        )
        for earlier in reversed(range(state)):
            edge = kernels.branch(*table, first + earlier, edge, FALSE)
        return edge

    def any_of(self, bodies: Iterable[Sequence[int]]) -> int:
        return self.all_of([self.all_of(body) ^ 1 for body in bodies]) ^ 1

    def all_of(self, edges: Sequence[int]) -> int:
        # In halves, since adding one at a time to a growing diagram takes quadratic time.
        if len(edges) <= 1:
            return edges[0] if edges else TRUE
        half = len(edges) // 2
        return self._conjoin(self.all_of(edges[:half]), self.all_of(edges[half:]))

    def extract(self, roots: Sequence[int]) -> tuple[Ints, Ints]:
        rows = np.array(roots, np.int32)
        return kernels.extract(self._nodes, int(self._counters[USED]), rows), rows

    def _conjoin(self, left: int, right: int) -> int:
        steps = 0
        while True:
            tables = self._nodes, self._buckets, self._memo, self._stack, self._counters
            if (edge := kernels.conjoin(*tables, left, right)) != PAUSED:
                return edge
            spent, self._counters[FUEL] = _STEPS_BETWEEN_CHECKS - self._counters[FUEL], _STEPS_BETWEEN_CHECKS
            steps, self._steps_left = steps + spent, self._steps_left - spent
            if self._steps_left < 0:
                raise GaveUp
            budget.check()
            self._make_room(self.levels + 2)
            # A memo too small for one operation's subproblems makes it take exponential time.
            self._grow_memo(2 * int(steps))

    def _grow_memo(self, wanted: int) -> None:
        size = min(1 << wanted.bit_length(), _most_nodes() // 2)
        if size >= 2 * len(self._memo):
            self._memo = np.tile(self._memo, (1 << (size // len(self._memo)).bit_length() - 1, 1))

    def _make_room(self, count: int) -> None:
        needed = int(self._counters[USED]) + count
        if needed >= len(self._nodes):
            capacity = max(1 << needed.bit_length(), min(4 * len(self._nodes), _ROOMY))
            if capacity > _most_nodes():
                raise _Full
            self._resize(capacity)

    def _resize(self, capacity: int) -> None:
        used = int(self._counters[USED])
        nodes = np.empty((capacity, 4), np.int32)
        nodes[:used] = self._nodes[:used]
        self._nodes, self._buckets = nodes, np.zeros(capacity, np.int32)
        self._grow_memo(capacity // 4)
        kernels.rehash(self._nodes, self._buckets, used)


class DecisionDiagram:
    name = "decision diagram"

    def __init__(
        self,
        formula: Formula,
        targets: Sequence[int],
        evidence: Sequence[int] = (),
        most_steps: float = math.inf,
    ) -> None:
        """No estimate is sure to pick the better order, so they take turns, with ever more steps."""
        self._original = formula
        self._formula, self._consistent = _with_independent_choices(formula)
        self._targets = targets
        orders = arrangements(self._formula)
        steps = _FIRST_TURN + 100 * len(self._formula.nodes)
        while orders and most_steps > 0:
            for rank, order in enumerate(list(orders)):
                allowed = min(steps >> rank, most_steps)
                self._edges = _Edges(self._formula.sizes, order)
                self._edges.allow(allowed)
                try:
                    self._values = evaluate(self._formula, self._edges, _solve_loop)
                    self._last = self._condition(evidence)
                    return
                except _Full:
                    orders.remove(order)
                except GaveUp:
                    most_steps -= allowed
            steps *= 6
        raise GaveUp

    @property
    def bytes(self) -> int:
        return self._edges.bytes

    def _condition(self, evidence: Sequence[int]) -> tuple[list[int], Ints, Ints]:
        """The evidence; the rows of its diagram and of each target's with it; and which rows those are."""
        given = self._edges.all_of(
            [self._values[literal] for literal in sorted((*self._consistent, *evidence))]
        )
        roots = [given, *(self._edges.all_of([self._values[target], given]) for target in self._targets)]
        return list(evidence), *self._edges.extract(roots)

    def _conditioned(self, evidence: Sequence[int]) -> tuple[Ints, Ints]:
        if self._last[0] != list(evidence):
            self._edges.allow(math.inf)
            self._last = self._condition(evidence)
        return self._last[1:]

    def marginals(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, Floats]:
        part, roots = self._conditioned(evidence)
        scale, _, _, logs = self._weigh(part, weights, maximise=False)
        if (given := logs[roots[0]]) == -math.inf:
            return -math.inf, np.zeros(len(self._targets))
        return scale + given, np.exp(logs[roots[1:]] - given)

    def likeliest(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, list[int]]:
        part, roots = self._conditioned(evidence)
        scale, low, high, logs = self._weigh(part, weights, maximise=True)
        bits, row = high >= low, roots[0]
        while row > FALSE:
            level = part[row, LEVEL]
            bits[level] = high[level] + logs[part[row, HIGH]] >= low[level] + logs[part[row, LOW]]
            row = part[row, HIGH if bits[level] else LOW]
        spans = zip(self._edges.firsts, self._original.sizes, strict=False)
        world = [[*bits[first : first + size - 1], True].index(True) for first, size in spans]
        return scale + logs[roots[0]], world

    def _weigh(self, part: Ints, weights: Floats, maximise: bool) -> tuple[float, Floats, Floats, Floats]:
        with np.errstate(divide="ignore"):
            state_logs = np.log(_independent_weights(self._original, weights))
        low, high = np.empty(self._edges.levels), np.empty(self._edges.levels)
        offsets = np.array(self._formula.offsets, np.int32)
        scale = kernels.weigh_levels(state_logs, offsets, self._edges.firsts, maximise, low, high)
        logs = np.empty(len(part))
        logs[TRUE], logs[FALSE] = 0, -math.inf
        for start in range(2, len(part), _ROWS_BETWEEN_CHECKS):
            budget.check()
            kernels.weigh(
                part, low, high, maximise, start, min(start + _ROWS_BETWEEN_CHECKS, len(part)), logs
            )
        return scale, low, high, logs


def _most_nodes() -> int:
    return min(_MOST_NODES, budget.current().memory // _BYTES_PER_NODE)


def _solve_loop(equations: list[Equation], algebra: Algebra) -> list[int]:
    # Iteration passes through diagrams far larger than the final ones, so it is the last resort.
    try:
        return by_elimination([dict(equation) for equation in equations], algebra, most_growth=100)
    except TooDense:
        return by_iteration(equations, algebra)


def _with_independent_choices(formula: Formula) -> tuple[Formula, list[int]]:
    """The formula extended so that no choice has parents, and the literals that must then hold.

    A choice with parents is left free. A new choice picks an entry of its table, and must pick rightly.
    """
    if not any(formula.parents):
        return formula, []
    builder = Builder()
    builder.sizes, builder.nodes = list(formula.sizes), list(formula.nodes)
    consistent = []
    for choice, parents in enumerate(formula.parents):
        if parents:
            entries = formula.offsets[choice + 1] - formula.offsets[choice]
            if entries**2 > _MOST_NODES:
                raise GaveUp
            axes = [
                [builder.outcome(axis, s) for s in range(formula.sizes[axis])] for axis in (*parents, choice)
            ]
            picker = builder.choice(entries)
            bodies = [(builder.outcome(picker, entry), *body) for entry, body in enumerate(product(*axes))]
            consistent.append(builder.any_of(bodies))
    independent = Formula(
        tuple(builder.sizes), ((),) * len(builder.sizes), tuple(builder.nodes), formula.loops
    )
    return independent, consistent


def _independent_weights(formula: Formula, weights: Floats) -> Floats:
    if not any(formula.parents):
        return weights
    tables = [
        (formula.table(weights, choice), bool(parents)) for choice, parents in enumerate(formula.parents)
    ]
    own = [np.ones(table.shape[-1]) if dependent else table for table, dependent in tables]
    return np.concatenate([*own, *(table.ravel() for table, dependent in tables if dependent)])
