"""Rewrites clauses so that every literal is one cell of a table, and infers the sorts of the variables.

P(f(x)) becomes f(x) ≠ y ∨ P(y). A function of n arguments is then a table of n + 1 columns. Columns that
no variable ever links are different sorts, whose elements can be permuted, and counted, separately.
"""

from collections.abc import Generator, Hashable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from thence_kb.budget import check
from thence_kb.logic.clauses import Clause
from thence_kb.logic.terms import EQUALS, App, Term, is_distinct_object

HELPER_PREFIX = "$helper"


class Table(NamedTuple):
    symbol: str
    columns: int
    is_function: bool = False


SAME = Table(EQUALS, 2)


class Cell(NamedTuple):
    """A literal over variables alone. One of SAME is always positive."""

    positive: bool
    table: Table
    variables: tuple[int, ...]


@dataclass(slots=True)
class FlatProblem:
    """Variables are numbered across all the clauses, and sorts from 0."""

    clauses: list[list[Cell]]
    variable_sorts: dict[int, int]
    column_sorts: dict[Table, tuple[int, ...]]
    bounded_sorts: set[int]
    """Those with a variable as one side of an asserted equation, to which an element cannot just be added."""


class _Classes:
    """Union-find."""

    def __init__(self) -> None:
        self._parents: dict[Hashable, Hashable] = {}

    def find(self, item: Hashable) -> Hashable:
        parents = self._parents
        while (parent := parents.get(item, item)) != item:
            parents[item] = parents.get(parent, parent)
            item = parents[item]
        return item

    def join(self, one: Hashable, other: Hashable) -> None:
        self._parents[self.find(one)] = self.find(other)


def flatten(clauses: Iterable[Clause]) -> Generator[None, None, FlatProblem]:
    """Yields between turns."""
    flattener = _Flattener()
    for clause in clauses:
        flattener.add(clause)
        yield
    return _sorted(flattener.clauses, flattener.naked)


class _Flattener:
    def __init__(self) -> None:
        self.clauses: list[list[Cell]] = []
        self.naked: list[int] = []
        self._constants: dict[App, App] = {}
        self._count = 0

    def add(self, clause: Clause) -> None:
        self._add([(positive, self._shallow(atom)) for positive, atom in clause])

    def _shallow(self, term: App) -> App:
        """With a constant for each ground argument, which costs one variable however deep it was."""
        return (term[0], *[self._abbreviated(argument) for argument in term[1:]])

    def _abbreviated(self, term: Term) -> Term:
        if isinstance(term, int) or len(term) == 1:
            return term
        term = self._shallow(term)
        if any(isinstance(argument, int) or len(argument) > 1 for argument in term[1:]):
            return term
        if term not in self._constants:
            self._constants[term] = (f"{HELPER_PREFIX}{len(self._constants)}",)
            self._add([(True, (EQUALS, term, self._constants[term]))])
        return self._constants[term]

    def _add(self, clause: list[tuple[bool, App]]) -> None:
        cells: list[Cell] = []
        named: dict[Term, int] = {}
        merged = _Classes()
        # Asserted equations go last, to see which of their sides have variables already.
        for positive, atom in sorted(clause, key=lambda literal: literal[0] and literal[1][0] == EQUALS):
            if atom[0] == EQUALS and positive:
                cells.append(self._equation(atom, named, cells))
                continue
            variables = tuple([self._variable(argument, named, cells) for argument in atom[1:]])
            if atom[0] == EQUALS:
                merged.join(*variables)
            else:
                cells.append(Cell(positive, Table(atom[0], len(variables)), variables))
        first: dict[Hashable, int] = {}
        renaming = {
            variable: first.setdefault(merged.find(variable), variable) for variable in named.values()
        }
        sides = [side for positive, atom in clause if positive and atom[0] == EQUALS for side in atom[1:]]
        self.naked += [renaming[named[side]] for side in sides if isinstance(side, int)]
        renamed = [Cell(sign, table, tuple([renaming[old] for old in olds])) for sign, table, olds in cells]
        self.clauses.append(list(dict.fromkeys(renamed)))

    def _equation(self, atom: App, named: dict[Term, int], cells: list[Cell]) -> Cell:
        for term, other in (atom[1:], atom[:0:-1]):
            if not isinstance(term, int) and term not in named:
                variables = tuple([self._variable(part, named, cells) for part in (*term[1:], other)])
                return Cell(True, Table(term[0], len(term), True), variables)
        return Cell(True, SAME, tuple([self._variable(side, named, cells) for side in atom[1:]]))

    def _variable(self, term: Term, named: dict[Term, int], cells: list[Cell]) -> int:
        if term not in named:
            named[term] = self._count = self._count + 1
            if not isinstance(term, int):
                variables = [self._variable(argument, named, cells) for argument in term[1:]]
                cells.append(Cell(False, Table(term[0], len(term), True), (*variables, named[term])))
        return named[term]


def _sorted(clauses: list[list[Cell]], naked: list[int]) -> FlatProblem:
    classes = _Classes()
    for clause in clauses:
        check()
        for _, table, variables in clause:
            for column, variable in enumerate(variables):
                classes.join(variable, variables[0] if table is SAME else (table, column))
    tables = list(
        dict.fromkeys(cell.table for clause in clauses for cell in clause if cell.table is not SAME)
    )
    for table in tables:
        if is_distinct_object(table.symbol):
            classes.join((table, 0), "distinct objects")
    numbers: dict[Hashable, int] = {}

    def sort_of(item: Hashable) -> int:
        return numbers.setdefault(classes.find(item), len(numbers))

    return FlatProblem(
        clauses,
        {variable: sort_of(variable) for clause in clauses for cell in clause for variable in cell.variables},
        {table: tuple([sort_of((table, column)) for column in range(table.columns)]) for table in tables},
        {sort_of(variable) for variable in naked},
    )
