"""Clause selection: passive clauses wait in several priority queues, which take turns by their shares.

Each queue prices a clause in its own way, and breaks ties by age. A clause dearer than a queue's cutoff
would not get its turn there in time, and is left out. A heap's items are pairs of price and clause.
"""

from thence_kb.compiled import routine
from thence_kb.logic.saturation.engine.clauses import body_end, is_answer
from thence_kb.logic.saturation.engine.index import generalisations
from thence_kb.logic.saturation.engine.layout import (
    ASSUMPTION_COST,
    ASSUMPTION_COUNT,
    AXIOM_PERCENT,
    BODY,
    COSTS,
    COUNT,
    CREDIT,
    CURRENT_QUEUE,
    CUTOFF,
    DEPTH,
    DEPTH_COST,
    FROM_GOAL,
    GOAL_TERM_COST,
    GOAL_TERMS,
    INPUTS_FIRST,
    LESSER_SIDE_PERCENT,
    LOSSY,
    PASSIVE,
    POSITIVE_PERCENT,
    QUEUE_COUNT,
    QUEUE_WORDS,
    QUEUES,
    SHARE,
    SIZE,
    START,
    STATUS,
    VARIABLE_COST,
    WORK,
)
from thence_kb.logic.saturation.engine.memory import Memory, push
from thence_kb.logic.saturation.engine.ordering import greater
from thence_kb.logic.saturation.engine.terms import about, after, head, is_equation, is_negative, other_side

_MAX_PRICE = 1 << 30


@routine
def _cost(m: Memory, term: int, number: int) -> int:
    queue = QUEUES + number * QUEUE_WORDS
    cost, position = 0, term
    while position < after(m, term):
        if m[position] < 0:
            cost += m[queue + VARIABLE_COST]
        elif m[queue + GOAL_TERM_COST] and generalisations(m, GOAL_TERMS, position):
            cost += m[queue + GOAL_TERM_COST]
            position = after(m, position) - 1
        else:
            cost += about(m, head(m, position), COSTS + number)
        position += 1
    return cost


@routine
def _price(m: Memory, clause: int, number: int) -> int:
    if (m[INPUTS_FIRST] and m[clause + DEPTH] == 0) or is_answer(m, clause):
        return -1
    queue = QUEUES + number * QUEUE_WORDS
    price, literal = 0, clause + BODY
    while literal < body_end(m, clause):
        cost = 100 * _cost(m, literal, number)
        if m[queue + LESSER_SIDE_PERCENT] != 100 and is_equation(m, literal):
            for side in (literal + 1, after(m, literal + 1)):
                if greater(m, other_side(m, literal, side), side):
                    cost -= _cost(m, side, number) * (100 - m[queue + LESSER_SIDE_PERCENT])
        price += cost if is_negative(m, literal) else cost * m[queue + POSITIVE_PERCENT] // 100
        literal = after(m, literal)
    price += 100 * m[clause + DEPTH] * m[queue + DEPTH_COST]
    price += 100 * m[clause + ASSUMPTION_COUNT] * m[queue + ASSUMPTION_COST]
    return min(
        max(price, 0) * (100 if m[clause + FROM_GOAL] else m[queue + AXIOM_PERCENT]) // 1000, _MAX_PRICE
    )


@routine
def enqueue(m: Memory, clause: int) -> bool:
    """Make the clause passive, if any queue will have it."""
    wanted = False
    for number in range(m[QUEUE_COUNT]):
        queue, price = QUEUES + number * QUEUE_WORDS, _price(m, clause, number)
        if price < m[queue + CUTOFF]:
            _insert(m, queue, price, clause)
            wanted = True
    m[WORK] += m[clause + SIZE]
    m[clause + STATUS] = PASSIVE
    if not wanted:
        m[LOSSY] = 1
    return wanted


@routine
def _rank(m: Memory, pair: int) -> int:
    return m[pair] << 32 | m[pair + 1]


@routine
def _insert(m: Memory, heap: int, price: int, clause: int) -> None:
    push(m, heap, price)
    push(m, heap, clause)
    start, index = m[heap + START], m[heap + COUNT] // 2 - 1
    while index and _rank(m, start + 2 * ((index - 1) >> 1)) > price << 32 | clause:
        parent = (index - 1) >> 1
        m[start + 2 * index], m[start + 2 * index + 1] = m[start + 2 * parent], m[start + 2 * parent + 1]
        index = parent
    m[start + 2 * index], m[start + 2 * index + 1] = price, clause


@routine
def _pop(m: Memory, heap: int) -> int:
    m[heap + COUNT] -= 2
    start = hole = m[heap + START]
    clause, last, child = m[start + 1], start + m[heap + COUNT], start + 2
    while child < last:
        if child + 2 < last and _rank(m, child + 2) < _rank(m, child):
            child += 2
        if _rank(m, last) <= _rank(m, child):
            break
        m[hole], m[hole + 1] = m[child], m[child + 1]
        hole, child = child, 2 * child - start + 2
    m[hole], m[hole + 1] = m[last], m[last + 1]
    m[WORK] += 20
    return clause


@routine
def dequeue(m: Memory) -> int:
    """The best passive clause of the queue whose turn it is, or 0 if there is none in any."""
    for offset in range(m[QUEUE_COUNT]):
        queue = QUEUES + (m[CURRENT_QUEUE] + offset) % m[QUEUE_COUNT] * QUEUE_WORDS
        while m[queue + COUNT]:
            clause = _pop(m, queue)
            if m[clause + STATUS] == PASSIVE:
                return clause
    return 0


@routine
def pass_turn(m: Memory) -> None:
    """Give the turn to the queue that is owed most."""
    best = total = 0
    for number in range(m[QUEUE_COUNT]):
        queue = QUEUES + number * QUEUE_WORDS
        m[queue + CREDIT] += m[queue + SHARE]
        total += m[queue + SHARE]
        if m[queue + CREDIT] > m[QUEUES + best * QUEUE_WORDS + CREDIT]:
            best = number
    m[QUEUES + best * QUEUE_WORDS + CREDIT] -= total
    m[CURRENT_QUEUE] = best
