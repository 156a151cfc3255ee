"""What a cell's text means: the number that it spells, and the known name that it stands for."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thence.errors import Position, Reason, error

_EXPONENT = r"(?:[eE][+-]?[0-9]{1,4})?"
_PLAIN = re.compile(rf"[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++){_EXPONENT}")
_SIMPLE = re.compile(rf"-?[0-9]+(?:[.,][0-9]+)?{_EXPONENT}")
_WITH_COMMA = re.compile(
    rf"[+-]?(?:[0-9]++|[1-9][0-9]{{0,2}}(?:[. \xa0\u202f][0-9]{{3}})++),[0-9]++{_EXPONENT}"
)
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:,[0-9]{3})++(?:\.[0-9]++)?")
_POINT_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:\.[0-9]{3})++")
_EITHER = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_SPACE_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:[ \xa0\u202f][0-9]{3})++")
_FRACTION = re.compile(r"-?[0-9]+[.,](?!000$)[0-9]+")  # 1.000 may be a thousand
_NOT_PLAIN = re.compile(r"[^0-9.eE+-]")
_BETWEEN_LETTERS = re.compile(r"(?<=[^\W\d_])[\s_-]++(?=[^\W\d_])")  # among digits, a gap or sign counts
# These are labels like any other, except among numbers.
NO_NUMBER = frozenset({"na", "n/a", "#n/a", "nan", "null", "-"})


@dataclass(frozen=True, slots=True)
class NumberStyle:
    """A file's decimal mark: ".", "," or "" if it does not show. It settles what 1,234 and 1.234 are."""

    file: str
    mark: str = "."

    @classmethod
    def of(cls, file: str, cells: Iterable[str], separator: str) -> "NumberStyle":
        """Judge by a sample of cells."""
        marked = {cell for cell in cells if "." in cell or "," in cell}
        clear = [cell for cell in marked if not _EITHER.fullmatch(cell)]
        points = any(_PLAIN.fullmatch(cell) or _GROUPED.fullmatch(cell) for cell in clear)
        commas = any(map(_WITH_COMMA.fullmatch, marked if separator == ";" and not points else clear))
        if commas and not points and separator != ",":
            return cls(file, ",")
        return cls(file, "." if points and not commas else "")

    def plain(self, label: str, column: str) -> str | None:
        label = label.replace("\N{MINUS SIGN}", "-")
        if self.mark == "," and _POINT_GROUPED.fullmatch(label):
            return label.replace(".", "")
        if _PLAIN.fullmatch(label):
            return label
        if "," not in label:
            # With an ordinary space and no decimal commas about, 123 456 is more likely a code.
            is_grouped = _SPACE_GROUPED.fullmatch(label) and (self.mark == "," or " " not in label)
            return "".join(label.split()) if is_grouped else None
        if not self.mark and _EITHER.fullmatch(label):
            message = (
                f"{label!r} in column {column!r} may be {label.replace(',', '')} or "
                f"{label.replace(',', '.')}; write numbers with a decimal point and no thousands separator"
            )
            raise error(Reason.INVALID_TABLE, message, Position(self.file))
        if _GROUPED.fullmatch(label) and not (self.mark == "," and _EITHER.fullmatch(label)):
            return label.replace(",", "")
        if _WITH_COMMA.fullmatch(label):
            return "".join(label.split()).replace(".", "").replace(",", ".")
        return None

    def numbers(self, labels: list[str], column: str) -> NDArray[np.float64]:
        if self.mark != "," and not _NOT_PLAIN.search("".join(labels)):
            try:
                return _finite(np.array(labels, np.float64))
            except ValueError:
                pass  # such as a date
        return _finite(np.array([self.plain(label, column) or "nan" for label in labels], np.float64))


def is_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell) or _WITH_COMMA.fullmatch(cell) or _GROUPED.fullmatch(cell))


def among(numbers: NDArray[np.float64], labels: Iterable[str]) -> NDArray[np.bool_]:
    """Which numbers the labels spell: -999 is also -999.0."""
    return np.isin(numbers, [float(label.replace(",", ".")) for label in labels if _SIMPLE.fullmatch(label)])


def match_labels(labels: Sequence[str], known: Sequence[str]) -> list[int]:
    """For each label, the index of the known name that it stands for, or -1.

    The same spelling wins. Failing that, a label matches the only name that differs from it just in letter
    case, or the only one that is the same number: spreadsheets turn true into TRUE, and 1 into 1.0.
    """
    exact = {name: index for index, name in enumerate(known)}
    found = [exact.get(label, -1) for label in labels]
    for key in (_folded, _as_number):
        if -1 in found:
            loose = _unique(known, key)
            found = [
                loose.get(key(label), -1) if at < 0 else at for label, at in zip(labels, found, strict=True)
            ]
    return found


def match_words(labels: Sequence[str], known: Sequence[Iterable[str]]) -> list[int]:
    """For each label, the index of the only thing that has a name of the same words, or -1.

    Modelling tools allow no spaces in an identifier, so Non-smoker there is non_smoker or NonSmoker.
    """
    indices: dict[str, int] = {}
    for index, names in enumerate(known):
        for words in set(map(_words, names)):
            indices[words] = -1 if words in indices else index
    return [indices.get(_words(label), -1) for label in labels]


def _words(label: str) -> str:
    return "_".join(_BETWEEN_LETTERS.sub("", _folded(label)).split())


def _unique(known: Sequence[str], key: Callable[[str], Hashable]) -> dict[Hashable, int]:
    indices: dict[Hashable, int] = {}
    for index, value in enumerate(map(key, known)):
        indices[value] = -1 if value in indices else index
    return indices


def _folded(label: str) -> str:
    return unicodedata.normalize("NFKC", label).casefold().strip()


def _as_number(label: str) -> str:
    # Only the fraction is loose: 007 is an identifier, and not 7.
    return label.replace(",", ".").rstrip("0").rstrip(".") if _FRACTION.fullmatch(label) else label


def _finite(numbers: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where(np.isfinite(numbers), numbers, np.nan)
