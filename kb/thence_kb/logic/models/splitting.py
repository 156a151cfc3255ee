"""Splits flat clauses into ones with fewer variables, since k variables mean size ** k instances.

A(x, y) ∨ B(y, z) becomes A(x, y) ∨ S(y) and ¬S(y) ∨ B(y, z), for a new predicate S.
"""

from collections import defaultdict
from collections.abc import Iterator

from thence_kb.logic.models.flattening import HELPER_PREFIX, Cell, FlatProblem, Table


def split_clauses(problem: FlatProblem) -> Iterator[None]:
    """Yields between turns."""
    pending, problem.clauses = problem.clauses, []
    while pending:
        clause = pending.pop()
        if inside := _smallest_neighbourhood(clause):
            pending += _split(problem, clause, inside)
            yield
        else:
            problem.clauses.append(clause)


def _smallest_neighbourhood(clause: list[Cell]) -> set[int] | None:
    """The fewest variables that include all which share a literal with some one, if that is not all."""
    neighbours: dict[int, set[int]] = defaultdict(set)
    for cell in clause:
        for variable in cell.variables:
            neighbours[variable].update(cell.variables)
    smallest = min(neighbours.values(), key=len, default=set())
    return smallest if len(neighbours) > max(len(smallest), 2) else None


def _split(problem: FlatProblem, clause: list[Cell], inside: set[int]) -> list[list[Cell]]:
    inner = [cell for cell in clause if inside.issuperset(cell.variables)]
    outer = [cell for cell in clause if not inside.issuperset(cell.variables)]
    shared = tuple(sorted(inside.intersection(variable for cell in outer for variable in cell.variables)))
    link = Table(f"{HELPER_PREFIX}{len(problem.column_sorts)}", len(shared))
    problem.column_sorts[link] = tuple([problem.variable_sorts[variable] for variable in shared])
    return [[*inner, Cell(True, link, shared)], [*outer, Cell(False, link, shared)]]
