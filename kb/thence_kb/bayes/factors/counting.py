"""The E step of learning: how often each entry of each table is expected to be used by rows with blanks."""

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors.circuit import counting_circuit
from thence_kb.bayes.factors.circuit_kernels import SMALLEST_TOTAL
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Rows
from thence_kb.bayes.factors.planning import plan_beliefs

_ADVICE = "give the variables fewer parents"
_RUNS = 1000
_MOST_GATES = 2_000_000


class ExpectedCounts:
    """Plans once for a Bayesian network's graph. Call it with any values for the tables."""

    def __init__(self, graph: FactorGraph) -> None:
        observed = graph.with_unary(range(len(graph.sizes)))
        self._plan = plan_beliefs(observed, range(len(graph)), alternative=_ADVICE, runs=_RUNS)
        self._circuit = counting_circuit(graph, _MOST_GATES)
        self._owners = np.repeat(np.arange(len(graph.sizes)), graph.sizes)
        self._states = np.concatenate([np.arange(size) for size in graph.sizes])

    def __call__(self, values: Floats, rows: Rows, weights: Floats) -> tuple[Floats, Floats]:
        """Each row's log-probability, and the counts, laid out like the values.

        `rows` has a column for each variable, with -1 for a blank. An impossible row adds no counts.
        """
        rows, weights = np.require(rows, np.int32, ["C", "W"]), np.require(weights, np.float64, ["C", "W"])
        if self._circuit:
            totals, counts = self._circuit.sum_rows(values, rows, weights)
        else:
            totals, counts = np.zeros(len(rows)), np.zeros(len(values))
        log_totals = np.log(np.maximum(totals, SMALLEST_TOTAL))
        for row in np.flatnonzero(totals < SMALLEST_TOTAL):
            budget.check()
            seen = rows[row, self._owners]
            log_totals[row], beliefs = self._plan.run(
                np.concatenate((values, (seen < 0) | (seen == self._states)))
            )
            if log_totals[row] > -np.inf:
                counts += weights[row] * beliefs
        return log_totals, counts
