"""Splitting, after Voronkov's AVATAR.

A clause whose components share no variable is true just when one of them is. Each component gets a name,
and the clause goes to the SAT solver as a disjunction of names. The components that are true in its model
join the search, each assuming its own name, and conclusions inherit their premises' assumptions. An empty
clause then says only that its assumptions cannot all hold, and the solver must find another model.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.active import park_if_off, wait
from thence_kb.logic.saturation.engine.clauses import (
    begin_draft,
    body_end,
    digest_draft,
    find_draft,
    load_draft,
    record,
    remove_literal,
    store_draft,
)
from thence_kb.logic.saturation.engine.layout import (
    ACTIVE,
    ASSUMPTION_COUNT,
    AWAITING_OFF,
    AWAITING_ON,
    BODY,
    BY_POSITION,
    CHANGED,
    COMPONENT,
    COUNT,
    CUT,
    DEFINITION,
    DEPTH,
    DRAFT,
    DRAFT_ASSUMPTIONS,
    DRAFT_DEPTH,
    DRAFT_END,
    DRAFT_FROM_GOAL,
    FIRST_ENTRY,
    FROM_GOAL,
    IS_ON,
    LITERAL_COUNT,
    MATCHES,
    NAME_WORDS,
    NAMES,
    NEW_MEMBERS,
    NEW_PREMISES,
    OUTCOME,
    PARKED,
    PATH,
    REDUNDANT,
    REFUTED,
    RESULT,
    SIZE_BITS,
    SPLIT,
    START,
    STATUS,
    VALUE,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import (
    Memory,
    allocate_zeros,
    contains,
    copy,
    item,
    push,
    remember,
)
from thence_kb.logic.saturation.engine.passive import enqueue
from thence_kb.logic.saturation.engine.sat import add_sat_clause
from thence_kb.logic.saturation.engine.terms import after, head
from thence_kb.logic.saturation.engine.unification import bind, undo

NEVER, WHEN_GIVEN, WHEN_DERIVED = range(3)


@routine
def _root(m: Memory, offset: int) -> int:
    while m[BY_POSITION + offset] != offset:
        offset = m[BY_POSITION + offset]
    return offset


@routine
def _find_components(m: Memory, clause: int) -> int:
    """Join literals that share a variable in BY_POSITION, under the first of them. Returns how many sets."""
    body, count = clause + BODY, 0
    literal = body
    while literal < body_end(m, clause):
        m[BY_POSITION + literal - body] = literal - body
        count += 1
        for position in range(literal, after(m, literal)):
            if m[position] >= 0:
                continue
            slot = MATCHES + ~head(m, position)
            if m[slot] == 0:
                bind(m, slot, literal)
            one, other = _root(m, m[slot] - body), _root(m, literal - body)
            m[BY_POSITION + max(one, other)] = min(one, other)
            count -= one != other
        literal = after(m, literal)
    undo(m, 0)
    return count


@routine
def _draft_component(m: Memory, clause: int, first: int) -> None:
    literal, end = first, DRAFT
    while literal < body_end(m, clause):
        if _root(m, literal - clause - BODY) == first - clause - BODY:
            end = copy(m, literal, after(m, literal), end)
        literal = after(m, literal)
    m[DRAFT_END] = end


@routine
def _name_draft(m: Memory, clause: int) -> int:
    """The name of the component in the draft, which is new unless the component has been met before."""
    digest = digest_draft(m)
    component = find_draft(m, NAMES, digest)
    if component:
        return m[body_end(m, component)]
    name = allocate_zeros(m, NAME_WORDS)
    begin_draft(m, 0)
    m[DRAFT_FROM_GOAL], m[DRAFT_DEPTH] = m[clause + FROM_GOAL], m[clause + DEPTH]
    push(m, DRAFT_ASSUMPTIONS, name)
    record(m, COMPONENT, 0, 0, 0)
    component = m[name + DEFINITION] = store_draft(m)
    remember(m, NAMES, digest, component)
    wait(m, component, name + AWAITING_ON)
    if m[component + LITERAL_COUNT] == 1:
        _exclude_complement(m, component)
    return name


@routine
def _exclude_complement(m: Memory, component: int) -> None:
    """Tell the solver at once if the negation of a new one-literal component has a name as well."""
    m[DRAFT] ^= 1 << SIZE_BITS
    complement = find_draft(m, NAMES, digest_draft(m))
    if complement:
        load_draft(m, component)
        remove_literal(m, DRAFT, CUT, complement)
        contradict(m, store_draft(m))


@routine
def _tell_solver(m: Memory, clause: int, names: int, end: int) -> None:
    """Add: if the clause's assumptions hold, so does one of the names between two addresses."""
    m[NEW_MEMBERS + COUNT] = m[NEW_PREMISES + COUNT] = 0
    start = body_end(m, clause)
    for position in range(start, start + m[clause + ASSUMPTION_COUNT]):
        push(m, NEW_MEMBERS, 2 * m[position] + 1)
    for position in range(names, end):
        if contains(m, NEW_MEMBERS, 2 * m[position] + 1):
            return
        if not contains(m, NEW_MEMBERS, 2 * m[position]):
            push(m, NEW_MEMBERS, 2 * m[position])
        push(m, NEW_PREMISES, m[position])
    add_sat_clause(m, clause)


@routine
def contradict(m: Memory, empty_clause: int) -> None:
    if m[empty_clause + ASSUMPTION_COUNT]:
        _tell_solver(m, empty_clause, 0, 0)
    else:
        m[OUTCOME], m[RESULT] = REFUTED, empty_clause


@routine
def split(m: Memory, clause: int) -> bool:
    """Hand the clause to the solver if it has several components, or is one that has a name already."""
    first_rule = m[body_end(m, clause) + m[clause + ASSUMPTION_COUNT]]
    # A clause that has been active may have made its own component redundant.
    if first_rule == COMPONENT or m[clause + FIRST_ENTRY]:
        return False
    if _find_components(m, clause) == 1:
        _draft_component(m, clause, clause + BODY)
        component = find_draft(m, NAMES, digest_draft(m))
        if component == 0:
            return False
    literal, end = clause + BODY, PATH
    while literal < body_end(m, clause):
        if _root(m, literal - clause - BODY) == literal - clause - BODY:
            _draft_component(m, clause, literal)
            m[end] = _name_draft(m, clause)
            end += 1
        literal = after(m, literal)
    _tell_solver(m, clause, PATH, end)
    m[clause + STATUS] = REDUNDANT
    m[SPLIT] += 1
    return True


@routine
def adopt_model(m: Memory) -> None:
    """Park and wake clauses to suit the solver's new model."""
    flipped = 0
    for index in range(m[CHANGED + COUNT]):
        name = item(m, CHANGED, index)
        if m[name + IS_ON] != int(m[name + VALUE] > 0):
            m[name + IS_ON] ^= 1
            m[m[CHANGED + START] + flipped] = name
            flipped += 1
    m[CHANGED + COUNT] = 0
    for index in range(flipped):
        name = item(m, CHANGED, index)
        waiting_list = name + (AWAITING_ON if m[name + IS_ON] else AWAITING_OFF)
        link, m[waiting_list] = m[waiting_list], 0
        while link:
            clause, link = m[link], m[link + 1]
            status = m[clause + STATUS]
            m[WORK] += 4
            if (status == ACTIVE or status == PARKED) and not park_if_off(m, clause) and status == PARKED:  # noqa: SIM109
                enqueue(m, clause)
