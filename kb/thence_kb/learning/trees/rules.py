"""An ordered list of rules, in which the first that fits a row labels it. A tree is the list of its paths."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from thence_kb import budget
from thence_kb.learning.classifier import Predictions
from thence_kb.learning.features import Cells, Feature

MAX_DEPTH = 200
Bools = NDArray[np.bool_]


@dataclass(frozen=True, slots=True)
class OneOf:
    feature: int
    labels: frozenset[int]
    or_missing: bool

    def holds(self, cells: Cells, feature: Feature) -> Bools:
        accepted = np.zeros(len(feature.labels) + 1, bool)
        accepted[list(self.labels)], accepted[-1] = True, self.or_missing
        return accepted.take(cells)

    def shortest(self, feature: Feature) -> tuple[bool, list[str]]:
        """Whether it is shorter to say which labels fail, and those labels or else the ones that pass."""
        is_negated = len(self.labels) > max(3, len(feature.labels) / 2)
        listed = (label for code, label in enumerate(feature.labels) if (code in self.labels) != is_negated)
        return is_negated, list(listed)


@dataclass(frozen=True, slots=True)
class Threshold:
    """The number is above the threshold, or else at most it."""

    feature: int
    threshold: float
    above: bool
    or_missing: bool

    def holds(self, cells: Cells, feature: Feature) -> Bools:
        if self.or_missing:
            return ~(cells <= self.threshold if self.above else cells > self.threshold)
        return cells > self.threshold if self.above else cells <= self.threshold


Condition = OneOf | Threshold


class Rule(NamedTuple):
    conditions: tuple[Condition, ...]
    label: int
    counts: tuple[int, ...]  # the training rows of each class that it labels


@dataclass(frozen=True, slots=True)
class RuleList:
    features: Sequence[Feature]
    target: Feature
    rules: Sequence[Rule]

    def predict(self, columns: Sequence[Cells], rows: int) -> Predictions:
        """A row that no rule fits gets the class -1. Probabilities are a rule's counts, and one row more."""
        classes = len(self.target.labels)
        budget.reserve(16 * max(rows, len(self.rules)) * classes, "classifying", "use fewer classes")
        chosen = np.full(rows, -1)
        self._apply(range(len(self.rules)), 0, np.arange(rows), columns, chosen)
        counts = np.array([*(rule.counts for rule in self.rules), [0] * classes]) + 1 / classes
        labels = np.array([*(rule.label for rule in self.rules), -1])
        return Predictions(labels[chosen], (counts / counts.sum(axis=1, keepdims=True))[chosen])

    def branches(self, rules: Sequence[int], depth: int) -> Iterator[tuple[Condition | None, list[int]]]:
        """Runs of rules with the same condition at this depth, or None for those that have no more."""

        def condition(rule: int) -> Condition | None:
            conditions = self.rules[rule].conditions
            return conditions[depth] if depth < len(conditions) else None

        return ((shared, list(run)) for shared, run in groupby(rules, condition))

    def size(self) -> int:
        """The nodes of the tree in which each rule shares what conditions it can with the one before."""
        size = 1
        before: tuple[Condition, ...] = ()
        for conditions, _, _ in self.rules:
            size += len(conditions) - sum(takewhile(bool, map(operator.eq, before, conditions)))
            before = conditions
        return size

    def _apply(
        self, rules: Sequence[int], depth: int, rows: Cells, columns: Sequence[Cells], chosen: Cells
    ) -> None:
        budget.check()
        for condition, run in self.branches(rules, depth):
            if not len(rows):
                return
            if condition is None:
                chosen[rows] = run[0]
                return
            fits = condition.holds(columns[condition.feature][rows], self.features[condition.feature])
            self._apply(run, depth + 1, rows[fits], columns, chosen)
            rows = rows[chosen[rows] < 0]
