"""Scores a family, and every family one parent away from it, in one pass over the rows.

A row lists only its cells that differ from their column's commonest state. The counts for the commonest
states follow by subtraction, and so do those for the rows in the family's commonest cell.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from thence_kb import budget
from thence_kb.learning.features import Cells
from thence_kb.learning.structure import kernels
from thence_kb.networks.model import Floats

MAX_TABLE_CELLS = 1 << 18  # The search proposes no larger table.
_ONE_STATE = np.array([0, 1], np.int32)


class Neighbourhood(NamedTuple):
    score: float
    gains: Floats  # from adding or removing each variable as a parent


class Scorer:
    """BDeu if `sample_size` is positive, else BIC, on rows with no missing cell."""

    def __init__(self, columns: Sequence[Cells], sizes: Sequence[int], sample_size: float) -> None:
        self._sizes = np.array(sizes)
        self._sample_size = float(sample_size)
        self._log_rows = math.log(len(columns[0]))
        self._bounds = np.cumsum([0, *sizes], dtype=np.int32)
        modes = np.array([np.bincount(cells).argmax() for cells in columns], np.int32)
        self._commonest = self._bounds[:-1] + modes
        states = np.array(columns)
        lengths = (states != modes[:, None]).sum(axis=0, dtype=np.uint16)
        # Rows of one length go together, so that the processor can predict where each ends.
        order = np.argsort(lengths, kind="stable")
        self._states = states.take(order, axis=1)
        by_row = np.add(self._states.T, self._bounds[:-1], order="C")
        self._entries = np.compress((by_row != self._commonest).ravel(), by_row)
        self._starts = np.concatenate([[0], np.cumsum(lengths[order], dtype=np.int64)])
        self._totals = np.bincount(self._entries, minlength=self._bounds[-1])
        self._known: dict[tuple[int, tuple[int, ...]], Neighbourhood] = {}

    def around(self, child: int, parents: tuple[int, ...]) -> Neighbourhood:
        if (child, parents) not in self._known:
            self._known[child, parents] = self._around(child, parents)
        return self._known[child, parents]

    def are_oversized(self, arcs: kernels.Bools) -> kernels.Bools:
        """For each variable, whether its table would have more cells than there are rows to fill them."""
        logs = np.log(self._sizes)
        oversized: kernels.Bools = arcs @ logs + logs > min(self._log_rows, math.log(MAX_TABLE_CELLS))
        return oversized

    def _around(self, child: int, parents: tuple[int, ...]) -> Neighbourhood:
        budget.check()
        shape = self._sizes[[*parents, child]].tolist()
        budget.reserve(8 * math.prod(shape) * int(self._bounds[-1]), "this search", "require fewer arcs")
        cells = np.zeros(len(self._starts) - 1, np.int32)
        table = np.zeros(math.prod(shape), np.int32)
        kernels.count_cells(self._states, np.array([*parents, child]), self._sizes, cells, table)
        scores = self._scores(self._extended(cells, table), shape[-1], self._bounds)
        scores[(self._sizes * len(table) > MAX_TABLE_CELLS) | (self._sizes == 1)] = -np.inf
        scores[child] = -np.inf
        for axis, parent in enumerate(parents):
            without = table.reshape(shape).sum(axis=axis, dtype=np.int32)
            scores[parent] = self._scores(without, shape[-1], _ONE_STATE)[0]
        score = float(self._scores(table, shape[-1], _ONE_STATE)[0])
        return Neighbourhood(score, scores - score)

    def _extended(self, cells: Cells, table: Cells) -> Cells:
        """The family's counts, with a further axis for the states of all variables."""
        counts = np.zeros((len(table), self._bounds[-1]), np.int32)
        commonest = table.argmax().astype(np.int32)
        kernels.count_extensions(
            (cells != commonest).nonzero()[0], cells, self._starts, self._entries, counts
        )
        counts[commonest] = self._totals - counts.sum(axis=0)
        counts[:, self._commonest] = table[:, None] - np.add.reduceat(counts, self._bounds[:-1], axis=1)
        return counts

    def _scores(self, counts: Cells, width: int, bounds: Cells) -> Floats:
        scores = np.empty(len(bounds) - 1)
        shaped = counts.reshape(-1, width, bounds[-1])
        kernels.extension_scores(shaped, bounds, self._log_rows, self._sample_size, scores)
        return scores
