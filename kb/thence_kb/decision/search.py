"""The best strategy for decisions with limited memory, where one sweep need not find it.

Sweeps are repeated until no single policy can be improved. Then branch and bound tries to prove the result
or better it: decisions that remember can do no worse than those that forget, so solving with memory gives
a bound, and where that solution takes two options in a row that should have one, the search branches.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors.graph import Floats
from thence_kb.bayes.variables import Findings
from thence_kb.decision.graph import Graph, Scope
from thence_kb.decision.kernel import LOG_MASS, UTILITY
from thence_kb.decision.plan import Plan, Review, Strategy
from thence_kb.decision.requisite import Scopes

# The search for a proof is limited by work and not by time, so that its answer is the same on every machine.
_MOST_WORK = 200_000_000
_WORK_PER_DECISION = 25_000  # what Python spends on each decision in a branch, in multiply-adds
_MOST_BITS = 256  # among more strategies than this many bits can number, the search has no hope


class Found(NamedTuple):
    result: list[float]
    strategy: Strategy | None  # None if one sweep finds it, so that it need not be kept
    is_optimal: bool


def climb(plan: Plan, findings: Findings, start: Strategy | None = None) -> Found:
    """A strategy that no change to one policy improves."""
    uniform = {decision: np.array(1 / plan.graph.sizes[decision]) for decision in plan.scopes}
    result, strategy = plan.improve(findings, start or uniform)
    while result[LOG_MASS] > -math.inf:
        budget.check()
        utility = result[UTILITY]
        result, strategy = plan.improve(findings, strategy)
        if result[UTILITY] <= utility + plan.lowered.tolerance(utility):
            break
    return Found(result, strategy, is_optimal=False)


def is_worth_proving(graph: Graph, scopes: Scopes) -> bool:
    rows = {
        decision: min(math.prod(graph.shape(scope)), _MOST_BITS + 1) for decision, scope in scopes.items()
    }
    return sum(count * math.log2(graph.sizes[decision]) for decision, count in rows.items()) <= _MOST_BITS


def prove(plan: Plan, relaxed: Plan, findings: Findings, best: Found) -> Found:
    """The best strategy, or the best found when the work ran out. `relaxed` is the plan with memory."""
    families = {decision: (*plan.scopes[decision], decision) for decision in reversed(relaxed.scopes)}
    pending: list[Strategy] = [{d: np.ones(plan.graph.shape(family)) for d, family in families.items()}]
    for _ in range(int(_MOST_WORK / (4 * relaxed.work + _WORK_PER_DECISION * len(families)))):
        budget.check()
        allowed = pending.pop()
        spread = {d: np.expand_dims(allowed[d], _extra_axes(relaxed, families[d])) for d in families}
        bound, reviews = relaxed.review(findings, spread)
        if bound[UTILITY] > best.result[UTILITY] + plan.lowered.tolerance(bound[UTILITY]):
            taken = {d: _taken(reviews[d], _extra_axes(relaxed, families[d])) for d in families}
            if branches := list(_branches(allowed, taken)):
                pending += branches
            else:
                choices = {d: np.eye(table.shape[-1])[table.argmax(axis=-1)] for d, table in taken.items()}
                best = climb(plan, findings, choices)
        if not pending:
            return best._replace(is_optimal=True)
    return best


def _extra_axes(relaxed: Plan, family: Scope) -> tuple[int, ...]:
    """The axes of a relaxed policy that stand for things remembered."""
    return tuple(axis for axis, variable in enumerate(relaxed.scopes[family[-1]]) if variable not in family)


def _taken(review: Review, extra_axes: tuple[int, ...]) -> Floats:
    """The weight with which each option is taken in each row of the limited policy."""
    weights: Floats = (review.final.weights * review.policy).sum(extra_axes)
    return weights


def _branches(allowed: Strategy, taken: Strategy) -> Iterator[Strategy]:
    """The ways to settle the earliest row that takes several options, the most promising last."""
    for decision, weights in taken.items():
        rows = weights.reshape(-1, weights.shape[-1])
        dissent = np.sort(rows)[:, :-1].sum(axis=1)
        if dissent[row := dissent.argmax()] > 0:
            for option in np.argsort(rows[row]):
                settled = allowed[decision].copy()
                settled.reshape(rows.shape)[row] = np.arange(rows.shape[1]) == option
                yield {**allowed, decision: settled}
            return
