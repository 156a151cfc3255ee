"""Prolog terms as Python values.

An atom is a `str`, a number an `int`, `float` or `Fraction`, and a proper list a `list`.
The classes here cover the rest.
"""

from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class String:
    """A double-quoted string, which Prolog tells apart from the atom of the same text."""

    text: str


@dataclass(frozen=True, slots=True)
class Var:
    """An unbound variable. Within one answer or request, equal names are the same variable."""

    name: str


@dataclass(frozen=True, slots=True, init=False)
class Compound:
    """`Compound("point", 1, 2)` is `point(1, 2)`."""

    name: str
    args: tuple["Term", ...]

    def __init__(self, name: str, *args: "Term") -> None:
        object.__setattr__(self, "name", name)
        object.__setattr__(self, "args", args)


@dataclass(frozen=True, slots=True)
class PartialList:
    """`[a, b | Tail]`, where the tail is not a list."""

    items: list["Term"]
    tail: "Term"


Term: TypeAlias = str | int | float | Fraction | String | Var | Compound | PartialList | list["Term"]
