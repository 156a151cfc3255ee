"""A utility from a table file, with a column for each of its parents and lastly one for the utility."""

import io
import math
from collections.abc import Mapping

import numpy as np

from thence.errors import Reason, error, unknown
from thence.sources import Source
from thence_kb.bayes.factors.graph import Ints
from thence_kb.networks.model import Node, Role
from thence_kb.networks.tables import blank_table
from thence_kb.tables import ROW_LABELS, Batch, Column, Table, match_labels, read_table


def read_utility(source: Source, nodes: Mapping[str, Node]) -> Node:
    """The node is named after the file. Rows that are missing are left for `build_model` to report."""
    table = read_table(source.name, io.BytesIO(source.content))
    columns = [place for place, name in enumerate(table.columns) if name != ROW_LABELS]
    parents = _parents(table, columns, {name: node for name, node in nodes.items() if node.states})
    utilities = blank_table(source.stem, [*(len(parent.states) for parent in parents), 1]).ravel()
    for batch in table.batches(columns):
        cells = np.zeros(len(batch), np.int64)
        for parent, column in zip(parents, batch.columns, strict=False):
            cells = cells * len(parent.states) + _states(parent, column, batch)
        numbers = np.append(batch.columns[-1].numbers(), math.nan)[batch.columns[-1].codes]
        for row, (cell, number) in enumerate(zip(cells.tolist(), numbers.tolist(), strict=True)):
            if math.isnan(number):
                found = batch.columns[-1].cells()[row] or ""
                message = f"expected a utility in the last column but found {found[:200]!r}"
                raise error(Reason.INVALID_TABLE, message, batch.position(row))
            if not math.isnan(utilities[cell]):
                raise error(Reason.INVALID_TABLE, "an earlier row has the same states", batch.position(row))
            utilities[cell] = number
    names = tuple(parent.name for parent in parents)
    return Node(source.stem, (), names, utilities, Role.UTILITY, position=table.header)


def _parents(table: Table, columns: list[int], variables: Mapping[str, Node]) -> list[Node]:
    headings, names = [table.columns[place] for place in columns], list(variables)
    *found, last = match_labels(headings, names)
    if last >= 0:
        message = f"the last column must hold the utility, but {headings[-1]!r} is a variable"
        raise error(Reason.INVALID_TABLE, message, table.header)
    if -1 in found:
        raise unknown(
            Reason.UNKNOWN_COLUMN, "variable or action", headings[found.index(-1)], names, table.header
        )
    return [variables[names[index]] for index in found]


def _states(node: Node, column: Column, batch: Batch) -> Ints:
    states: Ints = np.array([*match_labels(column.labels, node.states), -1])[column.codes]
    if (states < 0).any():
        row = int(states.argmin())
        label = column.cells()[row] or ""
        raise unknown(Reason.UNKNOWN_STATE, f"state of {node.name}", label, node.states, batch.position(row))
    return states
