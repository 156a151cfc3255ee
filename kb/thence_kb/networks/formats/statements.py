"""The `name = value;` attributes that Hugin and Netica files are made of."""

import re
from typing import NamedTuple

from thence_kb.networks.formats.scanner import STRING, Scanner, token_pattern, unquoted


class Value(NamedTuple):
    syntax: "Syntax"
    text: str

    @property
    def words(self) -> list[str]:
        """Its words and strings, however its brackets nest."""
        return self.syntax.words(self.text)

    @property
    def entries(self) -> list[str]:
        """Those of a list with commas, where one that is left out is empty."""
        entries = [""]
        for token in self.syntax.token.findall(self.text):
            if token == ",":
                entries.append("")
            elif token not in "()":
                entries[-1] += unquoted(token)
        return entries


class Syntax:
    """Tokens and values, in a format with this pattern for a comment and this one for a word."""

    def __init__(self, comment: str, word: str) -> None:
        self.token = token_pattern(comment, f"{STRING}|{word}")
        self._value = re.compile(rf"(?:[\s(),]++|{comment}|{STRING}|{word})*+", re.DOTALL)
        self._word = re.compile(rf"{comment}|({STRING}|{word})", re.DOTALL)
        self._attribute = re.compile(rf"\s*+(\w++)\s*+=({self._value.pattern});", re.DOTALL)

    def value(self, scanner: Scanner) -> Value:
        """Read up to the first thing that no value holds, which should be its ';'."""
        match = self._value.match(scanner.text, scanner.start)
        assert match is not None
        value = Value(self, match[0])
        scanner.jump(match.end())
        return value

    def plain_attributes(self, scanner: Scanner, attributes: "Attributes") -> bool:
        """Read any run of whole attributes at once, which is quicker than token by token."""
        offset = start = scanner.start
        while match := self._attribute.match(scanner.text, offset):
            attributes[match[1].lower()] = Value(self, match[2])
            offset = match.end()
        if offset > start:
            scanner.jump(offset)
        return offset > start

    def words(self, text: str) -> list[str]:
        if '"' in text or "%" in text or "/" in text:
            return [unquoted(word) for word in self._word.findall(text) if word]
        return text.replace("(", " ").replace(")", " ").replace(",", " ").split()


class Attributes(dict[str, Value]):
    def words(self, name: str) -> list[str]:
        return self[name].words if name in self else []

    def text(self, name: str) -> str:
        return " ".join(self.words(name))
