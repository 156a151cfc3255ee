"""Large sets of facts, which are looked up by pattern and never converted as a whole."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from thence_kb.logic.formulas import Sentence
from thence_kb.logic.terms import App, Term, variables_of


class Facts(Protocol):
    """Sentences that are each one atom, of one predicate."""

    def __len__(self) -> int: ...

    def matching(self, pattern: App, limit: int | None = None) -> Sequence[Sentence]:
        """At least those that unify with the pattern. If there are `limit` or more, some may be missing."""


class GroundFacts:
    """Facts without variables. A column is indexed when it is first searched."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._sentences = sentences
        self._columns: dict[int, dict[Term, list[Sentence]]] = {}

    def __len__(self) -> int:
        return len(self._sentences)

    def matching(self, pattern: App, limit: int | None = None) -> Sequence[Sentence]:
        known = [column for column in range(1, len(pattern)) if not variables_of(pattern[column])]
        found = [self._column(column).get(pattern[column], ()) for column in known]
        return min(found, key=len, default=self._sentences)[:limit]

    def _column(self, column: int) -> dict[Term, list[Sentence]]:
        if column not in self._columns:
            index = defaultdict(list)
            for sentence in self._sentences:
                index[sentence.formula.atom[column]].append(sentence)
            self._columns[column] = index
        return self._columns[column]
