"""What becomes of a new clause: it is simplified, and unless it is redundant or known, made passive."""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.active import retire
from thence_kb.logic.saturation.engine.clauses import digest_draft, find_draft, store_draft
from thence_kb.logic.saturation.engine.layout import (
    COUNT,
    DEPTH,
    EARLY_SUBSUMPTION,
    GENERATED,
    KEPT,
    KNOWN_CLAUSES,
    NAMES,
    SIZE,
    SPLITTING,
    TOP,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, remember
from thence_kb.logic.saturation.engine.passive import enqueue
from thence_kb.logic.saturation.engine.simplification import apply_subsumers, simplify_draft
from thence_kb.logic.saturation.engine.splitting import WHEN_DERIVED, WHEN_GIVEN, contradict, split


@routine
def admit_draft(m: Memory) -> None:
    m[GENERATED] += 1
    m[WORK] += 20
    # What is simplified under further assumptions must be kept for when they no longer hold.
    original = store_draft(m) if m[NAMES + COUNT] else 0
    top = m[TOP]
    survives = simplify_draft(m) and (not m[EARLY_SUBSUMPTION] or apply_subsumers(m))
    if original:
        retire(m, original)
        if m[TOP] == top:
            m[TOP] = original
    if not survives:
        return
    digest = digest_draft(m)
    if find_draft(m, KNOWN_CLAUSES, digest):
        return
    clause = store_draft(m)
    top = m[TOP]
    if file_clause(m, clause):
        m[KEPT] += 1
        remember(m, KNOWN_CLAUSES, digest, clause)
    elif m[TOP] == top:
        m[TOP] = clause


@routine
def file_clause(m: Memory, clause: int) -> bool:
    """Send a stored clause to the solver or the passive queues. False if none would have it."""
    if m[clause + SIZE] == 0:
        contradict(m, clause)
        return True
    is_due = m[SPLITTING] == WHEN_DERIVED or (m[SPLITTING] == WHEN_GIVEN and m[clause + DEPTH] == 0)
    return (is_due and split(m, clause)) or enqueue(m, clause)
