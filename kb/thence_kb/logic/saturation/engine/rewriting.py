"""Demodulation: with an active `l = r`, replace `lσ` by `rσ` wherever `lσ > rσ`.

The draft is read from its last cell to its first, so arguments are in normal form before their head is
tried. Cells still to be read are a stack in BUILD, and finished ones grow downwards in NORMAL. A cell on
the stack that has a size is known to be normal.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import record
from thence_kb.logic.saturation.engine.index import generalisations
from thence_kb.logic.saturation.engine.layout import (
    BODY,
    BUILD,
    CLAUSE,
    DRAFT,
    DRAFT_COPIED,
    DRAFT_END,
    EQUALS,
    FREE_REWRITING,
    LOSSY,
    MATCHES,
    MAX_CELLS,
    NORMAL,
    ORIENTED,
    POPULATION,
    PROBE,
    REWRITERS,
    REWRITING,
    REWRITTEN,
    SIMPLIFIERS,
    TERM,
    TRAIL,
    TRAIL_SIZE,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, copy, item
from thence_kb.logic.saturation.engine.ordering import greater
from thence_kb.logic.saturation.engine.terms import after, head, measure, measure_cell, other_side, same
from thence_kb.logic.saturation.engine.unification import match, undo

_NORMAL_END = NORMAL + MAX_CELLS
# Normal forms can be exponentially far away. A clause is sound wherever its rewriting stops.
_MAX_STEPS = 2000


@routine
def rewrite_draft(m: Memory) -> bool:
    """Bring the draft to normal form, and say whether it changed."""
    if m[REWRITERS + POPULATION] == 0:
        return False
    is_unit_equation = head(m, DRAFT) == EQUALS and after(m, DRAFT) == m[DRAFT_END]
    top, term, steps = BUILD, _NORMAL_END, 0
    literal = DRAFT
    while literal < m[DRAFT_END]:
        m[top] = m[literal]
        for position in range(literal + 1, after(m, literal)):
            m[top + position - literal] = m[position] if m[position] < 0 else m[position] & ~MAX_CELLS
        top += after(m, literal) - literal
        literal = after(m, literal)
    while top > BUILD:
        top, term = top - 1, term - 1
        measure_cell(m, term, head(m, top))
        if m[top] & MAX_CELLS or steps == _MAX_STEPS:
            continue
        rival = _rival(m, top, term) if is_unit_equation else 0
        end = _rewrite_at(m, term, top, rival)
        if end:
            top, term, steps = end, after(m, term), steps + 1
    if steps:
        m[DRAFT_END] = copy(m, term, _NORMAL_END, DRAFT)
        m[REWRITTEN] += 1
    return steps > 0


@routine
def _rival(m: Memory, top: int, term: int) -> int:
    """If the term is a whole side of the draft, a unit equation, the other side. Otherwise 0."""
    if top == BUILD + 1:
        return after(m, term)
    right = after(m, DRAFT + 1)
    return DRAFT + 1 if top - BUILD == right - DRAFT and after(m, term) == _NORMAL_END else 0


@routine
def _rewrite_at(m: Memory, term: int, top: int, rival: int) -> int:
    """Stack a smaller term equal to this one at `top`, and return its end; or 0 if there is none."""
    limit = BUILD + after(m, term) - NORMAL
    for index in range(generalisations(m, REWRITERS, term)):
        entry = item(m, SIMPLIFIERS, index)
        rule, left = m[entry + CLAUSE], m[entry + TERM]
        end = 0
        if rule != m[DRAFT_COPIED] and match(m, left, after(m, left), term):
            end = _stack_instance(m, other_side(m, rule + BODY, left), top, limit)
        # An equation may be rewritten at its top only by a smaller or a strictly more general one.
        contested = end != 0 and rival != 0 and _is_renaming(m)
        undo(m, 0)
        if end and (contested or not m[entry + ORIENTED]):
            measure(m, top, end, PROBE)
            if not greater(m, term, PROBE):
                end = 0
            elif contested and not greater(m, rival, PROBE) and not same(m, rival, PROBE):
                m[LOSSY] |= m[FREE_REWRITING]
                end = end if m[FREE_REWRITING] else 0
        if end:
            record(m, REWRITING, top - BUILD, rule, left - rule - BODY)
            m[WORK] += end - top
            return end
    return 0


@routine
def _stack_instance(m: Memory, right: int, top: int, limit: int) -> int:
    for position in range(right, after(m, right)):
        if m[position] >= 0:
            if top == limit:
                return 0
            m[top] = m[position] & ~MAX_CELLS
            top += 1
        else:
            value = m[MATCHES + ~head(m, position)]
            if value == 0 or top + after(m, value) - value > limit:
                return 0
            top = copy(m, value, after(m, value), top)
    return top


@routine
def _is_renaming(m: Memory) -> bool:
    """Whether the match binds its variables to distinct variables."""
    for index in range(m[TRAIL_SIZE]):
        cell = m[m[m[TRAIL + index]]]
        if cell >= 0:
            return False
        for earlier in range(index):
            if m[m[m[TRAIL + earlier]]] == cell:
                return False
    return True
