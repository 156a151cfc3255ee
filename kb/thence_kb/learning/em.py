"""Expectation maximisation, apart from any model.

Each step replaces the parameters by those that best explain the counts expected under them. That never
lowers the log-likelihood plus the log of the prior, which is the objective.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from thence_kb.learning import progress
from thence_kb.learning.options import check_range
from thence_kb.networks.model import Floats


@dataclass(frozen=True, slots=True)
class EmOptions:
    """What is None is chosen to suit the model."""

    max_iterations: int | None = None
    tolerance: float | None = None
    restarts: int | None = None  # further runs, from random values

    def __post_init__(self) -> None:
        check_range("max_iterations", self.max_iterations, 0, 100_000)
        check_range("tolerance", self.tolerance, 0)
        check_range("restarts", self.restarts, 0, 10_000)

    def with_defaults(self, max_iterations: int, tolerance: float, restarts: int) -> tuple[int, float, int]:
        return (
            max_iterations if self.max_iterations is None else self.max_iterations,
            tolerance if self.tolerance is None else self.tolerance,
            restarts if self.restarts is None else self.restarts,
        )


class Expectation(NamedTuple):
    counts: Floats
    log_likelihood: float
    log_prior: float

    @property
    def objective(self) -> float:
        return self.log_likelihood + self.log_prior


@dataclass(slots=True)
class Run:
    """One climb. The lists have an entry for the start and then one for each step."""

    parameters: Floats
    counts: Floats
    log_likelihoods: list[float]
    objectives: list[float]
    converged: bool = False
    path: list[Floats] = field(default_factory=list)  # earlier parameters, for a model that keeps them


def climb(
    start: Floats,
    expect: Callable[[Floats], Expectation],
    maximise: Callable[[Floats, Floats], Floats],
    max_iterations: int,
    has_settled: Callable[[Run, Floats], bool],
) -> Run:
    """`maximise(counts, parameters)` is the M step. `has_settled` sees the run and the parameters before."""
    expected = expect(start)
    run = Run(start, expected.counts, [expected.log_likelihood], [expected.objective])
    while len(run.objectives) <= max_iterations and not run.converged:
        before, run.parameters = run.parameters, maximise(run.counts, run.parameters)
        expected = expect(run.parameters)
        run.counts = expected.counts
        run.log_likelihoods.append(_steadied(expected.log_likelihood, run.log_likelihoods[-1]))
        run.objectives.append(_steadied(expected.objective, run.objectives[-1]))
        run.converged = has_settled(run, before)
        progress.report("EM", len(run.objectives) - 1, max_iterations, run.log_likelihoods[-1])
    return run


def _steadied(value: float, before: float) -> float:
    """At the top, rounding makes the last digits waver, which is no fall."""
    return max(value, before) if math.isclose(value, before, rel_tol=1e-13) else value


def best_of(runs: Iterator[Run]) -> tuple[Run, list[float]]:
    """The best run, and each one's last log-likelihood.

    Runs that differ only in how hidden states are named tie, and the first of those is kept.
    """
    best = next(runs)
    finals = [best.log_likelihoods[-1]]
    for run in runs:
        finals.append(run.log_likelihoods[-1])
        old, new = best.objectives[-1], run.objectives[-1]
        if new > old and not math.isclose(new, old, rel_tol=1e-6):
            best = run
    return best, finals
