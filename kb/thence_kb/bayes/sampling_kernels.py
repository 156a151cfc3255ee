"""Drawing many samples side by side, one variable at a time."""

import numpy as np

from thence_kb.bayes.factors.graph import Floats, Ints, Rows
from thence_kb.compiled import kernel


@kernel
def draw(
    sizes: Ints,
    bounds: Ints,
    members: Ints,
    offsets: Ints,
    thresholds: Floats,
    log_values: Floats,
    order: Ints,
    fixed: Ints,
    uniforms: Floats,
    states: Rows,
    log_weights: Floats,
) -> None:
    """Fill states[v] for each v in `order`, or if fixed[v] is not -1, weigh the samples by that state.

    `thresholds` has the running sums of each table row. Each variable drawn takes the next row of `uniforms`.
    """
    rows, drawn = np.zeros(len(log_weights), np.uint64), 0
    for variable in order:
        for sample in range(len(rows)):
            rows[sample] = offsets[variable]
        stride = sizes[variable]
        for i in range(bounds[variable + 1] - 2, bounds[variable] - 1, -1):
            parent = states[members[i]]
            for sample in range(len(rows)):
                rows[sample] += np.uint64(stride * parent[sample])
            stride *= sizes[members[i]]
        if fixed[variable] >= 0:
            for sample in range(len(rows)):
                log_weights[sample] += log_values[rows[sample] + np.uint64(fixed[variable])]
            continue
        own, chances = states[variable], uniforms[drawn]
        for sample in range(len(rows)):
            own[sample] = 0
        for state in range(sizes[variable] - 1):  # counting, unlike searching, has no branch to mispredict
            column = thresholds[state:]
            for sample in range(len(rows)):
                own[sample] += chances[sample] >= column[rows[sample]]
        drawn += 1


@kernel
def tally(sizes: Ints, targets: Ints, states: Rows, weights: Floats, sums: Floats) -> None:
    """Add each sample's weight, and its square, to the row of `sums` for each target's state."""
    first = 0
    for variable in targets:
        for sample in range(len(weights)):
            cell = np.uint64(first + states[variable, sample])
            sums[cell, 0] += weights[sample]
            sums[cell, 1] += weights[sample] * weights[sample]
        first += sizes[variable]
