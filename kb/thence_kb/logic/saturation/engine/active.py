"""The active clauses: entering them in the indexes, and taking them out for good or for a while.

A clause is parked while one of its assumptions is off, or while the assumptions under which it was found
redundant are all on. It waits on lists that those names keep.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import body_end
from thence_kb.logic.saturation.engine.index import add_entry, link_entries, unlink_entries
from thence_kb.logic.saturation.engine.layout import (
    ACTIVE,
    ACTIVE_SINCE,
    ACTIVE_UNTIL,
    ASSUMPTION_COUNT,
    AWAITING_OFF,
    AWAITING_ON,
    BODY,
    COUNT,
    DECISION_LEVEL,
    DEPTH,
    DRAFT_ASSUMPTIONS,
    ELIGIBLE_LITERALS,
    ELIGIBLE_SIDES,
    ELIGIBLE_SUBTERMS,
    EQUALS,
    FIRST_ENTRY,
    FROM_GOAL,
    GIVEN,
    GOAL_TERMS,
    HAS_EQUALITY,
    HEADS,
    IS_ON,
    LITERAL_COUNT,
    NEXT_OF_CLAUSE,
    ORIENTED,
    OTHER_LITERALS,
    OTHER_SUBTERMS,
    PARKED,
    PROBE,
    REDUNDANT,
    REWRITERS,
    STATUS,
    SUBSUMERS,
    TERM,
    TREE,
    UNITS,
    VALUE,
)
from thence_kb.logic.saturation.engine.memory import Memory, allocate, copy, item
from thence_kb.logic.saturation.engine.ordering import greater
from thence_kb.logic.saturation.engine.permutations import note_laws
from thence_kb.logic.saturation.engine.selection import is_eligible, select_literals
from thence_kb.logic.saturation.engine.subsumption import key_literal, note_features
from thence_kb.logic.saturation.engine.terms import (
    after,
    count_variables,
    head,
    is_equation,
    other_side,
    probe,
    same,
)


@routine
def activate(m: Memory, clause: int) -> None:
    if m[clause + FIRST_ENTRY] == 0:
        note_features(m, clause + BODY, body_end(m, clause), clause + HEADS)
        note_laws(m, clause)
        select_literals(m, clause)
        _enter_as_simplifier(m, clause)
        if m[clause + FROM_GOAL] and m[clause + DEPTH] == 0:
            _enter_goal_terms(m, clause)
        for eligible in (True, False):
            literal = clause + BODY
            while literal < body_end(m, clause):
                if is_eligible(m, clause, literal) == eligible:
                    _enter_literal(m, clause, literal, eligible)
                literal = after(m, literal)
    link_entries(m, clause)
    m[GIVEN] += 1
    m[clause + STATUS], m[clause + ACTIVE_SINCE] = ACTIVE, m[GIVEN]
    start = body_end(m, clause)
    for position in range(start, start + m[clause + ASSUMPTION_COUNT]):
        wait(m, clause, m[position] + AWAITING_OFF)


@routine
def _enter_as_simplifier(m: Memory, clause: int) -> None:
    literal = key_literal(m, clause)
    tree = UNITS if m[clause + LITERAL_COUNT] == 1 else SUBSUMERS
    add_entry(m, tree, clause, literal, literal, True)
    if is_equation(m, literal):
        flipped = allocate(m, after(m, literal) - literal)
        probe(m, literal, 0, 1)
        copy(m, PROBE, after(m, PROBE), flipped)
        add_entry(m, tree, clause, literal, flipped, True)


@routine
def _enter_goal_terms(m: Memory, clause: int) -> None:
    for term in range(clause + BODY, body_end(m, clause)):
        if count_variables(m, term) == 0:
            add_entry(m, GOAL_TERMS, clause, term, term, True)


@routine
def _enter_literal(m: Memory, clause: int, literal: int, eligible: bool) -> None:
    add_entry(m, ELIGIBLE_LITERALS if eligible else OTHER_LITERALS, clause, literal, literal, True)
    if not is_equation(m, literal):
        if m[HAS_EQUALITY]:
            _enter_subterms(m, clause, literal, literal, eligible, True)
        return
    for side in (literal + 1, after(m, literal + 1)):
        other = other_side(m, literal, side)
        leads, oriented = eligible and not greater(m, other, side), greater(m, side, other)
        _enter_subterms(m, clause, literal, side, leads, oriented)
        if leads and head(m, literal) == EQUALS:
            add_entry(m, ELIGIBLE_SIDES, clause, literal, side, oriented)
            if m[clause + LITERAL_COUNT] == 1 and m[side] >= 0:
                add_entry(m, REWRITERS, clause, literal, side, oriented)


@routine
def _enter_subterms(m: Memory, clause: int, literal: int, root: int, eligible: bool, oriented: bool) -> None:
    tree = ELIGIBLE_SUBTERMS if eligible else OTHER_SUBTERMS
    for term in range(max(root, literal + 1), after(m, root)):
        if m[term] >= 0 and not _is_entered(m, clause, term, eligible):
            add_entry(m, tree, clause, literal, term, oriented)


@routine
def _is_entered(m: Memory, clause: int, term: int, eligible: bool) -> bool:
    """Superposition replaces all occurrences at once, so one entry that always applies is enough."""
    entry = m[clause + FIRST_ENTRY]
    while entry:
        if same(m, term, m[entry + TERM]) and m[entry + TREE] >= ELIGIBLE_SUBTERMS:  # noqa: SIM102
            if not eligible or (m[entry + TREE] == ELIGIBLE_SUBTERMS and m[entry + ORIENTED]):
                return True
        entry = m[entry + NEXT_OF_CLAUSE]
    return False


@routine
def withdraw(m: Memory, clause: int, status: int) -> None:
    if m[clause + STATUS] == ACTIVE:
        unlink_entries(m, clause)
        m[clause + ACTIVE_UNTIL] = m[GIVEN]
    m[clause + STATUS] = status


@routine
def wait(m: Memory, clause: int, waiting_list: int) -> None:
    link = allocate(m, 2)
    m[link], m[link + 1] = clause, m[waiting_list]
    m[waiting_list] = link


@routine
def retire(m: Memory, clause: int) -> None:
    """Withdraw a clause that the draft replaces, for as long as the assumptions the draft took on hold."""
    withdraw(m, clause, REDUNDANT)
    for index in range(m[clause + ASSUMPTION_COUNT], m[DRAFT_ASSUMPTIONS + COUNT]):
        name = item(m, DRAFT_ASSUMPTIONS, index)
        if m[name + VALUE] <= 0 or m[name + DECISION_LEVEL] > 0:
            m[clause + STATUS] = PARKED
            wait(m, clause, name + AWAITING_OFF)


@routine
def park_if_off(m: Memory, clause: int) -> bool:
    start = body_end(m, clause)
    for position in range(start, start + m[clause + ASSUMPTION_COUNT]):
        if not m[m[position] + IS_ON]:
            withdraw(m, clause, PARKED)
            wait(m, clause, m[position] + AWAITING_ON)
            return True
    return False
