"""CSV and TSV. Arrow parses each block into dictionary codes, so only distinct labels reach Python."""

import os
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow
from numpy.typing import NDArray
from pyarrow import csv

from thence.errors import Error, Position, Reason, error
from thence_kb.tables.layout import find_layout
from thence_kb.tables.stray_rows import check_end, repeated_headers
from thence_kb.tables.table import Batch, Column, ColumnType, Table, recoded
from thence_kb.tables.text import whole_lines, whole_rows

_THREADS = min(4, os.cpu_count() or 1)
_CODED = pyarrow.dictionary(pyarrow.int32(), pyarrow.binary())


class DelimitedTable(Table):
    def __init__(self, name: str, chunks: Callable[[], Iterator[bytes]]) -> None:
        self._chunks = chunks
        self._layout = layout = find_layout(name, next(whole_lines(name, chunks()), b""))
        self._named = [index for index, column in enumerate(layout.names) if column]
        super().__init__(name, [layout.names[at] for at in self._named], Position(name, layout.header_line))
        self._padding = b' \t"' + layout.separator.encode()
        self._keys = [str(index) for index in range(len(layout.names))]
        self._convert = csv.ConvertOptions(column_types=dict.fromkeys(self._keys, _CODED))

    def _batches(self, chosen: Sequence[int], keep_blank: bool, keep_misfits: bool) -> Iterator[Batch]:
        waiting = np.empty(0, np.int64)  # blank rows that may turn out to be the file's last
        for line, text, parsing in self._blocks():
            batch = self._batch(*parsing.result(), line)
            if batch.misfits and not keep_misfits:
                raise next(iter(batch.misfits.values()))
            self._check_unnamed(batch)
            batch = batch.select(~repeated_headers(batch))
            blank = _blank_rows(batch)
            check_end(batch, blank, is_whole=line == self._layout.lines_above + 1)
            batch = replace(batch, columns=tuple(batch.columns[self._named[at]] for at in chosen))
            if batch.misfits:
                batch, blank = _with_misfits(batch, blank)
            kept = ~blank
            if keep_blank and kept.any() and len(waiting):
                yield _blank_batch(batch, waiting)
                waiting = waiting[:0]
            if keep_blank and blank.any():
                written = np.array([bool(row.strip(b" ")) for row in text.split(b"\n")])[batch.lines - line]
                written |= len(self._keys) == 1  # where a blank cell makes an empty line
                above_last = np.logical_or.accumulate(kept[::-1])[::-1]
                waiting = np.concatenate([waiting, batch.lines[written & ~above_last]])
                kept = written & above_last
            yield batch.select(kept)

    def _blocks(self) -> Iterator[tuple[int, bytes, Future[tuple[Any, list[Any]]]]]:
        """Each block with its first line's number, while other threads parse it and the next few."""
        lines = whole_lines(self.name, self._chunks())
        ahead: deque[tuple[int, bytes, Future[tuple[Any, list[Any]]]]] = deque()
        with ThreadPoolExecutor(_THREADS) as pool:
            for line, text in whole_rows(self.name, lines, self._layout.separator, self._layout.lines_above):
                ahead.append((line, text, pool.submit(self._parse, text)))
                if len(ahead) > _THREADS:
                    yield ahead.popleft()
            yield from ahead

    def _parse(self, text: bytes) -> tuple[Any, list[Any]]:
        """Arrow's table of the rows that have the right width, and the other rows."""
        misfits: list[Any] = []

        def note(row: Any) -> str:
            misfits.append(row)
            return "skip"

        parsed = csv.read_csv(
            pyarrow.BufferReader(text),
            csv.ReadOptions(use_threads=False, block_size=len(text) + 1, column_names=self._keys),
            csv.ParseOptions(
                delimiter=self._layout.separator, ignore_empty_lines=False, invalid_row_handler=note
            ),
            self._convert,
        )
        return parsed, misfits

    def _batch(self, parsed: Any, misfits: list[Any], line: int) -> Batch:
        heights = np.ones(parsed.num_rows, np.int64)
        names = self._layout.names
        columns = tuple(self._column(name, cells, heights) for name, cells in zip(names, parsed, strict=True))
        if misfits:
            return Batch(self.name, columns, *self._lines_around(misfits, heights, line))
        return Batch(self.name, columns, line + np.cumsum(heights) - heights)

    def _column(self, name: str, cells: Any, heights: NDArray[np.int64]) -> Column:
        """Adds to `heights` the line ends inside the cells."""
        if not len(cells):
            return Column(name, [], np.empty(0, np.int32), ColumnType.UNTYPED, self._layout.style)
        coded = cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
        labels = coded.dictionary.view(pyarrow.string()).to_pylist()
        codes = np.frombuffer(coded.indices.buffers()[1], np.int32, len(coded))
        joined = "".join(labels)
        if "\n" in joined:
            heights += np.array([label.count("\n") for label in labels])[codes]
        if not (joined.isascii() and joined.isprintable()) or " " in joined:
            labels = list(map(_tidy, labels))
        return Column(name, *recoded(labels, codes), ColumnType.UNTYPED, self._layout.style)

    def _lines_around(
        self, misfits: list[Any], heights: NDArray[np.int64], line: int
    ) -> tuple[NDArray[np.int64], dict[int, Error]]:
        """The rows' lines, and the faults of the rows of another width between them that are not blank."""
        fits = np.ones(len(heights) + len(misfits), bool)
        fits[[row.number - 1 for row in misfits]] = False
        all_heights = np.ones(len(fits), np.int64)
        all_heights[fits] = heights
        all_heights[~fits] += [row.text.count("\n") for row in misfits]
        lines = line + np.cumsum(all_heights) - all_heights
        faults = {}
        for row in misfits:
            if row.text.encode().strip(self._padding):
                message = (
                    f"this row has {row.actual_columns} cell{'s' * (row.actual_columns != 1)} and the header "
                    f"on line {self.header.line} has {row.expected_columns}, split at "
                    f"{self._layout.separator!r}: {row.text[:60]!r}"
                )
                start = int(lines[row.number - 1])
                faults[start] = error(Reason.INVALID_TABLE, message, Position(self.name, start))
        return lines[fits], faults

    def _check_unnamed(self, batch: Batch) -> None:
        for index, column in enumerate(batch.columns):
            if column.labels and not column.name:
                message = f"column {index + 1} holds {column.labels[0]!r} but the header gives it no name"
                raise error(Reason.INVALID_TABLE, message, batch.position(int(np.argmax(column.codes >= 0))))


def _tidy(label: str) -> str:
    text = label.strip().rstrip("\0")
    if (
        label[:1] == " " and len(text) > 1 and text[0] == text[-1] == '"'
    ):  # Arrow sees no quotes after a space
        text = text[1:-1].replace('""', '"').strip()
    return unicodedata.normalize("NFC", text)


def _blank_rows(batch: Batch) -> NDArray[np.bool_]:
    blank = np.ones(len(batch), bool)
    for column in batch.columns:
        blank &= column.codes < 0
        if not blank.any():
            break
    return blank


def _with_misfits(batch: Batch, blank: NDArray[np.bool_]) -> tuple[Batch, NDArray[np.bool_]]:
    """Gives each misfit a row in its place, which has no cells but does not count as blank."""
    lines = list(batch.misfits)
    places = np.searchsorted(batch.lines, lines)
    columns = tuple(replace(column, codes=np.insert(column.codes, places, -1)) for column in batch.columns)
    whole = replace(batch, columns=columns, lines=np.insert(batch.lines, places, lines))
    return whole, np.insert(blank, places, False)


def _blank_batch(like: Batch, lines: NDArray[np.int64]) -> Batch:
    codes = np.full(len(lines), -1, np.int32)
    return Batch(like.file, tuple(Column(c.name, [], codes, c.type, c.style) for c in like.columns), lines)
