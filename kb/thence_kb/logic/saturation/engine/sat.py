"""The SAT solver behind splitting: conflict-driven clause learning, with clauses added as it goes.

A name that is left unassigned counts as false, and one is decided true only when a clause needs it. So
models are small, and the first-order search sees few components at once. A learned clause keeps its
premises, which makes the refutation a proof.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    ASSIGNED,
    CHANGED,
    CHOICES,
    CONFLICTS,
    COUNT,
    DECISION_LEVEL,
    DECISIONS,
    FINAL_CONFLICT,
    IS_CONDITION,
    IS_ON,
    LAST_CONFLICT,
    MEMBER_COUNT,
    MEMBERS,
    NEW_MEMBERS,
    NEW_PREMISES,
    NEXT_WATCHER,
    OUTCOME,
    PREMISE_COUNT,
    PROPAGATED,
    REASON,
    REFUTED,
    RUNNING,
    SETTLED,
    SOURCE,
    START,
    UNSOLVED,
    VALUE,
    WATCHERS,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, allocate, copy_items, item, push

_NOT_FALSE = 1 << 30


@routine
def _value(m: Memory, member: int) -> int:
    """1 for a true literal, -1 for a false one, 0 for an unassigned one."""
    return m[(member >> 1) + VALUE] * (1 - 2 * (member & 1))


@routine
def _level(m: Memory, member: int) -> int:
    """When the literal became false, if it has."""
    return m[(member >> 1) + DECISION_LEVEL] if _value(m, member) < 0 else _NOT_FALSE


@routine
def _assign(m: Memory, member: int, reason: int) -> None:
    name = member >> 1
    m[name + VALUE] = 1 - 2 * (member & 1)
    m[name + DECISION_LEVEL], m[name + REASON] = m[DECISIONS + COUNT], reason
    push(m, ASSIGNED, member)
    if not member & 1:
        if not m[name + IS_ON]:
            push(m, CHANGED, name)
        if m[name + IS_CONDITION]:
            m[SETTLED] = 0


@routine
def _backjump(m: Memory, level: int) -> None:
    if level >= m[DECISIONS + COUNT]:
        return
    kept = item(m, DECISIONS, level)
    for index in range(kept, m[ASSIGNED + COUNT]):
        name = item(m, ASSIGNED, index) >> 1
        m[name + VALUE] = 0
        if m[name + IS_ON]:
            push(m, CHANGED, name)
    m[ASSIGNED + COUNT], m[DECISIONS + COUNT] = kept, level
    m[PROPAGATED], m[SETTLED] = min(m[PROPAGATED], kept), 0


@routine
def _watch(m: Memory, clause: int, which: int) -> None:
    member = m[clause + MEMBERS + which]
    watchers = (member >> 1) + WATCHERS + (member & 1)
    m[clause + NEXT_WATCHER + which] = m[watchers]
    m[watchers] = clause


@routine
def add_sat_clause(m: Memory, source: int) -> None:
    """Add the clause of NEW_MEMBERS and NEW_PREMISES, undoing no more decisions than it must."""
    count = m[NEW_MEMBERS + COUNT]
    clause = allocate(m, MEMBERS + count + m[NEW_PREMISES + COUNT])
    m[clause + MEMBER_COUNT], m[clause + PREMISE_COUNT] = count, m[NEW_PREMISES + COUNT]
    m[clause + SOURCE] = source
    first = clause + MEMBERS
    copy_items(m, NEW_PREMISES, copy_items(m, NEW_MEMBERS, first))
    m[UNSOLVED] = 1
    if source and m[NEW_PREMISES + COUNT]:
        _add_choice(m, clause)
    for which in range(min(count, 2)):
        for position in range(first + which + 1, first + count):
            if _level(m, m[position]) > _level(m, m[first + which]):
                m[position], m[first + which] = m[first + which], m[position]
        if count > 1:
            _watch(m, clause, which)
    latest, second = _level(m, m[first]), _level(m, m[first + 1]) if count > 1 else 0
    if latest == 0:
        _refute(m, clause)
    elif latest == second != _NOT_FALSE:
        _backjump(m, latest - 1)
    elif second != _NOT_FALSE:
        _backjump(m, second)
        if _value(m, m[first]) == 0:
            _assign(m, m[first], clause)


@routine
def _add_choice(m: Memory, clause: int) -> None:
    push(m, CHOICES, clause)
    for position in range(clause + MEMBERS, clause + MEMBERS + m[clause + MEMBER_COUNT]):
        m[(m[position] >> 1) + IS_CONDITION] |= m[position] & 1


@routine
def _refute(m: Memory, clause: int) -> None:
    m[OUTCOME], m[FINAL_CONFLICT] = REFUTED, clause


@routine
def _propagate(m: Memory, false_member: int) -> int:
    """Visit the clauses that watch a literal which has become false. Returns a conflict, or 0."""
    link = (false_member >> 1) + WATCHERS + (false_member & 1)
    while m[link]:
        clause = m[link]
        first = clause + MEMBERS
        which = 0 if m[first] == false_member else 1
        other = m[first + 1 - which]
        m[WORK] += 2
        if _value(m, other) <= 0:
            position, end = first + 2, first + m[clause + MEMBER_COUNT]
            while position < end and _value(m, m[position]) < 0:
                position += 1
            if position < end:
                m[first + which], m[position] = m[position], false_member
                m[link] = m[clause + NEXT_WATCHER + which]
                _watch(m, clause, which)
                continue
            if _value(m, other) < 0:
                return clause
            _assign(m, other, clause)
        link = clause + NEXT_WATCHER + which
    return 0


@routine
def _learn(m: Memory, conflict: int) -> None:
    """Resolve the conflict back to the first point through which all of it passes, and add the result."""
    m[CONFLICTS] += 1
    m[NEW_MEMBERS + COUNT] = m[NEW_PREMISES + COUNT] = 0
    clause, index, unresolved = conflict, m[ASSIGNED + COUNT], 0
    while True:
        push(m, NEW_PREMISES, clause)
        for position in range(clause + MEMBERS, clause + MEMBERS + m[clause + MEMBER_COUNT]):
            name = m[position] >> 1
            if m[name + LAST_CONFLICT] != m[CONFLICTS] and m[name + DECISION_LEVEL] > 0:
                m[name + LAST_CONFLICT] = m[CONFLICTS]
                if m[name + DECISION_LEVEL] == m[DECISIONS + COUNT]:
                    unresolved += 1
                else:
                    push(m, NEW_MEMBERS, m[position])
        index -= 1
        while m[(item(m, ASSIGNED, index) >> 1) + LAST_CONFLICT] != m[CONFLICTS]:
            index -= 1
        unresolved -= 1
        if unresolved == 0:
            break
        clause = m[(item(m, ASSIGNED, index) >> 1) + REASON]
    push(m, NEW_MEMBERS, item(m, ASSIGNED, index) ^ 1)
    _bring_forward(m)
    add_sat_clause(m, 0)


@routine
def _bring_forward(m: Memory) -> None:
    """Have the choices that took part in this conflict made sooner from now on."""
    for index in range(m[NEW_PREMISES + COUNT]):
        clause = item(m, NEW_PREMISES, index)
        if m[clause + SOURCE] and m[clause + PREMISE_COUNT]:
            position, last = m[CHOICES + START] + m[CHOICES + COUNT] - 1, clause
            while m[position] != clause:
                m[position], last = last, m[position]
                position -= 1
            m[position] = last


@routine
def _needed_name(m: Memory, clause: int) -> int:
    """If the clause is false when unassigned names are, the best name to make it true. Otherwise 0."""
    best = best_merit = 0
    for position in range(clause + MEMBERS, clause + MEMBERS + m[clause + MEMBER_COUNT]):
        name, value = m[position] >> 1, _value(m, m[position])
        if value > 0 or (value == 0 and m[position] & 1):
            return 0
        merit = (m[name + IS_ON] << 32) + m[name + LAST_CONFLICT] + 1
        if value == 0 and merit > best_merit:
            best, best_merit = name, merit
    return best


@routine
def solve(m: Memory, work: int) -> bool:
    """Work towards a model, and say whether one has been reached.

    The first SETTLED choices are known to be true. The others are gone through from the last.
    """
    index, floor = -1, 0
    while m[OUTCOME] == RUNNING:
        if m[PROPAGATED] < m[ASSIGNED + COUNT]:
            m[PROPAGATED] += 1
            conflict = _propagate(m, item(m, ASSIGNED, m[PROPAGATED] - 1) ^ 1)
            if conflict and m[DECISIONS + COUNT] == 0:
                _refute(m, conflict)
            elif conflict:
                _learn(m, conflict)
                index = -1
                if m[WORK] > work:
                    break
        elif index >= floor:
            name = _needed_name(m, item(m, CHOICES, index))
            index -= 1
            m[WORK] += 1
            if name:
                push(m, DECISIONS, m[ASSIGNED + COUNT])
                _assign(m, 2 * name, 0)
        elif m[SETTLED] < m[CHOICES + COUNT]:
            index, floor = m[CHOICES + COUNT] - 1, m[SETTLED]
            m[SETTLED] = m[CHOICES + COUNT]
        else:
            m[UNSOLVED] = 0
            return True
    return False
