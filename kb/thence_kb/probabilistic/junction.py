"""Exact answers on a junction tree, for programs whose dependencies are close to a tree or a narrow band.

Each choice and each node is a variable with one factor that defines it. A node with several rules is a
chain, `so_far = before or body`, so that no factor is wider than one short body.
"""

import functools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from thence_kb.bayes.factors import FactorGraph, Plan, plan_marginals, plan_maximum
from thence_kb.probabilistic.evaluation import by_elimination, evaluate
from thence_kb.probabilistic.exclusion import Group, exclusive_groups
from thence_kb.probabilistic.formula import FALSE, TRUE, Floats, Formula

_LONGEST_BODY = 3
_MOST_STATES_IN_A_BODY = 8


class _Test(NamedTuple):
    """Whether a variable is in a state."""

    variable: int
    state: int


class _Factors:
    """The algebra in which a value is a literal over tests, and each operation adds factors."""

    true, flip = TRUE, 1

    def __init__(self, formula: Formula) -> None:
        self.sizes = list(formula.sizes)
        self.scopes = [(*parents, choice) for choice, parents in enumerate(formula.parents)]
        self.tables: list[Floats] = []
        self.tests: list[_Test] = []
        self.constraints: list[tuple[tuple[int, ...], Floats]] = []
        self._groups = {group.members[0]: group for group in exclusive_groups(formula)}
        self._members: dict[int, _Test] = {}
        self._define(None, ())

    def outcome(self, choice: int, state: int) -> int:
        self.tests.append(_Test(choice, state))
        literal = 2 * len(self.tests) - 2
        return literal if self.sizes[choice] <= _MOST_STATES_IN_A_BODY else self._define(None, [literal])

    def any_of(self, bodies: Iterable[Sequence[int]]) -> int:
        so_far = FALSE
        for whole in bodies:
            body = [literal for literal in whole if literal != TRUE]
            if not body:
                return TRUE
            if FALSE in body:
                continue
            while len(body) > _LONGEST_BODY:
                body[-_LONGEST_BODY:] = [self._define(None, body[-_LONGEST_BODY:])]
            if so_far == FALSE:
                so_far = body[0] if len(body) == 1 else self._define(None, body)
            else:
                so_far = self._define(so_far, body)
        return so_far

    def member(self, node: int, values: list[int]) -> int | None:
        """The value of a node that belongs to an exclusive group."""
        if group := self._groups.get(node):
            self._define_group(group, values)
        return self.outcome(*self._members[node]) if node in self._members else None

    def _define_group(self, group: Group, values: list[int]) -> None:
        """The row that applies sets the group's variable. If none does, it takes its last state."""
        switches = [
            self._define(None, [self.any_of([[values[lit] for lit in row.body]])]) for row in group.rows
        ]
        any_applies = self.tests[self.any_of([[switch] for switch in switches]) >> 1].variable
        variable, size = len(self.sizes), len(group.members) + 1
        self.sizes.append(size)
        self.scopes.append((any_applies, variable))
        self.tables.append(_setting_table((size - 1,), size)[::-1].ravel())
        states = {node: state for state, node in enumerate(group.members)}
        self._members.update((node, _Test(variable, state)) for node, state in states.items())
        for switch, row in zip(switches, group.rows, strict=True):
            sets = tuple(
                states.get(row.heads.get(state, -1), size - 1) for state in range(self.sizes[row.choice])
            )
            scope = self.tests[switch >> 1].variable, row.choice, variable
            self.constraints.append((scope, _setting_table(sets, size).ravel()))

    def _define(self, before: int | None, body: Sequence[int]) -> int:
        axes: dict[int, int] = {}
        pattern = []
        for literal in body if before is None else (before, *body):
            variable, state = self.tests[literal >> 1]
            pattern.append((axes.setdefault(variable, len(axes)), state, literal & 1))
        shape = tuple([self.sizes[variable] for variable in axes])
        self.tables.append(_truth_table(shape, tuple(pattern), before is not None))
        self.scopes.append((*axes, len(self.sizes)))
        self.tests.append(_Test(len(self.sizes), 1))
        self.sizes.append(2)
        return 2 * len(self.tests) - 2


@functools.lru_cache(maxsize=4096)
def _truth_table(shape: tuple[int, ...], pattern: tuple[tuple[int, int, int], ...], chained: bool) -> Floats:
    states = np.indices(shape)
    tests = [(states[axis] == state) ^ bool(negated) for axis, state, negated in pattern]
    truth = tests[0] | np.all(tests[1:], axis=0) if chained else np.all(tests, axis=0)
    return np.stack((~truth, truth), axis=-1).astype(np.float64).ravel()


@functools.lru_cache(maxsize=256)
def _setting_table(states: tuple[int, ...], size: int) -> Floats:
    """Over a switch, a choice and a variable. When the switch is on, the variable takes `states[choice]`."""
    return np.stack((np.ones((len(states), size)), np.eye(size)[list(states)]))


class JunctionTree:
    name = "junction tree"

    def __init__(self, formula: Formula, targets: Sequence[int]) -> None:
        factors = _Factors(formula)
        self._literals = evaluate(formula, factors, by_elimination, factors.member)
        self._tests = factors.tests
        self._choices = len(formula.sizes)
        self._graph = FactorGraph.of(
            factors.sizes, [*factors.scopes, *(scope for scope, _ in factors.constraints)]
        )
        self._definitions = np.concatenate([*factors.tables, *(table for _, table in factors.constraints)])
        wanted = [self._states_allowed(target) for target in targets]
        # Unrolled loops that are not cheap at once suit a diagram better, so search little for their order.
        runs = 0.01 if formula.loops else 1
        self._plan = plan_marginals(self._graph, [variable for variable, _ in wanted], runs=runs)
        self._counted = np.concatenate([np.zeros(0), *(states for _, states in wanted)])
        self._starts = np.cumsum([0, *(len(states) for _, states in wanted)])[:-1]

    @property
    def bytes(self) -> int:
        return self._definitions.nbytes + self._plan.axes.nbytes

    @property
    def work(self) -> float:
        return self._plan.work

    def marginals(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, Floats]:
        log_total, beliefs = self._plan.run(self._values(weights, evidence))
        return log_total, np.add.reduceat(beliefs * self._counted, self._starts)

    def likeliest(self, weights: Floats, evidence: Sequence[int]) -> tuple[float, list[int]]:
        log_best, states = self._maximum.best(self._values(weights, evidence))
        return log_best, states[: self._choices].tolist()

    @functools.cached_property
    def _maximum(self) -> Plan:
        # The choices fix every other variable, so maximising over those too changes nothing.
        return plan_maximum(self._graph, np.arange(len(self._graph.sizes)), hint=self._plan.order)

    def _values(self, weights: Floats, evidence: Sequence[int]) -> Floats:
        values = np.concatenate((weights, self._definitions))
        offsets = self._graph.offsets
        for literal in evidence:
            variable, states = self._states_allowed(literal)
            table = values[offsets[variable] : offsets[variable + 1]].reshape(-1, len(states))
            table *= states
        return values

    def _states_allowed(self, literal: int) -> tuple[int, Floats]:
        literal = self._literals[literal]
        variable, state = self._tests[literal >> 1]
        return variable, _indicator(self._graph.sizes[variable], state, literal & 1)


@functools.lru_cache(maxsize=256)
def _indicator(size: int, state: int, negated: int) -> Floats:
    indicator: Floats = ((np.arange(size) == state) ^ bool(negated)).astype(np.float64)
    return indicator
