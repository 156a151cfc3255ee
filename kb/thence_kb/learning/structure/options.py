"""What a caller may choose about the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from thence_kb.learning.options import check_range


class Score(Enum):
    BIC = "bic"
    BDEU = "bdeu"


@dataclass(frozen=True, slots=True)
class SearchOptions:
    """An arc is (parent, child)."""

    score: Score = Score.BIC
    bdeu_sample_size: float = 1.0
    required: Sequence[tuple[str, str]] = ()
    forbidden: Sequence[tuple[str, str]] = ()
    max_parents: int | None = None
    search_restarts: int = 6

    def __post_init__(self) -> None:
        check_range("bdeu_sample_size", self.bdeu_sample_size, 1e-6, 1e9)
        check_range("max_parents", self.max_parents, 0)
        check_range("search_restarts", self.search_restarts, 0, 100_000)
