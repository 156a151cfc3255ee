"""Which strategies to try on a problem."""

from thence_kb.logic.saturation.engine import selection, splitting
from thence_kb.logic.saturation.problem import Problem
from thence_kb.logic.saturation.strategies import Precedence, Queue, Strategy

_OLDEST = Queue(1)
_LIGHTEST = Queue(4, symbol=2, variable=1)
_LIKE_GOAL = Queue(4, symbol=1, variable=1, foreign=2, axiom_percent=200)


def schedule_for(problem: Problem) -> list[Strategy]:
    return [
        Strategy((_LIKE_GOAL, _LIGHTEST, _OLDEST), selection.FEWEST_PARTNERS, splitting.NEVER),
        Strategy((_LIKE_GOAL, _LIGHTEST, _OLDEST), splitting=splitting.WHEN_GIVEN),
        Strategy(
            (_LIGHTEST, _OLDEST), selection.MAXIMAL_NEGATIVE, splitting.WHEN_DERIVED, Precedence.HIGH_ARITY
        ),
    ]
