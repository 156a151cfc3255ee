"""Rule post-pruning: turn each path into a rule, drop the conditions that do not help it, and order them.

A rule is judged by an upper limit on its error rate. Sets of rows are bits, 64 to a word.
"""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from thence_kb.learning import progress
from thence_kb.learning.features import Cells, Feature
from thence_kb.learning.trees.rules import Bools, Condition, Rule, Threshold
from thence_kb.learning.trees.tree import upper_error_rate

Bits = NDArray[np.uint64]
_CACHE_BYTES = 64 << 20


def prune_rules(
    paths: Sequence[Rule], features: Sequence[Feature], arrays: Sequence[Cells], confidence: float
) -> list[Rule]:
    """`arrays` has the rows by which to judge. The last rule has no conditions."""
    rows = _Rows(features, arrays)
    estimates: dict[tuple[tuple[Condition, ...], int], float] = {}
    for done, path in enumerate(paths):
        progress.report("pruning rules", done, len(paths))
        conditions, estimate = _generalise(_merged(path.conditions), path.label, rows, confidence)
        estimates[conditions, path.label] = estimate
    ordered = [Rule(*rule, ()) for rule in sorted(estimates, key=estimates.__getitem__) if rule[0]]
    return _counted(_without_idle(ordered, rows), rows)


class _Rows:
    def __init__(self, features: Sequence[Feature], arrays: Sequence[Cells]) -> None:
        self.everything = _bits(np.ones(len(arrays[-1]), bool))
        self.of_class = np.array([_bits(arrays[-1] == own) for own in range(len(features[-1].labels))])

        @functools.lru_cache(max(256, _CACHE_BYTES // self.everything.nbytes))
        def where(condition: Condition) -> Bits:
            return _bits(condition.holds(arrays[condition.feature], features[condition.feature]))

        self.where = where

    def covered(self, rule: Rule) -> Bits:
        return functools.reduce(np.bitwise_and, map(self.where, rule.conditions), self.everything)

    def counts(self, rows: Bits) -> Cells:
        return _count(self.of_class & rows)


def _merged(conditions: Iterable[Condition]) -> list[Condition]:
    """A path's last test of a feature, or of one side of a number, implies those before it."""
    return list(
        {(each.feature, isinstance(each, Threshold) and each.above): each for each in conditions}.values()
    )


def _generalise(
    conditions: list[Condition], label: int, rows: _Rows, confidence: float
) -> tuple[tuple[Condition, ...], float]:
    """Drop the condition whose loss helps most, for as long as that does no harm."""
    while True:
        masks = np.array([rows.everything, *map(rows.where, conditions), rows.everything])
        before = np.bitwise_and.accumulate(masks)
        after = np.bitwise_and.accumulate(masks[::-1])[::-1]
        covers = np.vstack([before[:-2] & after[2:], before[-1]])  # without each in turn, and with all
        sizes = _count(covers)
        rates = upper_error_rate(sizes - _count(covers & rows.of_class[label]), sizes, confidence)
        best = int(rates.argmin())
        if best == len(conditions):
            return tuple(conditions), float(rates[best])
        del conditions[best]


def _without_idle(rules: list[Rule], rows: _Rows) -> list[Rule]:
    """Add a default, and from the last rule up drop each that does no better than the rules below."""
    first: list[tuple[Cells, Bits]] = []  # the rows that each rule is first to cover, as non-zero words
    left = rows.everything
    for rule in rules:
        taken = rows.covered(rule) & left
        first.append((taken.nonzero()[0], taken[taken != 0]))
        left = left & ~taken
    uncovered = rows.counts(left)
    default = int((uncovered if uncovered.any() else rows.counts(rows.everything)).argmax())
    kept = [Rule((), default, ())]
    right_below = rows.of_class[default]
    for rule, (words, taken) in zip(reversed(rules), reversed(first), strict=True):
        progress.report("ordering rules", len(kept))
        right = rows.of_class[rule.label]
        if _count(taken & right[words]) > _count(taken & right_below[words]):
            covered = rows.covered(rule)
            right_below = (covered & right) | (~covered & right_below)
            kept.append(rule)
    return kept[::-1]


def _counted(rules: list[Rule], rows: _Rows) -> list[Rule]:
    """Give each rule the counts of the rows that reach it, and their commonest class."""
    counted, left = [], rows.everything
    for rule in rules:
        covered = rows.covered(rule)
        counts = rows.counts(covered & left).tolist()
        label = rule.label if counts[rule.label] == max(counts) else counts.index(max(counts))
        counted.append(Rule(rule.conditions, label, tuple(counts)))
        left = left & ~covered
    return counted


def _bits(rows: Bools) -> Bits:
    return np.packbits(np.append(rows, np.zeros(-len(rows) % 64, bool))).view(np.uint64)


def _count(bits: Bits) -> Cells:
    counts: Cells = np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)
    return counts
