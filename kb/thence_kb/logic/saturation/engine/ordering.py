"""The two term orderings, and their extension to literals.

In the Knuth-Bendix ordering `s > t` when no variable occurs more often in `t` than in `s`, and `s` is
heavier, or as heavy with a head of higher precedence, or has the same head and is greater at the first
argument where they differ. A variable weighs 1, and so at least does every symbol but the greatest
function, if that is unary.

In the lexicographic path ordering `s > t` when an argument of `s` is at least `t`; or when `s` is greater
than every argument of `t`, and wins on precedence or at the first argument where they differ.

Literals compare first by their predicate's level. Equations have a level to themselves, below every
predicate but the answer's, and compare as the multisets {s, t} for `s = t` and {s, s, t, t} for `s ≠ t`.
"""

from thence_kb.compiled import kernel_with, routine
from thence_kb.logic.saturation.engine.layout import (
    BY_VARIABLE,
    LEVEL,
    PATH_ORDERING,
    PRECEDENCE,
    WEIGHT,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory
from thence_kb.logic.saturation.engine.terms import (
    about,
    after,
    has_cell,
    head,
    is_equation,
    other_side,
    same,
)


@routine
def _tally(m: Memory, term: int, step: int) -> int:
    """Add `step` to BY_VARIABLE for each occurrence of a variable, and return the term's weight."""
    weight = 0
    for position in range(term, after(m, term)):
        symbol = head(m, position)
        if symbol < 0:
            m[BY_VARIABLE + ~symbol] += step
            weight += 1
        else:
            weight += about(m, symbol, WEIGHT)
    return weight


@routine
def _clear_tally(m: Memory, term: int) -> bool:
    """Whether any of the term's variables had a tally below zero."""
    short = False
    for position in range(term, after(m, term)):
        if m[position] < 0:
            short |= m[BY_VARIABLE + ~head(m, position)] < 0
            m[BY_VARIABLE + ~head(m, position)] = 0
    return short


@routine
def _precedence_lead(m: Memory, s: int, t: int) -> int:
    return about(m, head(m, s), PRECEDENCE) - about(m, head(m, t), PRECEDENCE)


@routine
def _knuth_bendix_greater(m: Memory, s: int, t: int) -> bool:
    while m[s] >= 0:
        m[WORK] += (after(m, s) - s) >> 1
        surplus = _tally(m, s, 1) - _tally(m, t, -1)
        short = _clear_tally(m, t)
        _clear_tally(m, s)
        if short or surplus < 0:
            return False
        if surplus > 0 or m[t] < 0:
            return True
        lead = _precedence_lead(m, s, t)
        if lead:
            return lead > 0
        end = after(m, s)
        s, t = s + 1, t + 1
        while s < end and same(m, s, t):
            s, t = after(m, s), after(m, t)
        if s == end:
            break
    return False


@kernel_with(_nrt=False, cache=False)  # A routine cannot call itself.
def _path_greater(m: Memory, s: int, t: int) -> bool:
    """Arguments that cannot settle the matter are passed over, which keeps this polynomial (Löchner)."""
    m[WORK] += 2
    if m[s] < 0 or m[t] < 0:
        return m[s] >= 0 and has_cell(m, s, m[t])
    lead, left, right = _precedence_lead(m, s, t), s + 1, t + 1
    if lead == 0:
        while left < after(m, s) and same(m, left, right):
            left, right = after(m, left), after(m, right)
        if left == after(m, s):
            return False
        lead = 1 if _path_greater(m, left, right) else -1
        left, right = after(m, left), after(m, right)
    if lead > 0:
        while right < after(m, t) and _path_greater(m, s, right):
            right = after(m, right)
        return right == after(m, t)
    while left < after(m, s) and not (same(m, left, t) or _path_greater(m, left, t)):
        left = after(m, left)
    return left < after(m, s)


@routine
def greater(m: Memory, s: int, t: int) -> bool:
    return _path_greater(m, s, t) if m[PATH_ORDERING] else _knuth_bendix_greater(m, s, t)


@routine
def literal_greater(m: Memory, first: int, second: int) -> bool:
    """True only if every instance of `first` is greater than that of `second`."""
    lead = about(m, head(m, first), LEVEL) - about(m, head(m, second), LEVEL)
    if lead:
        return lead > 0
    if not is_equation(m, first):
        return greater(m, first, second)
    sign_lead = head(m, first) - head(m, second)
    dominated = 0
    for u in (second + 1, after(m, second + 1)):
        for s in (first + 1, after(m, first + 1)):
            if greater(m, s, u):
                dominated += 1
                break
            if sign_lead >= 0 and same(m, s, u):
                rest = other_side(m, second, u)
                if greater(m, other_side(m, first, s), rest) or (sign_lead > 0 and greater(m, s, rest)):
                    return True
    return dominated == 2
