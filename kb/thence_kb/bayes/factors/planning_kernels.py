"""From an elimination order to a list of steps, each of which multiplies two tables and sums axes away.

The steps form a binary junction tree. Those that run towards its root compute the total, and those that
run back compute the total's derivative by each table, so that table × derivative is a posterior.

The factors are tables 0 to F - 1, and table F is the number 1.
"""

import math

import numpy as np

from thence_kb.bayes.factors.graph import Ints
from thence_kb.compiled import kernel, routine

# Columns of `tables`: its axes are axes[START:STOP], and its SIZE values lie at PLACE in the arena.
START, STOP, SIZE, PLACE = range(4)
# Columns of `steps`. KIND is how the axes that OUT lacks are removed.
OUT, LEFT, RIGHT, KIND = range(4)
SUM, MAX, RESULT = range(3)
# The stages of variables.
SUMMED, MAXIMISED, KEPT = range(3)

# A table's partner is sought among this many, which keeps a bucket of thousands linear.
_WINDOW = 12


@routine
def _define(tables: Ints, table: int, start: int, stop: int, axes: Ints, sizes: Ints) -> None:
    size = 1
    for i in range(start, stop):
        size *= sizes[axes[i]]
    tables[table, START], tables[table, STOP], tables[table, SIZE] = start, stop, size


@routine
def _set_step(steps: Ints, step: int, out: int, left: int, right: int, kind: int) -> None:
    steps[step, OUT], steps[step, LEFT], steps[step, RIGHT], steps[step, KIND] = out, left, right, kind


@routine
def _sink(pile: Ints, place: int, tables: Ints) -> None:
    """Move a table down the pile, below the smaller ones near it."""
    for i in range(place, max(0, place - 4 * _WINDOW), -1):
        if tables[pile[i - 1], SIZE] >= tables[pile[i], SIZE]:
            break
        pile[i - 1], pile[i] = pile[i], pile[i - 1]


@routine
def _partner(pile: Ints, height: int, tables: Ints, axes: Ints, sizes: Ints, marks: Ints) -> int:
    """The place in the pile of the table whose product with pile[height] is smallest."""
    table, best, least = pile[height], height - 1, math.inf
    for i in range(tables[table, START], tables[table, STOP]):
        marks[axes[i]] = table + 1
    for place in range(height - 1, max(-1, height - _WINDOW), -1):
        growth = 1.0
        for i in range(tables[pile[place], START], tables[pile[place], STOP]):
            if marks[axes[i]] != table + 1:
                growth *= sizes[axes[i]]
        if growth < least:
            best, least = place, growth
    return best


@routine
def _merge_axes(tables: Ints, table: int, axes: Ints, start: int, stop: int, ranks: Ints, uses: Ints) -> int:
    """Add a table's axes to axes[start:stop], which stay sorted by rank. Returns the new stop."""
    for i in range(tables[table, START], tables[table, STOP]):
        variable, place = axes[i], stop
        if ranks[variable] < 0:
            continue
        uses[variable] -= 1
        while place > start and ranks[axes[place - 1]] > ranks[variable]:
            place -= 1
        if place == start or axes[place - 1] != variable:
            for j in range(stop, place, -1):
                axes[j] = axes[j - 1]
            axes[place] = variable
            stop += 1
    return stop


@routine
def _file(table: int, tables: Ints, axes: Ints, ranks: Ints, uses: Ints, heads: Ints, below: Ints) -> None:
    """Put a table in the bucket of the first of its variables to go."""
    bucket = len(ranks)
    for i in range(tables[table, START], tables[table, STOP]):
        if ranks[axes[i]] >= 0:
            uses[axes[i]] += 1
            bucket = min(bucket, ranks[axes[i]])
    below[table], heads[bucket] = heads[bucket], table + 1


@kernel
def collect(
    sizes: Ints, bounds: Ints, stages: Ints, order: Ints, keep: Ints, axes: Ints, tables: Ints, steps: Ints
) -> tuple[int, int]:
    """Write the steps of bucket elimination. Step s makes table F + 1 + s, and the last has the axes `keep`.

    `axes` begins with the factors' members. Returns the counts of steps and of axes.
    """
    count, one = len(sizes), len(bounds) - 1
    ranks, uses, marks = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    heads, below = np.zeros(count + 1, np.int64), np.zeros(len(tables), np.int64)
    pile = np.zeros(len(tables), np.int64)
    for rank in range(count):
        ranks[order[rank]] = rank if sizes[order[rank]] > 1 else -1
    for table in range(one):
        _define(tables, table, bounds[table], bounds[table + 1], axes, sizes)
        _file(table, tables, axes, ranks, uses, heads, below)
    end, made, height = bounds[one], 0, 0
    _define(tables, one, end, end, axes, sizes)

    for bucket in range(count + 1):
        stage = stages[order[bucket]] if bucket < count else KEPT
        link = heads[bucket]
        while link:
            pile[height] = link - 1
            _sink(pile, height, tables)
            link, height = below[link - 1], height + 1
        if stage == KEPT and bucket < count:
            continue
        if height == 1 and stage != KEPT:
            pile[1], height = one, 2
        while height > 1:
            height -= 1
            place = _partner(pile, height, tables, axes, sizes, marks)
            out, start = one + 1 + made, end
            _set_step(steps, made, out, pile[place], pile[height], MAX if stage == MAXIMISED else SUM)
            stop = start
            for side in range(LEFT, RIGHT + 1):
                stop = _merge_axes(tables, steps[made, side], axes, start, stop, ranks, uses)
            for i in range(start, stop):
                if uses[axes[i]] or stages[axes[i]] != stage or stage == KEPT:
                    axes[end] = axes[i]
                    uses[axes[i]] += height > 1 or stage == KEPT
                    end += 1
            _define(tables, out, start, end, axes, sizes)
            pile[place], made = out, made + 1
            _sink(pile, place, tables)
        if height and stage != KEPT:
            _file(pile[0], tables, axes, ranks, uses, heads, below)
            height = 0

    for i in range(len(keep)):
        axes[end + i] = keep[i]
    _define(tables, one + 1 + made, end, end + len(keep), axes, sizes)
    _set_step(steps, made, one + 1 + made, pile[0] if height else one, one, RESULT)
    return made + 1, end + len(keep)


@kernel
def distribute(
    sizes: Ints, one: int, made: int, end: int, wanted: Ints, axes: Ints, tables: Ints, steps: Ints
) -> tuple[int, Ints]:
    """Add the steps that give posteriors: of variable w for each w >= 0 in `wanted`, else of factor ~w.

    `made` and `end` are what `collect` returned. Returns the count of steps and each result's table.
    """
    count = one + 1 + made
    homes = np.zeros(len(sizes), np.int64)  # the smallest table with each variable, plus one
    for table in range(count - 1):
        for i in range(tables[table, START], tables[table, STOP]):
            if homes[axes[i]] == 0 or tables[table, SIZE] <= tables[homes[axes[i]] - 1, SIZE]:
                homes[axes[i]] = table + 1
    heads, below = np.zeros(count, np.int64), np.zeros(len(wanted), np.int64)
    needed, derivatives = np.zeros(count, np.int64), np.zeros(count, np.int64)
    results = np.zeros(len(wanted), np.int64)
    for k in range(len(wanted)):
        table = ~wanted[k] if wanted[k] < 0 else homes[wanted[k]] - 1 if homes[wanted[k]] else one
        below[k], heads[table], needed[table] = heads[table], k + 1, 1
    for step in range(made):
        needed[steps[step, OUT]] |= needed[steps[step, LEFT]] | needed[steps[step, RIGHT]]

    derivatives[count - 1], total = one, made
    for step in range(made - 1, -1, -1):
        for side in range(LEFT, RIGHT + 1):
            table, other = steps[step, side], steps[step, LEFT + RIGHT - side]
            if not needed[table]:
                continue
            derivative = derivatives[table] = one if table == one else one + 1 + total
            if table != one:
                _define(tables, derivative, tables[table, START], tables[table, STOP], axes, sizes)
                _set_step(steps, total, derivative, derivatives[steps[step, OUT]], other, SUM)
                total += 1
            while heads[table]:
                k = heads[table] - 1
                heads[table], results[k] = below[k], one + 1 + total
                start, stop = tables[table, START], tables[table, STOP]
                if wanted[k] >= 0:
                    axes[end], start, stop, end = wanted[k], end, end + 1, end + 1
                _define(tables, results[k], start, stop, axes, sizes)
                _set_step(steps, total, results[k], table, derivative, RESULT)
                total += 1
    return total, results


@routine
def _size_class(size: int) -> tuple[int, int]:
    """A size rounded up by at most a quarter, and the number of that class of sizes."""
    shift = 0
    while size > 8 << shift:
        shift += 1
    units = ((size - 1) >> shift) + 1
    return units << shift, 8 * shift + units


@kernel
def allocate(
    sizes: Ints, one: int, results: Ints, axes: Ints, tables: Ints, steps: Ints, reuse: bool
) -> tuple[int, int, int, float]:
    """Place the factors, the results and then the other tables, which may `reuse` the space of dead ones.

    Returns where the results start and stop, the arena's length, and the multiply-adds of a run.
    """
    last_use, below = np.zeros(len(tables), np.int64), np.zeros(len(tables), np.int64)
    free, marks = np.zeros(512, np.int64), np.zeros(len(sizes), np.int64)
    top = 0
    for table in range(len(tables)):
        tables[table, PLACE] = -1
    for k in range(one + 1 + len(results)):
        table = k if k <= one else results[k - one - 1]
        tables[table, PLACE], top = top, top + tables[table, SIZE]
    stop, work = top, 0.0
    for step in range(len(steps)):
        last_use[steps[step, LEFT]] = last_use[steps[step, RIGHT]] = step
    for step in range(len(steps)):
        out, volume = steps[step, OUT], 1.0
        if tables[out, PLACE] < 0:
            size, kind = _size_class(tables[out, SIZE])
            if free[kind]:
                tables[out, PLACE], free[kind] = tables[free[kind], PLACE], below[free[kind]]
            else:
                tables[out, PLACE], top = top, top + size
        for side in range(KIND):
            table = steps[step, side]
            for i in range(tables[table, START], tables[table, STOP]):
                if marks[axes[i]] != step + 1:
                    marks[axes[i]], volume = step + 1, volume * sizes[axes[i]]
            if reuse and side != OUT and table > one and last_use[table] == step:
                kind = _size_class(tables[table, SIZE])[1]
                below[table], free[kind] = free[kind], table
        work += volume
    return tables[one, PLACE] + 1, stop, top, work
