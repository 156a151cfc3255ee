"""Which of the things that a decision knows can matter to it.

An observation is requisite if it is d-connected, given the decision and its other observations, to a
utility that the decision affects. Some best policy looks at nothing else, and that keeps a policy small
however long the past. The test is Shachter's Bayes-ball, rolled from the utilities.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

from thence_kb import budget
from thence_kb.decision.graph import Arcs, Graph, Scope, reachable, reversed_arcs

Scopes = dict[int, Scope]


class Sight(NamedTuple):
    """The variables about which there may be evidence."""

    observed: frozenset[int]  # their states are known
    watched: frozenset[int] = frozenset()  # each may have a known state, a likelihood, or neither


class Needs(NamedTuple):
    scopes: Scopes  # what each open decision looks at, keyed in the order in which to optimise them
    is_soluble: bool  # one pass in that order finds a best strategy


def remembering(graph: Graph, order: Sequence[int], sight: Sight, keep: Scopes) -> Needs:
    """The needs of decisions that remember every earlier decision and observation.

    Going back in time, the utilities that a decision affects give way to one value that depends on its
    requisite observations. So a stage never looks past the next, and a long process takes linear time.
    `keep` names observations to treat as requisite in any case.
    """
    never = len(order)
    known_at = first_known(graph, order) | dict.fromkeys(sight.observed, -1)
    noticed_at = _first_noticed(graph, known_at | dict.fromkeys(sight.watched, -1))
    values = _Values(graph.utilities)
    future: set[int] = set()
    scopes: Scopes = {}

    def is_known(variable: int) -> bool:
        return known_at.get(variable, never) <= time

    def noticed_children(variable: int) -> list[int]:
        return [child for child in graph.children[variable] if noticed_at.get(child, never) <= time]

    for time in reversed(range(never)):
        budget.check()
        if (decision := order[time]) not in graph.forced:
            effects = reachable([decision], graph.children.__getitem__, future)
            future |= effects
            starts = values.remove(effects)
            reached, _ = _roll(starts, is_known, sight.watched, graph.causes.__getitem__, noticed_children)
            reached.update(keep.get(decision, ()))
            scopes[decision] = tuple(sorted(reached - sight.observed - {decision}))
            values.add(scopes[decision])
    return Needs(scopes, is_soluble=True)


def forgetting(graph: Graph, order: Sequence[int], sight: Sight, keep: Scopes) -> Needs:
    """The needs of decisions that see only their parents: Lauritzen and Nilsson's minimal reduction.

    A decision relies on another if the other's policy can change its best one. The diagram is soluble
    if reliance has no cycle (Koller and Milch).
    """
    backwards = [decision for decision in reversed(order) if decision not in graph.forced]
    parents = list(graph.causes)
    for decision in backwards:
        parents[decision] = tuple(sorted(set(graph.parents[decision]) - sight.observed))
    children = reversed_arcs(parents)
    relies_on: dict[int, set[int]] = {}
    shrank = True
    while shrank:
        shrank = False
        for decision in backwards:
            budget.check()
            known = sight.observed | {decision, *parents[decision]}
            effects = reachable([decision], children.__getitem__)
            starts = chain.from_iterable(scope for scope in graph.utilities if not effects.isdisjoint(scope))
            reached, needed = _roll(
                starts, known.__contains__, sight.watched, parents.__getitem__, children.__getitem__
            )
            relies_on[decision] = needed.intersection(backwards) - {decision}
            for idle in set(parents[decision]).difference(reached, keep.get(decision, ())):
                children[idle].remove(decision)
                parents[decision] = tuple(parent for parent in parents[decision] if parent != idle)
                shrank = True
    try:
        return Needs({d: parents[d] for d in TopologicalSorter(relies_on).static_order()}, is_soluble=True)
    except CycleError:
        return Needs({decision: parents[decision] for decision in backwards}, is_soluble=False)


def first_known(graph: Graph, order: Sequence[int]) -> dict[int, int]:
    """For each decision and each thing observed, the place in `order` from which it is known."""
    known_at: dict[int, int] = {}
    for time, decision in enumerate(order):
        for variable in (*graph.parents[decision], decision):
            known_at.setdefault(variable, time)
    return known_at


class _Values:
    """The scopes of the utilities and values that no decision has yet taken into account."""

    def __init__(self, scopes: Iterable[Scope]) -> None:
        self._mentioning: dict[int, list[list[int]]] = defaultdict(list)
        for scope in scopes:
            self.add(scope)

    def add(self, scope: Scope) -> None:
        value = list(scope)
        for variable in scope:
            self._mentioning[variable].append(value)

    def remove(self, variables: Iterable[int]) -> list[int]:
        """Remove the values that depend on any of these variables, and return all that they depend on."""
        found: list[int] = []
        for variable in variables:
            for value in self._mentioning.pop(variable, ()):
                found += value
                value.clear()
        return found


def _first_noticed(graph: Graph, known_at: dict[int, int]) -> dict[int, int]:
    """For each variable, the time from which it or one of its effects is known."""
    noticed_at: dict[int, int] = {}
    for start in sorted(known_at, key=known_at.__getitem__):
        if start not in noticed_at:
            causes = reachable([start], graph.causes.__getitem__, noticed_at)
            noticed_at.update(dict.fromkeys(causes, known_at[start]))
    return noticed_at


def _roll(
    starts: Iterable[int],
    is_known: Callable[[int], bool],
    watched: frozenset[int],
    parents: Arcs,
    children: Arcs,
) -> tuple[set[int], set[int]]:
    """The known variables that the ball reaches, and the variables whose tables or policies it needs."""
    reached: set[int] = set()
    went_up: set[int] = set()
    went_down: set[int] = set()
    pending = [(variable, True) for variable in starts]
    while pending:
        variable, from_child = pending.pop()
        if is_known(variable):
            reached.add(variable)
            goes_up = not from_child
        else:
            goes_up = from_child or variable in watched
            if variable not in went_down:
                went_down.add(variable)
                pending += [(child, False) for child in children(variable)]
        if goes_up and variable not in went_up:
            went_up.add(variable)
            pending += [(parent, True) for parent in parents(variable)]
    return reached, went_up
