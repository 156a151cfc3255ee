"""Equations that only regroup and reorder the operands of associative, commutative symbols.

There is no end to them, and ordered rewriting with the three smallest makes all the others redundant
(Martin and Nipkow). They are recognised by a hash that ignores grouping and order.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    ARITY,
    ASSUMPTION_COUNT,
    BODY,
    BY_POSITION,
    EQUALS,
    HAS_PERMUTATIONS,
    LAWS,
    SIZE,
    SYMBOL_WORDS,
    SYMBOLS,
)
from thence_kb.logic.saturation.engine.memory import Memory, mix
from thence_kb.logic.saturation.engine.terms import about, after, count_variables, head

_COMMUTATIVE, _ASSOCIATIVE = 1, 2
# The size of `x * (y * z) = y * (x * z)`.
_LAW_SIZE = 11


@routine
def note_laws(m: Memory, clause: int) -> None:
    """If the clause says outright that a symbol is associative or commutative, remember that."""
    literal, size = clause + BODY, m[clause + SIZE]
    if head(m, literal) != EQUALS or after(m, literal) != literal + size or m[clause + ASSUMPTION_COUNT]:
        return
    s, t = literal + 1, after(m, literal + 1)
    if m[s] < 0 or m[s] != m[t] or about(m, head(m, s), ARITY) != 2:
        return
    law = 0
    if (
        size == 7
        and _are_distinct_variables(m, s + 1, s + 2)
        and (m[s + 1], m[s + 2]) == (m[t + 2], m[t + 1])
    ):
        law = _COMMUTATIVE
    elif size == _LAW_SIZE and (_regroups(m, s, t) or _regroups(m, t, s)):
        law = _ASSOCIATIVE
    laws = m[SYMBOLS] + head(m, s) * SYMBOL_WORDS + LAWS
    m[laws] |= law
    m[HAS_PERMUTATIONS] |= int(m[laws] == _COMMUTATIVE | _ASSOCIATIVE)


@routine
def _are_distinct_variables(m: Memory, one: int, other: int) -> bool:
    return m[one] < 0 and m[other] < 0 and m[one] != m[other]


@routine
def _regroups(m: Memory, s: int, t: int) -> bool:
    """Whether the terms are `(x * y) * z` and `x * (y * z)`."""
    x, y, z = s + 2, s + 3, s + 4
    return (
        head(m, s + 1) == head(m, t + 2) == head(m, s)
        and (m[x], m[y], m[z]) == (m[t + 1], m[t + 3], m[t + 4])
        and _are_distinct_variables(m, x, y)
        and _are_distinct_variables(m, y, z)
        and _are_distinct_variables(m, x, z)
    )


@routine
def _digest(m: Memory, term: int) -> int:
    for position in range(after(m, term) - 1, term - 1, -1):
        symbol, argument = head(m, position), position + 1
        permutes = symbol >= 0 and about(m, symbol, LAWS) == _COMMUTATIVE | _ASSOCIATIVE
        digest = 0 if permutes else mix(1, symbol)
        while argument < after(m, position):
            inner = m[BY_POSITION + argument - term]
            if not permutes:
                digest = mix(digest, inner)
            else:
                digest += inner if head(m, argument) == symbol else mix(mix(2, symbol), inner)
            argument = after(m, argument)
        m[BY_POSITION + position - term] = digest & 0x7FFFFFFF
    return m[BY_POSITION]


@routine
def is_permutation(m: Memory, equation: int) -> bool:
    s, t = equation + 1, after(m, equation + 1)
    if m[s] != m[t] or (after(m, equation) - equation <= _LAW_SIZE and count_variables(m, s) * 2 > t - s):
        return False
    return _digest(m, s) == _digest(m, t)
