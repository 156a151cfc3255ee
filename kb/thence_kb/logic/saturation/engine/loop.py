"""The given-clause loop.

Take the best passive clause and simplify it by the active ones. Make it active, and simplify them by it.
Draw every conclusion between it and them, and make those passive. If no passive clause is left, every
inference has been made or is redundant: the clauses are saturated.
"""

import numpy as np
from numpy.typing import NDArray

from thence_kb.compiled import kernel_with, routine
from thence_kb.logic.saturation.engine.active import activate, park_if_off, retire
from thence_kb.logic.saturation.engine.admission import admit_draft, file_clause
from thence_kb.logic.saturation.engine.backward import find_victims, simplify_victim
from thence_kb.logic.saturation.engine.clauses import (
    begin_draft,
    body_end,
    finish_draft,
    is_answer,
    load_draft,
    record,
    store_draft,
)
from thence_kb.logic.saturation.engine.inference import combine, find_partners, fold
from thence_kb.logic.saturation.engine.layout import (
    ANSWERED,
    BODY,
    CAPACITY,
    CLAUSE,
    COUNT,
    CRAMPED,
    DRAFT,
    DRAFT_DEPTH,
    DRAFT_END,
    DRAFT_FROM_GOAL,
    DRAFT_HISTORY,
    ELIGIBLE_LITERALS,
    ELIGIBLE_SUBTERMS,
    EXHAUSTED,
    FIRST_ENTRY,
    HEAP,
    INPUT,
    INPUT_END,
    NEXT_INPUT,
    NEXT_OF_CLAUSE,
    OUTCOME,
    PARTNERS,
    PENDING_ENTRY,
    PENDING_FOLD,
    PENDING_PARTNER,
    RESULT,
    RUNNING,
    SIZE,
    SPLITTING,
    TOP,
    TREE,
    UNSOLVED,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, item, pointer_to
from thence_kb.logic.saturation.engine.passive import dequeue, pass_turn
from thence_kb.logic.saturation.engine.sat import solve
from thence_kb.logic.saturation.engine.selection import is_supported
from thence_kb.logic.saturation.engine.simplification import apply_subsumers, simplify_draft
from thence_kb.logic.saturation.engine.splitting import adopt_model, contradict, split
from thence_kb.logic.saturation.engine.terms import after, measure_cell, orientations
from thence_kb.logic.saturation.engine.unification import reset


@kernel_with(_nrt=False)
def run(words: NDArray[np.int32], work: int) -> None:
    """Search until there is an OUTCOME, or about so much `work` has been done."""
    m = pointer_to(words)
    m[WORK] = 0
    reset(m)
    while m[OUTCOME] == RUNNING and m[WORK] < work:
        if 2 * m[TOP] - HEAP > m[CAPACITY]:
            m[OUTCOME] = CRAMPED
        elif m[PENDING_ENTRY]:
            if _infer(m, m[PENDING_ENTRY]) and finish_draft(m):
                admit_draft(m)
            reset(m)
        elif m[NEXT_INPUT] < m[INPUT_END]:
            _draft_input(m)
            admit_draft(m)
        elif m[UNSOLVED]:
            if solve(m, work):
                adopt_model(m)
        else:
            given = _next_given(m)
            if given:
                _give(m, given)


@routine
def _draft_input(m: Memory) -> None:
    """An input is its number, whether it is a goal, the depth it starts at, its size, and its symbols."""
    start = m[NEXT_INPUT] + 4
    number, from_goal, depth, size = m[start - 4], m[start - 3], m[start - 2], m[start - 1]
    for offset in range(size - 1, -1, -1):
        measure_cell(m, DRAFT + offset, m[start + offset])
    m[DRAFT_END], m[NEXT_INPUT] = DRAFT + size, start + size
    begin_draft(m, 0)
    record(m, INPUT, number, 0, 0)
    m[DRAFT_FROM_GOAL], m[DRAFT_DEPTH] = from_goal, depth


@routine
def _next_given(m: Memory) -> int:
    """Take a passive clause and simplify it in full. Returns what is left to activate, or 0."""
    clause = dequeue(m)
    if clause == 0:
        m[OUTCOME] = EXHAUSTED
        return 0
    if park_if_off(m, clause):
        return 0
    load_draft(m, clause)
    if not (simplify_draft(m) and apply_subsumers(m)):
        retire(m, clause)
        return 0
    if m[DRAFT_HISTORY + COUNT]:
        retire(m, clause)
        clause = store_draft(m)
    if m[clause + SIZE] == 0:
        contradict(m, clause)
        return 0
    return 0 if m[SPLITTING] and split(m, clause) else clause


@routine
def _give(m: Memory, given: int) -> None:
    pass_turn(m)
    activate(m, given)
    find_victims(m, given)
    for index in range(m[PARTNERS + COUNT]):
        if simplify_victim(m, given, item(m, PARTNERS, index)):
            file_clause(m, store_draft(m))
    if is_answer(m, given):
        m[OUTCOME], m[RESULT] = ANSWERED, given
    _begin_entry(m, m[given + FIRST_ENTRY])


@routine
def _begin_entry(m: Memory, entry: int) -> None:
    """Line up the inferences that one entry of the given clause takes part in."""
    while entry and not ELIGIBLE_LITERALS <= m[entry + TREE] <= ELIGIBLE_SUBTERMS:
        entry = m[entry + NEXT_OF_CLAUSE]
    m[PENDING_ENTRY] = entry
    if entry:
        clause = m[entry + CLAUSE]
        has_folds = is_supported(m, clause) and m[entry + TREE] != ELIGIBLE_SUBTERMS
        m[PENDING_FOLD] = 2 * (clause + BODY if has_folds else body_end(m, clause))
        m[PENDING_PARTNER] = 0
        find_partners(m, entry)


@routine
def _infer(m: Memory, entry: int) -> bool:
    """Try the next inference in line, and say whether it has left a conclusion in BUILD."""
    clause, literal, flip = m[entry + CLAUSE], m[PENDING_FOLD] >> 1, m[PENDING_FOLD] & 1
    m[WORK] += 1
    if literal < body_end(m, clause):
        m[PENDING_FOLD] = 2 * literal + 1 if flip + 1 < orientations(m, literal) else 2 * after(m, literal)
        return fold(m, entry, literal, flip)
    if m[PENDING_PARTNER] < m[PARTNERS + COUNT]:
        partner = item(m, PARTNERS, m[PENDING_PARTNER])
        m[PENDING_PARTNER] += 1
        return (is_supported(m, clause) or is_supported(m, m[partner + CLAUSE])) and combine(
            m, entry, partner
        )
    _begin_entry(m, m[entry + NEXT_OF_CLAUSE])
    return False
