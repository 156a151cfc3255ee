"""A knowledge base as the prover sees it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Self

from thence.errors import Position, Reason, error
from thence.sources import Kind, Source
from thence_kb.budget import paused
from thence_kb.edits import PutSource
from thence_kb.knowledge_base import KnowledgeBase
from thence_kb.logic.formulas import Role, Sentence, conjoined
from thence_kb.logic.inquiry import ASKED, POSED, Consistency, Inquiry, Patience
from thence_kb.logic.premises.program import ProgramReader
from thence_kb.logic.premises.selection import Library, Premises
from thence_kb.logic.reading import read_sentences
from thence_kb.logic.reading.textbook import read_textbook
from thence_kb.logic.results import Judgement, Progress
from thence_kb.logic.terms import room_to_recurse

DEFAULT_ANSWERS = 100


class Theory:
    """Every formula source, with the Prolog facts and pure rules. Get it by `kb.engine(Theory)`.

    Each method works until the current budget's deadline, or for `seconds`, and then says "unknown".
    """

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb = kb
        self._read: list[Source] = []
        self._sources: list[list[Sentence]] = []
        self._library = Library([])
        self._goals: list[Sentence] = []
        self._program: ProgramReader | None = None
        self._consistency: dict[tuple[Sentence, ...], Consistency] = {}

    @classmethod
    def from_sources(cls, sources: Iterable[Source]) -> Self:
        kb = KnowledgeBase()
        kb.write([PutSource(source) for source in sources])
        return cls(kb)

    def read(self, text: str, what: str, beside: Sequence[Sentence] = ()) -> list[Sentence]:
        """Sentences in textbook notation, with the constants declared in the sources or `beside`."""
        self._catch_up()
        constants = {
            name for found in (*self._sources, beside) if found for name in found[0].vocabulary.constants
        }
        with room_to_recurse():
            return read_textbook(text, what, constants)

    def sentences(self) -> list[Sentence]:
        """Those of the formula sources, goals included."""
        self._catch_up()
        return [sentence for sentences in self._sources for sentence in sentences]

    def prove(
        self,
        goal: str | Sentence | None = None,
        *,
        assuming: str | Sequence[Sentence] = (),
        max_answers: int = DEFAULT_ANSWERS,
        seconds: float = math.inf,
        report: Callable[[Progress], None] | None = None,
    ) -> Judgement:
        """Whether the goal follows. With none, whether the sources' own does, or else a contradiction."""
        is_posed = goal is None and any(
            source.extension != ".fol" for source in self._kb.sources_of(Kind.FORMULAS)
        )
        inquiry = self._inquiry(assuming, POSED if is_posed else ASKED, seconds, report)
        with room_to_recurse():
            if goal is None:
                return inquiry.judge(self._posed(), max_answers)
            goal = only_goal(self.read(goal, "goal") if isinstance(goal, str) else [goal])
            return inquiry.judge([goal], max_answers)

    def check_consistency(
        self,
        *,
        assuming: str | Sequence[Sentence] = (),
        seconds: float = math.inf,
        report: Callable[[Progress], None] | None = None,
    ) -> Judgement:
        """Whether a contradiction follows: "not_entailed" means that the premises are consistent."""
        inquiry = self._inquiry(assuming, ASKED, seconds, report)
        with room_to_recurse():
            return inquiry.judge([], 1)

    def _inquiry(
        self,
        assuming: str | Sequence[Sentence],
        patience: Patience,
        seconds: float,
        report: Callable[[Progress], None] | None,
    ) -> Inquiry:
        self._catch_up()
        assumed = self.read(assuming, "assuming") if isinstance(assuming, str) else assuming
        if goal := next((sentence for sentence in assumed if sentence.role is not Role.PREMISE), None):
            raise error(Reason.INVALID_ARGUMENT, "a goal cannot be assumed", goal.position)
        program = self._program if self._program and self._program.catch_up() else None
        return Inquiry(
            Premises(self._library, program, assumed), patience, self._consistency, seconds, report
        )

    def _posed(self) -> list[Sentence]:
        goals = [sentence for sentence in self._goals if sentence.role is Role.GOAL]
        if goals and len(goals) < len(self._goals):
            message = "a problem has conjectures or negated conjectures, and this has both"
            raise error(Reason.INVALID_ARGUMENT, message, goals[0].position)
        return [conjoined(goals)] if len(goals) > 1 else self._goals

    def _catch_up(self) -> None:
        kb = self._kb
        sources = kb.sources_of(Kind.FORMULAS)
        if list(map(id, sources)) != list(map(id, self._read)):
            with paused():  # a new worker reads again what was loaded long ago
                self._sources = [kb.derived(source.name, read_sentences) for source in sources]
                sentences = [sentence for sentences in self._sources for sentence in sentences]
                self._library = Library([sentence for sentence in sentences if sentence.role is Role.PREMISE])
            self._goals = [sentence for sentence in sentences if sentence.role is not Role.PREMISE]
            self._read = sources
            self._consistency.clear()
        if self._program is None and kb.has_program:
            self._program = ProgramReader(kb.program)


def only_goal(sentences: Sequence[Sentence], what: str = "goal") -> Sentence:
    if len(sentences) != 1:
        position = sentences[1].position if sentences else Position(what)
        raise error(Reason.SYNTAX_ERROR, "a goal is one sentence; join several with ∧", position)
    return replace(sentences[0], role=Role.GOAL)
