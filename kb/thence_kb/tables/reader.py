"""Opens a table by its name's extension, unpacking it on the way if it is gzipped."""

import gzip
import io
from collections.abc import Iterator
from typing import BinaryIO

from thence.sources import MAX_SOURCE_BYTES, Kind, Source, gzip_errors
from thence_kb import budget
from thence_kb.tables.table import Table, check_unpacked_size

MAX_TABLE_BYTES = 8 << 30
CHUNK_BYTES = 1 << 20


def read_table(name: str, file: BinaryIO, limit: int = MAX_TABLE_BYTES) -> Table:
    """Read a table's header. The file must be seekable, and stay open for as long as batches are read.

    `limit` bounds the bytes of the file, unpacked.
    """
    named = Source(name, b"")
    if named.extension not in Kind.TABLE.value:
        raise named.unsupported("table extension", Kind.TABLE.value)
    if named.extension == ".parquet":
        from thence_kb.tables.parquet import ParquetTable

        if named.is_zipped:  # Parquet is read from its end, and gzip only from its start.
            file = io.BytesIO(b"".join(_chunks(named, file, min(limit, MAX_SOURCE_BYTES))))
        return ParquetTable(name, file, limit)
    from thence_kb.tables.delimited import DelimitedTable

    return DelimitedTable(name, lambda: _chunks(named, file, limit))


def _chunks(named: Source, file: BinaryIO, limit: int) -> Iterator[bytes]:
    """The file's bytes, unpacked. Several of these may be under way at once."""
    file.seek(0)
    stream = gzip.GzipFile(fileobj=file, mode="rb") if named.is_zipped else file
    offset = size = 0
    while True:
        budget.check()
        file.seek(offset)
        with gzip_errors(named.name):
            chunk = stream.read(CHUNK_BYTES)
        if not chunk:
            return
        offset, size = file.tell(), size + len(chunk)
        check_unpacked_size(named.name, size, limit)
        yield chunk
