"""Reduced ordered binary decision diagrams in flat arrays.

An edge is twice a node's number, plus one if negated. Node 0 is the terminal, so edge 0 is true and edge 1
false. `nodes` is int32 [capacity, 4], and a node's children come before it. Its HIGH edge is never negated,
which makes equal functions equal edges. `buckets` is int32 [capacity]: the chains of the unique table.
"""

import math

import numpy as np
from numpy.typing import NDArray

from thence_kb.compiled import kernel, kernel_with

Ints = NDArray[np.int32]
Floats = NDArray[np.float64]

LEVEL, LOW, HIGH, NEXT = range(4)
USED, DEPTH, FUEL = range(3)
PAUSED = -1
_LEFT, _RIGHT, _LOW_RESULT = range(3)


@kernel_with(inline="always")
def _slot(a: int, b: int, c: int, size: int) -> int:
    mixed = (a * 0x9E3779B1 + b * 0x85EBCA77 + c * 0x27D4EB2F) * 0x2545F4914F6CDD1D
    return (mixed >> 32) & (size - 1)


@kernel_with(inline="always")
def _wide(number: int) -> int:
    """As 64 bits, so that `branch` is compiled for one signature only."""
    return np.int64(number)  # type: ignore[return-value]


@kernel
def rehash(nodes: Ints, buckets: Ints, used: int) -> None:
    """Fill empty `buckets`."""
    for node in range(1, used):
        slot = _slot(nodes[node, LEVEL], nodes[node, LOW], nodes[node, HIGH], len(buckets))
        nodes[node, NEXT] = buckets[slot]
        buckets[slot] = node


@kernel
def branch(nodes: Ints, buckets: Ints, counters: NDArray[np.int64], level: int, low: int, high: int) -> int:
    """The edge for "if the level's bit then high else low". There must be room for one more node."""
    if low == high:
        return low
    negated = high & 1
    low, high = low ^ negated, high ^ negated
    slot = _slot(level, low, high, len(buckets))
    node = np.int64(buckets[slot])
    while node and (nodes[node, LOW] != low or nodes[node, HIGH] != high or nodes[node, LEVEL] != level):
        node = nodes[node, NEXT]
    if not node:
        node = counters[USED]
        counters[USED] += 1
        nodes[node, LEVEL], nodes[node, LOW], nodes[node, HIGH] = level, low, high
        nodes[node, NEXT] = buckets[slot]
        buckets[slot] = node
    return int(2 * node + negated)


@kernel_with(inline="always")
def _child(nodes: Ints, edge: int, level: int, side: int) -> int:
    return int(nodes[edge >> 1, side] ^ (edge & 1) if nodes[edge >> 1, LEVEL] == level else edge)


@kernel
def conjoin(
    nodes: Ints, buckets: Ints, memo: Ints, stack: Ints, counters: NDArray[np.int64], left: int, right: int
) -> int:
    """The edge for `left and right`, or PAUSED when out of fuel or room. Call it again to go on.

    `memo` is [any power of two, 3] and may forget. `stack` is [levels + 1, 3], and keeps the place.
    """
    depth = counters[DEPTH]
    if depth:
        depth -= 1
        left, right = stack[depth, _LEFT], stack[depth, _RIGHT]
    while True:
        left, right = min(left, right), max(left, right)
        slot = _slot(left, right, 0, len(memo))
        if left == 0 or left == right:
            result = right
        elif left == 1 or left ^ right == 1:
            result = 1
        elif memo[slot, 0] == left and memo[slot, 1] == right:
            result = memo[slot, 2]
        else:
            stack[depth, _LEFT], stack[depth, _RIGHT], stack[depth, _LOW_RESULT] = left, right, -1
            depth += 1
            counters[FUEL] -= 1
            if counters[FUEL] < 0 or counters[USED] + depth >= len(nodes):
                counters[DEPTH] = depth
                return PAUSED
            level = min(nodes[left >> 1, LEVEL], nodes[right >> 1, LEVEL])
            left, right = _child(nodes, left, level, LOW), _child(nodes, right, level, LOW)
            continue
        while True:
            if depth == 0:
                counters[DEPTH] = 0
                return result
            left, right = stack[depth - 1, _LEFT], stack[depth - 1, _RIGHT]
            level = min(nodes[left >> 1, LEVEL], nodes[right >> 1, LEVEL])
            if stack[depth - 1, _LOW_RESULT] < 0:
                stack[depth - 1, _LOW_RESULT] = result
                left, right = _child(nodes, left, level, HIGH), _child(nodes, right, level, HIGH)
                break
            depth -= 1
            result = branch(nodes, buckets, counters, _wide(level), _wide(stack[depth, _LOW_RESULT]), result)
            slot = _slot(left, right, 0, len(memo))
            memo[slot, 0], memo[slot, 1], memo[slot, 2] = left, right, result


@kernel
def extract(nodes: Ints, used: int, roots: Ints) -> Ints:
    """The part under `roots` as rows of LEVEL, LOW and HIGH, children first, with negation pushed down.

    Row 0 is true and row 1 false. `roots` are overwritten with their rows.
    """
    rows = np.zeros(2 * used, np.int32)
    for root in roots:
        rows[root] = 1
    count = 2
    for edge in range(2 * used - 1, 1, -1):
        if rows[edge]:
            count += 1
            rows[nodes[edge >> 1, LOW] ^ (edge & 1)] = rows[nodes[edge >> 1, HIGH] ^ (edge & 1)] = 1
    part = np.zeros((count, 3), np.int32)
    rows[0], rows[1], count = 0, 1, 2
    for edge in range(2, 2 * used):
        if rows[edge]:
            rows[edge] = count
            part[count, LEVEL] = nodes[edge >> 1, LEVEL]
            part[count, LOW] = rows[nodes[edge >> 1, LOW] ^ (edge & 1)]
            part[count, HIGH] = rows[nodes[edge >> 1, HIGH] ^ (edge & 1)]
            count += 1
    for index in range(len(roots)):
        roots[index] = rows[roots[index]]
    return part


@kernel_with(inline="always")
def _combine(a: float, b: float, maximise: bool) -> float:
    larger, smaller = max(a, b), min(a, b)
    return larger if maximise or smaller == -math.inf else larger + math.log1p(math.exp(smaller - larger))


@kernel
def weigh_levels(
    logs: Floats, offsets: Ints, firsts: Ints, maximise: bool, low: Floats, high: Floats
) -> float:
    """Fill the log weight of each level's two sides from those of the choices' states.

    A choice's level i asks "is it state i?", knowing that it is no earlier one. The two sides combine to
    one, so a path may skip a level. Returns the logarithm of the factor that this takes out.
    """
    scale = 0.0
    for choice in range(len(firsts)):
        later = logs[offsets[choice + 1] - 1]
        for state in range(offsets[choice + 1] - offsets[choice] - 2, -1, -1):
            own, level = logs[offsets[choice] + state], firsts[choice] + state
            both = _combine(own, later, maximise)
            low[level], high[level] = (later - both, own - both) if both > -math.inf else (0.0, both)
            later = both
        scale += later
    return scale


@kernel
def weigh(part: Ints, low: Floats, high: Floats, maximise: bool, start: int, stop: int, logs: Floats) -> None:
    """Fill `logs[start:stop]` with the total or greatest weight of the worlds in which each row is true."""
    for row in range(start, stop):
        level = part[row, LEVEL]
        logs[row] = _combine(low[level] + logs[part[row, LOW]], high[level] + logs[part[row, HIGH]], maximise)
