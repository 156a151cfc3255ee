"""Greedy triangulation. Fill-in is recounted edge by edge, so sparse graphs take near-linear time."""

import math

import numpy as np

from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.compiled import kernel, routine

# What to eliminate next: the variable with the least of this. FRONT is the clique size of those next to
# what has gone, which sweeps across a grid or through time where the others would open many holes at once.
FILL, WEIGHTED_FILL, CLIQUE_SIZE, FRONT, BIAS = range(5)
OUT_OF_ROOM = -1.0
_FAR = 1e7

# Columns of `nodes`: a variable's own weight, its neighbours' total, the weight of the edges missing
# among them, log2 of its clique's size and of its own, and the turn at which it joined the front.
# Columns of `lists`: its first link, degree and state.
_WEIGHT, _AROUND, _MISSING, _BITS, _OWN_BITS, _ON_FRONT = range(6)
_FIRST, _DEGREE, _STATE = range(3)
_SETTLED, _STALE, _GONE = range(3)


@routine
def _find_edge(edges: Ints, a: int, b: int) -> tuple[int, int]:
    """The slot in an open-addressed set where an edge is or belongs, and its key."""
    key = (min(a, b) << 32) + max(a, b)
    mask = len(edges) - 1
    slot = ((key * 0x2545F4914F6CDD1D) >> 36) & mask
    while edges[slot] != 0 and edges[slot] != key:
        slot = (slot + 1) & mask
    return slot, key


@routine
def _neighbours(lists: Ints, links: Ints, a: int, found: Ints) -> int:
    """Copy out a's living neighbours, and unlink the others."""
    count, last, link = 0, 0, lists[a, _FIRST]
    while link:
        if lists[links[link, 0], _STATE] != _GONE:
            found[count] = links[link, 0]
            count += 1
            last = link
        elif last:
            links[last, 1] = links[link, 1]
        else:
            lists[a, _FIRST] = links[link, 1]
        link = links[link, 1]
    return count


@routine
def _mark_stale(lists: Ints, stale: Ints, a: int) -> None:
    if lists[a, _STATE] == _SETTLED:
        lists[a, _STATE] = _STALE
        stale[0] += 1
        stale[stale[0]] = a


@routine
def _join_all(
    clique: Ints, nodes: Floats, lists: Ints, links: Ints, edges: Ints, stale: Ints, found: Ints
) -> bool:
    """Add the edges that a clique lacks. False if there is no room: links[0, 0] counts those in use."""
    for i in range(len(clique)):
        for j in range(i):
            a, b = clique[i], clique[j]
            slot, key = _find_edge(edges, a, b)
            if edges[slot] or a == b or nodes[a, _OWN_BITS] == 0 or nodes[b, _OWN_BITS] == 0:
                continue
            if links[0, 0] + 2 >= len(links):
                return False
            if lists[a, _DEGREE] > lists[b, _DEGREE]:
                a, b = b, a
            shared = 0.0
            for k in range(_neighbours(lists, links, a, found)):
                if edges[_find_edge(edges, found[k], b)[0]]:
                    shared += nodes[found[k], _WEIGHT]
                    nodes[found[k], _MISSING] -= nodes[a, _WEIGHT] * nodes[b, _WEIGHT]
                    _mark_stale(lists, stale, found[k])
            edges[slot] = key
            for _ in range(2):
                nodes[a, _MISSING] += nodes[b, _WEIGHT] * (nodes[a, _AROUND] - shared)
                nodes[a, _AROUND] += nodes[b, _WEIGHT]
                nodes[a, _BITS] += nodes[b, _OWN_BITS]
                link = links[0, 0] = links[0, 0] + 1
                links[link, 0], links[link, 1] = b, lists[a, _FIRST]
                lists[a, _FIRST] = link
                lists[a, _DEGREE] += 1
                a, b = b, a
    return True


@routine
def _set_score(scores: Floats, winners: Ints, a: int, score: float) -> None:
    """Update a tournament tree, whose root winners[1] is the variable of least score."""
    scores[a] = score
    place = (len(scores) + a) >> 1
    while place:
        left, right = winners[2 * place], winners[2 * place + 1]
        winner = left if scores[left] <= scores[right] else right
        if winner == winners[place] and winner != a:
            break
        winners[place] = winner
        place >>= 1


@routine
def _score(nodes: Floats, a: int, rule: int, bias: float) -> float:
    if rule == BIAS:
        return bias
    if rule == FRONT and nodes[a, _MISSING]:
        return float(nodes[a, _BITS] + (nodes[a, _ON_FRONT] / _FAR if nodes[a, _ON_FRONT] else _FAR + bias))
    if rule == CLIQUE_SIZE:
        return float(nodes[a, _BITS] + 4 * bias if nodes[a, _MISSING] else 0.0)
    return float(nodes[a, _MISSING] * (1 + bias) + nodes[a, _BITS] / 128)


@routine
def _next_stage(stages: Ints, lists: Ints, stale: Ints) -> tuple[int, int]:
    """The lowest stage that is left, and how many variables it has."""
    stage, count = 1 << 62, 0
    for a in range(len(stages)):
        if lists[a, _STATE] != _GONE:
            _mark_stale(lists, stale, a)
            if stages[a] < stage:
                stage, count = stages[a], 0
            count += stages[a] == stage
    return stage, count


@routine
def _remove(chosen: int, clique: Ints, nodes: Floats, lists: Ints, stale: Ints) -> None:
    """Take out a variable whose neighbours are all joined."""
    for k in range(len(clique)):
        a = clique[k]
        nodes[a, _AROUND] -= nodes[chosen, _WEIGHT]
        strangers = nodes[a, _AROUND] + nodes[a, _WEIGHT] - nodes[chosen, _AROUND]
        nodes[a, _MISSING] -= nodes[chosen, _WEIGHT] * strangers
        nodes[a, _BITS] -= nodes[chosen, _OWN_BITS]
        lists[a, _DEGREE] -= 1
        _mark_stale(lists, stale, a)
    lists[chosen, _STATE] = _GONE


@kernel
def eliminate_greedily(
    sizes: Ints,
    bounds: Ints,
    members: Ints,
    stages: Ints,
    rule: int,
    bias: Floats,
    give_up_at: float,
    room: int,
    order: Ints,
) -> tuple[float, int]:
    """Fill `order`, stage by stage. Returns the cliques' total size and the most variables in one.

    It stops early when the total passes `give_up_at`, and returns OUT_OF_ROOM if the triangulated
    graph has more than room / 2 edges. `room` is a power of two.
    """
    count = len(sizes)
    nodes, lists = np.zeros((count, 6)), np.zeros((count, 3), np.int64)
    links, edges = np.zeros((room, 2), np.int64), np.zeros(room, np.int64)
    stale, found, clique = np.zeros(count + 1, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    scores, winners = np.zeros(count), np.zeros(2 * count, np.int64)
    for a in range(count):
        nodes[a, _WEIGHT] = sizes[a] if rule == WEIGHTED_FILL else 1
        nodes[a, _BITS] = nodes[a, _OWN_BITS] = math.log2(sizes[a])
        scores[a], winners[count + a] = math.inf, a
    for place in range(count - 1, 0, -1):
        winners[place] = winners[2 * place]
    for f in range(len(bounds) - 1):
        if not _join_all(members[bounds[f] : bounds[f + 1]], nodes, lists, links, edges, stale, found):
            return OUT_OF_ROOM, 0

    total, widest, stage, left_in_stage = 0.0, 0, 0, 0
    for turn in range(count):
        if left_in_stage == 0:
            stage, left_in_stage = _next_stage(stages, lists, stale)
        for k in range(1, stale[0] + 1):
            a = stale[k]
            if lists[a, _STATE] == _STALE:
                lists[a, _STATE] = _SETTLED
                if stages[a] == stage:
                    _set_score(scores, winners, a, _score(nodes, a, rule, bias[a]))
        stale[0] = 0
        chosen = order[turn] = winners[1]
        total += math.exp(min(nodes[chosen, _BITS], 1000.0) * math.log(2))
        if total > give_up_at:
            break
        width = _neighbours(lists, links, chosen, clique)
        for k in range(width if nodes[chosen, _MISSING] else 0):
            nodes[clique[k], _ON_FRONT] = nodes[clique[k], _ON_FRONT] or turn + 1
        if nodes[chosen, _MISSING] and not _join_all(
            clique[:width], nodes, lists, links, edges, stale, found
        ):
            return OUT_OF_ROOM, 0
        _remove(chosen, clique[:width], nodes, lists, stale)
        _set_score(scores, winners, chosen, math.inf)
        widest, left_in_stage = max(widest, width + 1), left_in_stage - 1
    return total, widest
