"""Finds why each needed lemma of a DRUP proof holds, working back from the empty clause.

A lemma holds if, with its literals false, unit propagation over the clauses alive before it meets a
conflict. The clauses that took part are its reasons, and are needed in their turn.

Literal 2v is variable v and 2v + 1 its negation. Clause c is literals[starts[c]:starts[c + 1]], and its
first two literals are watched: watch 2c + k is in the list that `first` and `following` link for literal k.
"""

import numpy as np
from numpy.typing import NDArray

from thence_kb.compiled import kernel

Ints = NDArray[np.int64]


@kernel
def watch(clauses: Ints, literals: Ints, starts: Ints, first: Ints, following: Ints) -> None:
    """Bring clauses of two or more literals to life."""
    for clause in clauses:
        for side in range(2):
            literal = literals[starts[clause] + side]
            following[2 * clause + side] = first[literal]
            first[literal] = 2 * clause + side


@kernel
def reasons_for(
    lemma: int, literals: Ints, starts: Ints, first: Ints, following: Ints, units: Ints, scratch: Ints
) -> Ints:
    """The lemma's reasons in the order they fired, or none if it does not hold.

    `scratch` is three rows of zeros, one cell a literal, and is left so.
    """
    cause, trail, needed = scratch[0], scratch[1], scratch[2]  # cause: 0 not false, -1 assumed, or clause + 1
    count, done, conflict = 0, 0, -1
    for literal in literals[starts[lemma] : starts[lemma + 1]]:
        cause[literal], trail[count] = -1, literal
        count += 1
    for unit in units:
        literal = literals[starts[unit]]
        if unit >= lemma or conflict >= 0:
            break
        if cause[literal]:
            conflict = unit
        elif not cause[literal ^ 1]:
            cause[literal ^ 1], trail[count] = unit + 1, literal ^ 1
            count += 1
    while done < count and conflict < 0:
        conflict, count = _propagate(trail[done], lemma, literals, starts, first, following, scratch, count)
        done += 1
    reasons = np.empty(count + 1, np.int64)
    found = count + 1
    for place in range(count, -1, -1):
        clause = conflict if place == count else cause[trail[place]] - 1
        if clause >= 0 and (place == count or needed[trail[place]]):
            found -= 1
            reasons[found] = clause
            for literal in literals[starts[clause] : starts[clause + 1]]:
                needed[literal] = cause[literal]
    for literal in trail[:count]:
        cause[literal] = needed[literal] = 0
    return reasons[found:]


@kernel
def _propagate(
    false: int,
    lemma: int,
    literals: Ints,
    starts: Ints,
    first: Ints,
    following: Ints,
    scratch: Ints,
    count: int,
) -> tuple[int, int]:
    """Visit the clauses that watch a false literal. Returns a conflict or -1, and the trail's new length."""
    cause, trail = scratch[0], scratch[1]
    previous, current = -1, first[false]
    while current >= 0:
        clause, after = current >> 1, following[current]
        here, other = starts[clause] + (current & 1), literals[starts[clause] + 1 - (current & 1)]
        leaves = clause >= lemma
        if not leaves and not cause[other ^ 1]:
            for place in range(starts[clause] + 2, starts[clause + 1]):
                literal = literals[place]
                if not cause[literal]:
                    literals[here], literals[place] = literal, false
                    following[current], first[literal] = first[literal], current
                    leaves = True
                    break
            if not leaves:
                if cause[other]:
                    return clause, count
                cause[other ^ 1], trail[count] = clause + 1, other ^ 1
                count += 1
        if not leaves:
            previous = current
        elif previous < 0:
            first[false] = after
        else:
            following[previous] = after
        current = after
    return -1, count
