"""Maximum-likelihood and MAP values of tied parameters.

The E step shares each sample among the components and each joint count among its outcomes. With nothing
hidden that changes nothing, and the first M step gives the answer.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from thence.errors import Reason, error, unknown
from thence_kb.learning.em import EmOptions, Expectation, Run, best_of, climb
from thence_kb.learning.outcomes import Sample, Tally, log_sum, outcome_network
from thence_kb.learning.tied.model import TiedModel
from thence_kb.networks.model import Floats, Model


@dataclass(frozen=True, slots=True)
class Fit:
    model: TiedModel
    run: Run
    run_log_likelihoods: list[float]
    steps: list[Floats]  # the parameters at the start and after each step
    weights: Floats
    table: Floats  # [component, outcome]
    expected_counts: Floats  # [component, outcome]

    def network(self, name: str) -> Model:
        model = self.model
        return outcome_network(name, "Component", model.components, self.weights, model.outcomes, self.table)


def fit(model: TiedModel, samples: Sequence[Sample], options: EmOptions, seed: int = 0) -> Fit:
    """With `max_iterations` 0, this gives the log-likelihood at the parameters' starting values."""
    data = _Data(model, samples)
    random = np.random.default_rng(seed)
    fixed = {at: setting.start for at, setting in enumerate(model.settings) if setting.start is not None}
    unset = [name for at, name in enumerate(model.parameters) if at not in fixed]
    max_iterations, tolerance, restarts = options.with_defaults(1000, 1e-9, 4 if unset else 0)
    if not max_iterations and unset:
        raise error(Reason.INVALID_ARGUMENT, f"give a value for {', '.join(unset)}")
    inside = model.random_point(random, {})
    if data.expect(inside).log_likelihood == -np.inf:
        raise error(Reason.IMPOSSIBLE_EVIDENCE, "the counts include an outcome that the model rules out")

    def maximise(counts: Floats, point: Floats) -> Floats:
        return model.maximise(counts, point, inside)

    def has_settled(run: Run, before: Floats) -> bool:
        run.path.append(before)
        return not data.has_hidden or bool(np.allclose(run.parameters, before, 0, tolerance))

    starts = (model.random_point(random, {} if number else fixed) for number in range(restarts + 1))
    run, finals = best_of(
        climb(start, data.expect, maximise, max_iterations, has_settled) for start in starts
    )
    weights, table = model.distributions(run.parameters)
    counts = run.counts[len(weights) :].reshape(table.shape)
    return Fit(model, run, finals, [*run.path, run.parameters], weights, table, counts)


class _Data:
    def __init__(self, model: TiedModel, samples: Sequence[Sample]) -> None:
        self._model = model
        self._tally = Tally(model.outcomes, samples)
        if not self._tally.counts.any():
            raise error(Reason.INVALID_ARGUMENT, "there are no counts to learn from")
        self._possible = np.ones((len(samples), len(model.components)), bool)
        for at, sample in enumerate(samples):
            if sample.component:
                if sample.component not in model.components:
                    raise unknown(Reason.UNKNOWN_STATE, "component", sample.component, model.components)
                self._possible[at] = [name == sample.component for name in model.components]
        self.has_hidden = max(self._possible.sum(axis=1).max(), self._tally.members.sum(axis=1).max()) > 1

    def expect(self, point: Floats) -> Expectation:
        weights, table = self._model.distributions(point)
        with np.errstate(divide="ignore", invalid="ignore"):
            joint = np.where(self._possible, self._tally.log_likelihoods(table) + np.log(weights), -np.inf)
            totals = log_sum(joint)[:, None]
            evenly = self._possible / self._possible.sum(axis=1, keepdims=True)
            shares = np.where(totals > -np.inf, np.exp(joint - totals), evenly)
        counts = np.concatenate([shares.sum(axis=0), self._tally.shared_out(table, shares)], axis=None)
        return Expectation(counts, float(totals.sum()), self._model.log_prior(point))
