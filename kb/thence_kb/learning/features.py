"""A feature is a column as a model sees it: one of some labels, or a number."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from thence.errors import Reason, error, unknown
from thence_kb.tables import Batch, Column, match_labels

MISSING = -1
MISSING_LABELS = frozenset({"?"})
# These are labels like any other, except among numbers.
NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "-"})

# One feature's cells: int32 indices of labels with -1 for missing, or float64 numbers with NaN.
Cells = NDArray[Any]


@dataclass(frozen=True, slots=True)
class Feature:
    """With no labels it is numeric. With cuts, its labels name the bins between them."""

    name: str
    labels: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()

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
    if feature.is_numeric:
        return np.append(_numbers(batch, column, missing), np.nan).take(column.codes)
    states = [*match_labels(column.labels, feature.labels), MISSING]
    numbers = column.numbers() if feature.cuts else None
    bins = None if numbers is None else feature.as_own(numbers).tolist()
    for code, label in enumerate(column.labels):
        if label in missing and label not in feature.labels:
            states[code] = MISSING
        elif states[code] >= 0:
            continue
        elif bins is not None:
            states[code] = bins[code]
            if bins[code] == MISSING:
                _check_no_number(batch, column, code)
        elif unseen is not None:
            unseen.append(label)
        elif (rows := np.flatnonzero(column.codes == code)).size:
            place = batch.position(rows[0])
            raise unknown(Reason.UNKNOWN_STATE, f"state of {feature.name}", label, feature.labels, place)
    return np.array(states, np.int32).take(column.codes)


def _numbers(batch: Batch, column: Column, missing: Collection[str]) -> NDArray[np.float64]:
    numbers = column.numbers()
    for code in np.flatnonzero(np.isnan(numbers)):
        if column.labels[code] not in missing:
            _check_no_number(batch, column, code)
    for label in set(missing).intersection(column.labels):
        numbers[column.labels.index(label)] = np.nan
    return numbers


def _check_no_number(batch: Batch, column: Column, code: int) -> None:
    label = column.labels[code]
    if label.lower() not in NO_NUMBER and (rows := np.flatnonzero(column.codes == code)).size:
        message = (
            f"column {column.name!r} holds numbers, but {label!r} is not one; correct it, list it under "
            "missing, or learn with the column listed under nominal"
        )
        raise error(Reason.INVALID_TABLE, message, batch.position(rows[0]))
