"""Shenoy–Shafer messages on the binary junction tree that Bayesian inference plans, written as steps."""

import math
from collections.abc import Sequence

from thence.errors import Error, Reason
from thence_kb.bayes.factors import FactorGraph, Plan, plan_total
from thence_kb.bayes.factors.planning_kernels import START, STOP
from thence_kb.decision.graph import Scope
from thence_kb.decision.program import ALTERNATIVE, Builder

_EXPECTED_RUNS = 4


class TooDear(Exception):
    """A plan would take more work than its maker wanted to spend."""


class Tree:
    """Leaves hold tables, and every node's message runs towards one leaf, the focus.

    Moving the focus turns round only the messages on the way, so a sweep along a chain takes linear time.
    """

    def __init__(self, builder: Builder, leaves: Sequence[int], most_work: float) -> None:
        graph = FactorGraph.of(builder.sizes, [builder.scopes[table] for table in leaves])
        plan = _plan(graph, most_work)
        self.work = plan.work
        self._builder = builder
        self._leaves = list(leaves)
        self._neighbours: list[list[int]] = [[] for _ in plan.tables]
        for out, left, right, _ in plan.steps.tolist():
            for below in {left, right} - {len(leaves)}:  # the table after the leaves is the number 1
                self._neighbours[out].append(below)
                self._neighbours[below].append(out)
        axes = plan.axes[: plan.tables[:, STOP].max()].tolist()
        self._separators = [tuple(axes[row[START] : row[STOP]]) for row in plan.tables.tolist()]
        self._towards: dict[int, int] = {}
        self._messages: dict[int, int] = {}
        self._focus = -1
        self._belief = -1

    def belief(self, leaf: int) -> int:
        """The product of all the other leaves, summed down to this one's scope."""
        if leaf != self._focus:
            order = self._outwards(leaf) if self._focus < 0 else self._turn(leaf)
            for node in reversed(order[1:]):
                self._messages[node] = self._message(node)
            self._focus = leaf
            scope = self._builder.scopes[self._leaves[leaf]]
            self._belief = self._builder.product(*self._incoming(order[0]), scope)
        return self._belief

    def replace_focus(self, table: int) -> None:
        """Give the focus another table of the same scope."""
        self._leaves[self._focus] = table

    def tour(self) -> list[int]:
        """The leaves, in an order in which moving the focus through them all takes linear time."""
        order, waiting = [], [self._focus]
        while waiting:
            order.append(node := waiting.pop())
            waiting += (
                other
                for other in self._neighbours[node]
                if self._towards.get(other) == node and other != self._focus
            )
        return [node for node in order if node < len(self._leaves)]

    def _outwards(self, leaf: int) -> list[int]:
        """Point every node towards a leaf. Returns them, nearest first."""
        order = [leaf]
        for node in order:
            for neighbour in self._neighbours[node]:
                if neighbour != self._towards.get(node):
                    self._towards[neighbour] = node
                    order.append(neighbour)
        return order[1:]

    def _turn(self, leaf: int) -> list[int]:
        """Point the nodes between a leaf and the focus towards the leaf. Returns them, nearest first."""
        path = [leaf]
        while path[-1] != self._focus:
            path.append(self._towards[path[-1]])
        self._towards.update(zip(path[1:], path, strict=False))
        return path[1:]

    def _message(self, node: int) -> int:
        if node < len(self._leaves):
            return self._leaves[node]
        builder = self._builder
        left, right = self._incoming(node)
        present = builder.scopes[left] + builder.scopes[right]
        # A step's table has a higher number than those it is made from, whose axes label the edges.
        scope: Scope = tuple(v for v in self._separators[min(node, self._towards[node])] if v in present)
        if right == builder.one and len(scope) == len(present):
            return left
        return builder.product(left, right, scope)

    def _incoming(self, node: int) -> tuple[int, int]:
        messages = [self._messages[other] for other in self._neighbours[node] if other != self._towards[node]]
        left, right, *_ = *messages, self._builder.one, self._builder.one
        return left, right


def _plan(graph: FactorGraph, most_work: float) -> Plan:
    try:
        plan = plan_total(graph, alternative=ALTERNATIVE, runs=_EXPECTED_RUNS)
    except Error as fault:
        if fault.reason is Reason.TOO_LARGE and most_work < math.inf:
            raise TooDear from fault
        raise
    if plan.work > most_work:
        raise TooDear
    return plan
