"""The search for a cheap order in which to eliminate variables, with effort in step with the stakes."""

import math
from typing import NamedTuple

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors import ordering_kernels as kernels
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints, Numbers, ints

# No machine holds cliques of this total size, so an order that reaches it is left unfinished.
HOPELESS = 2.0**50
# One more greedy attempt costs about as much as this many clique entries for each axis in the graph.
_ATTEMPT_COST = 1000
_MOST_ATTEMPTS = 48
_MOST_AXES_SEARCHED = 500_000
_RULES = (kernels.WEIGHTED_FILL, kernels.FILL, kernels.CLIQUE_SIZE, kernels.FRONT)


class Ordering(NamedTuple):
    entries: float  # in all the cliques; above HOPELESS it is a lower bound, and the order is unfinished
    widest: int  # the most variables in a clique
    variables: Ints


def elimination_order(graph: FactorGraph, stages: Numbers | None = None) -> Ints:
    """Every variable once, those of a lower stage first."""
    ordering = find_ordering(graph, np.zeros_like(graph.sizes) if stages is None else ints(stages))
    refuse_if_hopeless(ordering.entries, "simplify the model")
    return ordering.variables


def refuse_if_hopeless(entries: float, alternative: str) -> None:
    if entries > HOPELESS:
        budget.reserve(8 * entries, "even a part of the exact inference", alternative)


def find_ordering(graph: FactorGraph, stages: Ints, hint: Numbers | None = None, runs: float = 1) -> Ordering:
    """The best of several greedy orders and the `hint`, for a plan that will be run about `runs` times."""
    count, axes = len(graph.sizes), len(graph.members) + 1
    best = Ordering(math.inf, 0, stages) if hint is None else priced(graph, stages, hint)
    for attempt in range(min(_MOST_ATTEMPTS, len(_RULES) + _MOST_AXES_SEARCHED // axes)):
        if best.entries * runs < attempt * axes * _ATTEMPT_COST:
            break
        if attempt == len(_RULES) and best.entries > HOPELESS:
            break
        budget.check()
        bias = np.zeros(count) if attempt < len(_RULES) else np.random.default_rng(attempt).random(count) / 2
        found = _attempt(graph, stages, _RULES[attempt % len(_RULES)], bias, min(best.entries, HOPELESS))
        if found.entries < best.entries:
            best = found
    return best


def priced(graph: FactorGraph, stages: Ints, order: Numbers) -> Ordering:
    """The given order, as far as the stages allow. Variables that it leaves out go last."""
    ranks = np.full(len(graph.sizes), float(len(order)))
    ranks[ints(order)] = np.arange(len(order))
    return _attempt(graph, stages, kernels.BIAS, ranks, HOPELESS)


def _attempt(graph: FactorGraph, stages: Ints, rule: int, bias: Floats, give_up_at: float) -> Ordering:
    order = np.empty_like(graph.sizes)
    room = 8 << len(graph.members).bit_length()
    while True:
        entries, widest = kernels.eliminate_greedily(
            graph.sizes, graph.bounds, graph.members, stages, rule, bias, give_up_at, room, order
        )
        if entries != kernels.OUT_OF_ROOM:
            return Ordering(entries, widest, order)
        room *= 4
