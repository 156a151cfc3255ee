"""The `name = value;` attributes that Hugin and Netica files are made of."""

import re
from typing import NamedTuple

from thence.errors import Position
from thence_kb.networks.formats.scanner import STRING, Scanner, token_pattern, unquoted


class Value(NamedTuple):
    """The words and strings of a value, however its brackets nest."""

    words: list[str]
    position: Position


class Syntax:
    """Tokens and values, in a format with this pattern for a comment and this one for a word."""

    def __init__(self, comment: str, word: str) -> None:
        self.token = token_pattern(comment, f"{STRING}|{word}")
        self._value = re.compile(rf"(?:[\s(),]++|{comment}|{STRING}|{word})*+", re.DOTALL)
        self._word = re.compile(rf"{comment}|({STRING}|{word})", re.DOTALL)

    def value(self, scanner: Scanner) -> Value:
        """Read up to the first thing that no value holds, which should be its ';'."""
        position = scanner.position()
        match = self._value.match(scanner.text, scanner.start)
        assert match is not None
        words = [word for word in self._word.findall(match[0]) if word]
        scanner.jump(match.end())
        return Value(list(map(unquoted, words)) if '"' in match[0] else words, position)


class Attributes(dict[str, Value]):
    def words(self, name: str) -> list[str]:
        return self[name].words if name in self else []

    def text(self, name: str) -> str:
        return " ".join(self.words(name))
