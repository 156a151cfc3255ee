"""Matching, unification, and building the instance of a term.

The two premises of an inference are kept apart by a bank, 0 or 1, rather than by renaming. A reference
is `2 * term + bank`. Bindings go on a trail, and `undo` takes them back.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    BINDINGS,
    BUILD,
    BUILD_END,
    FRESH_VARIABLES,
    LOSSY,
    MATCHES,
    MAX_CELLS,
    STACK,
    STACK_WORDS,
    TRAIL,
    TRAIL_SIZE,
)
from thence_kb.logic.saturation.engine.memory import Memory
from thence_kb.logic.saturation.engine.terms import after, head, same, variable_cell

# Unifiers can be exponentially large. One that needs more steps than this could not be stored anyway.
_PATIENCE = STACK_WORDS // 4


@routine
def bind(m: Memory, slot: int, value: int) -> None:
    m[slot] = value
    m[TRAIL + m[TRAIL_SIZE]] = slot
    m[TRAIL_SIZE] += 1


@routine
def undo(m: Memory, trail_size: int) -> None:
    while m[TRAIL_SIZE] > trail_size:
        m[TRAIL_SIZE] -= 1
        m[m[TRAIL + m[TRAIL_SIZE]]] = 0


@routine
def match(m: Memory, pattern: int, end: int, term: int) -> bool:
    """Extend MATCHES so that the patterns up to `end` become the terms from `term` on."""
    while pattern < end:
        symbol = head(m, pattern)
        if symbol >= 0:
            if symbol != head(m, term):
                return False
            term += 1
        else:
            if m[MATCHES + ~symbol] == 0:
                bind(m, MATCHES + ~symbol, term)
            elif not same(m, m[MATCHES + ~symbol], term):
                return False
            term = after(m, term)
        pattern += 1
    return True


@routine
def _slot(m: Memory, reference: int) -> int:
    return BINDINGS + 2 * ~head(m, reference >> 1) + (reference & 1)


@routine
def _resolve(m: Memory, reference: int) -> int:
    while m[reference >> 1] < 0 and m[_slot(m, reference)] > 0:
        reference = m[_slot(m, reference)]
    return reference


@routine
def _occurs(m: Memory, slot: int, reference: int, stack: int) -> bool:
    m[stack] = reference
    top, steps = stack + 1, 0
    while top > stack:
        top -= 1
        term, bank = m[top] >> 1, m[top] & 1
        for position in range(term, after(m, term)):
            if m[position] < 0:
                inner = _slot(m, 2 * position + bank)
                if inner == slot:
                    return True
                if m[inner]:
                    steps += 1
                    if steps > _PATIENCE:
                        m[LOSSY] = 1
                        return True
                    m[top] = m[inner]
                    top += 1
    return False


@routine
def unify(m: Memory, left: int, right: int) -> bool:
    """Extend BINDINGS to a most general unifier of two references. Undo it even after a failure."""
    m[STACK], m[STACK + 1] = left, right
    top, steps = STACK + 2, 0
    while top > STACK:
        top -= 2
        left, right = _resolve(m, m[top]), _resolve(m, m[top + 1])
        if m[right >> 1] < 0:
            left, right = right, left
        if m[left >> 1] < 0:
            slot = _slot(m, left)
            if m[right >> 1] >= 0 or _slot(m, right) != slot:
                if _occurs(m, slot, right, top):
                    return False
                bind(m, slot, right)
            continue
        s, t, end = left >> 1, right >> 1, after(m, left >> 1)
        while s < end:
            if m[s] < 0 or m[t] < 0:
                steps += 1
                if steps > _PATIENCE:
                    m[LOSSY] = 1
                    return False
                m[top], m[top + 1] = 2 * s + (left & 1), 2 * t + (right & 1)
                top += 2
                s, t = after(m, s), after(m, t)
            elif head(m, s) != head(m, t):
                return False
            else:
                s, t = s + 1, t + 1
    return True


@routine
def emit(m: Memory, start: int, end: int, bank: int) -> None:
    """Append the instance of some cells to BUILD, with wrong sizes. Stops when that overflows.

    An unbound variable becomes a fresh one, whose cell is kept as its binding.
    """
    out, top = m[BUILD_END], STACK
    while out <= BUILD + MAX_CELLS:
        if start == end:
            if top == STACK:
                break
            top -= 2
            start, end, bank = m[top] >> 1, m[top + 1], m[top] & 1
            continue
        cell = m[start]
        if cell < 0:
            slot = _slot(m, 2 * start + bank)
            if m[slot] == 0:
                bind(m, slot, variable_cell(m[FRESH_VARIABLES]))
                m[FRESH_VARIABLES] += 1
            cell = m[slot]
            if cell > 0:
                m[top], m[top + 1] = 2 * (start + 1) + bank, end
                top += 2
                start, end, bank = cell >> 1, after(m, cell >> 1), cell & 1
                continue
        m[out] = cell
        out += 1
        start += 1
    m[BUILD_END] = out


@routine
def emit_term(m: Memory, term: int, bank: int) -> None:
    emit(m, term, after(m, term), bank)


@routine
def emit_without(m: Memory, start: int, end: int, literal: int, bank: int) -> None:
    emit(m, start, literal, bank)
    emit(m, after(m, literal), end, bank)


@routine
def overflowed(m: Memory) -> bool:
    return m[BUILD_END] > BUILD + MAX_CELLS


@routine
def reset(m: Memory) -> None:
    """Forget all bindings, and empty BUILD."""
    undo(m, 0)
    m[BUILD_END] = BUILD
    m[FRESH_VARIABLES] = 0
