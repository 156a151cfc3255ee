"""Stored clauses, which never change, and the draft, where each new one is made.

A clause holds under its assumptions: names of components, which splitting turns on and off. Its history
says how it came from its origin, in just enough detail for the proof to be worked out later.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    ANSWER,
    ASSUMPTION_COUNT,
    BODY,
    BUILD,
    BUILD_END,
    COUNT,
    DEPTH,
    DRAFT,
    DRAFT_ASSUMPTIONS,
    DRAFT_COPIED,
    DRAFT_DEPTH,
    DRAFT_END,
    DRAFT_FROM_GOAL,
    DRAFT_HISTORY,
    DRAFT_ORIGIN,
    FROM_GOAL,
    HISTORY_SIZE,
    LITERAL_COUNT,
    LOSSY,
    MATCHES,
    NAMES,
    ORIGIN,
    SIZE,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import (
    Memory,
    allocate,
    contains,
    copy,
    copy_items,
    mix,
    push,
    slot_for,
)
from thence_kb.logic.saturation.engine.terms import after, head, measure, variable_cell
from thence_kb.logic.saturation.engine.unification import bind, overflowed, reset, undo


@routine
def body_end(m: Memory, clause: int) -> int:
    """The end of the literals, which is where the assumptions start."""
    return clause + BODY + m[clause + SIZE]


@routine
def count_literals(m: Memory, start: int, end: int) -> int:
    count = 0
    while start < end:
        start = after(m, start)
        count += 1
    return count


@routine
def begin_draft(m: Memory, origin: int) -> None:
    """Start the draft's history at a clause, or at 0 for none. Its literals are left to the caller."""
    m[DRAFT_ORIGIN] = origin
    m[DRAFT_HISTORY + COUNT] = m[DRAFT_ASSUMPTIONS + COUNT] = 0
    m[DRAFT_COPIED] = m[DRAFT_FROM_GOAL] = m[DRAFT_DEPTH] = 0
    if origin:
        m[DRAFT_DEPTH] = m[origin + DEPTH]
        m[DRAFT_FROM_GOAL] = m[origin + FROM_GOAL]
        start = body_end(m, origin)
        for position in range(start, start + m[origin + ASSUMPTION_COUNT]):
            push(m, DRAFT_ASSUMPTIONS, m[position])


@routine
def load_draft(m: Memory, clause: int) -> None:
    begin_draft(m, clause)
    m[DRAFT_COPIED] = clause
    m[DRAFT_END] = copy(m, clause + BODY, body_end(m, clause), DRAFT)


@routine
def finish_draft(m: Memory) -> bool:
    """Make what has been emitted the draft's literals, unless it is too large."""
    fits = not overflowed(m)
    if fits:
        m[DRAFT_END] = measure(m, BUILD, m[BUILD_END], DRAFT)
    else:
        m[LOSSY] = 1
    m[WORK] += m[BUILD_END] - BUILD
    reset(m)
    return fits


@routine
def rely_on(m: Memory, partner: int) -> None:
    """Add the partner's assumptions after the draft's own."""
    start = body_end(m, partner)
    for position in range(start, start + m[partner + ASSUMPTION_COUNT]):
        if not contains(m, DRAFT_ASSUMPTIONS, m[position]):
            push(m, DRAFT_ASSUMPTIONS, m[position])


@routine
def record(m: Memory, rule: int, position: int, partner: int, partner_position: int) -> None:
    for word in (rule, position, partner, partner_position):
        push(m, DRAFT_HISTORY, word)
    if partner:
        rely_on(m, partner)
        m[DRAFT_FROM_GOAL] |= m[partner + FROM_GOAL]


@routine
def remove_literal(m: Memory, literal: int, rule: int, partner: int) -> None:
    record(m, rule, literal - DRAFT, partner, 0)
    m[DRAFT_END] = copy(m, after(m, literal), m[DRAFT_END], literal)


@routine
def store_draft(m: Memory) -> int:
    size = m[DRAFT_END] - DRAFT
    clause = allocate(m, BODY + size + m[DRAFT_ASSUMPTIONS + COUNT] + m[DRAFT_HISTORY + COUNT])
    for field in range(BODY):
        m[clause + field] = 0
    m[clause + SIZE] = size
    m[clause + LITERAL_COUNT] = count_literals(m, DRAFT, m[DRAFT_END])
    m[clause + ASSUMPTION_COUNT] = m[DRAFT_ASSUMPTIONS + COUNT]
    m[clause + HISTORY_SIZE] = m[DRAFT_HISTORY + COUNT]
    m[clause + ORIGIN] = m[DRAFT_ORIGIN]
    m[clause + FROM_GOAL] = m[DRAFT_FROM_GOAL]
    m[clause + DEPTH] = m[DRAFT_DEPTH]
    end = copy(m, DRAFT, m[DRAFT_END], clause + BODY)
    copy_items(m, DRAFT_HISTORY, copy_items(m, DRAFT_ASSUMPTIONS, end))
    return clause


@routine
def digest_draft(m: Memory) -> int:
    """Number the draft's variables in order of appearance, and return a hash of its literals."""
    digest = variables = 0
    for position in range(DRAFT, m[DRAFT_END]):
        if m[position] < 0:
            slot = MATCHES + ~head(m, position)
            if m[slot] == 0:
                bind(m, slot, variable_cell(variables))
                variables += 1
            m[position] = m[slot]
        digest = (digest * 1000003 + head(m, position)) & 0xFFFFFFFFFF
    undo(m, 0)
    return mix(digest >> 31, digest)


@routine
def find_draft(m: Memory, table: int, digest: int) -> int:
    """The clause of the table that has the draft's literals and this hash, or 0."""
    slot = slot_for(m, table, digest, 0)
    while m[slot]:
        clause, size = m[slot], m[DRAFT_END] - DRAFT
        if m[clause + SIZE] == size and (table == NAMES or _assumes_no_more(m, clause)):
            offset = 0
            while offset < size and m[clause + BODY + offset] == m[DRAFT + offset]:
                offset += 1
            if offset == size:
                return clause
        slot = slot_for(m, table, digest, slot)
    return 0


@routine
def _assumes_no_more(m: Memory, clause: int) -> bool:
    position = body_end(m, clause)
    end = position + m[clause + ASSUMPTION_COUNT]
    while position < end and contains(m, DRAFT_ASSUMPTIONS, m[position]):
        position += 1
    return position == end


@routine
def is_answer(m: Memory, clause: int) -> bool:
    literal, end = clause + BODY, body_end(m, clause)
    while literal < end and head(m, literal) == ANSWER:
        literal = after(m, literal)
    return literal == end
