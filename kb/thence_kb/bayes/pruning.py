"""Exact answers from a plan made for one query, on the part of the network that the query needs."""

import math
from typing import NamedTuple

import numpy as np

from thence_kb.bayes import pruning_kernels as kernels
from thence_kb.bayes.factors import FactorGraph, plan_marginals, plan_total
from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.bayes.families import Families
from thence_kb.bayes.variables import Findings

_NO_LIKELIHOODS = np.zeros(0)


class Pruned(NamedTuple):
    """`pruning_kernels.prune` describes the fields."""

    log_constant: float
    graph: FactorGraph
    values: Floats
    numbers: Ints
    counts: Ints
    domains: Ints

    def remaining(self, variables: Ints) -> Ints:
        """The new numbers of those of the variables that are still uncertain."""
        numbers = self.numbers[variables]
        return numbers[numbers >= 0]


class Pruner:
    def __init__(self, families: Families) -> None:
        graph, count = families.graph, len(families.graph)
        owners = np.repeat(np.arange(count), np.diff(graph.bounds))
        self.families = families
        self.use_zeros = not families.values.all()
        # Each variable counts as its own child here, which is harmless.
        self._children = owners[np.argsort(graph.members, kind="stable")]
        self.layout = layout = np.zeros((count + 1, 6), np.int64)
        layout[:-1, kernels.SIZE], layout[:-1, kernels.ORDER] = graph.sizes, families.parents_first
        layout[:, kernels.AXES], layout[:, kernels.VALUES] = graph.bounds, graph.offsets
        layout[1:, kernels.STATES] = np.cumsum(graph.sizes)
        layout[1:, kernels.CHILDREN] = np.cumsum(np.bincount(graph.members, minlength=count))

    def prune(self, findings: Findings, targets: Ints) -> Pruned:
        states, forced, likelihoods, log_scale = findings
        log_constant, sizes, bounds, members, values, numbers, counts, domains = kernels.prune(
            self.layout,
            self.families.graph.members,
            self._children,
            self.families.values,
            states,
            forced,
            _NO_LIKELIHOODS if likelihoods is None else likelihoods,
            targets,
            self.use_zeros,
        )
        return Pruned(
            log_constant + log_scale, FactorGraph(sizes, bounds, members), values, numbers, counts, domains
        )

    def states_left(self, pruned: Pruned, variable: int) -> Ints:
        return pruned.domains[self.layout[variable, kernels.STATES] :][: pruned.counts[variable]]

    def marginals(self, findings: Findings, targets: Ints, length: int) -> tuple[float, Floats, float]:
        """ln P(evidence), the targets' distributions end to end (`length` numbers), and the plan's work."""
        pruned, result = self.prune(findings, targets), np.zeros(length)
        if pruned.log_constant == -math.inf:
            return -math.inf, result, 0
        wanted = pruned.remaining(targets)
        plan = plan_total(pruned.graph, wanted) if len(wanted) < 2 else plan_marginals(pruned.graph, wanted)
        log_total, packed = plan.run(pruned.values)
        kernels.spread_marginals(self.layout, targets, pruned.counts, pruned.domains, packed, result)
        return pruned.log_constant + log_total, result, plan.work
