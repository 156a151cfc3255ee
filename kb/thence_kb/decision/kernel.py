"""What decisions add to the kernels of Bayesian inference: choosing, and redoing only what has changed.

Tables and steps are those of `bayes.factors.planning_kernels`, with one more kind of step. A table that
carries utility has a last axis of two: a probability, and that probability times an expected utility.
Logarithms have no sign, so with them the axis is three: the second part holds gains and the third losses.
"""

import math

import numpy as np
from numpy.typing import NDArray

from thence_kb.bayes.factors.contraction_kernels import DONE, NEEDS_LOGS, PAUSED, rescale, run_steps
from thence_kb.bayes.factors.graph import Floats, Ints
from thence_kb.bayes.factors.planning_kernels import KIND, LEFT, OUT, PLACE, RIGHT, SIZE, STOP
from thence_kb.compiled import kernel, kernel_with

helper = kernel_with(_nrt=False, forceinline=True)

# OUT becomes the 0/1 policy that takes the best option in each row of LEFT, of those that RIGHT allows.
CHOOSE = -1
# Columns of `indicators`: a table of weights for a variable, and where its likelihoods start.
VARIABLE, TABLE, LIKELIHOODS = range(3)
# Columns of `results`. From OPTIONS come the first decision's expected utilities, then its probabilities.
LOG_MASS, UTILITY, OPTIONS = range(3)
# Utilities that differ by less than this share of their size differ by rounding alone.
ROUNDING = 1e-12
# The least and the most that is allowed on top of that, for the rounding in long sums.
Slack = tuple[float, float]
SLACK_FACTOR = 100
# A table is `stale` if it is an input that has changed, or the output of a step that is due to run again.
CHANGED, _DUE = 1, 2

_CELLS_PER_CALL = 20_000_000


@helper
def _weight(value: float, in_logs: bool) -> float:
    if in_logs:
        return math.log(value) if value > 0 else -math.inf
    return value


@helper
def _ratio(top: float, bottom: float, in_logs: bool) -> float:
    """NaN where both are zero."""
    return math.exp(top - bottom) if in_logs else top / bottom


@helper
def _utility(table: Floats, at: int, in_logs: bool) -> float:
    """The expected utility in the cell that starts at `at`."""
    gain = _ratio(table[at + 1], table[at], in_logs)
    return gain - _ratio(table[at + 2], table[at], in_logs) if in_logs else gain


@helper
def _tidy(utility: float, slack: Slack) -> float:
    """Zero, if it is what rounding leaves when gains and losses cancel."""
    return 0.0 if abs(utility) * SLACK_FACTOR < slack[0] else utility


@helper
def _enter(
    indicators: Ints,
    tables: Ints,
    arena: Floats,
    stale: Ints,
    states: Ints,
    likelihoods: Floats,
    in_logs: bool,
) -> None:
    for i in range(len(indicators)):
        table, known = indicators[i, TABLE], states[indicators[i, VARIABLE]]
        for state in range(tables[table, SIZE]):
            given = likelihoods[indicators[i, LIKELIHOODS] + state] if known < 0 or known == state else 0.0
            weight = _weight(given, in_logs)
            if arena[tables[table, PLACE] + state] != weight:
                arena[tables[table, PLACE] + state], stale[table] = weight, CHANGED


@helper
def _choose(
    policy: Floats, belief: Floats, allowed: Floats, options: int, slack: Slack, in_logs: bool
) -> None:
    """The first of the best options wins, and in a row that cannot happen the first that is allowed."""
    no, yes = _weight(0.0, in_logs), _weight(1.0, in_logs)
    for row in range(0, len(policy), options):
        best, to_beat = -1, -math.inf
        for cell in range(row, row + options):
            policy[cell] = no
            if allowed[cell] != no:
                utility = _utility(belief, (2 + in_logs) * cell, in_logs)
                if utility > to_beat:
                    rounding = ROUNDING * abs(utility)
                    best, to_beat = (
                        cell,
                        utility + rounding + min(max(SLACK_FACTOR * rounding, slack[0]), slack[1]),
                    )
                elif best < 0:
                    best = cell
        policy[best] = yes


@helper
def _summarise(
    result: Floats, offered: Floats, taken: Floats, scale: float, slack: Slack, in_logs: bool
) -> None:
    """`offered` and `taken` are over the first decision, without its policy and with it."""
    parts = 2 + in_logs
    options, peak, mass, worth = len(taken) // parts, -math.inf, 0.0, 0.0
    for option in range(options):
        peak = max(peak, taken[parts * option])
    for option in range(options):
        weight = _ratio(taken[parts * option], peak, in_logs)
        if weight > 0:
            mass += weight
            worth += weight * _utility(taken, parts * option, in_logs)
    for option in range(options):
        result[OPTIONS + option] = _tidy(_utility(offered, parts * option, in_logs), slack)
        result[OPTIONS + options + option] = _ratio(taken[parts * option], peak, in_logs) / mass
    log_mass = (peak if in_logs else math.log(peak) + scale * math.log(2)) + math.log(mass)
    result[LOG_MASS], result[UTILITY] = log_mass if mass > 0 else -math.inf, _tidy(worth / mass, slack)


@kernel_with(inline="always")
def _values(arena: Floats, tables: Ints, table: int) -> Floats:
    return arena[tables[table, PLACE] : tables[table, PLACE] + tables[table, SIZE]]


@kernel
def solve_rows(
    sizes: Ints,
    axes: Ints,
    tables: Ints,
    steps: Ints,
    indicators: Ints,
    arena: Floats,
    scales: Floats,
    stale: Ints,
    scratch: Ints,
    rows: Ints,
    likelihoods: Floats,
    results: Floats,
    summary: int,
    stop: int,
    slack: Slack,
    in_logs: bool,
    first_row: int,
    block: int,
) -> tuple[int, int, int]:
    """For each row of states, bring `steps[:stop]` up to date and fill a row of `results`.

    Step `summary` and the next make the tables that `_summarise` reads.
    Returns a status of `run_steps`, and the row and the block from which to go on.
    """
    bits: NDArray[np.uint64] = arena.view(np.uint64)
    due = np.empty((len(steps) + 1, 4), np.int64)  # from row 1, which spares the inputs a scan
    first_due, cells = len(due) - len(steps), 0  # not a literal, for which numba would compile again
    for row in range(first_row, len(rows)):
        if cells > _CELLS_PER_CALL:
            return PAUSED, row, 0
        if block == 0:
            _enter(indicators, tables, arena, stale, rows[row], likelihoods, in_logs)
        for step in range(len(steps)):
            if stale[steps[step, LEFT]] | stale[steps[step, RIGHT]]:
                stale[steps[step, OUT]] = _DUE
        for table in range(len(tables)):
            if stale[table] != CHANGED:
                continue
            if not in_logs:
                start = tables[table, PLACE]
                scales[table] = rescale(
                    _values(arena, tables, table), bits[start : start + tables[table, SIZE]]
                )
                if math.isnan(scales[table]):
                    return NEEDS_LOGS, 0, 0
            stale[table] = 0

        count = 1
        for step in range(stop + 1):
            if step < stop and not stale[steps[step, OUT]]:
                continue
            if step < stop and steps[step, KIND] != CHOOSE:
                for column in range(4):
                    due[count, column] = steps[step, column]
                count, cells = count + 1, cells + 100 + 8 * tables[steps[step, OUT], SIZE]
                continue
            status, reached, block = run_steps(
                sizes, axes, tables, due[:count], arena, bits, scales, in_logs, first_due, block, scratch
            )
            for done in range(1, count if status == DONE else reached):
                stale[due[done, OUT]] = 0
            if status != DONE:
                return status, row, block
            if step < stop:
                policy, belief, allowed = steps[step, OUT], steps[step, LEFT], steps[step, RIGHT]
                _choose(
                    _values(arena, tables, policy),
                    _values(arena, tables, belief),
                    _values(arena, tables, allowed),
                    sizes[axes[tables[policy, STOP] - 1]],
                    slack,
                    in_logs,
                )
                stale[policy], count = 0, 1
                if cells > _CELLS_PER_CALL:
                    return PAUSED, row, 0
        offered, taken = steps[summary, OUT], steps[summary + 1, OUT]
        _summarise(
            results[row],
            _values(arena, tables, offered),
            _values(arena, tables, taken),
            scales[taken],
            slack,
            in_logs,
        )
        cells += 2 * len(tables)
    return DONE, 0, 0
