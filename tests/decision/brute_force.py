"""The slow twin: decisions made on the full joint table, with no graph theory."""

import itertools
import math

import numpy as np

from thence_kb.networks.model import Role
from thence_kb.networks.tables import full_table


class BruteForce:
    """One axis for each variable. `forced` holds the decisions taken and the interventions."""

    def __init__(self, model, evidence=None, forced=None, likelihood=None):
        self.nodes = model.nodes
        self.forced = forced or {}
        self.axes = [name for name, node in self.nodes.items() if node.role is not Role.UTILITY]
        self.weight = np.ones([len(self.nodes[name].states) for name in self.axes])
        self.utility = np.zeros_like(self.weight)
        for name, node in self.nodes.items():
            if node.role is Role.UTILITY:
                self.utility += self.spread(node.table, node.parents)
            elif node.role is Role.CHANCE and name not in self.forced:
                self.weight *= self.spread(full_table(node), [*node.parents, name])
        for name, state in {**(evidence or {}), **self.forced}.items():
            self.weight *= self.spread([other == state for other in self.nodes[name].states], [name])
        for name, weights in (likelihood or {}).items():
            self.weight *= self.spread([weights[state] for state in self.nodes[name].states], [name])
        self.open = [n for n in self.axes if self.nodes[n].role is Role.DECISION and n not in self.forced]
        self.mass = self.weight.sum() / math.prod(len(self.nodes[name].states) for name in self.open)

    def spread(self, table, scope):
        table = np.asarray(table, dtype=float).transpose(
            np.argsort([self.axes.index(name) for name in scope])
        )
        return table.reshape([len(self.nodes[name].states) if name in scope else 1 for name in self.axes])

    def remembering(self, order, extra=None):
        """The MEU by rolling back the whole decision tree. `extra` adds observations to decisions."""
        timeline = []
        for decision in order:
            timeline += [*self.nodes[decision].parents, *(extra or {}).get(decision, ()), decision]
        value = self.weight * self.utility
        for name in reversed(dict.fromkeys(timeline + self.axes)):
            reduce = np.max if name in self.open else np.sum
            value = reduce(value, axis=self.axes.index(name), keepdims=True)
        return value.item() / self.mass

    def forgetting(self, extra=None):
        """The MEU by trying every strategy in which each decision sees only its parents."""
        everyone = [self._policies(name, (extra or {}).get(name, ())) for name in self.open]
        return max(self.value(strategy) for strategy in itertools.product(*everyone))

    def count_strategies(self, extra=None):
        sizes = {name: len(self.nodes[name].states) for name in self.axes}
        return math.prod(
            sizes[name]
            ** math.prod(sizes[seen] for seen in {*self.nodes[name].parents, *(extra or {}).get(name, ())})
            for name in self.open
        )

    def joint(self, strategy):
        """The probability of each world, given a 0/1 table for each open decision."""
        return math.prod(strategy, start=self.weight) / self.mass

    def value(self, strategy):
        return (self.joint(strategy) * self.utility).sum()

    def marginal(self, table, scope):
        return np.einsum(table, range(len(self.axes)), [self.axes.index(name) for name in scope])

    def policy(self, decision, seen, choices):
        """The 0/1 table that takes the numbered choice in each row."""
        shape = [len(self.nodes[name].states) for name in [*seen, decision]]
        return self.spread(np.eye(shape[-1])[list(choices)].reshape(shape), [*seen, decision])

    def _policies(self, decision, extra):
        seen = list(dict.fromkeys([*self.nodes[decision].parents, *extra]))
        rows = math.prod(len(self.nodes[name].states) for name in seen)
        options = range(len(self.nodes[decision].states))
        return [self.policy(decision, seen, choices) for choices in itertools.product(options, repeat=rows)]
