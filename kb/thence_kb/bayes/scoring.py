"""Posteriors for every row of a table, a page at a time."""

import difflib
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from thence.errors import Error, Position, Reason, error, unknown
from thence_kb.bayes.factors.graph import Floats, Rows
from thence_kb.bayes.network import Network
from thence_kb.bayes.variables import Names
from thence_kb.networks.model import Node
from thence_kb.tables import Batch, Column, Table, match_labels

_NUMBERS_PER_PAGE = 1 << 17
_MOST_ROWS_PER_PAGE = 4096
# How R, spreadsheets, databases and Weka write a blank. A state of the same name wins.
_BLANKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "?", "*"})
_BLANK, _UNKNOWN = -1, -2
_NEARLY = 0.8
_MOST_COMPARISONS = 250_000


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """Consecutive rows. One with an error has NaN for every number."""

    log_evidence: Floats
    probabilities: Floats  # for each row, the targets' distributions end to end
    errors: dict[int, Error]  # by row, counted from 0 in this page
    other_columns: dict[str, list[str]]  # the cells are there only if they were asked for


def score_table(
    network: Network,
    table: Table,
    targets: Names | None = None,
    *,
    ignore: Sequence[str] = (),
    echo: bool = False,
) -> Iterator[Scores]:
    """A column named after a variable is evidence, unless it is in `ignore`. There is at least one page."""
    evidence = _evidence_columns(network, table, ignore)
    names, used = list(evidence), set(evidence.values())
    others = [place for place in range(len(table.columns)) if place not in used and table.columns[place]]
    nothing = network.score_states(np.zeros((0, len(names)), np.int32), names, targets)
    size = max(1, min(_MOST_ROWS_PER_PAGE, _NUMBERS_PER_PAGE // max(1, nothing[1].shape[1])))
    nodes, is_empty = [network.model.nodes[name] for name in names], True
    for batch in table.batches([*evidence.values(), *(others if echo else ())] or [0], keep_blank=True):
        rows = _states(network, names, batch)
        cells = {c.name: [cell or "" for cell in c.cells()] for c in batch.columns[len(names) :] if echo}
        for first in range(0, len(batch), size):
            page, is_empty = slice(first, first + size), False
            scores = Scores(
                *network.score_states(np.maximum(rows[page], _BLANK), names, targets),
                errors={},
                other_columns={table.columns[c]: cells.get(table.columns[c], [])[page] for c in others},
            )
            _note_errors(scores, batch, first, rows[page], nodes)
            yield scores
    if is_empty:
        yield Scores(*nothing, {}, {table.columns[place]: [] for place in others})


def _evidence_columns(network: Network, table: Table, ignore: Sequence[str]) -> dict[str, int]:
    names, ignored = network.variables.names, set(map(table.index, ignore))
    found = {name: place for name, place in zip(names, table.find(names), strict=True) if place >= 0}
    absent, known = (
        {name.casefold(): name for name in names if name not in found},
        ignored.union(found.values()),
    )
    strangers = [column for place, column in enumerate(table.columns) if place not in known]
    for column in strangers[: _MOST_COMPARISONS // (len(absent) + 1)]:
        if close := difflib.get_close_matches(column.casefold()[:200], absent, 1, _NEARLY):
            nearest = absent[close[0]]
            message = f"the column {column!r} names no variable; rename it {nearest!r}, or ask to ignore it"
            raise error(Reason.UNKNOWN_COLUMN, message, table.header, name=column, nearest=nearest)
    if any(strangers) and not found:
        message = f"no column is named after a variable of {network.model.name}, such as {names[0]!r}"
        raise error(Reason.UNKNOWN_COLUMN, message, table.header)
    return {name: place for name, place in found.items() if place not in ignored}


def _states(network: Network, names: list[str], batch: Batch) -> Rows:
    states = np.empty((len(names), len(batch)), np.int32)
    for place, name in enumerate(names):
        column = batch.columns[place]
        states[place] = np.append(_meanings(network, name, column), _BLANK)[column.codes]
    return states.T


def _meanings(network: Network, name: str, column: Column) -> Rows:
    """The state that each of a column's labels stands for."""
    node, variable = network.model.nodes[name], network.variables.number(name)
    states = np.array(match_labels(column.labels, node.states), np.int32)
    if node.cuts and (states < 0).any():
        numbers = column.numbers()
        states = np.where((states < 0) & ~np.isnan(numbers), np.searchsorted(node.cuts, numbers), states)
    for code in np.flatnonzero(states < 0):
        label = column.labels[code].casefold()
        if label in _BLANKS:
            continue
        meant = None if node.cuts else network.variables.meant(variable, label)
        states[code] = _UNKNOWN if meant is None else meant
    return states.astype(np.int32)


def _note_errors(scores: Scores, batch: Batch, first: int, rows: Rows, nodes: list[Node]) -> None:
    is_unknown = rows == _UNKNOWN
    failed = np.flatnonzero(is_unknown.any(axis=1) | (scores.log_evidence == -math.inf))
    scores.log_evidence[failed] = scores.probabilities[failed] = math.nan
    for row in failed.tolist():
        position = batch.position(first + row)
        if is_unknown[row].any():
            place = int(is_unknown[row].argmax())
            column = batch.columns[place]
            scores.errors[row] = _unknown_state(
                nodes[place], column.labels[column.codes[first + row]], position
            )
        else:
            scores.errors[row] = error(Reason.IMPOSSIBLE_EVIDENCE, "this row has probability 0", position)


def _unknown_state(node: Node, label: str, position: Position) -> Error:
    return unknown(Reason.UNKNOWN_STATE, f"state of {node.name}", label[:200], node.states, position)
