"""A resumable search for a refutation, which shares its time among several strategies."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from thence_kb import budget
from thence_kb.logic.clauses import Clause
from thence_kb.logic.saturation.attempt import Attempt, Counters
from thence_kb.logic.saturation.engine import layout
from thence_kb.logic.saturation.problem import Problem
from thence_kb.logic.saturation.relevance import Nearness
from thence_kb.logic.saturation.replay import Replay
from thence_kb.logic.saturation.schedule import schedule_for
from thence_kb.logic.saturation.strategies import Strategy
from thence_kb.logic.steps import Step
from thence_kb.logic.terms import room_to_recurse

# Some milliseconds' worth, in the engine's units.
_SLICE = 500_000
# A strategy keeps the processor this long, so that its memory stays in the cache.
_TURN_SECONDS = 0.015
# Growing copies an attempt's memory, and the caller needs some too.
_MEMORY_FRACTION = 0.4


@dataclass(frozen=True)
class Refutation:
    """The empty clause, or a clause of answer literals. After an answer the search can go on."""

    step: Step


@dataclass(frozen=True)
class Saturated:
    """A complete strategy has drawn every conclusion: there is no refutation, and no further answer."""


@dataclass(frozen=True)
class GaveUp:
    """Every strategy has run out of memory or of clauses, and none of them can vouch for the result."""


Outcome = Refutation | Saturated | GaveUp


class Search:
    """`goals` are the places of the clauses that come from the negated goal."""

    def __init__(
        self,
        clauses: Sequence[Clause],
        goals: Collection[int] = (),
        strategies: Sequence[Strategy] | None = None,
    ) -> None:
        self._problem = Problem(clauses, goals)
        self._nearness = Nearness(self._problem)
        self._waiting = list(schedule_for(self._problem) if strategies is None else strategies)
        self._attempts: list[Attempt] = []
        self._current: Attempt | None = None
        self._turn_ends = 0.0
        self._retired: list[Counters] = []
        self._answers: set[Clause] = set()
        self._ending: Outcome | None = None

    @property
    def counters(self) -> Counters:
        """Totals over all the strategies so far."""
        return Counters(
            *map(sum, zip(*self._retired, *(each.counters for each in self._attempts), strict=True))
        )

    def advance(self, seconds: float) -> Outcome | None:
        """Search for about so long. None means that there is more to do."""
        deadline = time.monotonic() + seconds
        while self._ending is None:
            budget.check()
            outcome = self._run_slice()
            if outcome is not None or time.monotonic() >= deadline:
                return outcome
        return self._ending

    def _run_slice(self) -> Outcome | None:
        attempt = self._next_attempt()
        if attempt is None:
            self._ending = GaveUp()
            return self._ending
        outcome = attempt.advance(_SLICE)
        if outcome in (layout.REFUTED, layout.ANSWERED):
            return self._refutation(attempt)
        if outcome == layout.EXHAUSTED and attempt.strategy.is_complete and attempt.has_dropped_nothing:
            self._ending = Saturated()
        elif outcome != layout.RUNNING:
            self._retire(attempt)
        elif sum(each.bytes_used for each in self._attempts) > _MEMORY_FRACTION * budget.current().memory:
            self._retire(max(self._attempts, key=lambda each: each.bytes_used))
        return self._ending

    def _next_attempt(self) -> Attempt | None:
        if self._current is None or self._current.seconds >= self._turn_ends:
            if self._waiting:
                self._attempts.append(Attempt(self._problem, self._waiting.pop(0), self._nearness))
            self._current = min(self._attempts, key=lambda each: each.seconds, default=None)
            if self._current is not None:
                self._turn_ends = self._current.seconds + _TURN_SECONDS
        return self._current

    def _retire(self, attempt: Attempt) -> None:
        self._attempts.remove(attempt)
        self._retired.append(attempt.counters)
        self._current = None

    def _refutation(self, attempt: Attempt) -> Refutation | None:
        with room_to_recurse():
            found = Refutation(Replay(self._problem, attempt.words).result())
        if not found.step.clause:
            self._ending = found
        elif found.step.clause in self._answers:
            return None
        self._answers.add(found.step.clause)
        return found
