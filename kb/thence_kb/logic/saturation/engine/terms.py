"""Flat terms: a term is its symbols in prefix order, one to a cell, each with its subterm's size.

So `f(X, g(a))` is `f:4 X:1 g:2 a:1`. The first argument follows its head, and each further one lies
`after` the one before. Variable `n` is the symbol `~n`, which makes its cell negative.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    ARITY,
    DIFFERS,
    MAX_CELLS,
    PROBE,
    SIZE_BITS,
    SYMBOL_WORDS,
    SYMBOLS,
)
from thence_kb.logic.saturation.engine.memory import Memory, copy


@routine
def after(m: Memory, term: int) -> int:
    return term + (m[term] & MAX_CELLS)


@routine
def head(m: Memory, term: int) -> int:
    return m[term] >> SIZE_BITS


@routine
def variable_cell(number: int) -> int:
    return ~number << SIZE_BITS | 1


@routine
def about(m: Memory, symbol: int, field: int) -> int:
    return m[m[SYMBOLS] + symbol * SYMBOL_WORDS + field]


@routine
def is_negative(m: Memory, literal: int) -> bool:
    return head(m, literal) & 1 == 1


@routine
def is_equation(m: Memory, literal: int) -> bool:
    """Whether the literal is `s = t` or `s ≠ t`."""
    return head(m, literal) <= DIFFERS


@routine
def other_side(m: Memory, equation: int, term: int) -> int:
    """The side of the equation that `term` does not lie in."""
    right = after(m, equation + 1)
    return right if term < right else equation + 1


@routine
def same(m: Memory, left: int, right: int) -> bool:
    end = after(m, left)
    while left < end and m[left] == m[right]:
        left += 1
        right += 1
    return left == end


@routine
def has_cell(m: Memory, term: int, cell: int) -> bool:
    end = after(m, term)
    while term < end and m[term] != cell:
        term += 1
    return term < end


@routine
def count_variables(m: Memory, term: int) -> int:
    """The number of occurrences of variables."""
    count = 0
    for position in range(term, after(m, term)):
        count += m[position] < 0
    return count


@routine
def measure_cell(m: Memory, position: int, symbol: int) -> None:
    """Write a cell for `symbol`, whose arguments follow it and are measured already."""
    end = position + 1
    if symbol >= 0:
        for _ in range(about(m, symbol, ARITY)):
            end = after(m, end)
    m[position] = symbol << SIZE_BITS | (end - position)


@routine
def measure(m: Memory, source: int, end: int, target: int) -> int:
    """Copy terms whose sizes are wrong, putting them right, and return the end of the copy."""
    for offset in range(end - source - 1, -1, -1):
        measure_cell(m, target + offset, head(m, source + offset))
    return target + end - source


@routine
def probe(m: Memory, literal: int, negate: int, flip: int) -> int:
    """The literal, negated and with its sides swapped as the two bits say. Valid until the next probe."""
    if not negate and not flip:
        return literal
    m[PROBE] = m[literal] ^ negate << SIZE_BITS
    middle = after(m, literal + 1) if flip else literal + 1
    copy(m, literal + 1, middle, copy(m, middle, after(m, literal), PROBE + 1))
    return PROBE


@routine
def orientations(m: Memory, literal: int) -> int:
    return 2 if is_equation(m, literal) else 1
