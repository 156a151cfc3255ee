"""The inner loops of structure search.

A family's score is a sum over its parents' combinations j and its own states k, with counts N:
BIC is Σ N_jk ln(N_jk / N_j) − ½ ln(rows) q (r − 1), and BDeu, for a sample size s,
Σ_j [lnΓ(s/q) − lnΓ(s/q + N_j)] + Σ_jk [lnΓ(s/qr + N_jk) − lnΓ(s/qr)].
"""

import math

import numpy as np
from numpy.typing import NDArray

from thence_kb.compiled import kernel
from thence_kb.networks.model import Floats

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Bools = NDArray[np.bool_]


@kernel
def count_extensions(rows: Longs, cells: Ints, starts: Longs, entries: Ints, counts: Ints) -> None:
    """For each of these rows, add 1 to `counts[cells[row], entry]` for each of its entries."""
    for row in rows:
        line = counts[cells[row]]
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            line[np.uint32(entries[at])] += 1


@kernel
def count_cells(states: Ints, members: Longs, sizes: Longs, cells: Ints, table: Ints) -> None:
    """Set each row's cell in the table of these variables, and count it. `states` is [variable, row]."""
    for member in members:
        column, size = states[member], np.int32(sizes[member])
        for row in range(len(cells)):
            cells[row] = cells[row] * size + column[row]
    for cell in cells:
        table[np.uint32(cell)] += 1


@kernel
def extension_scores(counts: Ints, bounds: Ints, log_rows: float, sample_size: float, scores: Floats) -> None:
    """The score of a family with one more parent, for each: BDeu if `sample_size` is positive, else BIC.

    `counts` has shape (q, r, states of all variables), and variable v's are `bounds[v]:bounds[v + 1]`.
    """
    combinations, width, _ = counts.shape
    for variable in range(len(scores)):
        rows = combinations * (bounds[variable + 1] - bounds[variable])
        row_prior = sample_size / rows
        score = 0.0 if sample_size else -0.5 * log_rows * rows * (width - 1)
        row_zero = math.lgamma(row_prior) if sample_size else 0.0
        cell_zero = math.lgamma(row_prior / width) if sample_size else 0.0
        for combination in range(combinations):
            for state in range(bounds[variable], bounds[variable + 1]):
                total = 0
                for own in range(width):
                    count = counts[combination, own, state]
                    total += count
                    if count and sample_size:
                        score += math.lgamma(row_prior / width + count) - cell_zero
                    elif count:
                        score += count * math.log(count)
                if total and sample_size:
                    score += row_zero - math.lgamma(row_prior + total)
                elif total:
                    score -= total * math.log(total)
        scores[variable] = score


@kernel
def find_ancestors(arcs: Bools, ancestors: Bools) -> None:
    """Both are indexed [child, other]. The graph must have no cycle."""
    size = len(arcs)
    waiting = np.zeros(size, np.int64)
    ready = np.zeros(size, np.int64)
    count = 0
    for child in range(size):
        for parent in range(size):
            waiting[child] += arcs[child, parent]
            ancestors[child, parent] = arcs[child, parent]
        if not waiting[child]:
            ready[count] = child
            count += 1
    for at in range(size):
        parent = ready[at]
        for child in range(size):
            if arcs[child, parent]:
                for other in range(size):
                    ancestors[child, other] |= ancestors[parent, other]
                waiting[child] -= 1
                if not waiting[child]:
                    ready[count] = child
                    count += 1


@kernel
def best_move(gains: Floats, arcs: Bools, ancestors: Bools, frozen: Bools) -> tuple[float, int, int, bool]:
    """The best arc to add, remove or reverse without making a cycle: (gain, child, parent, reverse it).

    `gains[child, parent]` is the change of score from adding or removing that arc, or -inf if it may not
    be. A near tie goes to the first move, so that rounding does not choose an arc's direction.
    """
    best = (-math.inf, 0, 0, False)
    size = len(arcs)
    for child in range(size):
        for parent in range(size):
            if frozen[child, parent]:
                continue
            gain = gains[child, parent]
            if gain > best[0] + 1e-7 and not ancestors[parent, child]:
                best = (gain, child, parent, False)
            gain += gains[parent, child]
            if arcs[child, parent] and gain > best[0] + 1e-7:
                detour = False
                for other in range(size):
                    detour |= arcs[child, other] and ancestors[other, parent]
                if not detour:
                    best = (gain, child, parent, True)
    return best
