"""A feature is a column as a model sees it: one of some labels, or a number."""

import difflib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thence.errors import Position, Reason, error, unknown
from thence_kb.networks.model import Node
from thence_kb.tables import NO_NUMBER, Batch, Column, Table, among, is_number, match_labels

MISSING = -1
MISSING_LABELS = frozenset({"?"})
_DIGITS = re.compile("[0-9]+")

# One feature's cells: int32 indices of labels with -1 for missing, or float64 numbers with NaN.
Cells = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Feature:
    """With no labels it is numeric. With cuts, its labels name the bins between them."""

    name: str
    labels: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    missing: tuple[str, ...] = ()  # what meant missing in training, beside blank and "?"

    @classmethod
    def of(cls, node: Node) -> "Feature":
        return cls(node.name, node.states, node.cuts, node.missing)

    @property
    def is_numeric(self) -> bool:
        return not self.labels

    def all_missing(self, rows: int) -> Cells:
        return np.full(rows, np.nan) if self.is_numeric else np.full(rows, MISSING, np.int32)

    def as_own(self, cells: Cells) -> Cells:
        """Numbers are put into this feature's bins, if it has any."""
        if cells.dtype != float or not self.cuts:
            return cells
        return np.where(np.isnan(cells), MISSING, np.searchsorted(self.cuts, cells)).astype(np.int32)


def encode(
    feature: Feature, batch: Batch, column: Column, missing: Collection[str], unseen: list[str] | None = None
) -> Cells:
    """A column's cells as values of a feature.

    A label that the feature lacks is an error unless `unseen` is given: then it is added there, and missing.
    """
    missing = {*missing, *feature.missing}
    if feature.is_numeric:
        return np.append(_numbers(batch, column, missing), np.nan).take(column.codes)
    if feature.cuts:
        return np.append(_bins(feature, batch, column, missing), np.int32(MISSING)).take(column.codes)
    states = [*match_labels(column.labels, feature.labels), MISSING]
    for code, label in enumerate(column.labels):
        if label in missing and (label in feature.missing or label not in feature.labels):
            states[code] = MISSING
        elif states[code] < 0 and unseen is not None:
            unseen.append(label)
        elif states[code] < 0:
            place = _first_use(batch, column, code)
            raise unknown(Reason.UNKNOWN_STATE, f"state of {feature.name}", label, feature.labels, place)
    return np.array(states, np.int32).take(column.codes)


def _bins(feature: Feature, batch: Batch, column: Column, missing: Collection[str]) -> Cells:
    """A cell is a number, or the name of a bin."""
    named = {label for label in set(feature.labels).intersection(column.labels) if not is_number(label)}
    bins = feature.as_own(_numbers(batch, column, named.union(missing)))
    for label in named:
        bins[column.labels.index(label)] = feature.labels.index(label)
    return bins


def _numbers(batch: Batch, column: Column, missing: Collection[str]) -> NDArray[np.float64]:
    numbers = column.numbers()
    for code in np.flatnonzero(np.isnan(numbers)):
        if (label := column.labels[code]) not in missing and label.lower() not in NO_NUMBER:
            message = (
                f"column {column.name!r} holds numbers, but {label!r} is not one; correct it, list it under "
                "missing, or learn with the column listed under nominal"
            )
            raise error(Reason.INVALID_TABLE, message, _first_use(batch, column, int(code)))
    for label in set(missing).intersection(column.labels):
        numbers[column.labels.index(label)] = np.nan
    numbers[among(numbers, missing)] = np.nan
    return numbers


def _first_use(batch: Batch, column: Column, code: int) -> Position:
    return batch.position(int(np.argmax(column.codes == code)))


def find_columns(table: Table, features: Sequence[Feature], ignored: Collection[int] = ()) -> list[int]:
    """Each feature's column, or -1. It is an error if none has one, or if one looks misspelt."""
    places = table.find([feature.name for feature in features])
    taken = {*places, *ignored}
    spare = [name for at, name in enumerate(table.columns) if at not in taken]
    for feature, at in zip(features, places, strict=True):
        if at < 0 and (max(places) < 0 or _is_misspelt(feature.name, spare)):
            raise unknown(Reason.UNKNOWN_COLUMN, "column", feature.name, spare, table.header)
    return [-1 if at in ignored else at for at in places]


def _is_misspelt(name: str, others: Sequence[str]) -> bool:
    """x1 and x2 are two names, however alike."""
    alike = [other.casefold() for other in others if _DIGITS.findall(other) == _DIGITS.findall(name)]
    return bool(difflib.get_close_matches(name.casefold(), alike, n=1, cutoff=0.85))
