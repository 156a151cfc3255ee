"""A clause is a disjunction of literals, true for every value of its variables. The empty one is false."""

from collections.abc import Iterable
from typing import TypeAlias

from thence_kb.logic.terms import ANSWER, EQUALS, App, Substitution, substitute_in, variables_of

Literal: TypeAlias = tuple[bool, App]  # whether it is positive, and its atom
Clause: TypeAlias = tuple[Literal, ...]


def instantiate(clause: Iterable[Literal], substitution: Substitution) -> Clause:
    return tuple([(positive, substitute_in(atom, substitution)) for positive, atom in clause])


def clause_variables(clause: Iterable[Literal]) -> list[int]:
    """Each variable once, in order of first occurrence."""
    return variables_of(*[atom for _, atom in clause])


def renumbered(clause: Clause) -> tuple[Clause, list[int]]:
    """The clause with its variables numbered from 0, and what each was before."""
    before = clause_variables(clause)
    if before == list(range(len(before))):
        return clause, before
    return instantiate(clause, {old: new for new, old in enumerate(before)}), before


def is_answer(clause: Clause) -> bool:
    """Whether nothing but answer literals is left, as in the empty clause."""
    return all(atom[0] == ANSWER for _, atom in clause)


def equates(clauses: Iterable[Clause]) -> bool:
    """Whether any equation is asserted. If none is, different terms can be taken to differ."""
    return any(positive and atom[0] == EQUALS for clause in clauses for positive, atom in clause)


def bounds_domain(clauses: Iterable[Clause]) -> bool:
    """Whether some clause equates anything at all with something, as x = a ∨ x = b does."""
    for clause in clauses:
        sides = {side for positive, atom in clause if positive and atom[0] == EQUALS for side in atom[1:]}
        guards = (literal for literal in clause if not literal[0] and literal[1][0] != EQUALS)
        if sides and {side for side in sides if isinstance(side, int)}.difference(clause_variables(guards)):
            return True
    return False
