"""Posteriors for every row of a table, a page at a time."""

import difflib
import functools
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from thence.errors import Error, Reason, error, unknown
from thence_kb.bayes.factors.graph import Floats, Rows
from thence_kb.bayes.network import Network
from thence_kb.bayes.variables import Names, Variables
from thence_kb.networks.model import Node
from thence_kb.tables import Batch, Column, Table, among, match_labels, match_words

_NUMBERS_PER_PAGE = 1 << 17
_FIRST_PAGE, _MOST_ROWS_PER_PAGE = 32, 4096
_SECONDS_PER_PAGE = 0.5  # so that a slow network still shows progress, and renews its deadline
# How R, spreadsheets, databases and Weka write a blank. A state of the same name wins.
_BLANKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "?", "*"})
_BLANK, _UNKNOWN = -1, -2
_NEARLY = 0.8
_MOST_COMPARISONS = 250_000
_IMPOSSIBLE = error(Reason.IMPOSSIBLE_EVIDENCE, "this row has probability 0")
_UNDECIDED = error(
    Reason.INVALID_EVIDENCE, "this row depends on a decision that it leaves open; give the choice"
)

# From rows of the named variables' states: each row's ln P (-inf if impossible), its numbers, and any errors.
Scorer = Callable[[Rows, list[str]], tuple[Floats, Floats, dict[int, Error]]]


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

    def score(rows: Rows, names: list[str]) -> tuple[Floats, Floats, dict[int, Error]]:
        log_evidence, results = network.score_states(rows, names, targets)
        undecided = np.flatnonzero(np.isnan(log_evidence)).tolist()
        return log_evidence, results, dict.fromkeys(undecided, _UNDECIDED)

    return score_pages(network.variables, table, score, ignore=ignore, echo=echo)


def score_pages(
    variables: Variables, table: Table, score: Scorer, *, ignore: Sequence[str] = (), echo: bool = False
) -> Iterator[Scores]:
    """Read a table as evidence and `score` it. The first call of that has no rows."""
    evidence = _evidence_columns(variables, table, ignore)
    names, used = list(evidence), set(evidence.values())
    others = {name: place for place, name in enumerate(table.columns) if name and place not in used}
    nothing = Scores(*score(np.zeros((0, len(names)), np.int32), names), {name: [] for name in others})
    most = max(1, min(_MOST_ROWS_PER_PAGE, _NUMBERS_PER_PAGE // max(1, nothing.probabilities.shape[1])))
    size = min(_FIRST_PAGE, most)
    nodes, batch = [variables.nodes[variable] for variable in variables.numbers(names)], None
    wanted = [*evidence.values(), *(others.values() if echo else ())] or [0]
    for batch in table.batches(wanted, keep_blank=True, keep_misfits=True):
        rows = _states(variables, names, batch)
        cells = {c.name: [cell or "" for cell in c.cells()] for c in batch.columns[len(names) :] if echo}
        page = slice(0, 0)
        while page.stop < len(batch):
            page, started = slice(page.stop, page.stop + size), time.monotonic()
            echoed = {name: cells.get(name, [])[page] for name in others}
            scores = Scores(*score(np.maximum(rows[page], _BLANK), names), echoed)
            size = min(2 * size, most) if time.monotonic() - started < _SECONDS_PER_PAGE else -(-size // 2)
            yield _with_errors(scores, batch, page.start, rows[page], nodes)
    if batch is None:
        yield nothing


def count_cases(table: Table) -> int:
    """How many rows `score_pages` will answer."""
    return sum(map(len, table.batches([0], keep_blank=True, keep_misfits=True)))


def _evidence_columns(variables: Variables, table: Table, ignore: Sequence[str]) -> dict[str, int]:
    names, ignored = variables.names, set(map(table.index, ignore))
    found = {name: place for name, place in zip(names, table.find(names), strict=True) if place >= 0}
    found |= _titled_columns(variables, table, found)
    absent = {
        each.casefold(): node.name
        for node in variables.nodes
        if node.name not in found
        for each in (node.title or node.name, node.name)
    }
    known = ignored.union(found.values())
    strangers = [column for place, column in enumerate(table.columns) if place not in known]
    for column in strangers[: _MOST_COMPARISONS // (len(absent) + 1)]:
        if close := difflib.get_close_matches(column.casefold()[:200], absent, 1, _NEARLY):
            nearest = absent[close[0]]
            message = f"the column {column!r} names no variable; rename it {nearest!r}, or ask to ignore it"
            raise error(Reason.UNKNOWN_COLUMN, message, table.header, name=column, nearest=nearest)
    if any(strangers) and not found:
        message = f"no column is named after a variable, such as {' or '.join(names[:2])}"
        raise error(Reason.UNKNOWN_COLUMN, message, table.header)
    return {name: place for name, place in found.items() if place not in ignored}


def _titled_columns(variables: Variables, table: Table, found: dict[str, int]) -> dict[str, int]:
    """Columns headed as a modelling tool shows a variable: by its title, or by its name in words."""
    taken = set(found.values())
    spare = {place: column.rstrip("?") for place, column in enumerate(table.columns) if place not in taken}
    if not spare:
        return {}
    aliases = [(node.name, (node.title or node.name).rstrip("?")) for node in variables.nodes]
    meant = match_words(list(spare.values()), aliases)
    times = Counter(meant)
    return {
        variables.names[variable]: place
        for place, variable in zip(spare, meant, strict=True)
        if variable >= 0 and times[variable] == 1 and variables.names[variable] not in found
    }


def _states(variables: Variables, names: list[str], batch: Batch) -> Rows:
    states = np.empty((len(names), len(batch)), np.int32)
    for place, name in enumerate(names):
        column = batch.columns[place]
        meanings = np.append(_meanings(variables, variables.number(name), column), np.int32(_BLANK))
        meanings.take(column.codes, out=states[place], mode="wrap")
    return states.T


def _meanings(variables: Variables, variable: int, column: Column) -> Rows:
    """The state that each of a column's labels stands for."""
    node = variables.nodes[variable]
    states = np.array(match_labels(column.labels, node.states), np.int32)
    if node.cuts and (states < 0).any():
        numbers = column.numbers()
        is_number = (states < 0) & ~np.isnan(numbers)
        states[is_number] = np.searchsorted(node.cuts, numbers[is_number])
    for code in np.flatnonzero(states < 0):
        if (label := column.labels[code].casefold()) not in _BLANKS:
            meant = None if node.cuts else variables.meant(variable, label)
            states[code] = _UNKNOWN if meant is None else meant
    if len(codes := np.flatnonzero(states == _UNKNOWN)):
        worded = match_words([column.labels[code] for code in codes], [(state,) for state in node.states])
        states[codes] = [_UNKNOWN if state < 0 else state for state in worded]
    if node.missing:
        is_listed = among(column.numbers(), node.missing) | np.isin(column.labels, node.missing)
        states[is_listed & ~np.isin(column.labels, node.states)] = _BLANK
    return states


def _with_errors(scores: Scores, batch: Batch, first: int, rows: Rows, nodes: list[Node]) -> Scores:
    is_unknown = rows == _UNKNOWN
    lines = batch.lines[first : first + len(rows)].tolist() if batch.misfits else []
    faults = scores.errors | {row: batch.misfits[at] for row, at in enumerate(lines) if at in batch.misfits}
    failed = sorted(
        {
            *np.flatnonzero(is_unknown.any(axis=1) | (scores.log_evidence == -math.inf)).tolist(),
            *faults,
        }
    )
    scores.log_evidence[failed] = scores.probabilities[failed] = math.nan
    errors = {}
    for row in failed:
        fault = faults.get(row, _IMPOSSIBLE)
        if is_unknown[row].any():
            place = int(is_unknown[row].argmax())
            column = batch.columns[place]
            fault = _unknown_state(
                nodes[place].name, nodes[place].states, column.labels[column.codes[first + row]][:200]
            )
        errors[row] = error(fault.reason, fault.message, batch.position(first + row), **fault.details)
    return replace(scores, errors=errors)


@functools.lru_cache(256)
def _unknown_state(name: str, states: tuple[str, ...], label: str) -> Error:
    return unknown(Reason.UNKNOWN_STATE, f"state of {name}", label, states)
