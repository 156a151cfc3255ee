"""Exact answers from a plan made for one query, on the part of the network that the query needs."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from thence.errors import Reason, error
from thence_kb import budget
from thence_kb.bayes import pruning_kernels as kernels
from thence_kb.bayes.factors import FactorGraph, plan_marginals, plan_total
from thence_kb.bayes.factors.graph import Floats, Ints, ints
from thence_kb.bayes.factors.planning import if_it_fits
from thence_kb.bayes.factors.search import maximise
from thence_kb.bayes.families import Families
from thence_kb.bayes.variables import Findings

_NO_LIKELIHOODS = np.zeros(0)
_BYTES_PER_CELL = 48  # a joint table is copied a few times on its way to the caller
_MOST_AXES = 32
_LITTLE_MEMORY = 8 << 20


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
        self._families = families
        self._has_zeros = not families.values.all()
        # Each variable counts as its own child here, which is harmless.
        self._children = owners[np.argsort(graph.members, kind="stable")]
        self._layout = layout = np.zeros((count + 1, 6), np.int64)
        layout[:-1, kernels.SIZE], layout[:-1, kernels.ORDER] = graph.sizes, families.parents_first
        layout[:, kernels.AXES], layout[:, kernels.VALUES] = graph.bounds, graph.offsets
        layout[1:, kernels.STATES] = np.cumsum(graph.sizes)
        layout[1:, kernels.CHILDREN] = np.cumsum(np.bincount(graph.members, minlength=count))

    def prune(self, findings: Findings, targets: Ints) -> Pruned:
        states, forced, likelihoods, log_scale, _ = findings
        log_constant, sizes, bounds, members, values, numbers, counts, domains = kernels.prune(
            self._layout,
            self._families.graph.members,
            self._children,
            self._families.values,
            states,
            forced,
            _NO_LIKELIHOODS if likelihoods is None else likelihoods,
            targets,
            self._has_zeros,
        )
        return Pruned(
            log_constant + log_scale, FactorGraph(sizes, bounds, members), values, numbers, counts, domains
        )

    def marginals(self, findings: Findings, targets: Ints, length: int) -> tuple[float, Floats]:
        """ln P(evidence), and the targets' distributions end to end, which are `length` numbers."""
        pruned, result = self.prune(findings, targets), np.zeros(length)
        if pruned.log_constant == -math.inf:
            return -math.inf, result
        wanted = pruned.remaining(targets)
        plan = plan_total(pruned.graph, wanted) if len(wanted) < 2 else plan_marginals(pruned.graph, wanted)
        log_total, packed = plan.run(pruned.values)
        kernels.spread_marginals(self._layout, targets, pruned.counts, pruned.domains, packed, result)
        return min(pruned.log_constant + log_total, findings.log_scale), result

    def joint(self, findings: Findings, targets: Ints) -> tuple[float, Floats]:
        """ln P(evidence), and the targets' joint distribution, with an axis for each."""
        shape = self._families.graph.sizes[targets].tolist()
        work = f"the joint distribution of {len(targets)} variables"
        budget.reserve(
            _BYTES_PER_CELL * min(math.prod(shape), 1 << 200), work, "ask for fewer, or for samples"
        )
        if len(targets) > _MOST_AXES:
            raise error(Reason.TOO_LARGE, f"a joint distribution may have at most {_MOST_AXES} variables")
        pruned, table = self.prune(findings, targets), np.zeros(shape)
        if pruned.log_constant == -math.inf:
            return -math.inf, table
        log_total, packed = plan_total(pruned.graph, pruned.remaining(targets)).run(pruned.values)
        cells = np.ix_(*(self._states_left(pruned, variable) for variable in targets))
        table[cells] = packed.reshape(pruned.counts[targets])
        return min(pruned.log_constant + log_total, findings.log_scale), table

    def maximum(self, findings: Findings, targets: Ints) -> tuple[float, list[int]]:
        """The targets' likeliest joint state, after ln P(that state, evidence). The evidence is possible."""
        pruned = self.prune(findings, targets)
        children_first = pruned.remaining(self._children_first)
        log_best, states = maximise(pruned.graph, pruned.values, pruned.remaining(targets), children_first)
        choices = np.append(states, 0)[pruned.numbers[targets]]
        return pruned.log_constant + log_best, pruned.domains[
            self._layout[targets, kernels.STATES] + choices
        ].tolist()

    def is_plainly_impossible(self, findings: Findings) -> bool:
        """Whether the evidence is impossible, as far as a little work can tell."""
        pruned = self.prune(findings, ints([]))
        if pruned.log_constant == -math.inf:
            return True
        plan = if_it_fits(lambda: plan_total(pruned.graph), _LITTLE_MEMORY)
        return plan is not None and plan.run(pruned.values)[0] == -math.inf

    @cached_property
    def _children_first(self) -> Ints:
        return ints(self._families.ancestry(self._families.parents_first.tolist())[::-1])

    def _states_left(self, pruned: Pruned, variable: int) -> Ints:
        return pruned.domains[self._layout[variable, kernels.STATES] :][: pruned.counts[variable]]
