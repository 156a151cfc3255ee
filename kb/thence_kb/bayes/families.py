"""A model as numbers: variable v has one table, factor v, over its parents and lastly itself.

The model's variables come first, in the author's order. A large noisy-MAX node adds helpers after them:
each is the strongest cause among the leak and the parents so far, so the tables grow with the number of
parents and not with their joint states.
"""

import math
from collections.abc import Container, Iterable
from dataclasses import dataclass

import numpy as np

from thence_kb.bayes.factors import plan_beliefs
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, ints
from thence_kb.networks.build import invalid
from thence_kb.networks.model import Model, Node, NoisyMax, Role
from thence_kb.networks.tables import full_table, with_cause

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
            scopes[link], tables[link] = [before, parent, link], with_cause(np.eye(sizes[link]), effect)
    graph = FactorGraph.of(sizes, [scopes[variable] for variable in range(len(sizes))])
    values = graph.pack(tables[variable] for variable in range(len(sizes)))
    families = Families(graph, values, ints(list(scopes)))
    if any(node.role is Role.DECISION for node in nodes) and not values.all():
        _fill_impossible_rows(families, model)
    return families


def _needs_chain(node: Node) -> bool:
    if not isinstance(node.table, NoisyMax) or len(node.parents) < 3:
        return False
    return math.prod(map(len, node.table.effects)) * len(node.states) > _LARGEST_MULTIPLIED_OUT


def _fill_impossible_rows(families: Families, model: Model) -> None:
    """A row of zeros says that its parents' states never occur together. Check that, and fill it in."""
    graph, values, nodes = families.graph, families.values, variable_nodes(model)
    tables = {v: graph.table(values, v) for v in families.parents_first.tolist()}
    blanks = {v: blank for v, table in tables.items() if (blank := ~table.any(axis=-1)).any()}
    if not blanks:
        return
    for variable, blank in blanks.items():
        tables[variable][blank] = 1 / tables[variable].shape[-1]
    _, beliefs = plan_beliefs(graph, list(blanks), alternative="fill its rows of zeros").run(values)
    for variable, blank in blanks.items():
        belief, beliefs = np.split(beliefs, [tables[variable].size])
        if len(reached := np.argwhere(blank & belief.reshape(tables[variable].shape).any(axis=-1))):
            node = nodes[variable]
            row = [
                f"{name} = {model.nodes[name].states[state]}"
                for name, state in zip(node.parents, reached[0], strict=True)
            ]
            where = f" given {', '.join(row)}" if row else ""
            message = (
                f"the probabilities of {node.name}{where} are all zero, but that case can happen; "
                "add a state such as 'no result' for it, or rule the choice out by a large negative utility"
            )
            raise invalid(node, message)
