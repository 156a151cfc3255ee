"""Exact sums and maxima of products of non-negative tables. Nothing here has a name, only a number."""

from thence_kb.bayes.factors.counting import ExpectedCounts
from thence_kb.bayes.factors.graph import FactorGraph
from thence_kb.bayes.factors.ordering import elimination_order
from thence_kb.bayes.factors.planning import Plan, plan_beliefs, plan_marginals, plan_maximum, plan_total

__all__ = [
    "ExpectedCounts",
    "FactorGraph",
    "Plan",
    "elimination_order",
    "plan_beliefs",
    "plan_marginals",
    "plan_maximum",
    "plan_total",
]
