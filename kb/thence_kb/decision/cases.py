"""Deciding for every row of a table of cases."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, Unpack

import numpy as np
from numpy.typing import NDArray

from thence.errors import Error, Reason, error
from thence_kb import budget
from thence_kb.bayes.factors.graph import Floats, Ints, Rows
from thence_kb.bayes.scoring import Scores, score_pages
from thence_kb.bayes.variables import Evidence, Findings
from thence_kb.decision import kernel
from thence_kb.decision.diagram import Diagram, Given
from thence_kb.decision.problem import CHEAP_WORK, Problem
from thence_kb.decision.requisite import Sight
from thence_kb.decision.solution import Solution
from thence_kb.tables import Table

# The numbers given for each row: its next decision's variable and best option, or -1 for both; 1 if the
# strategy is proven best; the MEU; and from OPTIONS the expected utilities, as many as there are options.
DECISION, CHOICE, IS_OPTIMAL, UTILITY, OPTIONS = range(5)


def decide_table(
    diagram: Diagram,
    table: Table,
    evidence: Evidence | None = None,
    *,
    ignore: Sequence[str] = (),
    echo: bool = False,
    **given: Unpack[Given],
) -> Iterator[Scores]:
    """Pages whose `probabilities` hold the numbers above. `evidence` and the rest apply to every row.

    A column named after a variable is evidence, and one named after a decision fixes it.
    """
    cases = Cases(diagram, evidence, given)
    return score_pages(diagram.lowered.variables, table, cases.decide, ignore=ignore, echo=echo)


class Cases:
    def __init__(self, diagram: Diagram, evidence: Evidence | None, given: Given) -> None:
        self._lowered = lowered = diagram.lowered
        self._common = diagram.findings(
            evidence, given.get("fixed"), given.get("likelihood"), given.get("do")
        )
        reading = diagram.reading(given.get("order", ()), given.get("limited_memory", False))
        self._problem = partial(diagram.problem, reading=reading)
        self._decisions = sorted(lowered.graph.decisions)
        self._width = OPTIONS + max(lowered.graph.shape(self._decisions), default=0)

    def decide(self, rows: Rows, names: list[str]) -> tuple[Floats, Floats, dict[int, Error]]:
        """For rows of the named variables' states: -inf or 0 by whether each can be, numbers and errors."""
        states, errors = self._states(rows, names)
        numbers = np.full((len(rows), self._width), math.nan)
        for group in _groups(states[:, self._decisions] >= 0):
            findings = self._common._replace(states=states[group[0]])
            try:
                problem = self._problem(findings)
            except Error as fault:
                errors.update(dict.fromkeys(group.tolist(), fault))
                continue
            affected = sorted(problem.affected)
            is_early = states[group][:, affected] >= 0
            for row in np.flatnonzero(is_early.any(axis=1)):
                errors[int(group[row])] = problem.too_early(affected[is_early[row].argmax()])
            problem.check_evidence(self._common)
            self._solve(problem, states, group[~is_early.any(axis=1)], numbers)
        return np.where(np.isnan(numbers[:, UTILITY]), -math.inf, 0.0), numbers, errors

    def _states(self, rows: Rows, names: list[str]) -> tuple[Ints, dict[int, Error]]:
        columns = self._lowered.variables.numbers(names)
        states, common = np.tile(self._common.states, (len(rows), 1)), self._common.states[columns]
        states[:, columns] = np.where(common < 0, rows, common)
        errors = {}
        for row, column in np.argwhere((rows >= 0) & (common >= 0) & (rows != common)).tolist():
            name, labels = names[column], self._lowered.states(columns[column])
            message = f"{name} is {labels[rows[row, column]]} here but {labels[common[column]]} for every row"
            errors[row] = error(Reason.CONFLICTING_EVIDENCE, message, variable=name)
        return states, errors

    def _solve(self, problem: Problem, states: Ints, rows: Ints, numbers: Floats) -> None:
        """For rows that fix the same decisions: by one plan if that is cheap, and otherwise one at a time."""
        if not len(rows):
            return
        is_seen = states[rows] >= 0
        always, ever = (frozenset(np.flatnonzero(seen).tolist()) for seen in (is_seen.all(0), is_seen.any(0)))
        sight = Sight(always, (ever | problem.sight(self._common).watched) - always)
        plan = None if problem.is_forgetful else problem.plan_within(sight, 20 * CHEAP_WORK)
        # Equal rows are solved once, and sorted rows share most of their work with the one before.
        distinct, places = _distinct(states[rows])
        if plan:
            found = self._numbers(problem, plan.solve(distinct, self._common))
        else:
            found = np.array([self._one(problem, self._common._replace(states=row)) for row in distinct])
        numbers[rows] = found[places]

    def _one(self, problem: Problem, findings: Findings) -> Floats:
        budget.check()
        try:
            solution = Solution(problem, findings)
        except Error as fault:
            if fault.reason is not Reason.IMPOSSIBLE_EVIDENCE:
                raise
            return np.full(self._width, math.nan)
        result = [0, solution.expected_utility, *solution.options.values()]
        numbers: Floats = self._numbers(problem, np.array([result]))[0]
        numbers[IS_OPTIMAL] = solution.is_optimal
        return numbers

    def _numbers(self, problem: Problem, results: Floats) -> Floats:
        numbers = np.full((len(results), self._width), math.nan)
        numbers[:, :UTILITY], numbers[:, UTILITY] = (-1, -1, 1), results[:, kernel.UTILITY]
        if problem.first is not None:
            options = results[:, kernel.OPTIONS :][:, : problem.graph.sizes[problem.first]]
            most = options.max(axis=1, keepdims=True)
            numbers[:, CHOICE] = (options >= most - self._lowered.tolerance(most)).argmax(axis=1)
            numbers[:, DECISION], numbers[:, OPTIONS : OPTIONS + options.shape[1]] = problem.first, options
        return numbers


def _distinct(rows: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The different rows, sorted, and the place of each row among them."""
    packed = np.ascontiguousarray(np.pad(rows, ((0, 0), (0, 1))), np.int32)  # a row may have no columns
    _, firsts, places = np.unique(packed.view(f"V{4 * packed.shape[1]}").ravel(), True, True)
    return rows[firsts], places


def _groups(keys: NDArray[Any]) -> list[Ints]:
    """The indices of the rows that have each key."""
    distinct, places = _distinct(keys)
    return [np.flatnonzero(places == place) for place in range(len(distinct))]
