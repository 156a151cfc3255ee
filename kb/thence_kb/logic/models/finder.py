"""Tries one domain size after another."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain, count

from thence_kb.budget import current
from thence_kb.logic.clauses import Clause
from thence_kb.logic.models.encoding import Encoding, group_by_shape
from thence_kb.logic.models.flattening import FlatProblem, Table, flatten
from thence_kb.logic.models.splitting import split_clauses
from thence_kb.logic.models.symmetry import functions_by_sort, symmetry_clauses
from thence_kb.logic.sat.solver import SatSolver
from thence_kb.logic.structures import Structure
from thence_kb.logic.terms import is_distinct_object

# What the solver takes for each literal, with room left for the searches that run beside it.
_BYTES_PER_LITERAL = 200


def find_model(
    clauses: Sequence[Clause], trying: Callable[[int], None]
) -> Generator[None, None, Structure | None]:
    """Yields between turns. Returns a smallest model, or None once there is none or it would not fit.

    `trying` hears of each size.
    """
    problem = yield from flatten(clauses)
    yield from split_clauses(problem)
    groups, functions = group_by_shape(problem), functions_by_sort(problem)
    for sizes in _sort_sizes(problem, functions):
        encoding = Encoding(problem, groups, sizes)
        if encoding.literal_count() * _BYTES_PER_LITERAL > current().memory:
            break
        trying(max(sizes, default=1))
        solver = SatSolver()
        for batch in chain(symmetry_clauses(problem, functions, encoding), encoding.clauses()):
            solver.add(batch)
            yield
        if (model := (yield from solver.solve())) is not None:
            return encoding.structure(model)
        yield
    return None


def _sort_sizes(problem: FlatProblem, functions: dict[int, list[Table]]) -> Iterator[list[int]]:
    """Growing sizes. A sort that only constants lead into needs no more elements than it has constants."""
    sorts = range(max(problem.variable_sorts.values(), default=-1) + 1)
    tables = list(chain.from_iterable(functions.values()))
    enough = {
        sort: max(1, len(functions.get(sort, ())))
        for sort in sorts
        if sort not in problem.bounded_sorts and all(table.columns == 1 for table in functions.get(sort, ()))
    }
    has_only_constants = all(table.columns == 1 for table in tables)
    for size in count(max(1, sum(is_distinct_object(table.symbol) for table in tables))):
        sizes = [min(size, enough.get(sort, size)) for sort in sorts]
        if size > 1 and (size not in sizes or (has_only_constants and size > len(tables))):
            return
        yield sizes
