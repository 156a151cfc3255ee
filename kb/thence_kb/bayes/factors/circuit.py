"""Arithmetic circuits: a plan unfolded into single multiplications, with the needless ones left out.

A circuit costs several runs of its plan to make, and then answers far sooner where tables are small,
sparse or repetitive. Each state of an observable variable has an input, which is 0 if evidence rules
the state out. Input × ∂total/∂input is the state's share of the total (Darwiche, 2003).

The factors must be those of a Bayesian network. Nothing is scaled, so a caller must not trust a row whose
total is under SMALLEST_TOTAL, but run a plan for it instead.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors import circuit_kernels as kernels
from thence_kb.bayes.factors.circuit_kernels import LANES, ONE, ZERO, Gates
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, Rows, spans, starts
from thence_kb.bayes.factors.planning import Plan, if_it_fits, plan_total

_FIRST_INPUT = 2
_RUNS = 1000  # a circuit is for many runs, so a good order is worth a search
_WORK_PER_GATE = 30  # few plans shrink by more than this when they are unfolded
_PLAN_BYTES_PER_GATE = 64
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
    ends: Ints

    def run(self, states: Ints, likelihoods: Floats | None = None) -> tuple[float, Floats]:
        """The total and the result, given states (-1 if unobserved) and a weight up to 1 for each input."""
        result, initial = np.empty(len(self.readout) - 1), self.initial
        if likelihoods is not None:
            initial = self._starting_with(likelihoods, _FIRST_INPUT)
        return kernels.run_one(
            self.gates, initial, self.starts, self.readout, self.ends, states, result
        ), result

    def run_rows(self, rows: Rows) -> tuple[Floats, Floats]:
        """`run` for each row, which has the states of the first few observable variables."""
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
        circuit = self.gates, slots, self.first_sum, self.starts, self.readout, self.ends
        stride = LANES * max(1, _GATES_PER_CALL // LANES // (len(self.gates) + len(initial)))
        for first in range(0, len(rows), stride):
            budget.check()
            part = slice(first, first + stride)
            kernels.run_rows(
                *circuit, rows[part], weights[part], totals[part], results if len(weights) else results[part]
            )
        return totals


def marginal_circuit(
    graph: FactorGraph, values: Floats, observable: Ints, wanted: Ints, most_gates: int
) -> Circuit | None:
    """The result is the distribution of `observable[w]` for each w in `wanted`. None if it is too large."""
    inputs = _FIRST_INPUT + starts(graph.sizes[observable].tolist())
    if not (plan := _plan(graph.with_unary(observable), most_gates)):
        return None
    distinct, slots = np.unique(values, return_inverse=True)
    slots = np.select([values == 0, values == 1], [ZERO, ONE], slots + inputs[-1])
    ends = np.cumsum(graph.sizes[observable[wanted]])
    return _unfold(
        plan, _Leaves(inputs, slots, distinct, int(inputs[-1]), spans(inputs, wanted), ends), most_gates
    )


def counting_circuit(graph: FactorGraph, most_gates: int) -> Circuit | None:
    """The result is each factor entry's posterior, and the values may change. None if it is too large."""
    inputs = _FIRST_INPUT + starts(graph.sizes.tolist())
    if not (plan := _plan(graph.with_unary(range(len(graph.sizes))), most_gates)):
        return None
    slots = inputs[-1] + np.arange(graph.offsets[-1])
    leaves = _Leaves(
        inputs, slots, np.full(len(slots), np.nan), int(inputs[-1]) + len(slots), slots, graph.offsets[1:]
    )
    return _unfold(plan, leaves, most_gates)


class _Leaves(NamedTuple):
    inputs: Ints  # the first slot of each observable variable
    entries: Ints  # the slot of each factor entry
    parameters: Floats  # the values of the slots after the inputs, or NaN where they will vary
    fixed: int  # how many slots keep their numbers
    wanted: Ints  # the slots whose shares of the total are the result
    ends: Ints  # of each distribution in the result


def _plan(graph: FactorGraph, most_gates: int) -> Plan | None:
    # Unfolding takes several times the memory of a run.
    memory = min(_PLAN_BYTES_PER_GATE * most_gates, budget.current().memory / 16)
    plan = if_it_fits(lambda: plan_total(graph, runs=_RUNS), memory)
    return plan if plan and plan.work <= _WORK_PER_GATE * most_gates else None


def _unfold(plan: Plan, leaves: _Leaves, most_gates: int) -> Circuit | None:
    inputs, used = leaves.inputs, int(leaves.inputs[-1]) + len(leaves.parameters)
    room = int(min(plan.work + 1, most_gates, budget.current().memory // _BYTES_PER_GATE))
    slots = np.empty(plan.length, np.int32)
    slots[: plan.result.start] = np.concatenate((leaves.entries, np.arange(inputs[0], inputs[-1]), [ONE]))
    constants = np.empty(used + room)
    constants[:used] = np.concatenate(([0, 1], np.full(inputs[-1] - inputs[0], np.nan), leaves.parameters))
    gates, known = np.empty((room, 3), np.uint32), np.zeros(2 << room.bit_length(), np.int32)
    count, used = kernels.unfold(
        plan.sizes, plan.axes, plan.tables, plan.steps, slots, constants, used, gates, known
    )
    if count < 0:
        return None
    circuit = _with_derivatives(gates[:count], constants[:used], int(slots[plan.result.start]), leaves)
    return circuit if len(circuit.gates) <= most_gates else None


def _with_derivatives(gates: Gates, constants: Floats, root: int, leaves: _Leaves) -> Circuit:
    program, wanted = np.empty((3 * len(gates), 3), np.uint32), leaves.wanted
    count, numbers, derivatives = kernels.differentiate(gates, constants, leaves.fixed, root, wanted, program)
    initial = np.zeros(derivatives[ZERO])
    live = np.flatnonzero(~np.isnan(constants) & (numbers > 0))
    initial[leaves.inputs[0] : leaves.inputs[-1]], initial[numbers[live]] = 1, constants[live]
    readout = np.concatenate(([[numbers[root], ONE]], np.column_stack((wanted, derivatives[wanted]))))
    first_sum = max(leaves.fixed, int(numbers[live].max()) + 1)
    return Circuit(
        program[:count].copy(), initial, first_sum, leaves.inputs, readout.astype(np.uint32), leaves.ends
    )
