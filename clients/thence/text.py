"""Answers as plain text."""

from collections.abc import Iterable, Sequence


def printable(text: str) -> str:
    """Text that cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def aligned(rows: Iterable[Sequence[str | float]], indent: int = 2) -> list[str]:
    """Rows of equal length as lines. A column that holds a number is set to the right."""
    columns = []
    for column in zip(*rows, strict=True):
        cells = [printable(cell) if isinstance(cell, str) else figure(cell) for cell in column]
        pad = str.ljust if all(isinstance(cell, str) for cell in column) else str.rjust
        width = max(map(len, cells))
        columns.append([pad(cell, width) for cell in cells])
    return [(" " * indent + "  ".join(row)).rstrip() for row in zip(*columns, strict=True)]


def figure(number: float) -> str:
    """A number to about seven digits, and never a large amount in powers of ten."""
    return f"{number:.0f}" if 1e7 <= abs(number) < 1e15 else f"{number + 0.0:.7g}"


def harmless(text: str) -> str:
    """As `printable`, but keeping line ends and tabs: for what another user's program prints."""
    return "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.split("\n"))
