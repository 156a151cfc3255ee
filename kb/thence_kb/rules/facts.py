"""A table as facts: one a row, of the predicate named after the file.

A cell becomes a number only if it is written as one usually is, so 007, +44 and 12E3 stay atoms. Each
cell is judged alone, which makes a key the same term in every table. A blank cell is the atom ''.
"""

import io
import math
import re

import numpy as np

from thence.errors import Diagnostic, Error, Position
from thence.sources import MAX_SOURCE_BYTES, Source
from thence.terms import Term
from thence_kb import budget
from thence_kb.rules.engine import Engine
from thence_kb.tables import ROW_LABELS, Column, ColumnType, read_table

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,999}")
_FLOAT = re.compile(r"-?(?:(?:0|[1-9][0-9]*)?\.[0-9]+(?:[eE][-+]?[0-9]+)?|[1-9][eE][-+][0-9]+)")
_ROWS_AT_ONCE = 20_000


def load_table(prolog: Engine, source: Source) -> list[Diagnostic]:
    """Add the rows, and return a warning for each column of numbers that holds some text too."""
    table = read_table(source.name, io.BytesIO(source.content), MAX_SOURCE_BYTES)
    chosen = [index for index, name in enumerate(table.columns) if name != ROW_LABELS or _has_keys(source)]

    def add(columns: list[Term], lines: Term, first: int) -> None:
        try:
            prolog.call("records", "load_rows", source.name, source.stem, columns, lines, first)
        except Error as fault:
            fault.position = Position(source.name)
            raise

    add([[] for _ in chosen], [], 0)
    count = 0
    warnings: dict[str, Diagnostic] = {}
    for batch in table.batches(chosen):
        cells = [_cells(column) for column in batch.columns]
        for start in range(0, len(batch), _ROWS_AT_ONCE):
            budget.check()
            rows = slice(start, start + _ROWS_AT_ONCE)
            add([column[rows] for column in cells], batch.lines[rows].tolist(), count + start)
        count += len(batch)
        for column in batch.columns:
            if (row := _stray_text(column)) is not None:
                cell = column.labels[column.codes[row]][:50]
                message = f"column {column.name!r} is mostly numbers, but {cell!r} is taken as an atom"
                warnings.setdefault(column.name, Diagnostic(message, batch.position(row), "mixed_column"))
    return list(warnings.values())


def _stray_text(column: Column) -> int | None:
    """The first row that holds no number, if most do."""
    if column.type is not ColumnType.UNTYPED:
        return None
    is_text = np.append(np.isnan(column.numbers()), False)[column.codes]
    is_stray = 0 < 2 * is_text.sum() < np.count_nonzero(column.codes >= 0)
    return int(is_text.argmax()) if is_stray else None


def _has_keys(source: Source) -> bool:
    """Whether an unnamed first column holds more than the row numbers that pandas and R write."""
    table = read_table(source.name, io.BytesIO(source.content), MAX_SOURCE_BYTES)
    cells = [cell for batch in table.batches([0]) for cell in batch.columns[0].cells()]
    return not any(cells == list(map(str, range(first, first + len(cells)))) for first in (0, 1))


def _cells(column: Column) -> list[Term]:
    cells: list[Term] = np.array([*_values(column), ""], dtype=object)[column.codes].tolist()
    return cells


def _values(column: Column) -> list[Term]:
    match column.type:
        case ColumnType.INTEGER:
            return list(map(int, column.labels))
        case ColumnType.FLOAT:
            return list(map(float, column.labels))
        case ColumnType.UNTYPED:
            return list(map(_value, column.labels, column.plain_numbers()))
    return list(column.labels)


def _value(label: str, number: str | None) -> Term:
    if number is None:
        return label
    if _INTEGER.fullmatch(number):
        return int(number)
    return float(number) if _FLOAT.fullmatch(number) and math.isfinite(float(number)) else label
