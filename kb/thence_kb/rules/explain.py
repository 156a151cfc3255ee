"""Why a goal holds, or why it does not, as a tree of steps."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from thence.errors import Position
from thence.terms import String, Term
from thence_kb.rules.engine import pairs
from thence_kb.rules.program import Assumable, Program

if TYPE_CHECKING:
    from thence_kb.drawing import Graph

MAX_DRAWN_STEPS = 300


class Step(NamedTuple):
    """A node, whose parent is the nearest earlier step of smaller depth.

    The outcome is one of `GoalOutcome` in prolog.proto, in lower case. A very large goal is None.
    """

    depth: int
    outcome: str
    text: str
    goal: Term | None
    position: Position | None


@dataclass(frozen=True, slots=True)
class Explanation:
    holds: bool
    answer: dict[str, Term] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    is_truncated: bool = False

    def graph(self) -> "Graph":
        from thence_kb.drawing import Edge, Graph, Tone, Vertex

        tones = {"fact": Tone.GIVEN, "rule": Tone.RESULT, "clause_stopped": Tone.PLAIN}
        tones |= dict.fromkeys(("no_answer", "no_match", "false", "contradicted"), Tone.FAILED)
        vertices, edges = [], []
        path: list[str] = []
        for number, step in enumerate(self.steps[:MAX_DRAWN_STEPS]):
            details = [step.outcome.replace("_", " "), *([str(step.position)] if step.position else [])]
            vertices.append(Vertex(str(number), step.text, details, tone=tones.get(step.outcome, Tone.MUTED)))
            path[step.depth :] = [str(number)]
            if step.depth:
                edges.append(Edge(path[-2], path[-1]))
        is_whole = len(self.steps) <= MAX_DRAWN_STEPS
        caption = "" if is_whole else f"The first {MAX_DRAWN_STEPS} steps"
        return Graph(vertices, edges, caption=caption, ordered=True)


def why(
    program: Program, goal: str, bind: Mapping[str, Term], assuming: str = "", assumable: Assumable = None
) -> Explanation:
    """The proof of the goal's first answer."""
    result = _run(program, "why", goal, bind, assuming, assumable)
    return Explanation(False) if result == "false" else Explanation(True, dict(result[0]), *_steps(result[1]))


def why_not(
    program: Program, goal: str, bind: Mapping[str, Term], assuming: str = "", assumable: Assumable = None
) -> Explanation:
    """The furthest subgoal that each clause reached, and why that failed."""
    result = _run(program, "why_not", goal, bind, assuming, assumable)
    return Explanation(True) if result == "true" else Explanation(False, {}, *_steps(result))


def _run(
    program: Program, name: str, goal: str, bind: Mapping[str, Term], assuming: str, assumable: Assumable
) -> Any:
    program.prolog.load(name)
    program.prolog.preload(goal)
    return program.call(
        f"thence_{name}", name, String(goal), pairs(bind), assuming=assuming, assumable=assumable
    )


def _steps(rows: list[Any]) -> tuple[list[Step], bool]:
    is_truncated = rows[-1:] == ["truncated"]
    steps = [
        Step(depth, outcome, text.text, goals[0] if goals else None, Position(file, line) if file else None)
        for depth, outcome, text, goals, file, line in rows[: len(rows) - is_truncated]
    ]
    return steps, is_truncated
