"""Cutting a network down to what one query needs.

A variable that is not an ancestor of a target or of evidence sums to 1, and goes. So does each state that
evidence rules out, directly or through a table's zeros. A variable left with one state is no axis any more.
"""

import math

import numpy as np

from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.compiled import kernel, routine

# Columns of `layout`, which has a row for each variable and one more. Each but SIZE and ORDER is where
# the variable's part of an array starts: its states, its table's axes and values, and its children.
SIZE, STATES, AXES, VALUES, CHILDREN, ORDER = range(6)


@routine
def _live_entries(
    layout: Ints, members: Ints, family: int, counts: Ints, domains: Ints, entries: Ints
) -> int:
    """List, in C order, where a table's entries for the remaining states are. Returns how many."""
    entries[0], length, stride = layout[family, VALUES], 1, 1
    for i in range(layout[family + 1, AXES] - 1, layout[family, AXES] - 1, -1):
        variable = members[i]
        for k in range(counts[variable] - 1, -1, -1):
            shift, copy = stride * domains[layout[variable, STATES] + k], entries[k * length :]
            for j in range(length):
                copy[j] = entries[j] + shift
        length, stride = length * counts[variable], stride * layout[variable, SIZE]
    return length


@routine
def _is_supported(values: Floats, entries: Ints, first: int, length: int, period: int, run: int) -> bool:
    while first < length:
        for j in range(first, first + run):
            if values[entries[j]] > 0:
                return True
        first += period
    return False


@routine
def _rule_out_states(
    layout: Ints,
    members: Ints,
    children: Ints,
    values: Floats,
    counts: Ints,
    domains: Ints,
    dirty: Ints,
    entries: Ints,
) -> bool:
    """Drop the states that a table gives only zeros, until none does. False if a variable has none left.

    dirty[v] is 1 if v's table must be looked at, 0 if it need not, and -1 if it plays no part.
    """
    count, sweep, changed = len(counts), 0, True
    while changed:
        changed, sweep = False, sweep + 1
        for turn in range(count):
            family = layout[turn if sweep & 1 else count - 1 - turn, ORDER]
            if dirty[family] != 1:
                continue
            length = period = _live_entries(layout, members, family, counts, domains, entries)
            for i in range(layout[family, AXES], layout[family + 1, AXES]):
                variable, left = members[i], 0
                run, first = period // counts[variable], layout[variable, STATES]
                for k in range(counts[variable]):
                    if _is_supported(values, entries, k * run, length, period, run):
                        domains[first + left], left = domains[first + k], left + 1
                if left == 0:
                    return False
                if left < counts[variable]:
                    counts[variable], changed = left, True
                    dirty[variable] = dirty[variable] or 1
                    for j in range(layout[variable, CHILDREN], layout[variable + 1, CHILDREN]):
                        dirty[children[j]] = dirty[children[j]] or 1
                period = run
            dirty[family] = 0
    return True


@routine
def _allow_states(
    layout: Ints, variable: int, observed: int, likelihoods: Floats, domains: Ints
) -> tuple[int, bool]:
    """List the states that a variable's own findings allow. Returns how many, and whether it has weights."""
    first, count, is_soft = layout[variable, STATES], 0, False
    for state in range(layout[variable, SIZE]):
        weight = likelihoods[first + state] if first < len(likelihoods) else 1.0
        is_soft |= weight != 1
        if weight > 0 and (observed < 0 or observed == state):
            domains[first + count], count = state, count + 1
    return count, is_soft


@routine
def _copy_factors(
    layout: Ints,
    members: Ints,
    values: Floats,
    likelihoods: Floats,
    dirty: Ints,
    is_soft: Ints,
    left: tuple[Ints, Ints, Ints],
    entries: Ints,
    bounds: Ints,
    axes: Ints,
    kept: Floats,
) -> tuple[float, int, int]:
    """Write what is left of the tables and likelihoods to `bounds`, `axes` and `kept`.

    Returns the logarithm of those that are down to one number, and the counts of the others and their values.
    """
    numbers, counts, domains = left
    log_constant, factors, used = 0.0, 0, 0
    for family in range(len(counts)):
        for is_likelihood in range(1 + is_soft[family]):
            source, first_axis, length = values, layout[family, AXES], counts[family]
            if is_likelihood:
                source, first_axis = likelihoods, layout[family + 1, AXES] - 1
                for k in range(length):
                    entries[k] = layout[family, STATES] + domains[layout[family, STATES] + k]
            elif dirty[family] >= 0:
                length = _live_entries(layout, members, family, counts, domains, entries)
            else:
                continue
            if length == 1:
                log_constant += math.log(source[entries[0]])
                continue
            table, end = kept[used:], bounds[factors]
            for j in range(length):
                table[j] = source[np.uint64(entries[j])]
            for i in range(first_axis, layout[family + 1, AXES]):
                if numbers[members[i]] >= 0:
                    axes[end], end = numbers[members[i]], end + 1
            bounds[factors + 1], factors, used = end, factors + 1, used + length
    return log_constant, factors, used


@kernel
def prune(
    layout: Ints,
    members: Ints,
    children: Ints,
    values: Floats,
    states: Ints,
    forced: Ints,
    likelihoods: Floats,
    targets: Ints,
    use_zeros: bool,
) -> tuple[float, Ints, Ints, Ints, Floats, Ints, Ints, Ints]:
    """The factors that are left, over the variables that are left, which are numbered afresh.

    Returns the logarithm of the constant factors (-inf if the evidence is impossible); the sizes, bounds,
    members and values of the others; and for each old variable its new number (or -1), how many states
    it has left, and from layout[v, STATES] on, which.
    """
    count, longest, room = len(states), 1, len(likelihoods)
    dirty, numbers, counts = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    domains, is_soft = np.zeros(layout[count, STATES], np.int64), np.zeros(count, np.int64)
    for k in range(len(targets)):
        dirty[targets[k]] = 1
    for k in range(len(forced)):
        dirty[forced[k]] = -1
    log_constant = 0.0
    for turn in range(count - 1, -1, -1):
        variable = layout[turn, ORDER]
        counts[variable], is_soft[variable] = _allow_states(
            layout, variable, states[variable], likelihoods, domains
        )
        if counts[variable] == 0:
            log_constant = -math.inf
        if dirty[variable] == 0:
            dirty[variable] = 1 if states[variable] >= 0 or is_soft[variable] else -1
        if dirty[variable] == 1:
            size = layout[variable + 1, VALUES] - layout[variable, VALUES]
            longest, room = max(longest, size), room + size
            for i in range(layout[variable, AXES], layout[variable + 1, AXES]):
                dirty[members[i]] = dirty[members[i]] or 1
    entries = np.empty(longest, np.int64)
    if use_zeros and log_constant == 0:
        is_possible = _rule_out_states(layout, members, children, values, counts, domains, dirty, entries)
        log_constant = 0.0 if is_possible else -math.inf

    sizes, bounds = np.zeros(count, np.int64), np.zeros(2 * count + 1, np.int64)
    axes, kept = np.zeros(len(members) + count, np.int64), np.empty(room)
    variables = factors = used = 0
    for variable in range(count):
        numbers[variable] = -1
        if dirty[variable] >= 0 and counts[variable] > 1:
            numbers[variable], sizes[variables], variables = variables, counts[variable], variables + 1
    if log_constant == 0:
        left = numbers, counts, domains
        log_constant, factors, used = _copy_factors(
            layout, members, values, likelihoods, dirty, is_soft, left, entries, bounds, axes, kept
        )
    bounds, axes = bounds[: factors + 1], axes[: bounds[factors]]
    return log_constant, sizes[:variables], bounds, axes, kept[:used], numbers, counts, domains


@kernel
def spread_marginals(
    layout: Ints, targets: Ints, counts: Ints, domains: Ints, packed: Floats, result: Floats
) -> None:
    """Write the targets' distributions over all of their states, from those over the states left."""
    source = first = 0
    for k in range(len(targets)):
        variable = targets[k]
        for j in range(counts[variable]):
            state = domains[layout[variable, STATES] + j]
            result[first + state] = packed[source] if counts[variable] > 1 else 1.0
            source += counts[variable] > 1
        first += layout[variable, SIZE]
