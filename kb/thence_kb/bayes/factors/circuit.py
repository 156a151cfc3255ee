"""Arithmetic circuits: a plan unfolded into single multiplications, with the needless ones left out.

A circuit costs several runs of its plan to make, and then answers far sooner where tables are small,
sparse or repetitive. Each state of an observable variable has an input, which is 0 if evidence rules
the state out. Input × ∂total/∂input is the state's share of the total (Darwiche, 2003).

The factors must be those of a Bayesian network. Nothing is scaled, so a caller must not trust a row whose
total is under SMALLEST_TOTAL, but run a plan for it instead.
"""

from dataclasses import dataclass

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors import circuit_kernels as kernels
from thence_kb.bayes.factors.circuit_kernels import LANES, ONE, ZERO, Gates, Rows
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, spans, starts
from thence_kb.bayes.factors.planning import Plan

_FIRST_INPUT = 2
_MOST_WORK = 100_000_000  # of a plan worth unfolding
_MOST_GATES = 2_000_000
_BYTES_PER_GATE = 512  # with rows side by side, at the very most
_GATES_PER_CALL = 100_000_000
_UNWEIGHTED = np.zeros(0)


@dataclass(frozen=True, slots=True, eq=False)
class Circuit:
    """`circuit_kernels.run_one` describes the arrays."""

    gates: Gates
    initial: Floats
    first_sum: int  # the slots from here on start at 0
    starts: Ints
    readout: Gates

    def run(self, states: Ints, likelihoods: Floats | None = None) -> tuple[float, Floats]:
        """The total and the result, given states (-1 if unobserved) and a weight up to 1 for each input."""
        result, initial = np.empty(len(self.readout) - 1), self.initial
        if likelihoods is not None:
            initial = self._starting_with(likelihoods, _FIRST_INPUT)
        return kernels.run_one(self.gates, initial, self.starts, self.readout, states, result), result

    def run_rows(self, rows: Rows) -> tuple[Floats, Floats]:
        """`run` for each row of states."""
        results = np.empty((len(rows), len(self.readout) - 1))
        return self._run_rows(self.initial, rows, _UNWEIGHTED, results), results

    def sum_rows(self, values: Floats, rows: Rows, weights: Floats) -> tuple[Floats, Floats]:
        """For `counting_circuit`: each row's total, and the weighted sum of the trustworthy rows' results."""
        results = np.zeros((1, len(values)))
        return self._run_rows(self._starting_with(values, self.starts[-1]), rows, weights, results), results[
            0
        ]

    def _starting_with(self, values: Floats, first: int) -> Floats:
        initial = self.initial.copy()
        initial[first : first + len(values)] = values
        return initial

    def _run_rows(self, initial: Floats, rows: Rows, weights: Floats, results: Floats) -> Floats:
        space = np.empty((len(initial) + 1) * LANES)
        slots = space[-space.ctypes.data % 64 // 8 :][: len(initial) * LANES].reshape(
            -1, LANES
        )  # on cache lines
        slots[: self.first_sum] = initial[: self.first_sum, np.newaxis]
        totals = np.empty(len(rows))
        circuit = self.gates, slots, self.first_sum, self.starts, self.readout
        stride = LANES * max(1, _GATES_PER_CALL // LANES // (len(self.gates) + len(initial)))
        for first in range(0, len(rows), stride):
            budget.check()
            part = slice(first, first + stride)
            kernels.run_rows(
                *circuit, rows[part], weights[part], totals[part], results if len(weights) else results[part]
            )
        return totals


def marginal_circuit(plan: Plan, values: Floats, observable: Ints, wanted: Ints) -> Circuit | None:
    """The result is the distribution of `observable[w]` for each w in `wanted`. None if it is too large.

    `plan` is `plan_total(graph.with_unary(observable))`, and `values` are the graph's.
    """
    inputs = _FIRST_INPUT + starts(plan.sizes[observable].tolist())
    distinct, slots = np.unique(values, return_inverse=True)
    slots = np.select([values == 0, values == 1], [ZERO, ONE], slots + inputs[-1])
    return _unfold(plan, slots, distinct, inputs, int(inputs[-1]), spans(inputs, wanted))


def counting_circuit(plan: Plan, graph: FactorGraph) -> Circuit | None:
    """The result is the posterior of each factor entry, and the values may change. None if it is too large.

    `plan` is `plan_total` of the graph with a unary factor on every variable.
    """
    inputs = _FIRST_INPUT + starts(graph.sizes.tolist())
    slots = inputs[-1] + np.arange(graph.offsets[-1])
    return _unfold(plan, slots, np.full(len(slots), np.nan), inputs, int(inputs[-1]) + len(slots), slots)


def _unfold(
    plan: Plan, leaves: Ints, parameters: Floats, inputs: Ints, fixed: int, wanted: Ints
) -> Circuit | None:
    """`leaves` has each factor entry's slot. The parameters' slots follow the inputs, and `fixed` of all stay put."""
    room = int(min(plan.work + 1, _MOST_GATES, budget.current().memory // _BYTES_PER_GATE))
    if plan.work > _MOST_WORK or 8 * plan.bytes > budget.current().memory:
        return None
    slots = np.empty(plan.length, np.int32)
    slots[: plan.result.start] = np.concatenate((leaves, np.arange(inputs[0], inputs[-1]), [ONE]))
    used = int(inputs[-1]) + len(parameters)
    constants = np.empty(used + room)
    constants[:used] = np.concatenate(([0, 1], np.full(inputs[-1] - inputs[0], np.nan), parameters))
    gates, known = np.empty((room, 3), np.uint32), np.zeros(2 << room.bit_length(), np.int32)
    count, used = kernels.unfold(
        plan.sizes, plan.axes, plan.tables, plan.steps, slots, constants, used, gates, known
    )
    budget.check()
    if count < 0:
        return None

    root, constants, program = (
        int(slots[plan.result.start]),
        constants[:used],
        np.empty((3 * count, 3), np.uint32),
    )
    count, numbers, derivatives = kernels.differentiate(
        gates[:count], constants, fixed, root, wanted, program
    )
    initial = np.zeros(derivatives[ZERO])
    live = np.flatnonzero(~np.isnan(constants) & (numbers > 0))
    initial[inputs[0] : inputs[-1]], initial[numbers[live]] = 1, constants[live]
    readout = np.concatenate(([[numbers[root], ONE]], np.column_stack((wanted, derivatives[wanted]))))
    first_sum = max(fixed, int(numbers[live].max()) + 1)
    return Circuit(program[:count].copy(), initial, first_sum, inputs, readout.astype(np.uint32))
