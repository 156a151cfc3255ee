"""Straight-line programs over tables, which remember their last run and redo only what its inputs change.

Beside plain probabilities, a table may hold pairs (p, pu). Pairs multiply as (p, v)(q, w) = (pq, pw + vq),
so a product multiplies probabilities and adds utilities, and a sum of products is an expectation. The pair
is one more axis, and that rule one more table, so the kernels of Bayesian inference do all the arithmetic.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors.contraction_kernels import DONE, NEEDS_LOGS, scratch_for
from thence_kb.bayes.factors.graph import Floats, Ints, ints, starts
from thence_kb.bayes.factors.planning_kernels import OUT, PLACE, SIZE, SUM
from thence_kb.decision import kernel
from thence_kb.decision.graph import Scope

SOLVING = "solving this diagram"
ALTERNATIVE = "fix some decisions, give more evidence, or ask for limited memory"
# [a, b, c] is 1 if part a of one pair times part b of another adds to part c of their product.
_PAIR_PRODUCT = np.array([[[1.0, 0], [0, 1]], [[0, 1], [0, 0]]])
_LONGEST_KEPT_ARENA = 1 << 22


class Belief(NamedTuple):
    """A table of pairs, read out."""

    weights: Floats  # in proportion to the probabilities
    utilities: Floats  # expected in each cell, or 0 where the weight is 0

    def summed(self, axes: tuple[int, ...]) -> "Belief":
        if not axes:
            return self
        return Belief.of(self.weights.sum(axes), (self.weights * self.utilities).sum(axes))

    @staticmethod
    def of(weights: Floats, worths: Floats) -> "Belief":
        return Belief(weights, worths / np.where(weights > 0, weights, 1))


class Builder:
    """Writes a program. Tables are numbered in the order in which they are made."""

    def __init__(self, sizes: Sequence[int]) -> None:
        self.sizes = list(sizes)
        self.scopes: list[Scope] = []  # of each table, without its pair axis
        self.pair_axes: list[Scope] = []  # of each table: one variable or none
        self.inputs: dict[int, Floats | float] = {}
        self.utilities: dict[int, Floats] = {}
        self.steps: list[tuple[int, int, int, int]] = []
        self.one = self.input((), 1.0)

    def input(self, scope: Scope, values: Floats | float) -> int:
        table = self._table(scope, ())
        self.inputs[table] = values
        return table

    def utility(self, scope: Scope, utilities: Floats) -> int:
        table = self._table(scope, self._pair_axis())
        self.utilities[table] = utilities
        return table

    def product(self, left: int, right: int, scope: Scope) -> int:
        """The product of two tables, summed down to a scope."""
        lefts, rights = self.pair_axes[left], self.pair_axes[right]
        if not (lefts and rights):
            return self._step(left, right, scope, lefts or rights, SUM)
        if len(self.scopes[left]) > len(self.scopes[right]):
            left, right, lefts, rights = right, left, rights, lefts
        outs = self._pair_axis()
        rule = self.input(lefts + rights + outs, _PAIR_PRODUCT)
        return self._step(
            self._step(left, rule, self.scopes[left], rights + outs, SUM), right, scope, outs, SUM
        )

    def choice(self, belief: int, allowed: int) -> int:
        """The policy that takes the best of the allowed options in each row of a belief."""
        return self._step(belief, allowed, self.scopes[belief], (), kernel.CHOOSE)

    def _step(self, left: int, right: int, scope: Scope, pair_axes: Scope, kind: int) -> int:
        table = self._table(scope, pair_axes)
        self.steps.append((table, left, right, kind))
        return table

    def _table(self, scope: Scope, pair_axes: Scope) -> int:
        self.scopes.append(scope)
        self.pair_axes.append(pair_axes)
        return len(self.scopes) - 1

    def _pair_axis(self) -> Scope:
        self.sizes.append(2)
        return (len(self.sizes) - 1,)


class _Workspace(NamedTuple):
    arena: Floats
    scales: Floats
    stale: Ints
    scratch: Ints


class Program:
    """`summary` is a table of pairs over the first decision, made by a step whose successor adds its policy.

    Each of the `indicators` is a row as `kernel` describes. `slack` is the least utility that counts.
    """

    def __init__(self, builder: Builder, indicators: Collection[Scope], summary: int, slack: float) -> None:
        axes = [scope + pair for scope, pair in zip(builder.scopes, builder.pair_axes, strict=True)]
        self._shapes = [[builder.sizes[variable] for variable in scope] for scope in axes]
        lengths = [math.prod(shape) for shape in self._shapes]
        self._length = sum(lengths)
        budget.reserve(8 * self._length, SOLVING, ALTERNATIVE)
        bounds = starts(map(len, axes))
        self._tables = np.column_stack((bounds[:-1], bounds[1:], lengths, starts(lengths)[:-1]))
        self._steps = np.array(builder.steps, np.int64)
        self._layout = (
            ints(builder.sizes),
            ints(list(chain.from_iterable(axes))),
            self._tables,
            self._steps,
            np.array(list(indicators), np.int64).reshape(-1, 3),
        )
        self._inputs, self._utilities = builder.inputs, builder.utilities
        self._made_by = {step[OUT]: index for index, step in enumerate(builder.steps)}
        self._summary = self._made_by[summary]
        self._width = kernel.OPTIONS + lengths[summary]
        self._slack = slack
        self._idle: list[_Workspace] = []

    def run(
        self,
        rows: Ints,
        likelihoods: Floats,
        inputs: Mapping[int, Floats] | None = None,
        outputs: Sequence[int] = (),
        in_logs: bool = False,
    ) -> tuple[Floats, list[Floats]]:
        """A row of results for each row of states, and the `outputs` as the last row left them.

        `inputs` replace the values of tables, for this run and later ones. Pairs come out on a last axis.
        """
        try:
            workspace = self._workspace(in_logs) if in_logs else self._idle.pop()
        except IndexError:
            workspace = self._workspace(in_logs)
        if inputs:
            self._fill(workspace, inputs, in_logs)
        results = np.empty((len(rows), self._width))
        stop = (
            max(self._summary + 1, *map(self._made_by.__getitem__, outputs)) if outputs else self._summary + 1
        )
        row = block = 0
        while True:
            status, row, block = kernel.solve_rows(
                *self._layout,
                *workspace,
                rows,
                likelihoods,
                results,
                self._summary,
                stop + 1,
                self._slack,
                in_logs,
                row,
                block,
            )
            if status == DONE:
                break
            if status == NEEDS_LOGS:
                return self._run_in_logs(rows, likelihoods, inputs, outputs)
            budget.check()
        tables = [self._view(workspace.arena, table).copy() for table in outputs] if outputs else []
        if self._length <= _LONGEST_KEPT_ARENA and not in_logs:
            self._idle.append(workspace)
        return results, tables

    def _run_in_logs(
        self, rows: Ints, likelihoods: Floats, inputs: Mapping[int, Floats] | None, outputs: Sequence[int]
    ) -> tuple[Floats, list[Floats]]:
        """For probabilities too far apart for one scale. Logarithms need utilities raised to zero or more."""
        results, logs = self.run(rows, likelihoods, inputs, outputs, in_logs=True)
        floor = sum(float(utilities.min()) for utilities in self._utilities.values())
        results[:, kernel.UTILITY : (self._width + kernel.OPTIONS) // 2] += floor
        tables = [np.exp(table - np.nan_to_num(table.max())) for table in logs]
        for output, table in zip(outputs, tables, strict=True):
            if self._steps[self._made_by[output], -1] != kernel.CHOOSE:
                table[..., 1] += floor * table[..., 0]
        return results, tables

    def _workspace(self, in_logs: bool) -> _Workspace:
        budget.reserve(8 * self._length, SOLVING, ALTERNATIVE)
        count = len(self._tables)
        workspace = _Workspace(
            np.empty(self._length), np.zeros(count), np.zeros(count, np.int64), scratch_for(self._layout[0])
        )
        pairs = {
            table: np.stack((np.ones_like(utilities), utilities - utilities.min() * in_logs), axis=-1)
            for table, utilities in self._utilities.items()
        }
        self._fill(workspace, self._inputs | pairs, in_logs)
        return workspace

    def _fill(self, workspace: _Workspace, inputs: Mapping[int, Floats | float], in_logs: bool) -> None:
        for table, values in inputs.items():
            self._view(workspace.arena, table)[...] = _log(values) if in_logs else values
            workspace.stale[table] = kernel.CHANGED

    def _view(self, arena: Floats, table: int) -> Floats:
        start = self._tables[table, PLACE]
        return arena[start : start + self._tables[table, SIZE]].reshape(self._shapes[table])


def _log(values: Floats | float) -> Floats:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(values))
