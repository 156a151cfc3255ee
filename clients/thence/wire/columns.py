"""Columns of terms as messages. One of plain atoms or numbers needs no message for each value."""

from collections.abc import Sequence
from typing import Any

from thence.terms import Term
from thence.v1 import prolog_pb2 as pb
from thence.wire.terms import fill_term, read_term


def fill_column(column: pb.TermColumn, variable: str, values: Sequence[Any]) -> None:
    column.variable = variable
    kinds = set(map(type, values))
    if kinds == {str}:
        column.atoms.extend(values)
    elif kinds == {float}:
        column.floats.extend(values)
    elif kinds == {int} and min(values) >= -(2**63) and max(values) < 2**63:
        column.integers.extend(values)
    else:
        for value in values:
            fill_term(column.terms.add(), value)


def read_column(column: pb.TermColumn) -> Sequence[Term]:
    return column.atoms[:] or column.integers[:] or column.floats[:] or list(map(read_term, column.terms))
