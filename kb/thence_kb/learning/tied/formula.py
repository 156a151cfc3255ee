"""Arithmetic such as 1/2 - 3*mu or 2(1−θ)q², parsed into postfix order. Nothing in it is run as code."""

import re
import unicodedata
from dataclasses import dataclass
from typing import NamedTuple

from thence.errors import Error, Position, Reason, error

MAX_LENGTH = 2000
FUNCTIONS = ("exp", "log", "sqrt")
NEGATE = "negate"
_PRECEDENCE = {"+": 1, "-": 1, "*": 2, "/": 2, NEGATE: 3, "^": 4, **dict.fromkeys(FUNCTIONS, 5), "(": 0}
_SPELLINGS = {"−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "**": "^"}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<power>[{_RAISED}]+)"
    rf"|(?P<name>[^\W\d{_RAISED}][^\W{_RAISED}]*)|(?P<sign>\*\*|\S)"
)


class Parameter(NamedTuple):
    name: str


Step = float | Parameter | str  # a str is an operator or a function


@dataclass(frozen=True, slots=True)
class Formula:
    steps: tuple[Step, ...]

    @property
    def parameters(self) -> list[str]:
        return [step.name for step in self.steps if isinstance(step, Parameter)]


def parameter_name(text: str) -> str:
    """The micro sign is mu, and p₁ is p1."""
    return unicodedata.normalize("NFKC", text)


def parse(text: str, owner: str) -> Formula:
    """Dijkstra's shunting yard. Two operands side by side are multiplied."""
    if len(text) > MAX_LENGTH:
        raise error(Reason.TOO_LARGE, f"the formula for {owner} is over {MAX_LENGTH} characters long")
    yard = _Yard(text, owner)
    for token in _TOKEN.finditer(text):
        yard.take(token.lastgroup, _SPELLINGS.get(token[0], token[0]), token.start())
    return yard.finish()


class _Yard:
    def __init__(self, text: str, owner: str) -> None:
        self._text = text
        self._owner = owner
        self._steps: list[Step] = []
        self._waiting: list[str] = []
        self._after_operand = False

    def take(self, kind: str | None, token: str, at: int) -> None:
        if not self._after_operand:
            self._start_operand(kind, token, at)
        elif kind == "power":
            self._release(_PRECEDENCE["^"] + 1)
            self._steps += [float(parameter_name(token)), "^"]
        elif kind == "name" or token == "(":
            self._infix("*")
            self._start_operand(kind, token, at)
        elif token == ")":
            self._release(1)
            if not self._waiting:
                raise self._fault("this bracket closes nothing", at)
            self._waiting.pop()
        elif token in _PRECEDENCE:
            self._infix(token)
        else:
            raise self._fault(f"expected an operator, not {token!r}", at)

    def finish(self) -> Formula:
        self._release(1)
        if not self._after_operand or self._waiting:
            raise self._fault(
                "a bracket is left open" if self._after_operand else "it ends too soon", len(self._text)
            )
        return Formula(tuple(self._steps))

    def _start_operand(self, kind: str | None, token: str, at: int) -> None:
        if kind == "number":
            self._steps.append(float(token))
            self._after_operand = True
        elif kind == "name" and token not in FUNCTIONS:
            self._steps.append(Parameter(parameter_name(token)))
            self._after_operand = True
        elif kind == "name" or token in ("(", "-"):
            self._waiting.append(NEGATE if token == "-" else token)
        elif token != "+":
            raise self._fault(f"expected a number, a name or a bracket, not {token!r}", at)

    def _infix(self, operator: str) -> None:
        self._release(_PRECEDENCE[operator] + (operator == "^"))
        self._waiting.append(operator)
        self._after_operand = False

    def _release(self, precedence: int) -> None:
        while self._waiting and _PRECEDENCE[self._waiting[-1]] >= precedence:
            self._steps.append(self._waiting.pop())

    def _fault(self, message: str, at: int) -> Error:
        place = Position(f"the formula for {self._owner}", 1, at + 1)
        return error(Reason.SYNTAX_ERROR, f"{message}, in {self._text[:200]!r}", place)
