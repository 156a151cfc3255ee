"""The generating rules of the superposition calculus, where σ is a most general unifier.

    resolution            C ∨ A,  D ∨ ¬B        ⊢  (C ∨ D)σ              Aσ = Bσ
    factoring             C ∨ A ∨ B             ⊢  (C ∨ A)σ              Aσ = Bσ
    superposition         C[u],  D ∨ l = r      ⊢  (C[r] ∨ D)σ           uσ = lσ, u not a variable
    equality resolution   C ∨ s ≠ t             ⊢  Cσ                    sσ = tσ
    equality factoring    C ∨ l = r ∨ s = t     ⊢  (C ∨ r ≠ t ∨ s = t)σ  lσ = sσ

The literals worked on are eligible, and neither `lσ` nor the side that holds `uσ` is the smaller side of
its equation. Each rule leaves its conclusion in BUILD and says whether there is one.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import begin_draft, body_end, record
from thence_kb.logic.saturation.engine.index import overlaps
from thence_kb.logic.saturation.engine.layout import (
    ACTIVE_SINCE,
    ACTIVE_UNTIL,
    BODY,
    BUILD,
    BUILD_END,
    CLAUSE,
    COUNT,
    DEPTH,
    DIFFERS,
    DRAFT_DEPTH,
    ELIGIBLE_LITERALS,
    ELIGIBLE_SIDES,
    ELIGIBLE_SUBTERMS,
    EQUALITY_FACTORING,
    EQUALITY_RESOLUTION,
    EQUALS,
    FACTORING,
    LITERAL,
    ORIENTED,
    PARTNERS,
    PROBE,
    RESOLUTION,
    SIZE_BITS,
    SUPERPOSITION,
    TERM,
    TREE,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory
from thence_kb.logic.saturation.engine.ordering import greater
from thence_kb.logic.saturation.engine.terms import (
    after,
    head,
    is_equation,
    is_negative,
    measure,
    other_side,
    probe,
    same,
)
from thence_kb.logic.saturation.engine.unification import emit, emit_term, emit_without, overflowed, unify


@routine
def find_partners(m: Memory, entry: int) -> None:
    """Put in PARTNERS the entries of active clauses that one of the given clause's may combine with."""
    tree, term = m[entry + TREE], m[entry + TERM]
    m[PARTNERS + COUNT] = 0
    if tree == ELIGIBLE_LITERALS and not is_equation(m, term):
        overlaps(m, ELIGIBLE_LITERALS, probe(m, term, 1, 0), True)
    elif tree == ELIGIBLE_SIDES:
        overlaps(m, ELIGIBLE_SUBTERMS, term, True)
    elif tree == ELIGIBLE_SUBTERMS:
        overlaps(m, ELIGIBLE_SIDES, term, True)


@routine
def combine(m: Memory, entry: int, partner: int) -> bool:
    """Resolution or superposition between two entries."""
    given, other = m[entry + CLAUSE], m[partner + CLAUSE]
    # A clause that was parked has met the clauses that have been active since before then.
    if m[other + ACTIVE_SINCE] < m[given + ACTIVE_UNTIL]:
        return False
    m[WORK] += 6
    if m[entry + TREE] == ELIGIBLE_LITERALS:
        return _resolve(m, entry, partner)
    if m[entry + TREE] == ELIGIBLE_SIDES:
        entry, partner = partner, entry
    elif given == other:
        return False
    return _superpose(m, entry, partner)


@routine
def _conclude(m: Memory, rule: int, clause: int, position: int, partner: int, partner_position: int) -> None:
    """Begin the draft's history. Without a partner, both positions lie in `clause`."""
    begin_draft(m, clause)
    record(m, rule, position - clause - BODY, partner, partner_position - (partner or clause) - BODY)
    m[DRAFT_DEPTH] = 1 + max(m[clause + DEPTH], m[(partner or clause) + DEPTH])


@routine
def _resolve(m: Memory, entry: int, partner: int) -> bool:
    clause, literal = m[entry + CLAUSE], m[entry + TERM]
    other, complement = m[partner + CLAUSE], m[partner + TERM]
    if not unify(m, 2 * probe(m, literal, 1, 0), 2 * complement + 1):
        return False
    emit_without(m, clause + BODY, body_end(m, clause), literal, 0)
    emit_without(m, other + BODY, body_end(m, other), complement, 1)
    _conclude(m, RESOLUTION, clause, literal, other, complement)
    return True


@routine
def _stays_ahead(m: Memory, entry: int, bank: int) -> bool:
    """Whether the entry's side of its equation is still not the smaller one under the unifier."""
    if m[entry + ORIENTED]:
        return True
    literal = m[entry + LITERAL]
    emit_term(m, literal, bank)
    if overflowed(m):
        return True
    measure(m, BUILD, m[BUILD_END], BUILD)
    m[BUILD_END] = BUILD
    side, other = BUILD + 1, after(m, BUILD + 1)
    if m[entry + TERM] >= after(m, literal + 1):
        side, other = other, side
    return not greater(m, other, side) and (head(m, literal) == DIFFERS or not same(m, side, other))


@routine
def _superpose(m: Memory, into: int, source: int) -> bool:
    clause, term = m[into + CLAUSE], m[into + TERM]
    other, equation, left = m[source + CLAUSE], m[source + LITERAL], m[source + TERM]
    if not (unify(m, 2 * term, 2 * left + 1) and _stays_ahead(m, source, 1) and _stays_ahead(m, into, 0)):
        return False
    start = position = clause + BODY
    while position < body_end(m, clause):
        if m[position] == m[term] and same(m, position, term):
            emit(m, start, position, 0)
            emit_term(m, other_side(m, equation, left), 1)
            start = position = after(m, position)
        else:
            position += 1
    emit(m, start, position, 0)
    emit_without(m, other + BODY, body_end(m, other), equation, 1)
    _conclude(m, SUPERPOSITION, clause, term, other, left)
    return True


@routine
def fold(m: Memory, entry: int, other: int, flip: int) -> bool:
    """A rule with one premise, between an entry and a literal of the same clause, which may be its own."""
    clause, literal, tree = m[entry + CLAUSE], m[entry + LITERAL], m[entry + TREE]
    if tree == ELIGIBLE_SIDES:
        if other == literal or head(m, other) != EQUALS:
            return False
        return _factor_equations(m, entry, other, after(m, other + 1) if flip else other + 1)
    if tree != ELIGIBLE_LITERALS or flip or head(m, literal) == EQUALS:
        return False
    if head(m, literal) == DIFFERS:
        rule = EQUALITY_RESOLUTION
        applies = other == literal and unify(m, 2 * (literal + 1), 2 * after(m, literal + 1))
    else:
        rule = FACTORING
        applies = other != literal and not is_negative(m, literal) and unify(m, 2 * literal, 2 * other)
    if applies:
        emit_without(m, clause + BODY, body_end(m, clause), other, 0)
        _conclude(m, rule, clause, other, 0, literal)
    return applies


@routine
def _factor_equations(m: Memory, entry: int, other: int, side: int) -> bool:
    clause, literal, left = m[entry + CLAUSE], m[entry + LITERAL], m[entry + TERM]
    if not (unify(m, 2 * left, 2 * side) and _stays_ahead(m, entry, 0)):
        return False
    m[PROBE] = DIFFERS << SIZE_BITS
    emit(m, PROBE, PROBE + 1, 0)
    emit_term(m, other_side(m, literal, left), 0)
    emit_term(m, other_side(m, other, side), 0)
    emit_without(m, clause + BODY, body_end(m, clause), literal, 0)
    _conclude(m, EQUALITY_FACTORING, clause, left, 0, side)
    return True
