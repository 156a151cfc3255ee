"""Tokens of the formats that look like C: BIF, Hugin and Netica."""

import re

from thence.errors import Error, Position, Reason, error
from thence_kb import budget

STRING = r'"(?:[^"\\]|\\.)*+"'
C_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"


def token_pattern(ignored: str, token: str) -> re.Pattern[str]:
    """Matches one token, or the empty one at the end of the text, after anything `ignored`."""
    return re.compile(rf"(?:\s++|{ignored})*+({token}|.|\Z)", re.DOTALL)


class Scanner:
    """A cursor with one token of lookahead. The token is "" at the end of the text."""

    def __init__(self, text: str, file: str, pattern: re.Pattern[str]) -> None:
        self.text = text
        self.file = file
        self._pattern = pattern
        self._counted_to, self._line = 0, 1
        self._until_check = 0
        self.jump(0)

    def jump(self, offset: int) -> None:
        """Make the first token from `offset` the current one."""
        match = self._pattern.match(self.text, offset)
        assert match is not None
        self.token: str = match[1]
        self.start, self.end = match.span(1)
        if self.token == '"':
            raise error(Reason.SYNTAX_ERROR, "this string has no closing quote", self.position())
        self._until_check -= 1
        if self._until_check < 0:
            self._until_check = 1000
            budget.check()

    def take(self) -> str:
        token = self.token
        if not token:
            raise error(Reason.SYNTAX_ERROR, "the file ends too soon", self.position())
        self.jump(self.end)
        return token

    def accept(self, word: str) -> bool:
        """Pass `word`, in any letter case, if it comes next."""
        if self.token.lower() != word:
            return False
        self.jump(self.end)
        return True

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise self.unexpected(repr(word))

    def unexpected(self, wanted: str) -> Error:
        found = repr(self.token[:40]) if self.token else "the end of the file"
        return error(Reason.SYNTAX_ERROR, f"expected {wanted} but found {found}", self.position())

    def position(self, offset: int | None = None) -> Position:
        """Where `offset` or the current token is. Counting goes on from the last call."""
        offset = self.start if offset is None else offset
        if offset >= self._counted_to:
            self._line += self.text.count("\n", self._counted_to, offset)
        else:
            self._line -= self.text.count("\n", offset, self._counted_to)
        self._counted_to = offset
        return Position(self.file, self._line)


def unquoted(token: str) -> str:
    """A string token's text; any other token as it is."""
    if len(token) < 2 or token[0] != '"':
        return token
    if "\\" not in token:
        return token[1:-1]
    return re.sub(r'\\(["\\\n])', lambda match: match[1].strip("\n"), token[1:-1])
