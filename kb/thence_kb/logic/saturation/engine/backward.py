"""Backward simplification: the active clauses that a newly given one subsumes, cuts or rewrites."""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.active import retire
from thence_kb.logic.saturation.engine.clauses import body_end, load_draft
from thence_kb.logic.saturation.engine.index import overlaps
from thence_kb.logic.saturation.engine.layout import (
    ACTIVE,
    BODY,
    CLAUSE,
    COUNT,
    DRAFT,
    ELIGIBLE_LITERALS,
    ELIGIBLE_SUBTERMS,
    FIRST_ENTRY,
    HEADS,
    LITERAL_COUNT,
    NEXT_OF_CLAUSE,
    OTHER_LITERALS,
    OTHER_SUBTERMS,
    PARTNERS,
    REWRITERS,
    SIZE,
    STATUS,
    TERM,
    TREE,
    VISIT,
    VISITED,
)
from thence_kb.logic.saturation.engine.memory import Memory
from thence_kb.logic.saturation.engine.rewriting import rewrite_draft
from thence_kb.logic.saturation.engine.simplification import apply_relation
from thence_kb.logic.saturation.engine.subsumption import (
    SUBSUMES,
    UNRELATED,
    key_literal,
    may_subsume,
    relate,
)
from thence_kb.logic.saturation.engine.terms import after, orientations, probe
from thence_kb.logic.saturation.engine.unification import match, undo


@routine
def find_victims(m: Memory, given: int) -> None:
    """Put in PARTNERS entries of the clauses that the given clause may simplify."""
    m[PARTNERS + COUNT] = 0
    literal = key_literal(m, given)
    for negate in range(2):
        for flip in range(orientations(m, literal)):
            for tree in (ELIGIBLE_LITERALS, OTHER_LITERALS):
                overlaps(m, tree, probe(m, literal, negate, flip), False)
    entry = m[given + FIRST_ENTRY]
    while entry:
        if m[entry + TREE] == REWRITERS:
            for tree in (ELIGIBLE_SUBTERMS, OTHER_SUBTERMS):
                overlaps(m, tree, m[entry + TERM], False)
        entry = m[entry + NEXT_OF_CLAUSE]
    m[VISIT] += 1


@routine
def simplify_victim(m: Memory, given: int, entry: int) -> bool:
    """Retire the entry's clause if it can be simplified, and say whether the draft is to replace it."""
    clause = m[entry + CLAUSE]
    if clause == given or m[clause + STATUS] != ACTIVE:
        return False
    if m[entry + TREE] >= ELIGIBLE_SUBTERMS:
        if not _has_matching_side(m, given + BODY, m[entry + TERM]):
            return False
        load_draft(m, clause)
        if not rewrite_draft(m):
            return False
        retire(m, clause)
        return True
    if m[clause + VISITED] == m[VISIT] or not may_subsume(m, given, clause + HEADS, m[clause + SIZE]):
        return False
    m[clause + VISITED] = m[VISIT]
    outcome = relate(m, given, clause + BODY, body_end(m, clause), m[clause + LITERAL_COUNT])
    if outcome == UNRELATED:
        return False
    load_draft(m, clause)
    apply_relation(m, given, outcome if outcome == SUBSUMES else outcome - clause - BODY + DRAFT)
    retire(m, clause)
    return outcome != SUBSUMES


@routine
def _has_matching_side(m: Memory, equation: int, term: int) -> bool:
    matches = False
    for side in (equation + 1, after(m, equation + 1)):
        matches |= m[side] >= 0 and match(m, side, after(m, side), term)
        undo(m, 0)
    return matches
