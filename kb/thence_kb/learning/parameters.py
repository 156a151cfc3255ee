"""A network's tables from data: by counting, or by EM where cells are blank or variables hidden.

With pseudo-counts a, an estimate is (N + a) / Σ(N + a): the MAP value under a Dirichlet(a + 1) prior.
"""

import math
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from thence_kb.learning.counting import Families, weighted_log
from thence_kb.learning.em import EmOptions, Expectation, Run, best_of, climb
from thence_kb.learning.features import Cells
from thence_kb.networks.model import Floats

_SPOOL_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Estimate:
    run: Run  # its parameters are the tables
    run_log_likelihoods: list[float]
    rows: int  # those with at least one value
    complete_rows: int


def estimate(
    families: Families,
    chunks: Iterable[list[Cells]],
    prior: Floats,
    options: EmOptions,
    seed: int,
    given: Floats | None = None,
) -> Estimate:
    """With a hidden variable, the first run starts from `given`, so that its states keep their meaning."""
    with SpooledTemporaryFile(_SPOOL_BYTES) as spool:
        data = _Rows(families, spool)
        for chunk in chunks:
            data.add(chunk)
        if data.rows == data.complete_rows:
            return counted(families, data.counts, prior, data.rows, data.rows)
        model = _Em(families, data, prior)
        max_iterations, tolerance, restarts = options.with_defaults(500, 1e-6, 0 if data.seen.all() else 4)

        def has_settled(run: Run, _: Floats) -> bool:
            return run.objectives[-1] - run.objectives[-2] <= tolerance * data.rows

        starts = model.starts(given, restarts, np.random.default_rng(seed))
        runs = (climb(start, model.expect, model.maximise, max_iterations, has_settled) for start in starts)
        return Estimate(*best_of(runs), data.rows, data.complete_rows)


def counted(families: Families, counts: Floats, prior: Floats, rows: int, complete_rows: int) -> Estimate:
    tables = families.normalised(counts + prior)
    log_likelihood = weighted_log(counts, tables)
    run = Run(
        tables, counts, [log_likelihood], [log_likelihood + weighted_log(prior, tables)], converged=True
    )
    return Estimate(run, [log_likelihood], rows, complete_rows)


class _Rows:
    """Complete rows are counted once. The others are set aside, with equal ones merged, on disk if many."""

    def __init__(self, families: Families, spool: IO[bytes]) -> None:
        self._families = families
        self._spool = spool
        self._parts = 0
        self.counts = families.zeros()
        self.partial_counts = families.zeros()  # of the whole families in the other rows
        self.seen = np.zeros(len(families.sizes), bool)
        self.rows = self.complete_rows = 0

    def add(self, columns: list[Cells]) -> None:
        size = len(columns[0])
        self.seen |= [cells.max() >= 0 for cells in columns]
        if any(cells.min() < 0 for cells in columns):
            states = np.column_stack(columns)
            known = (states >= 0).sum(axis=1)
            complete = known == len(columns)
            self._set_aside(states[~complete & (known > 0)])
            columns, size = [cells[complete] for cells in columns], int(complete.sum())
        self._families.count(self.counts, columns)
        self.rows += size
        self.complete_rows += size

    def incomplete(self) -> Iterator[tuple[Cells, Floats]]:
        self._spool.seek(0)
        for _ in range(self._parts):
            states, weights = pickle.load(self._spool)
            yield states.astype(np.int32), weights

    def _set_aside(self, states: Cells) -> None:
        self._families.count(self.partial_counts, list(states.T))
        narrow = states.astype(np.min_scalar_type(-max(self._families.sizes)))
        keys = narrow.view(f"V{narrow.shape[1] * narrow.itemsize}").ravel()
        _, first, repeats = np.unique(keys, return_index=True, return_counts=True)
        pickle.dump((narrow[first], repeats.astype(float)), self._spool)
        self._parts += 1
        self.rows += len(states)


class _Em:
    def __init__(self, families: Families, data: _Rows, prior: Floats) -> None:
        from thence_kb.bayes.factors import ExpectedCounts, FactorGraph

        self._families = families
        self._data = data
        self._prior = prior
        self._count = ExpectedCounts(FactorGraph.of(families.sizes, families.scopes))

    def expect(self, tables: Floats) -> Expectation:
        counts = self._data.counts.copy()
        log_likelihood = weighted_log(counts, tables)
        for states, weights in self._data.incomplete():
            log_totals, expected = self._count(tables, states, weights)
            counts += expected
            log_likelihood += float(np.sum(log_totals * weights))
        return Expectation(counts, log_likelihood, weighted_log(self._prior, tables))

    def maximise(self, counts: Floats, _: Floats) -> Floats:
        return self._families.normalised(counts + self._prior)

    def starts(self, given: Floats | None, restarts: int, random: np.random.Generator) -> Iterator[Floats]:
        normalised = self._families.normalised
        observed = self._data.counts + self._data.partial_counts

        def scattered() -> Floats:
            return normalised(random.exponential(size=len(observed)) + 0.1)

        if self._data.seen.all():
            yield normalised(observed + self._prior + 0.5)
        elif given is None:
            yield scattered()
        else:  # EM cannot move a zero, even one that the data contradicts.
            yield given if math.isfinite(self.expect(given).objective) else normalised(given + 0.01)
        for _ in range(restarts):
            yield scattered()
