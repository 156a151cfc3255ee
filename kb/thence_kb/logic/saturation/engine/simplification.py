"""Forward simplification: what the active clauses can do to the draft.

Each step leaves the draft smaller, or finds it redundant. A routine that returns False has found that.
Either way the draft takes on the assumptions of the clauses used.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import (
    count_literals,
    finish_draft,
    record,
    rely_on,
    remove_literal,
)
from thence_kb.logic.saturation.engine.index import generalisations
from thence_kb.logic.saturation.engine.layout import (
    CLAUSE,
    CUT,
    DIFFERS,
    DRAFT,
    DRAFT_COPIED,
    DRAFT_END,
    DRAFT_FEATURES,
    EQUALITY_RESOLUTION,
    EQUALS,
    FACTORING,
    HAS_PERMUTATIONS,
    LOSSY,
    MATCHES,
    MERGE,
    POPULATION,
    PROBE,
    SIMPLIFIERS,
    SIZE_BITS,
    SUBSUMED,
    SUBSUMERS,
    TERM,
    UNITS,
    VISIT,
    VISITED,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, copy, item
from thence_kb.logic.saturation.engine.permutations import is_permutation
from thence_kb.logic.saturation.engine.rewriting import rewrite_draft
from thence_kb.logic.saturation.engine.subsumption import (
    SUBSUMES,
    UNRELATED,
    may_subsume,
    note_features,
    relate,
)
from thence_kb.logic.saturation.engine.terms import after, count_variables, head, is_equation, probe, same
from thence_kb.logic.saturation.engine.unification import emit_without, match, reset, undo, unify

# Condensing takes cubic time at worst.
_MAX_CONDENSED = 200


@routine
def simplify_draft(m: Memory) -> bool:
    """The cheap steps, which every new clause goes through."""
    if not _tidy(m):
        return False
    if rewrite_draft(m) and not _tidy(m):
        return False
    if m[DRAFT_END] - DRAFT <= _MAX_CONDENSED:
        _condense(m)
    return m[UNITS + POPULATION] == 0 or _apply_units(m)


@routine
def _tidy(m: Memory) -> bool:
    """Drop repeated literals and `t ≠ t`, solve `X ≠ t` for `X`, and notice tautologies."""
    literal = DRAFT
    while literal < m[DRAFT_END]:
        if is_equation(m, literal):
            if same(m, literal + 1, after(m, literal + 1)):
                if head(m, literal) == EQUALS:
                    return False
                remove_literal(m, literal, EQUALITY_RESOLUTION, 0)
                continue
            if m[HAS_PERMUTATIONS] and head(m, literal) == EQUALS and is_permutation(m, literal):
                m[LOSSY] = 1  # A hash is no proof.
                return False
            if head(m, literal) == DIFFERS and _eliminate_variable(m, literal):
                literal = DRAFT
                continue
        twin = _earlier_twin(m, literal)
        if twin == 0:
            literal = after(m, literal)
        elif m[twin] == m[literal]:
            remove_literal(m, literal, MERGE, 0)
        else:
            return False
    return True


@routine
def _eliminate_variable(m: Memory, literal: int) -> bool:
    left, right = literal + 1, after(m, literal + 1)
    if m[left] >= 0 and m[right] >= 0:
        return False
    if not unify(m, 2 * left, 2 * right):
        reset(m)
        return False
    emit_without(m, DRAFT, m[DRAFT_END], literal, 0)
    if not finish_draft(m):
        return False
    record(m, EQUALITY_RESOLUTION, literal - DRAFT, 0, 0)
    return True


@routine
def _is_mirrored(m: Memory, one: int, other: int) -> bool:
    return same(m, one + 1, after(m, other + 1)) and same(m, after(m, one + 1), other + 1)


@routine
def _earlier_twin(m: Memory, literal: int) -> int:
    """An earlier literal of the draft with the same atom, or 0."""
    other = DRAFT
    while other < literal:
        if (m[other] ^ m[literal]) & ~(1 << SIZE_BITS) == 0:
            offset, size = 1, after(m, literal) - literal
            while offset < size and m[other + offset] == m[literal + offset]:
                offset += 1
            if offset == size or (is_equation(m, literal) and _is_mirrored(m, other, literal)):
                return other
        other = after(m, other)
        m[WORK] += 1
    return 0


@routine
def _condense(m: Memory) -> None:
    """Drop each literal that becomes another one by binding only variables of its own."""
    literal = DRAFT
    while literal < m[DRAFT_END]:
        other = DRAFT if count_variables(m, literal) else m[DRAFT_END]
        while other < m[DRAFT_END] and not (
            head(m, other) == head(m, literal) and other != literal and _folds_onto(m, literal, other)
        ):
            other = after(m, other)
        if other < m[DRAFT_END]:
            record(m, FACTORING, literal - DRAFT, 0, other - DRAFT)
            m[DRAFT_END] = copy(m, after(m, literal), m[DRAFT_END], literal)
        else:
            literal = after(m, literal)


@routine
def _folds_onto(m: Memory, literal: int, other: int) -> bool:
    position = DRAFT if match(m, literal, after(m, literal), other) else 0
    while DRAFT <= position < m[DRAFT_END]:
        if position == literal:
            position = after(m, literal)
            continue
        value = m[MATCHES + ~head(m, position)] if m[position] < 0 else 0
        if value and m[value] != m[position]:
            break
        position += 1
    undo(m, 0)
    m[WORK] += 3
    return position == m[DRAFT_END]


@routine
def _matching_unit(m: Memory, literal: int) -> int:
    for index in range(generalisations(m, UNITS, literal)):
        entry = item(m, SIMPLIFIERS, index)
        matches = match(m, m[entry + TERM], after(m, m[entry + TERM]), literal)
        undo(m, 0)
        if matches and m[entry + CLAUSE] != m[DRAFT_COPIED]:
            return m[entry + CLAUSE]
    return 0


@routine
def _implying_unit(m: Memory, literal: int) -> int:
    """A unit that subsumes the literal or, for `u[s] = u[t]`, subsumes `s = t`; or 0."""
    unit = _matching_unit(m, literal)
    if head(m, literal) != EQUALS:
        return unit
    s, t = literal + 1, after(m, literal + 1)
    while unit == 0 and m[s] >= 0 and head(m, s) == head(m, t):
        left, right, end, differences = s + 1, t + 1, after(m, s), 0
        while left < end:
            if not same(m, left, right):
                s, t, differences = left, right, differences + 1
            left, right = after(m, left), after(m, right)
        if differences != 1:
            break
        end = copy(m, t, after(m, t), copy(m, s, after(m, s), PROBE + 1))
        m[PROBE] = EQUALS << SIZE_BITS | (end - PROBE)
        unit = _matching_unit(m, PROBE)
    return unit


@routine
def _apply_units(m: Memory) -> bool:
    literal = DRAFT
    while literal < m[DRAFT_END]:
        unit = _implying_unit(m, literal)
        if unit:
            rely_on(m, unit)
            m[SUBSUMED] += 1
            return False
        unit = _matching_unit(m, probe(m, literal, 1, 0))
        if unit:
            remove_literal(m, literal, CUT, unit)
        else:
            literal = after(m, literal)
    return True


@routine
def apply_subsumers(m: Memory) -> bool:
    """The dear step, mostly kept for given clauses: subsumption and cuts by clauses of several literals."""
    outcome = _find_subsumer(m)
    while outcome > SUBSUMES:
        outcome = _find_subsumer(m)
    return outcome == UNRELATED


@routine
def _find_subsumer(m: Memory) -> int:
    end, literal = m[DRAFT_END], DRAFT
    count = count_literals(m, DRAFT, end)
    if count < 2:
        return UNRELATED
    note_features(m, DRAFT, end, DRAFT_FEATURES)
    m[VISIT] += 1
    while literal < end:
        for negate in range(2):
            for index in range(generalisations(m, SUBSUMERS, probe(m, literal, negate, 0))):
                clause = m[item(m, SIMPLIFIERS, index) + CLAUSE]
                if m[clause + VISITED] == m[VISIT] or not may_subsume(m, clause, DRAFT_FEATURES, end - DRAFT):
                    continue
                m[clause + VISITED] = m[VISIT]
                outcome = relate(m, clause, DRAFT, end, count)
                if outcome != UNRELATED:
                    apply_relation(m, clause, outcome)
                    return outcome
        literal = after(m, literal)
    return UNRELATED


@routine
def apply_relation(m: Memory, clause: int, outcome: int) -> None:
    """Act on the finding that a clause subsumes the draft, or cuts a literal from it."""
    if outcome == SUBSUMES:
        rely_on(m, clause)
        m[SUBSUMED] += 1
    else:
        remove_literal(m, outcome, CUT, clause)
