"""A model as numbers: variable v has one table, factor v, over its parents and lastly itself.

The model's variables come first, in the author's order. A large noisy-MAX node adds helpers after them:
each is the strongest cause among the leak and the parents so far, so the tables grow with the number of
parents and not with their joint states.
"""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass

import numpy as np

from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, ints
from thence_kb.networks.model import Model, Node, NoisyMax, Role
from thence_kb.networks.tables import full_table

_LARGEST_MULTIPLIED_OUT = 512


@dataclass(frozen=True, slots=True, eq=False)
class Families:
    graph: FactorGraph
    values: Floats
    parents_first: Ints

    def ancestry(self, variables: Iterable[int], cut: Container[int] = ()) -> list[int]:
        """The variables and their ancestors, each as soon after its parents as a walk from below allows.

        The walk does not go on to the parents of those in `cut`.
        """
        bounds, members = self.graph.bounds.tolist(), self.graph.members.tolist()
        seen, found, pending = set(), [], list(variables)
        while pending:
            variable = pending.pop()
            if variable < 0:
                found.append(~variable)
            elif variable not in seen:
                seen.add(variable)
                parents = [] if variable in cut else members[bounds[variable] : bounds[variable + 1] - 1]
                pending += [~variable, *reversed(parents)]
        return found


def variable_nodes(model: Model) -> list[Node]:
    return [node for node in model.nodes.values() if node.role is not Role.UTILITY]


def lower(model: Model) -> Families:
    """A decision becomes a variable without parents, whose table is all ones."""
    nodes = variable_nodes(model)
    numbers = {node.name: number for number, node in enumerate(nodes)}
    sizes = [len(node.states) for node in nodes]
    scopes: dict[int, list[int]] = {}  # keyed parents first
    tables: dict[int, Floats] = {}
    for name in model.parents_first:
        if name not in numbers:
            continue
        node, variable = model.nodes[name], numbers[name]
        if node.role is Role.DECISION:
            scopes[variable], tables[variable] = [variable], np.ones(sizes[variable])
            continue
        parents = [numbers[parent] for parent in node.parents]
        if not _needs_chain(node):
            scopes[variable], tables[variable] = [*parents, variable], full_table(node)
            continue
        assert isinstance(node.table, NoisyMax)
        links = [*range(len(sizes), len(sizes) + len(parents)), variable]
        sizes += [sizes[variable]] * len(parents)
        scopes[links[0]], tables[links[0]] = [links[0]], node.table.leak
        for before, parent, effect, link in zip(links, parents, node.table.effects, links[1:], strict=False):
            scopes[link], tables[link] = [before, parent, link], _strongest(effect)
    graph = FactorGraph.of(sizes, [scopes[variable] for variable in range(len(sizes))])
    values = graph.pack(tables[variable] for variable in range(len(sizes)))
    return Families(graph, values, ints(list(scopes)))


def _needs_chain(node: Node) -> bool:
    if not isinstance(node.table, NoisyMax) or len(node.parents) < 3:
        return False
    return math.prod(map(len, node.table.effects)) * len(node.states) > _LARGEST_MULTIPLIED_OUT


def _strongest(effect: Floats) -> Floats:
    """P(the stronger of what went before and a parent's effect | what went before, the parent's state)."""
    count = effect.shape[1]
    table = np.zeros((count, *effect.shape))
    for before in range(count):
        table[before, :, :before] = effect[:, :before]
        table[before, :, before] = effect[:, before:].sum(axis=1)
    return table
