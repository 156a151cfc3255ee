"""Receiving a table that comes as a stream of requests."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from thence.v1.common_pb2 import File
from thence_kb.tables import Table, read_table


class _HasTable(Protocol):
    @property
    def table(self) -> File: ...


Request = TypeVar("Request", bound=_HasTable)


@contextmanager
def received_table(requests: Iterator[Request]) -> Iterator[tuple[Request, Table]]:
    """The first request, which holds the options, and the table that all of them carry."""
    first = next(requests)
    with tempfile.TemporaryFile() as file:
        file.write(first.table.content)
        file.writelines(request.table.content for request in requests)
        file.seek(0)
        yield first, read_table(first.table.name, file)
