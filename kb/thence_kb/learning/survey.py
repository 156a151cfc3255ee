"""Decides from a column's cells what feature it is."""

import re
from collections.abc import Collection

import numpy as np

from thence_kb.learning.features import NO_NUMBER, Feature
from thence_kb.tables import Column

MAX_LABELS = 10_000
_FEW = 8
_CODE = re.compile(r"^0[0-9]", re.MULTILINE)  # 007 is a name


class Survey:
    """What has been seen of one column, in bounded memory."""

    def __init__(self, name: str, missing: Collection[str]) -> None:
        self.name = name
        self._missing = missing
        self._labels: set[str] = set()
        self._words: set[str] = set()  # the labels that are not numbers
        self._has_codes = False

    def add(self, column: Column, may_be_numeric: bool) -> None:
        if len(self._labels) <= MAX_LABELS:
            if self._labels.issuperset(column.labels):
                return
            self._labels.update(column.labels)
        if may_be_numeric and len(self._words) <= MAX_LABELS:
            self._words.update(column.labels[code] for code in np.flatnonzero(np.isnan(column.numbers())))
            self._has_codes |= bool(_CODE.search("\n".join(column.labels)))

    @property
    def count(self) -> int:
        """The number of distinct labels, or any number over MAX_LABELS."""
        return len(self._labels) - len(self._labels.intersection(self._missing))

    @property
    def looks_numeric(self) -> bool:
        """Also true of many numbers with a stray word, so that the word is reported."""
        words = self._words.difference(self._missing)
        numbers = self.count - len(words)
        if self._has_codes or numbers <= 0:
            return False
        strays = [word for word in words if word.lower() not in NO_NUMBER]
        return not words or (numbers > _FEW and len(strays) * _FEW <= numbers)

    def nominal(self) -> Feature:
        labels = self._labels.difference(self._missing)
        return Feature(self.name, tuple(sorted(labels, key=_natural_order)))

    def near_duplicates(self) -> tuple[str, str] | None:
        """Two labels that differ only in letter case."""
        seen: dict[str, str] = {}
        for label in sorted(self._labels):
            if (first := seen.setdefault(label.casefold(), label)) != label and len(label) > 2:
                return first, label
        return None


def _natural_order(label: str) -> tuple[int, float, str]:
    is_number = re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", label)
    return (0, float(label), label) if is_number else (1, 0, label)
