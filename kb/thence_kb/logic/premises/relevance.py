"""Guesses which of very many sentences a goal needs (SInE, by Hoder and Voronkov).

A sentence is taken to be about its rarest symbols. Those that are about a symbol of the goal are relevant,
then those about a symbol of theirs, and so on. It is only a guess, so it can never show that a goal fails.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence

from thence_kb.budget import check
from thence_kb.logic.formulas import Sentence

# How much commoner than a sentence's rarest symbol another may be and bring it in, and how many to take.
_ROUNDS = ((1.5, 100), (1.5, 1000), (4.0, 300), (4.0, 3000))


class Relevance:
    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self._symbols: dict[Sentence, list[str]] = {}
        for sentence in sentences:
            check()
            self._symbols[sentence] = sorted(sentence.symbols())
        counts = Counter(symbol for symbols in self._symbols.values() for symbol in symbols)
        self._about: dict[str, list[tuple[float, Sentence]]] = defaultdict(list)
        for sentence, symbols in self._symbols.items():
            check()
            rarest = min([counts[symbol] for symbol in symbols], default=1)
            for symbol in symbols:
                if counts[symbol] <= rarest * _ROUNDS[-1][0]:
                    self._about[symbol].append((counts[symbol] / rarest, sentence))

    def guesses(self, symbols: set[str]) -> Iterator[list[Sentence]]:
        """Ever wider selections."""
        tried: list[list[Sentence]] = []
        for tolerance, limit in _ROUNDS:
            if (selection := self._select(symbols, tolerance, limit)) not in tried:
                tried.append(selection)
                yield selection

    def _select(self, symbols: set[str], tolerance: float, limit: int) -> list[Sentence]:
        selected: dict[Sentence, None] = {}
        reached, queue = set(symbols), deque(sorted(symbols, key=lambda s: (len(self._about.get(s, ())), s)))
        while queue:
            for ratio, sentence in self._about.get(queue.popleft(), ()):
                if ratio <= tolerance and len(selected) < limit:
                    selected[sentence] = None
                    queue += [symbol for symbol in self._symbols[sentence] if symbol not in reached]
                    reached.update(self._symbols[sentence])
        return list(selected)
