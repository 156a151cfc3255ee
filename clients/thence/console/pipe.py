"""Reading from a script or another program, which gets every answer and no prompts."""

from collections import deque
from collections.abc import Iterable
from itertools import takewhile

from thence.console.statements import ends_text, split_statements
from thence.sources import decode


class Pipe:
    """It reads no further than it must, so a program can hold a conversation through it."""

    is_interactive = False

    def __init__(self, lines: Iterable[bytes]) -> None:
        self._lines = (decode(line, "the standard input") for line in lines)
        self._waiting: deque[str] = deque()
        self._unfinished: list[str] = []

    def statement(self) -> str | None:
        while not self._waiting:
            line = next(self._lines, None)
            if line is None:
                rest, self._unfinished = "".join(self._unfinished).strip(), []
                return rest or None
            self._unfinished.append(line)
            if len(self._unfinished) == 1 or "." in line or "*/" in line:
                statements, rest = split_statements("".join(self._unfinished))
                self._waiting.extend(statements)
                self._unfinished = [rest] if rest else []
        return self._waiting.popleft()

    def text(self) -> str:
        return "".join(takewhile(lambda line: not ends_text(line), self._lines))

    def wants_more(self) -> bool:
        return True
