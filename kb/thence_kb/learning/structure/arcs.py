"""A network's arcs from data.

Blank cells are handled by stochastic structural EM: fill them with draws from the current network,
search on the filled table, and repeat.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

import numpy as np

from thence.errors import Reason, error, unknown
from thence_kb import budget
from thence_kb.learning.counting import Families
from thence_kb.learning.features import Cells, Feature
from thence_kb.learning.structure.kernels import Bools
from thence_kb.learning.structure.options import Score, SearchOptions
from thence_kb.learning.structure.scores import Scorer
from thence_kb.learning.structure.search import Constraints, parents_of, search
from thence_kb.networks.model import Floats
from thence_kb.tables import match_labels

_ROUNDS = 8
_SWEEPS = 4
_RESTARTS_PER_ROUND = 3


@dataclass(frozen=True, slots=True)
class Found:
    parents: list[list[int]]
    score: float


def find_arcs(variables: Sequence[Feature], columns: list[Cells], options: SearchOptions, seed: int) -> Found:
    budget.reserve(64 * len(variables) ** 2, "this search", "ignore some columns")
    constraints = _constraints([variable.name for variable in variables], options)
    sizes = [len(variable.labels) for variable in variables]
    sample_size = options.bdeu_sample_size if options.score is Score.BDEU else 0
    random = np.random.default_rng(seed)
    gaps = {at: rows for at, cells in enumerate(columns) if (rows := np.flatnonzero(cells < 0)).size}
    arcs = constraints.required
    if gaps:
        columns = [cells.copy() for cells in columns]
        for at, rows in gaps.items():
            known = columns[at][columns[at] >= 0]
            columns[at][rows] = random.choice(known, len(rows)) if len(known) else 0
        for _ in range(_ROUNDS):
            arcs, _ = search(
                Scorer(columns, sizes, sample_size), constraints, arcs, _RESTARTS_PER_ROUND, random
            )
            _redraw(Families(variables, parents_of(arcs)), columns, gaps, random)
    arcs, score = search(
        Scorer(columns, sizes, sample_size), constraints, arcs, options.search_restarts, random
    )
    return Found(parents_of(arcs), score)


def _constraints(names: list[str], options: SearchOptions) -> Constraints:
    required, forbidden = _matrix(names, options.required), _matrix(names, options.forbidden)
    for child, parent in np.argwhere(required & forbidden):
        message = f"the arc {names[parent]} -> {names[child]} is both required and forbidden"
        raise error(Reason.INVALID_ARGUMENT, message)
    try:
        TopologicalSorter(dict(enumerate(parents_of(required)))).prepare()
    except CycleError as fault:
        cycle = " -> ".join(names[at] for at in fault.args[1])
        raise error(Reason.INVALID_ARGUMENT, f"the required arcs form a cycle: {cycle}") from None
    max_parents = len(names) if options.max_parents is None else options.max_parents
    for child in np.flatnonzero(required.sum(axis=1) > max_parents):
        message = f"{names[child]} has more required parents than max_parents, which is {max_parents}"
        raise error(Reason.INVALID_ARGUMENT, message)
    return Constraints(required, forbidden, max_parents)


def _matrix(names: list[str], arcs: Sequence[tuple[str, str]]) -> Bools:
    matrix = np.zeros((len(names), len(names)), bool)
    ends = [name for arc in arcs for name in arc]
    places = match_labels(ends, names)
    if -1 in places:
        raise unknown(Reason.UNKNOWN_VARIABLE, "variable", ends[places.index(-1)], names)
    matrix[places[1::2], places[::2]] = True
    return matrix


def _redraw(
    families: Families, columns: list[Cells], gaps: dict[int, Cells], random: np.random.Generator
) -> None:
    """Gibbs sampling: draw each blank cell again, given the rest of its row."""
    for _ in range(_SWEEPS):
        counts = families.zeros()
        families.count(counts, columns)
        logs = np.log(families.normalised(counts + 0.1))
        for at, rows in gaps.items():
            budget.check()
            odds = _log_odds(families, logs, at, columns, rows)
            columns[at][rows] = np.argmax(odds + random.gumbel(size=odds.shape), axis=1)


def _log_odds(families: Families, logs: Floats, variable: int, columns: list[Cells], rows: Cells) -> Floats:
    budget.reserve(32 * len(rows) * families.sizes[variable], "filling blank cells", "learn from fewer rows")
    odds = np.zeros((len(rows), families.sizes[variable]))
    for child, scope in enumerate(families.scopes):
        if variable in scope:
            table = np.moveaxis(families.table(logs, child), scope.index(variable), -1)
            odds += table[tuple(columns[member][rows] for member in scope if member != variable)]
    return odds
