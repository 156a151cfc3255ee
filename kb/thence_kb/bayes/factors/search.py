"""Marginal MAP. Summing before maximising can tie together variables that a plain sum keeps apart.

Where that makes the exact plan dear, depth-first branch and bound finds the same answer in little
memory (Park and Darwiche, 2003). Its bounds come from a cheap plan that takes the maxima too early.
"""

import itertools
import math
from functools import partial

import numpy as np

from thence_kb import budget
from thence_kb.bayes.factors.graph import FactorGraph, Floats, Ints
from thence_kb.bayes.factors.planning import Plan, if_it_fits, plan_bound, plan_maximum

_CHEAP = 1e7  # multiply-adds
_MOST_SEARCH = 1e10
_WORK_PER_RUN, _WORK_PER_STEP = 20_000, 100
_SHARES = (0.02, 0.48)  # of the allowance, for a short and then a long try in each direction
_TIE = 1e-12


def maximise(graph: FactorGraph, values: Floats, variables: Ints, children_first: Ints) -> tuple[float, Ints]:
    """As `plan_maximum(graph, variables).best(values)`. The order `children_first` gives tight bounds."""
    exact = if_it_fits(partial(plan_maximum, graph, variables))
    work = exact.work if exact else _MOST_SEARCH
    may_gain = work > _CHEAP and len(variables) < len(graph.sizes)
    found = branch_and_bound(graph, values, variables, children_first, work) if may_gain else None
    return found or (exact or plan_maximum(graph, variables)).best(values)


def branch_and_bound(
    graph: FactorGraph, values: Floats, variables: Ints, order: Ints, allowance: float
) -> tuple[float, Ints] | None:
    """None if it takes more work than the `allowance`."""
    switched = graph.with_unary(variables)
    values = np.concatenate((values, np.ones(graph.sizes[variables].sum())))
    switches = {v: switched.table(values, len(graph) + k) for k, v in enumerate(variables.tolist())}
    plans = [if_it_fits(partial(plan_bound, switched, variables, choice)) for choice in (order, None)]
    affordable = [plan for plan in plans if plan and _cost(plan) * len(variables) < allowance]
    if not affordable:
        return None
    plan = min(affordable, key=lambda plan: plan.run(values)[0])
    branching = [variable for variable in plan.order[::-1].tolist() if variable in switches]
    # Setting first what the plan eliminates last is the usual best, but not when an effect is to be set too.
    for share, direction in itertools.product(_SHARES, (1, -1)):
        if found := _search(plan, values, switches, branching[::direction], share * allowance / _cost(plan)):
            return found
    return None


def _search(
    plan: Plan, values: Floats, switches: dict[int, Floats], branching: list[int], runs: float
) -> tuple[float, Ints] | None:
    """`switches` are views into the `values`, of the factors that hold each variable to a state."""
    for switch in switches.values():
        switch.fill(1)
    states = np.full(len(plan.sizes), -1)
    log_best, best = -math.inf, states
    pending = [(math.inf, 0, 0)]  # a bound, how many variables are set, and the state of the last of them
    deepest = 0
    while pending:
        bound, depth, state = pending.pop()
        if bound <= log_best + _TIE:
            continue
        for variable in branching[depth:deepest]:
            switches[variable].fill(1)
        if depth:
            states[branching[depth - 1]] = state
            _switch_to(switches[branching[depth - 1]], state)
        if depth == len(branching):
            log_best, best = bound, states.copy()
            continue
        switch, deepest = switches[branching[depth]], depth + 1
        if (runs := runs - len(switch)) < 0:
            return None
        budget.check()
        branches = []
        for state in range(len(switch)):
            _switch_to(switch, state)
            branches.append((plan.run(values)[0], depth + 1, state))
        pending += sorted(branches)
    return log_best, best


def _switch_to(switch: Floats, state: int) -> None:
    switch.fill(0)
    switch[state] = 1


def _cost(plan: Plan) -> float:
    return plan.work + _WORK_PER_RUN + _WORK_PER_STEP * len(plan.steps)
