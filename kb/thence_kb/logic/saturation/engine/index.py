"""Discrimination trees: tries over the first symbols of terms.

A retrieval follows only the branches that could suit the query. It gives candidates, which the caller
still matches or unifies. Trees that are asked for generalisations tell variables apart: the key of a
repeated variable names the depth where it first occurred. In the others all variables look alike.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.layout import (
    ARITY,
    CHILDREN,
    CLAUSE,
    COUNT,
    ENTRIES,
    ENTRY_WORDS,
    FIRST_ENTRY,
    FUNCTION_CHILD,
    KEY,
    KEY_ARITY,
    LITERAL,
    NEXT,
    NEXT_OF_CLAUSE,
    NODE,
    NODE_WORDS,
    ORIENTED,
    PARENT,
    PARTNERS,
    PATH,
    POPULATION,
    PREVIOUS,
    SIBLING,
    SIMPLIFIERS,
    STACK,
    SUBSUMERS,
    TERM,
    TREE,
    VARIABLE_CHILD,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import (
    Memory,
    allocate,
    allocate_zeros,
    mix,
    push,
    remember,
    slot_for,
)
from thence_kb.logic.saturation.engine.terms import about, after, head, same

_ANY = -1
_EXACT_DEPTH = 48
_ROUGH_DEPTH = 20
# A node's further children are found by hashing.
_LISTED_CHILDREN = 4


@routine
def _function_child(m: Memory, node: int, symbol: int) -> int:
    child = m[node + FUNCTION_CHILD]
    for _ in range(_LISTED_CHILDREN):
        if child == 0 or m[child + KEY] == symbol:
            return child
        child = m[child + SIBLING]
    if child == 0:
        return 0
    digest = mix(mix(0, node), symbol)
    slot = slot_for(m, CHILDREN, digest, 0)
    while m[slot] and (m[m[slot] + PARENT] != node or m[m[slot] + KEY] != symbol):
        slot = slot_for(m, CHILDREN, digest, slot)
    return m[slot]


@routine
def _descend(m: Memory, node: int, key: int) -> int:
    """The node's child for a key, made if need be."""
    child = _function_child(m, node, key) if key >= 0 else m[node + VARIABLE_CHILD]
    while child and m[child + KEY] != key:
        child = m[child + SIBLING]
    if child:
        return child
    child = allocate_zeros(m, NODE_WORDS)
    m[child + KEY], m[child + PARENT] = key, node
    link = node + VARIABLE_CHILD
    if key >= 0:
        m[child + KEY_ARITY] = about(m, key, ARITY)
        link, listed = node + FUNCTION_CHILD, 0
        while m[link] and listed < _LISTED_CHILDREN:
            link, listed = m[link] + SIBLING, listed + 1
        if listed == _LISTED_CHILDREN:
            remember(m, CHILDREN, mix(mix(0, node), key), child)
    m[child + SIBLING] = m[link]
    m[link] = child
    return child


@routine
def add_entry(m: Memory, tree: int, clause: int, literal: int, term: int, oriented: bool) -> None:
    """Give the clause an entry for a term, which retrievals see once it is linked."""
    exact = tree <= SUBSUMERS
    node = tree
    for position in range(term, min(after(m, term), term + (_EXACT_DEPTH if exact else _ROUGH_DEPTH))):
        key = head(m, position)
        if key < 0:
            first = term
            while m[first] != m[position]:
                first += 1
            key = _ANY - 1 - (first - term) if exact and first < position else _ANY
        node = _descend(m, node, key)
        m[WORK] += 4
    entry = allocate(m, ENTRY_WORDS)
    m[entry + CLAUSE], m[entry + LITERAL], m[entry + TERM] = clause, literal, term
    m[entry + TREE], m[entry + NODE], m[entry + ORIENTED] = tree, node, int(oriented)
    m[entry + NEXT_OF_CLAUSE] = m[clause + FIRST_ENTRY]
    m[clause + FIRST_ENTRY] = entry


@routine
def _populate(m: Memory, node: int, change: int) -> None:
    while node:
        m[node + POPULATION] += change
        m[WORK] += 1
        node = m[node + PARENT]


@routine
def link_entries(m: Memory, clause: int) -> None:
    entry = m[clause + FIRST_ENTRY]
    while entry:
        link = m[entry + NODE] + ENTRIES
        m[entry + PREVIOUS], m[entry + NEXT] = link, m[link]
        if m[link]:
            m[m[link] + PREVIOUS] = entry + NEXT
        m[link] = entry
        _populate(m, m[entry + NODE], 1)
        entry = m[entry + NEXT_OF_CLAUSE]


@routine
def unlink_entries(m: Memory, clause: int) -> None:
    entry = m[clause + FIRST_ENTRY]
    while entry:
        m[m[entry + PREVIOUS]] = m[entry + NEXT]
        if m[entry + NEXT]:
            m[m[entry + NEXT] + PREVIOUS] = m[entry + PREVIOUS]
        _populate(m, m[entry + NODE], -1)
        entry = m[entry + NEXT_OF_CLAUSE]


@routine
def _collect(m: Memory, node: int, found: int) -> None:
    entry = m[node + ENTRIES]
    while entry:
        push(m, found, entry)
        m[WORK] += 2
        entry = m[entry + NEXT]


@routine
def generalisations(m: Memory, tree: int, term: int) -> int:
    """Put in SIMPLIFIERS the entries that may match the term, and return their number."""
    m[SIMPLIFIERS + COUNT] = 0
    node, position, depth, end, top, steps = tree, term, 0, after(m, term), STACK, 0
    while True:
        steps += 1
        _collect(m, node, SIMPLIFIERS)
        child = 0
        if position < end:
            m[PATH + depth] = position
            child = m[node + VARIABLE_CHILD]
            while child:
                key = m[child + KEY]
                if m[child + POPULATION] and (key == _ANY or same(m, m[PATH + _ANY - 1 - key], position)):
                    m[top], m[top + 1], m[top + 2] = child, after(m, position), depth + 1
                    top += 3
                child = m[child + SIBLING]
            if m[position] >= 0:
                child = _function_child(m, node, head(m, position))
        if child and m[child + POPULATION]:
            node, position, depth = child, position + 1, depth + 1
        elif top > STACK:
            top -= 3
            node, position, depth = m[top], m[top + 1], m[top + 2]
        else:
            m[WORK] += steps
            return m[SIMPLIFIERS + COUNT]


@routine
def overlaps(m: Memory, tree: int, term: int, unifying: bool) -> None:
    """Add to PARTNERS the entries that may unify with the term or, if not `unifying`, be its instances.

    A variable of the query stands for a whole term of the tree: `owed` counts the subterms still to pass.
    """
    end, top, steps = after(m, term), STACK + 3, 0
    m[STACK], m[STACK + 1], m[STACK + 2] = tree, term, -1
    while top > STACK:
        top -= 3
        steps += 1
        node, position, owed = m[top], m[top + 1], m[top + 2]
        if owed < 0:
            owed = 0
        else:
            if m[node + SIBLING]:
                m[top] = m[node + SIBLING]
                top += 3
            owed += m[node + KEY_ARITY]
        if m[node + POPULATION] == 0:
            continue
        _collect(m, node, PARTNERS)
        if owed == 0:
            if position == end:
                continue
            if m[position] >= 0:
                if unifying:
                    top = _visit(m, top, m[node + VARIABLE_CHILD], after(m, position), -1)
                top = _visit(m, top, _function_child(m, node, head(m, position)), position + 1, -1)
                continue
            position, owed = position + 1, 1
        top = _visit(m, top, m[node + VARIABLE_CHILD], position, owed - 1)
        top = _visit(m, top, m[node + FUNCTION_CHILD], position, owed - 1)
    m[WORK] += steps


@routine
def _visit(m: Memory, top: int, node: int, position: int, owed: int) -> int:
    """Stack a node. Unless `owed` is negative, its siblings are to be visited too."""
    m[top], m[top + 1], m[top + 2] = node, position, owed
    return top + 3 if node else top
