"""Rules out all but a few of the models that differ only in how their elements are numbered.

List some terms of one sort. Elements can be renumbered so that the k-th term's value is at most k, provided
that its arguments are elements below k, or belong to sorts whose numbering has been settled already.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import chain, product

from thence_kb.logic.models.encoding import Batch, Encoding
from thence_kb.logic.models.flattening import FlatProblem, Table
from thence_kb.logic.structures import Row
from thence_kb.logic.terms import is_distinct_object

# Ordering k constants costs k * k * size literals, and the first few give most of the gain.
_MAX_ORDERED_CONSTANTS = 60


def functions_by_sort(problem: FlatProblem) -> dict[int, list[Table]]:
    """The functions into each sort: distinct objects first, then by arity, then the most used first."""
    uses = Counter(cell.table for clause in problem.clauses for cell in clause if cell.table.is_function)
    functions: dict[int, list[Table]] = {}
    for table in sorted(
        uses, key=lambda table: (not is_distinct_object(table.symbol), table.columns, -uses[table])
    ):
        functions.setdefault(problem.column_sorts[table][-1], []).append(table)
    return functions


def symmetry_clauses(
    problem: FlatProblem, functions: dict[int, list[Table]], encoding: Encoding
) -> Iterator[Batch]:
    unsettled = set(functions)
    for sort, tables in functions.items():
        unsettled.remove(sort)
        size = encoding.sizes[sort]
        constants = [table for table in tables if table.columns == 1]
        usable = [
            table for table in tables[len(constants) :] if unsettled.isdisjoint(problem.column_sorts[table])
        ]
        terms = chain(
            [(table, ()) for table in constants], _applications(problem, usable, encoding.sizes, sort)
        )
        # With no constant to be element 0, the first term may already need a second element. Either way a
        # term's place is beyond its arguments, since each element in turn brings at least one more term.
        for place, (table, row) in zip(range(0 if constants else 1, size), terms, strict=False):
            allowed = range(place if is_distinct_object(table.symbol) else 0, place + 1)
            yield [
                [-encoding.variable(table, (*row, value))] for value in range(size) if value not in allowed
            ]
        yield _without_gaps(constants[:_MAX_ORDERED_CONSTANTS], size, encoding)


def _applications(
    problem: FlatProblem, tables: list[Table], sizes: list[int], sort: int
) -> Iterator[tuple[Table, Row]]:
    """Functions applied to small elements first."""
    for largest in range(sizes[sort]):
        for table in tables:
            ranges = [range(min(largest + 1, sizes[own])) for own in problem.column_sorts[table][:-1]]
            yield from ((table, row) for row in product(*ranges) if largest in row)


def _without_gaps(constants: list[Table], size: int, encoding: Encoding) -> Batch:
    """A constant may take a value only if an earlier one takes the value before it."""
    firsts = [encoding.variable(table, (0,)) for table in constants]
    return [
        [-(first + value), *[earlier + value - 1 for earlier in firsts[:place]]]
        for place, first in enumerate(firsts)
        for value in range(2, min(place + 1, size))
    ]
