"""Running a plan's steps over dense tables.

Each table is kept scaled so that its non-zero entries lie within 2^±450, where no product of two can
underflow. If a table's own entries are too far apart for that, the run is done again in logarithms.
"""

import math

import numpy as np
from numpy.typing import NDArray

from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.bayes.factors.planning_kernels import (
    KIND,
    LEFT,
    MAX,
    OUT,
    PLACE,
    RESULT,
    RIGHT,
    SIZE,
    START,
    STOP,
)
from thence_kb.compiled import kernel, kernel_with, routine

Offsets = NDArray[np.uint64]
Places = tuple[int, int, int]  # in the arena, of an entry of OUT, LEFT and RIGHT
unsigned = np.uint64  # spares the hot loops numba's test for a negative index

DONE, PAUSED, NEEDS_LOGS = range(3)
# Columns of `loops`, after the strides in OUT, LEFT and RIGHT.
LENGTH, _COUNTER = 3, 4
MOST_LOOPS = 128

_RANGE = 450
_MOST_KEPT, _MOST_SUMMED = 512, 128  # in the block of innermost loops, which should fit the cache
_WORK_PER_CALL = 30_000_000


@routine
def find_loops(sizes: Ints, axes: Ints, tables: Ints, steps: Ints, step: int, loops: Ints, rows: Ints) -> int:
    """Fill a row of `loops` for each variable of a step, and count them. `rows` is zeroed scratch space."""
    count = 0
    for side in range(KIND):
        table, stride = steps[step, side], 1
        for i in range(tables[table, STOP] - 1, tables[table, START] - 1, -1):
            variable = axes[i]
            if sizes[variable] == 1:
                continue
            if rows[variable] == 0:
                loops[count, OUT] = loops[count, LEFT] = loops[count, RIGHT] = 0
                loops[count, LENGTH], loops[count, _COUNTER] = sizes[variable], variable
                count = rows[variable] = count + 1
            loops[rows[variable] - 1, side] += stride
            stride *= sizes[variable]
    for row in range(count):
        rows[loops[row, _COUNTER]] = 0
    return count


@routine
def _sort_loops(loops: Ints, count: int, side: int) -> None:
    for row in range(1, count):
        while row and loops[row - 1, side] > loops[row, side]:
            for column in range(LENGTH + 1):
                loops[row - 1, column], loops[row, column] = loops[row, column], loops[row - 1, column]
            row -= 1


@routine
def unroll(offsets: Offsets, count: int, loops: Ints, row: int) -> int:
    """Extend a list of offsets into the three tables by one more loop. Returns its new length."""
    out, left, right = unsigned(loops[row, OUT]), unsigned(loops[row, LEFT]), unsigned(loops[row, RIGHT])
    for i in range(unsigned(count * (loops[row, LENGTH] - 1))):
        j = i + unsigned(count)
        offsets[j, OUT] = offsets[i, OUT] + out
        offsets[j, LEFT] = offsets[i, LEFT] + left
        offsets[j, RIGHT] = offsets[i, RIGHT] + right
    return int(count * loops[row, LENGTH])


@kernel_with(_nrt=False, forceinline=True, fastmath={"contract"})
def _sum_block(arena: Floats, at: Places, kept: Offsets, summed: Offsets) -> None:
    """out[k] += Σ_s left[k + s] × right[k + s], for four k at a time so that the additions overlap."""
    out, left, right = arena[at[OUT] :], arena[at[LEFT] :], arena[at[RIGHT] :]
    whole = len(kept) & ~3
    for k in range(0, whole, 4):
        l0, l1, l2, l3 = kept[k, LEFT], kept[k + 1, LEFT], kept[k + 2, LEFT], kept[k + 3, LEFT]
        r0, r1, r2, r3 = kept[k, RIGHT], kept[k + 1, RIGHT], kept[k + 2, RIGHT], kept[k + 3, RIGHT]
        t0 = t1 = t2 = t3 = 0.0
        for s in range(len(summed)):
            i, j = summed[s, LEFT], summed[s, RIGHT]
            t0 += left[l0 + i] * right[r0 + j]
            t1 += left[l1 + i] * right[r1 + j]
            t2 += left[l2 + i] * right[r2 + j]
            t3 += left[l3 + i] * right[r3 + j]
        out[kept[k, OUT]] += t0
        out[kept[k + 1, OUT]] += t1
        out[kept[k + 2, OUT]] += t2
        out[kept[k + 3, OUT]] += t3
    for k in range(whole, len(kept)):
        t0 = 0.0
        for s in range(len(summed)):
            t0 += left[kept[k, LEFT] + summed[s, LEFT]] * right[kept[k, RIGHT] + summed[s, RIGHT]]
        out[kept[k, OUT]] += t0


@routine
def _any_block(
    arena: Floats, at: Places, kept: Offsets, summed: Offsets, maximise: bool, in_logs: bool
) -> None:
    """`_sum_block` for maxima, for logarithms, or for both."""
    out, left, right = arena[at[OUT] :], arena[at[LEFT] :], arena[at[RIGHT] :]
    for k in range(len(kept)):
        total = out[kept[k, OUT]]
        for s in range(len(summed)):
            a, b = left[kept[k, LEFT] + summed[s, LEFT]], right[kept[k, RIGHT] + summed[s, RIGHT]]
            term = a + b if in_logs else a * b
            if maximise:
                total = max(total, term)
            elif term > -math.inf:
                total = max(total, term) + math.log1p(math.exp(-abs(total - term)))
        out[kept[k, OUT]] = total


@routine
def rescale(values: Floats, bits: Offsets) -> float:
    """Bring a table into range. Returns the power of two taken out of it, or NaN if none will do."""
    low, high = ~unsigned(0), unsigned(0)
    for i in range(len(bits)):  # magnitudes sort as their bits do, and 0 - 1 wraps to the top
        magnitude = bits[i] << unsigned(1)
        low, high = min(low, magnitude - unsigned(1)), max(high, magnitude)
    least, most = int(np.int64(low >> unsigned(53))) - 1023, int(np.int64(high >> unsigned(53))) - 1023
    if high == 0 or (least > -_RANGE and most < _RANGE):
        return 0.0
    if most - least > 2 * _RANGE - 4:
        return math.nan
    shift = (least + most) // 2
    factor = math.ldexp(1.0, -shift // 2), math.ldexp(1.0, -shift - (-shift // 2))
    for i in range(len(values)):
        values[i] = values[i] * factor[0] * factor[1]
    return float(shift)


@routine
def _normalise(values: Floats, in_logs: bool) -> float:
    """Make a table a distribution. Returns the logarithm of what it summed to."""
    peak, total = -math.inf if in_logs else 0.0, 0.0
    if in_logs:
        for i in range(len(values)):
            peak = max(peak, values[i])
    for i in range(len(values)):
        if in_logs:
            values[i] = math.exp(values[i] - peak) if values[i] > -math.inf else 0.0
        total += values[i]
    if total == 0:
        return -math.inf
    for i in range(len(values)):
        values[i] /= total
    return float(peak + math.log(total))


@routine
def _split_loops(loops: Ints, count: int, kept: Offsets, summed: Offsets) -> tuple[int, int, int, int]:
    """Unroll the first loops that fit into a block, and move the outer ones to the top of `loops`.

    Returns the counts of kept offsets, summed offsets, outer loops and blocks.
    """
    kept_count, summed_count, outer, blocks = 1, 1, 0, 1
    for row in range(count):
        length = loops[row, LENGTH]
        if loops[row, OUT] and (kept_count == 1 or kept_count * length <= _MOST_KEPT):
            kept_count = unroll(kept, kept_count, loops, row)
        elif not loops[row, OUT] and (summed_count == 1 or summed_count * length <= _MOST_SUMMED):
            summed_count = unroll(summed, summed_count, loops, row)
        else:
            for column in range(LENGTH + 1):
                loops[outer, column] = loops[row, column]
            outer, blocks = outer + 1, blocks * length
    return kept_count, summed_count, outer, blocks


@routine
def _moved(at: Places, loops: Ints, row: int, by: int) -> Places:
    return (
        at[OUT] + by * loops[row, OUT],
        at[LEFT] + by * loops[row, LEFT],
        at[RIGHT] + by * loops[row, RIGHT],
    )


@routine
def _seek(at: Places, loops: Ints, block: int) -> Places:
    """Set the outer loops' counters to a block. Returns where it starts in the three tables."""
    for row in range(len(loops)):
        block, loops[row, _COUNTER] = block // loops[row, LENGTH], block % loops[row, LENGTH]
        at = _moved(at, loops, row, loops[row, _COUNTER])
    return at


@routine
def _advance(at: Places, loops: Ints) -> Places:
    for row in range(len(loops)):
        loops[row, _COUNTER] += 1
        if loops[row, _COUNTER] < loops[row, LENGTH]:
            return _moved(at, loops, row, 1)
        at, loops[row, _COUNTER] = _moved(at, loops, row, 1 - loops[row, LENGTH]), 0
    return at


@kernel
def scratch_for(sizes: Ints) -> Ints:
    """Working space, which any number of calls of `run_steps` may use in turn."""
    longest = _MOST_KEPT
    for variable in range(len(sizes)):
        longest = max(longest, sizes[variable])
    return np.zeros(len(sizes) + 5 * MOST_LOOPS + 6 * longest, np.int64)


@kernel
def run_steps(
    sizes: Ints,
    axes: Ints,
    tables: Ints,
    steps: Ints,
    arena: Floats,
    bits: Offsets,
    scales: Floats,
    in_logs: bool,
    first_step: int,
    first_block: int,
    scratch: Ints,
) -> tuple[int, int, int]:
    """Run from a step and a block in it, for a short while. Returns a status and where to go on from.

    `bits` is the arena viewed as integers. A table's true values are 2^scales[table] times those stored,
    but a result is left normalised, with the natural logarithm of its sum in `scales`.
    """
    rows, loops = (
        scratch[: len(sizes)],
        scratch[len(sizes) : len(sizes) + 5 * MOST_LOOPS].reshape((MOST_LOOPS, 5)),
    )
    offsets = scratch[len(sizes) + 5 * MOST_LOOPS :].view(np.uint64).reshape((-1, 3))
    kept, summed = offsets[: len(offsets) // 2], offsets[len(offsets) // 2 :]
    if first_step == 0 and first_block == 0 and not in_logs:
        for table in range(steps[0, OUT]):
            start, stop = tables[table, PLACE], tables[table, PLACE] + tables[table, SIZE]
            scales[table] = rescale(arena[start:stop], bits[start:stop])
            if math.isnan(scales[table]):
                return NEEDS_LOGS, 0, 0

    work = 0
    for step in range(first_step, len(steps)):
        out, left, right = steps[step, OUT], steps[step, LEFT], steps[step, RIGHT]
        start, stop = tables[out, PLACE], tables[out, PLACE] + tables[out, SIZE]
        values = arena[start:stop]
        count = find_loops(sizes, axes, tables, steps, step, loops, rows)
        largest = LEFT if tables[left, SIZE] > tables[right, SIZE] else RIGHT
        if tables[steps[step, largest], SIZE] > max(_MOST_KEPT, len(values)):
            _sort_loops(loops, count, largest)
        kept_count, summed_count, outer, blocks = _split_loops(loops, count, kept, summed)
        if first_block == 0:
            for i in range(len(values)):
                values[i] = -math.inf if in_logs else 0.0
        at = _seek((start, tables[left, PLACE], tables[right, PLACE]), loops[:outer], first_block)
        is_max, inner = steps[step, KIND] == MAX, (kept[:kept_count], summed[:summed_count])
        for block in range(first_block, blocks):
            if work > _WORK_PER_CALL:
                return PAUSED, step, block
            if in_logs or is_max:
                _any_block(arena, at, inner[0], inner[1], is_max, in_logs)
            else:
                _sum_block(arena, at, inner[0], inner[1])
            work += kept_count * summed_count * (16 if in_logs else 1) + 100
            at = _advance(at, loops[:outer])
        first_block = 0

        scales[out] = scales[left] + scales[right]
        if steps[step, KIND] == RESULT:
            scales[out] = scales[out] * math.log(2) + _normalise(values, in_logs)
        elif not in_logs:
            scales[out] += rescale(values, bits[start:stop])
            if math.isnan(scales[out]):
                return NEEDS_LOGS, 0, 0
    return DONE, 0, 0


@routine
def _entry(sizes: Ints, axes: Ints, tables: Ints, table: int, arena: Floats, states: Ints) -> float:
    index = 0
    for i in range(tables[table, START], tables[table, STOP]):
        index = index * sizes[axes[i]] + max(states[axes[i]], 0)
    return float(arena[tables[table, PLACE] + index])


@kernel
def trace_back(
    sizes: Ints, axes: Ints, tables: Ints, steps: Ints, arena: Floats, in_logs: bool, states: Ints
) -> None:
    """After a run, set the `states`, which start at -1, that each maximum was reached at."""
    free = np.zeros(MOST_LOOPS, np.int64)
    for step in range(len(steps) - 1, -1, -1):
        if steps[step, KIND] != MAX:
            continue
        count, choices = 0, 1
        for side in range(LEFT, RIGHT + 1):
            for i in range(tables[steps[step, side], START], tables[steps[step, side], STOP]):
                if states[axes[i]] < 0 and sizes[axes[i]] > 1:
                    free[count], states[axes[i]] = axes[i], 0
                    count, choices = count + 1, choices * sizes[axes[i]]
        best, highest = 0, -math.inf
        for choice in range(choices + 1):  # the last turn puts the best choice back
            rest = choice if choice < choices else best
            for k in range(count):
                rest, states[free[k]] = rest // sizes[free[k]], rest % sizes[free[k]]
            a = _entry(sizes, axes, tables, steps[step, LEFT], arena, states)
            b = _entry(sizes, axes, tables, steps[step, RIGHT], arena, states)
            if (a + b if in_logs else a * b) > highest:
                best, highest = choice, a + b if in_logs else a * b
