"""Finds the separator and the header in the first lines of a CSV or TSV file."""

import csv
import io
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from thence.errors import Position, Reason, error
from thence_kb.tables.labels import NumberStyle, is_number
from thence_kb.tables.stray_rows import check_top
from thence_kb.tables.table import ROW_LABELS

# In order of preference: commas turn up inside the cells of the first two kinds, and seldom the reverse.
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_SAMPLE_BYTES = 1 << 16
_MAX_TITLE_ROWS = 30
_SEP_LINE = re.compile(r'"?sep=([\t -~])"?[\t;,]*\n', re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    names: tuple[str, ...]  # one for each cell of a row; "" for a column that must be empty
    header_line: int
    lines_above: int  # above the first row of data
    style: NumberStyle


class _Row(NamedTuple):
    cells: list[str]
    filled: int
    first_line: int
    last_line: int


def find_layout(name: str, start: bytes) -> Layout:
    """`start` is the top of the file in UTF-8, as whole lines."""
    end = max(start.find(b"\n", _SAMPLE_BYTES), len(b"\n".join(start.split(b"\n", 10)[:10])))
    text = start[: end + 1 if len(start) > _SAMPLE_BYTES else None].decode()
    stated = _SEP_LINE.match(text)
    if stated:
        text = text[stated.end() - 1 :]
    samples = {mark: _rows(text, mark) for mark in (stated[1] if stated else _SEPARATORS) if mark in text}
    separator = max(samples, key=lambda mark: _agreement(samples[mark]), default=",")
    if not stated and not _agreement(samples.get(separator, [])):
        separator = "\t" if ".tsv" in name.lower() else ","
    rows = samples.get(separator) or _rows(text, separator)
    if not rows:
        raise error(
            Reason.INVALID_TABLE, "the table is empty; it needs a row of column names", Position(name)
        )
    header, *data = rows[_header_index(rows) :]
    if data:
        places = (Position(name, row.first_line) for row in (header, data[0]))
        check_top(header.cells, [row.cells for row in data], *places)
    style = NumberStyle.of(name, (cell for row in data for cell in row.cells), separator)
    return Layout(separator, _names(header, data), header.first_line, header.last_line, style)


def _rows(text: str, separator: str) -> list[_Row]:
    """The first rows that hold anything."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=separator != " ")
    rows: list[_Row] = []
    line = 0
    try:
        for record in reader:
            cells = [cell.strip() for cell in record]
            if any(cells):
                rows.append(_Row(cells, len(cells) - cells.count(""), line + 1, reader.line_num))
            line = reader.line_num
            if len(rows) == _SAMPLE_ROWS:
                break
    except csv.Error:
        pass  # A cell too long for this parser ends the sample.
    return rows


def _usual_width(rows: list[_Row]) -> int:
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def _agreement(rows: list[_Row]) -> int:
    """How many rows a separator splits alike, if it splits the header."""
    if not rows or len(rows[header := _header_index(rows)].cells) == 1:
        return 0
    width = _usual_width(rows[header:])
    return sum(len(row.cells) == width for row in rows[header:])


def _header_index(rows: list[_Row]) -> int:
    """The first row, unless it and any after it are too sparse to be more than a title for a later one."""
    usual_width, above = _usual_width(rows), 0
    header = 0
    for index, row in enumerate(islice(rows, _MAX_TITLE_ROWS)):
        after_gap = index > 0 and row.first_line > rows[index - 1].last_line + 1
        stands_out = row.filled >= 2 * above or (after_gap and row.filled > above)
        if stands_out and len(row.cells) >= usual_width - 1 and usual_width > 1:
            if index and any(map(is_number, row.cells)) and not (after_gap and above == 1):
                break
            header = index
            if all(row.cells[1:]) and row.filled >= usual_width - 1 and len(row.cells) >= usual_width:
                break
        above = max(above, row.filled)
    return header


def _names(header: _Row, data: list[_Row]) -> tuple[str, ...]:
    names = [unicodedata.normalize("NFC", cell) for cell in header.cells]
    width = _usual_width(data) if data else len(names)
    # A separator may end the header's line and not the others, or the reverse.
    if not any(names[width:]) and not any(any(row.cells[len(names) :]) for row in data):
        names = (names + [""] * width)[:width]
    if not names[0] and any(row.cells[0] for row in data):
        names[0] = ROW_LABELS
    return tuple(names)
