"""Unfolding a plan into an arithmetic circuit, and running that on one row of evidence or many.

A circuit is a list of gates over numbered slots. Gate (a, b, c) does slot[a] += slot[b] × slot[c].
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from thence_kb.bayes.factors.contraction_kernels import LENGTH, MOST_LOOPS, find_loops, unroll
from thence_kb.bayes.factors.graph import Floats, Ints, Rows
from thence_kb.bayes.factors.planning_kernels import LEFT, OUT, PLACE, RIGHT, SIZE
from thence_kb.compiled import kernel, kernel_with, routine

Gates = NDArray[np.uint32]

LANES = 16  # rows that run side by side
ZERO, ONE = 0, 1  # slots
# Nothing is scaled, but no value or derivative exceeds 1, so underflow cannot disturb a total above this.
SMALLEST_TOTAL = 1e-250


@routine
def _earlier_twin(gates: Gates, firsts: Ints, known: Rows, slot: int) -> int:
    """The first slot with the same terms as this one, whose gates are firsts[slot]:firsts[slot + 1]."""
    start, count, code = firsts[slot], firsts[slot + 1] - firsts[slot], 0
    for g in range(start, start + count):
        code = (code + (np.int64(gates[g, 1]) << 24) + gates[g, 2]) * 0x2545F4914F6CDD1D
        code ^= code >> 29
    place = (code >> 8) & (len(known) - 1)
    while known[place]:
        other = firsts[known[place]]
        same = firsts[known[place] + 1] - other == count
        for k in range(count if same else 0):
            same &= gates[other + k, 1] == gates[start + k, 1] and gates[other + k, 2] == gates[start + k, 2]
        if same:
            return int(known[place])
        place = (place + 1) & (len(known) - 1)
    known[place] = slot
    return slot


@kernel
def unfold(
    sizes: Ints,
    axes: Ints,
    tables: Ints,
    steps: Ints,
    slots: Rows,
    constants: Floats,
    used: int,
    gates: Gates,
    known: Rows,
) -> tuple[int, int]:
    """Write the gates of a plan, leaving out zeros, products with 1, constant sums and repeated sums.

    `slots` is like the plan's arena, with each factor entry's slot in place of its value. `constants` has
    the value of each of the `used` slots, or NaN if it varies. `known` is a zeroed hash set.
    Returns the counts of gates and of slots, or -1 if room runs out.
    """
    longest = 1
    for table in range(len(tables)):
        longest = max(longest, tables[table, SIZE])
    loops, rows = np.zeros((MOST_LOOPS, 5), np.int64), np.zeros(len(sizes), np.int64)
    kept, summed = np.zeros((longest, 3), np.uint64), np.zeros((longest, 3), np.uint64)
    firsts, count = np.zeros(len(constants) + 1, np.int64), 0
    for step in range(len(steps)):
        kept_count = summed_count = 1
        for row in range(find_loops(sizes, axes, tables, steps, step, loops, rows)):
            if loops[row, OUT]:
                kept_count = unroll(kept, kept_count, loops, row)
            elif summed_count * loops[row, LENGTH] > longest:
                return -1, -1
            else:
                summed_count = unroll(summed, summed_count, loops, row)
        out = slots[tables[steps[step, OUT], PLACE] :]
        left, right = slots[tables[steps[step, LEFT], PLACE] :], slots[tables[steps[step, RIGHT], PLACE] :]
        for k in range(kept_count):
            if count + summed_count > len(gates) or used == len(constants):
                return -1, -1
            start, value = count, 0.0
            for s in range(summed_count):
                a, b = left[kept[k, LEFT] + summed[s, LEFT]], right[kept[k, RIGHT] + summed[s, RIGHT]]
                if a != ZERO and b != ZERO:
                    gates[count, 0], gates[count, 1], gates[count, 2] = used, min(a, b), max(a, b)
                    count, value = count + 1, value + constants[a] * constants[b]
            firsts[used], firsts[used + 1], constants[used] = start, count, value
            if count == start:
                slot = ZERO
            elif count == start + 1 and gates[start, 1] == ONE:
                slot = int(np.int64(gates[start, 2]))
            else:
                slot = _earlier_twin(gates, firsts, known, used)
            out[kept[k, OUT]] = slot
            count, used = (count, used + 1) if slot == used else (start, used)
    return count, used


@kernel
def differentiate(
    gates: Gates, constants: Floats, inputs: int, root: int, wanted: Ints, program: Gates
) -> tuple[int, Ints, Ints]:
    """Write to `program` the gates that the root needs, then those for its derivatives by the `wanted` slots.

    Slots below `inputs` keep their numbers. Returns the count of gates, each old slot's new number (or 0),
    and the slot of its derivative (or 0), where derivatives[ZERO] is the count of slots.
    """
    numbers, derivatives = np.zeros(len(constants), np.int64), np.zeros(len(constants), np.int64)
    moves = np.zeros(len(constants), np.int64)  # whether a slot depends on a wanted one
    numbers[root] = 1
    for g in range(len(gates) - 1, -1, -1):
        if numbers[gates[g, 0]] and math.isnan(constants[gates[g, 0]]):
            numbers[gates[g, 1]] = numbers[gates[g, 2]] = 1
    top, count = inputs, 0
    for varying in range(2):
        for slot in range(len(constants)):
            if slot < inputs:
                numbers[slot] = slot
            elif numbers[slot] and math.isnan(constants[slot]) == varying:
                numbers[slot], top = top, top + 1
    for k in range(len(wanted)):
        moves[wanted[k]] = 1
    for g in range(len(gates)):
        if numbers[gates[g, 0]] and math.isnan(constants[gates[g, 0]]):
            moves[gates[g, 0]] |= moves[gates[g, 1]] | moves[gates[g, 2]]
            for side in range(3):
                program[count, side] = numbers[gates[g, side]]
            count += 1
    derivatives[root] = ONE
    for g in range(len(gates) - 1, -1, -1):
        for side in range(1, 3):
            slot = gates[g, side]
            if derivatives[gates[g, 0]] and moves[slot]:
                if derivatives[slot] == 0:
                    derivatives[slot], top = top, top + 1
                program[count, 0], program[count, 1] = derivatives[slot], derivatives[gates[g, 0]]
                program[count, 2], count = numbers[gates[g, 3 - side]], count + 1
    derivatives[ZERO] = top
    return count, numbers, derivatives


@kernel
def run_one(
    gates: Gates, initial: Floats, starts: Ints, readout: Gates, ends: Ints, states: Ints, result: Floats
) -> float:
    """Returns the total given the `states` that are not -1, and fills `result` if the total is large enough.

    Variable v's inputs are the slots starts[v]:starts[v + 1]. Row 0 of `readout` has the total's slot, and
    each other row two slots whose product, over the total, is an entry of the result. Each distribution
    in the result stops at one of the `ends`, and is divided by its own sum, so that a certainty is exactly 1.
    """
    slots = np.empty(len(initial))
    for i in range(len(initial)):
        slots[i] = initial[i]
    for variable in range(len(starts) - 1):
        if states[variable] >= 0:
            for i in range(starts[variable], starts[variable + 1]):
                slots[i] *= i == starts[variable] + states[variable]
    for g in range(len(gates)):
        slots[gates[g, 0]] += slots[gates[g, 1]] * slots[gates[g, 2]]
    first = 0
    for stop in ends:
        total = 0.0
        for i in range(first, stop):
            result[i] = slots[readout[i + 1, 0]] * slots[readout[i + 1, 1]]
            total += result[i]
        for i in range(first, stop):
            result[i] /= total
        first = stop
    return float(slots[readout[0, 0]])


@intrinsic  # type: ignore[untyped-decorator]
def _run_gate(_: Any, slots: Any, a: Any, b: Any, c: Any) -> Any:
    """One gate on every lane, as vector instructions. numba would first test whether the rows overlap."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        rows = builder.bitcast(data, ir.VectorType(ir.DoubleType(), LANES).as_pointer())
        places = [builder.gep(rows, [builder.zext(slot, ir.IntType(64))]) for slot in arguments[1:]]
        total, left, right = (builder.load(place, align=8) for place in places)
        product = builder.fmul(left, right, flags=["contract"])
        builder.store(builder.fadd(total, product, flags=["contract"]), places[0], align=8)

    return types.void(slots, a, b, c), generate


@kernel_with(_nrt=False, fastmath={"contract", "reassoc"})
def _add_results(slots: Floats, readout: Gates, weights: Floats, shares: Floats, result: Floats) -> None:
    for lane in range(LANES):
        total = slots[readout[0, 0], lane]
        shares[lane] = weights[lane] / total if lane < len(weights) and total >= SMALLEST_TOTAL else 0.0
    for i in range(len(result)):
        a, b, total = readout[i + 1, 0], readout[i + 1, 1], 0.0
        for lane in range(LANES):
            total += slots[a, lane] * slots[b, lane] * shares[lane]
        result[i] += total


@routine
def _write_results(slots: Floats, readout: Gates, ends: Ints, totals: Floats, results: Floats) -> None:
    first = np.uint64(0)
    for end in ends:
        for lane in range(LANES):
            totals[lane] = 0.0
        for i in range(first, np.uint64(end)):
            a, b = readout[i + 1, 0], readout[i + 1, 1]
            for lane in range(LANES):
                totals[lane] += slots[a, lane] * slots[b, lane]
        for i in range(first, np.uint64(end)):
            a, b = readout[i + 1, 0], readout[i + 1, 1]
            for lane in range(len(results)):
                results[lane, i] = slots[a, lane] * slots[b, lane] / totals[lane]
        first = np.uint64(end)


@kernel
def run_rows(
    gates: Gates,
    slots: Floats,
    first_sum: int,
    starts: Ints,
    readout: Gates,
    ends: Ints,
    rows: Rows,
    weights: Floats,
    totals: Floats,
    results: Floats,
) -> None:
    """`run_one` for each row. `slots` has a column for each lane, and is filled in up to `first_sum`.

    With `weights`, the rows' weighted results are added to results[0], but for those with too small a total.
    """
    flat, shares = slots.reshape(-1), np.zeros(LANES)
    inputs, sums = flat[starts[0] * LANES : starts[-1] * LANES], flat[first_sum * LANES :]
    for first in range(0, len(rows), LANES):
        lanes = min(LANES, len(rows) - first)
        for i in range(len(sums)):
            sums[i] = 0.0
        for i in range(len(inputs)):
            inputs[i] = 1.0
        for lane in range(lanes):
            for variable in range(rows.shape[1]):
                if rows[first + lane, variable] >= 0:
                    for i in range(starts[variable], starts[variable + 1]):
                        slots[i, lane] = i == starts[variable] + rows[first + lane, variable]
        for g in range(len(gates)):
            _run_gate(slots, gates[g, 0], gates[g, 1], gates[g, 2])
        for lane in range(lanes):
            totals[first + lane] = slots[readout[0, 0], lane]
        if len(weights):
            _add_results(slots, readout, weights[first : first + lanes], shares, results[0])
        else:
            _write_results(slots, readout, ends, shares, results[first : first + lanes])
