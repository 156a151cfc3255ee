"""Independence: read off the arcs by d-separation, or tested on the numbers.

A path is open if each node where its arrows meet head to head is given or has a given descendant, and
no other node on it is given. Variables with no open path between them are independent.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Set
from itertools import pairwise

import numpy as np

from thence_kb.bayes.factors.graph import Floats
from thence_kb.networks.model import Node

# A node, and whether the path came into it along an arrow.
Visit = tuple[str, bool]


class Arcs:
    def __init__(self, nodes: Iterable[Node]) -> None:
        self._parents = {node.name: node.parents for node in nodes}
        self._children: dict[str, list[str]] = {name: [] for name in self._parents}
        for name, parents in self._parents.items():
            for parent in parents:
                self._children[parent].append(name)

    def open_path(self, sources: Iterable[str], goals: Set[str], given: Set[str]) -> tuple[str, ...]:
        """A shortest open path, or () if there is none. It takes time linear in the arcs."""
        opened = self._ancestors(given)
        came_from: dict[Visit, Visit | None] = {(name, False): None for name in sources if name not in given}
        pending = deque(came_from)
        while pending:
            visit = pending.popleft()
            if visit[0] in goals and visit[0] not in given:
                return _path_to(visit, came_from)
            for following in self._onward(visit, given, opened):
                if following not in came_from:
                    came_from[following] = visit
                    pending.append(following)
        return ()

    def route(self, path: tuple[str, ...]) -> str:
        """The path with its arrows, as in "A → B ← C"."""
        steps = (f" {'→' if here in self._parents[there] else '←'} {there}" for here, there in pairwise(path))
        return "".join((*path[:1], *steps))

    def blanket(self, name: str) -> set[str]:
        """Its parents, its children and their other parents."""
        children = self._children[name]
        return {*self._parents[name], *children}.union(*(self._parents[child] for child in children)) - {name}

    def _onward(self, visit: Visit, given: Set[str], opened: Set[str]) -> Iterator[Visit]:
        name, from_parent = visit
        if name not in given:
            yield from ((child, True) for child in self._children[name])
        if name in opened if from_parent else name not in given:
            yield from ((parent, False) for parent in self._parents[name])

    def _ancestors(self, names: Set[str]) -> set[str]:
        found, pending = set(names), list(names)
        while pending:
            fresh = [parent for parent in self._parents[pending.pop()] if parent not in found]
            found.update(fresh)
            pending += fresh
        return found


def dependence(joint: Floats) -> float:
    """The largest |P(a, b | c) - P(a | c) P(b | c)| in a table with the three axes c, a and b."""
    totals = joint.sum(axis=(1, 2), keepdims=True)
    given = np.divide(joint, totals, out=np.zeros_like(joint), where=totals > 0)
    return float(np.abs(given - given.sum(axis=2, keepdims=True) * given.sum(axis=1, keepdims=True)).max())


def _path_to(end: Visit, came_from: dict[Visit, Visit | None]) -> tuple[str, ...]:
    visits = [end]
    while before := came_from[visits[-1]]:
        visits.append(before)
    return tuple(name for name, _ in reversed(visits))
