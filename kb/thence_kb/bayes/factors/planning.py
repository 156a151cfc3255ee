"""Plans: what to multiply and sum to answer one question about a factor graph, and the price of doing it.

A plan depends on the graph alone, so it can be run again and again with other values. The total is the
sum, over every joint state of the variables that are in some factor, of the product of the factors.
"""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from thence.errors import Error, Reason
from thence_kb import budget
from thence_kb.bayes.factors import contraction_kernels, planning_kernels
from thence_kb.bayes.factors.contraction_kernels import DONE, NEEDS_LOGS
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, Numbers, ints
from thence_kb.bayes.factors.ordering import Ordering, find_ordering, priced, refuse_if_hopeless
from thence_kb.bayes.factors.planning_kernels import KEPT, MAXIMISED

_NONE = ints([])
_SAMPLE_INSTEAD = "ask for an estimate by sampling instead"
# Fresh pages cost more than the arithmetic done in them, so each thread keeps an arena up to this length.
_LONGEST_KEPT_ARENA = 1 << 24
_spare = threading.local()


@dataclass(slots=True, eq=False)
class Plan:
    """Steps over tables that lie in one arena. `planning_kernels` describes the arrays."""

    sizes: Ints
    order: Ints
    axes: Ints
    tables: Ints
    steps: Ints
    total: int  # the table that sums to the total
    result: slice  # of the arena
    length: int  # of the arena
    work: float  # multiply-adds in a run
    maximised: Ints

    @property
    def bytes(self) -> int:
        return 8 * self.length

    def run(self, values: Floats) -> tuple[float, Floats]:
        """The natural logarithm of the total, and the result. If the first is -inf, the second is void."""
        log_total, arena, _ = self._fill(values)
        return log_total, arena[self.result].copy()

    def best(self, values: Floats) -> tuple[float, Ints]:
        """For `plan_maximum`: the logarithm of the maximum, and the states there, with -1 where summed."""
        log_total, arena, in_logs = self._fill(values)
        states = np.full(len(self.sizes), -1)
        contraction_kernels.trace_back(self.sizes, self.axes, self.tables, self.steps, arena, in_logs, states)
        states[self.maximised] = np.maximum(states[self.maximised], 0)
        return log_total, states

    def _fill(self, values: Floats, in_logs: bool = False) -> tuple[float, Floats, bool]:
        arena, scales = _arena(self.length), np.zeros(len(self.tables))
        arena[: self.result.start - 1], arena[self.result.start - 1] = values, 1
        if in_logs:
            with np.errstate(divide="ignore"):
                np.log(arena[: self.result.start], out=arena[: self.result.start])
        program = self.sizes, self.axes, self.tables, self.steps, arena, arena.view(np.uint64), scales
        step, block, scratch = 0, 0, contraction_kernels.scratch_for(self.sizes)
        while True:
            status, step, block = contraction_kernels.run_steps(*program, in_logs, step, block, scratch)
            if status == DONE:
                return float(scales[self.total]), arena, in_logs
            if status == NEEDS_LOGS:
                return self._fill(values, in_logs=True)
            budget.check()


def plan_total(
    graph: FactorGraph,
    keep: Numbers = (),
    *,
    hint: Numbers | None = None,
    alternative: str = _SAMPLE_INSTEAD,
    runs: float = 1,
) -> Plan:
    """The result is the joint distribution of the variables in `keep`, in C order.

    Every planner takes a `hint`, which is an elimination order worth trying; the `alternative` to offer
    if the plan does not fit the memory limit; and the expected number of `runs`, which buys a longer search.
    """
    return _plan(graph, ints(keep), _NONE, None, hint, alternative, runs)


def plan_marginals(
    graph: FactorGraph,
    variables: Numbers,
    *,
    hint: Numbers | None = None,
    alternative: str = _SAMPLE_INSTEAD,
    runs: float = 1,
) -> Plan:
    """The result is the distribution of each of the variables, end to end."""
    return _plan(graph, _NONE, _NONE, ints(variables), hint, alternative, runs)


def plan_beliefs(
    graph: FactorGraph,
    factors: Numbers,
    *,
    hint: Numbers | None = None,
    alternative: str = _SAMPLE_INSTEAD,
    runs: float = 1,
) -> Plan:
    """The result is the joint distribution over the axes of each of the factors, end to end."""
    return _plan(graph, _NONE, _NONE, ~ints(factors), hint, alternative, runs)


def plan_maximum(
    graph: FactorGraph,
    variables: Numbers,
    *,
    hint: Numbers | None = None,
    alternative: str = "maximise over other variables, or give more evidence",
    runs: float = 1,
) -> Plan:
    """Maximise over the variables what is left when the others are summed out. Run it by `Plan.best`."""
    return _plan(graph, _NONE, ints(variables), None, hint, alternative, runs)


def plan_bound(graph: FactorGraph, variables: Numbers, order: Numbers | None = None) -> Plan:
    """The total is an upper bound on that of `plan_maximum`, as maxima are taken before all sums are done."""
    free = np.zeros_like(graph.sizes)
    ordering = find_ordering(graph, free) if order is None else priced(graph, free, order)
    return _schedule(graph, ordering, _NONE, ints(variables), None, _SAMPLE_INSTEAD)


def if_it_fits(make: Callable[[], Plan], memory: float = math.inf) -> Plan | None:
    """The plan, or None if it is refused or needs more than `memory` bytes."""
    try:
        plan = make()
    except Error as fault:
        if fault.reason is not Reason.TOO_LARGE:
            raise
        return None
    return plan if plan.bytes <= memory else None


def _stages(graph: FactorGraph, keep: Ints, maximised: Ints) -> Ints:
    stages = np.zeros(len(graph.sizes), np.int64)
    stages[maximised], stages[keep] = MAXIMISED, KEPT
    return stages


def _plan(
    graph: FactorGraph,
    keep: Ints,
    maximised: Ints,
    wanted: Ints | None,
    hint: Numbers | None,
    alternative: str,
    runs: float,
) -> Plan:
    ordering = find_ordering(graph, _stages(graph, keep, maximised), hint, runs)
    return _schedule(graph, ordering, keep, maximised, wanted, alternative)


def _schedule(
    graph: FactorGraph, ordering: Ordering, keep: Ints, maximised: Ints, wanted: Ints | None, alternative: str
) -> Plan:
    sizes, one, stages = graph.sizes, len(graph), _stages(graph, keep, maximised)
    entries, widest, order = ordering
    if len(keep) > 1:
        entries = max(entries, float(np.exp2(min(np.log2(sizes[keep]).sum(), 1000))))
    refuse_if_hopeless(entries, alternative)

    most = one + len(sizes) + 1  # steps towards the root
    extra = 0 if wanted is None else 2 * most + len(wanted)
    axes = np.empty(len(graph.members) + (most + 1) * max(widest, len(keep)) + extra, np.int64)
    axes[: len(graph.members)] = graph.members
    tables, steps = np.empty((one + 1 + most + extra, 4), np.int64), np.empty((most + extra, 4), np.int64)
    count, end = planning_kernels.collect(sizes, graph.bounds, stages, order, keep, axes, tables, steps)
    total = one + count
    if wanted is None:
        results = np.array([total])
    else:
        count, results = planning_kernels.distribute(sizes, one, count, end, wanted, axes, tables, steps)
    tables, steps = tables[: one + 1 + count], steps[:count]
    reuse = len(maximised) == 0
    start, stop, length, work = planning_kernels.allocate(sizes, one, results, axes, tables, steps, reuse)
    budget.reserve(8 * length, "exact inference", alternative)
    return Plan(sizes, order, axes, tables, steps, total, slice(start, stop), length, work, maximised)


def _arena(length: int) -> Floats:
    arena: Floats | None = getattr(_spare, "arena", None)
    if arena is None or len(arena) < length:
        if length > _LONGEST_KEPT_ARENA:
            return np.empty(length)
        arena = _spare.arena = np.empty(1 << length.bit_length())
    return arena
